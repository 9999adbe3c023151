"""What a project of layout 1 held, for `upgrade` to tell lowdim's files from the user's."""

from pathlib import Path

from lowdim.project import paths

# Lines of its copies of `conf/` that the package's files now word otherwise.
REWORDED = """\
# Your table: CSV, TSV, Excel or Parquet, compressed or not.
label: null  # the column of classes, by name or position; null for none
group: null  # a column whose rows stay together, such as a patient; null goes by names
# Your arrays: .npy or .npz, dense or SciPy sparse.
group: null  # an array or a file of subjects, whose rows stay together
label: folder  # null ignores the folders
# The leading components by subspace iteration, in little memory.
scale: auto  # auto, unit, standard, none, or per row l2 or snv
# Accuracy against dimensions, and the fewest that are enough.
max_loss: null  # the accuracy you would give up; null is one standard error
""".splitlines()
STAGES = (
    *("fingerprint", "download", "prepare", "cache", "reduce", "train", "evaluate", "study"),
    "plot",
)
_FIGURES = (
    *("cluster", "cluster_centres", "cluster_scatter", "compare", "compare_embeddings"),
    *("compare_regions", "components", "confusion", "denoise", "denoise_examples", "loss"),
    *("mistakes", "reconstructions", "regions", "scatter", "search", "search_embedding", "sweep"),
    *("sweep_cost", "variance"),
)
_TABLES = (
    *("none", "sweep", "compare", "compare_classes", "search", "cluster", "cluster_assignments"),
    "denoise",
)
_RECORDS = ["after.json", "notes.json", "stamp.json"]


def _rows(*names: str) -> list[str]:
    parts = ("", "/data", "/indices", "/indptr", "/shape")
    return [f"{name}{part}.npy" for name in names for part in parts]


# The files that a stage could write in each folder under `data/`. Every run wrote the last.
DATA = {
    Path("data/stamps"): [f"{stage}.json" for stage in STAGES[1:]],
    Path("data/raw"): [*_rows("rows"), "about.pickle", "hash.txt", *_RECORDS],
    Path("data/recipe"): ["split.pickle", "recipe.pickle", *_RECORDS],
    Path("data/features"): [*_rows("train", "test"), *_RECORDS],
    Path("data/reduced"): [*_rows("train", "test"), "reducer.pickle", *_RECORDS],
    Path("data/classifier"): ["classifier.pickle", *_RECORDS],
    Path("data/evaluation"): ["predictions.csv", "exhibits.pickle", *_RECORDS],
    Path("data/study"): ["findings.pickle", *_RECORDS],
}
TIMINGS = {Path("reports/timings"): [f"{stage}.json" for stage in STAGES[1:]]}
REPORTS = {
    paths.FIGURES: [f"{name}.png" for name in _FIGURES],
    paths.STUDY_TABLES: [f"{name}.csv" for name in _TABLES],
}
