# lowdim project layout 5
# The pipeline. Its settings are in conf/, which `dvc exp run` composes into params.yaml.
stages:
  # Checks the parameters, and writes one stamp per stage: its code, libraries and input.
  fingerprint:
    cmd: python src/stage.py fingerprint
    always_changed: true
    outs: [data/stages/stamps]

  # Fetches or reads the source, and encodes its texts or images.
  download:
    cmd: python src/stage.py download
    deps: [data/stages/stamps/download.json]
    params: [dataset, encoder]
    outs: [data/stages/raw]

  # Resolves whatever is `auto`, on the training rows. Its stamp then holds the other groups.
  choose:
    cmd: python src/stage.py choose
    deps: [data/stages/stamps/choose.json, data/stages/raw]
    params: [choose]
    outs: [data/stages/choice]

  # Splits the rows, and learns their scaling from the training rows alone.
  prepare:
    cmd: python src/stage.py prepare
    deps: [data/stages/stamps/prepare.json, data/stages/raw, data/stages/choice/prepare.yaml]
    params: [prepare, seed]
    outs: [data/stages/recipe]

  # Writes the features as float32 memmaps.
  cache:
    cmd: python src/stage.py cache
    deps: [data/stages/stamps/cache.json, data/stages/raw, data/stages/recipe]
    outs: [data/stages/features]

  # Fits the reducer, projects both sides, and learns what a familiar row is.
  reduce:
    cmd: python src/stage.py reduce
    deps:
      - data/stages/stamps/reduce.json
      - data/stages/raw
      - data/stages/recipe
      - data/stages/features
      - data/stages/choice/reducer.yaml
    params: [reducer, seed, compute.device]
    outs: [data/stages/reduced]

  # Fits the classifier or the regressor. Folds give its probabilities or its interval.
  train:
    cmd: python src/stage.py train
    deps:
      - data/stages/stamps/train.json
      - data/stages/raw
      - data/stages/choice
      - data/stages/recipe
      - data/stages/features
      - data/stages/reduced
    params: [classifier, regressor, calibrate, seed, compute.device]
    outs: [data/stages/classifier]

  # Scores the test rows.
  evaluate:
    cmd: python src/stage.py evaluate
    deps:
      - data/stages/stamps/evaluate.json
      - data/stages/raw
      - data/stages/choice
      - data/stages/recipe
      - data/stages/features
      - data/stages/reduced
      - data/stages/classifier
    params: [metric, seed, compute.device]
    outs: [data/stages/evaluation]
    metrics:
      - reports/metrics.json: {cache: false}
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
    deps:
      - data/stages/stamps/study.json
      - data/stages/raw
      - data/stages/choice
      - data/stages/recipe
      - data/stages/features
    params: [study]
    outs: [data/stages/study, reports/study]
    metrics:
      - reports/study.json: {cache: false}
    plots:
      - reports/plots/sweep.csv:
          {cache: false, template: sweep_curves, x: n_components, y: score, title: Sweep}

  # Draws the figures, and writes the report.
  plot:
    cmd: python src/stage.py plot
    deps:
      - data/stages/stamps/plot.json
      - data/stages/raw
      - data/stages/choice
      - data/stages/recipe
      - data/stages/evaluation
      - data/stages/study
    params: [plot, preset]
    outs: [data/stages/summary, reports/figures, reports/report.html]

  # Says the result, also when every stage above came from the cache.
  show:
    cmd: python src/stage.py show
    always_changed: true
    deps: [data/stages/summary]
