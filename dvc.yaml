# The pipeline. Its settings are in conf/, which `dvc exp run` composes into params.yaml.
stages:
  # Checks the parameters, and writes one stamp per stage: its code, libraries and input.
  fingerprint:
    cmd: python src/stage.py fingerprint
    always_changed: true
    outs: [data/stamps]

  # Fetches or reads the source.
  download:
    cmd: python src/stage.py download
    deps: [data/stamps/download.json]
    params: [dataset]
    outs: [data/raw]
    metrics:
      - reports/timings/download.json: {cache: false}

  # Splits the rows, and learns their scaling from the training rows alone.
  prepare:
    cmd: python src/stage.py prepare
    deps: [data/stamps/prepare.json, data/raw]
    params: [prepare, seed]
    outs: [data/recipe]
    metrics:
      - reports/timings/prepare.json: {cache: false}

  # Writes the features as float32 memmaps.
  cache:
    cmd: python src/stage.py cache
    deps: [data/stamps/cache.json, data/raw, data/recipe]
    outs: [data/features]
    metrics:
      - reports/timings/cache.json: {cache: false}

  # Fits the reducer, and projects both sets.
  reduce:
    cmd: python src/stage.py reduce
    deps: [data/stamps/reduce.json, data/raw, data/recipe, data/features]
    params: [reducer, seed, compute.device]
    outs: [data/reduced]
    metrics:
      - reports/timings/reduce.json: {cache: false}

  # Fits the classifier.
  train:
    cmd: python src/stage.py train
    deps: [data/stamps/train.json, data/raw, data/recipe, data/reduced]
    params: [classifier, seed, compute.device]
    outs: [data/classifier]
    metrics:
      - reports/timings/train.json: {cache: false}

  # Scores the test rows.
  evaluate:
    cmd: python src/stage.py evaluate
    deps:
      - data/stamps/evaluate.json
      - data/raw
      - data/recipe
      - data/features
      - data/reduced
      - data/classifier
    outs: [data/evaluation]
    metrics:
      - reports/metrics.json: {cache: false}
      - reports/timings/evaluate.json: {cache: false}
    plots:
      - reports/classes.csv:
          {cache: false, template: bar_horizontal, x: f1, y: class, title: F1 by class}
      - reports/plots/variance.csv:
          {cache: false, x: n_components, y: cumulative_variance, title: Cumulative variance}
      - reports/plots/confusion.csv:
          {cache: false, template: confusion_counts, x: predicted, y: actual, title: Confusion}

  # Runs the chosen study. Its stamp holds the other groups that the study uses.
  study:
    cmd: python src/stage.py study
    deps: [data/stamps/study.json, data/raw, data/recipe, data/features]
    params: [study]
    outs: [data/study, reports/study]
    metrics:
      - reports/study.json: {cache: false}
      - reports/timings/study.json: {cache: false}
    plots:
      - reports/plots/sweep.csv:
          {cache: false, template: sweep_curves, x: n_components, y: accuracy, title: Sweep}

  # Draws the figures, and writes the report.
  plot:
    cmd: python src/stage.py plot
    deps:
      - data/stamps/plot.json
      - data/evaluation
      - data/study
      - reports/metrics.json
      - reports/timings/reduce.json
      - reports/timings/train.json
      - reports/timings/evaluate.json
    params: [plot]
    outs: [reports/figures, reports/report.html]
    metrics:
      - reports/timings/plot.json: {cache: false}
