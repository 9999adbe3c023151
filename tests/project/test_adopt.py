import pytest
from helpers import lowdim_command, notes_of

from lowdim.pipeline.catalogue import BUILT_IN
from lowdim.project.composition import compose_params
from lowdim.project.parameters import read_params

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def export(project):
    return lowdim_command(project.root, "export", "m.skops", "--force")


@pytest.mark.long
def test_a_recommendation_outlives_the_next_run_and_is_adopted(project):
    run = project("dataset=iris", "reducer.n_components=1", "plot.dpi=40")
    sweep = ["study=sweep", "classifier=logistic", "classifier.C=5", "seed=1"]
    found = run.compose(*sweep).run("plot").study
    lacking = f"reducer.n_components={found['recommended_n_components']})"
    assert f"({lacking}" in export(run) and "lowdim adopt" in export(run)
    (run.root / "new.csv").write_text("5,3,1,0\n")
    assert lacking in notes_of(run.root, "predict", "new.csv")

    assert f"(classifier=logistic, {lacking}" in export(run.compose().run("plot"))
    assert "recommended" not in export(run.compose("dataset=moons").run("plot"))

    run.compose(*sweep).run()
    assert "-S classifier=logistic" in lowdim_command(run.root, "adopt")
    assert "already" in lowdim_command(run.root, "adopt")
    assert read_params(run.root) == compose_params(run.root)
    assert run.compose().run().metrics["accuracy"] == found["test_accuracy"]
    assert run.json("study") == {} and "recommended" not in export(run)
    assert compose_params(run.root, ["classifier=svc"])["classifier"]["C"] == 1


@pytest.mark.parametrize(
    "overrides",
    [
        ["experiment=iris_svm"],
        ["dataset=iris", "classifier=logistic", "~classifier.max_iter", "+classifier.tol=0.01"],
        ["dataset=iris", "dataset.classes=[setosa,virginica]", "prepare.scale=none"],
        ["dataset=moons", "+classifier.class_weight={0:2,1:1}"],
        ["dataset=iris", "study=cluster", "study.k=[2,3]"],
    ],
)
def test_the_last_runs_settings_become_the_defaults(project, overrides):
    run = project("classifier.C=2").compose(*overrides).run()
    before = read_params(run.root)
    lowdim_command(run.root, "adopt")
    ignored = {"seal": None, "preset": None}
    assert compose_params(run.root) | ignored == before | ignored
    assert "Wrote" in export(run)  # the model is still fresh


def test_adopt_names_all_it_keeps_and_writes_to_the_choice_in_use(project):
    run = project("dataset=iris")
    run.write("conf/prepare/mine.yaml", (BUILT_IN / "prepare/default.yaml").read_text())
    run.edit("conf/config.yaml", "prepare: default", "prepare: mine")
    said = lowdim_command(
        run.compose("prepare.test_size=0.4", "compute.n_jobs=1").run().root, "adopt"
    )
    assert "-S prepare.test_size=0.4 -S compute.n_jobs=1" in said and "prepare/mine.yaml" in said


def test_settings_that_have_not_run_are_not_adopted(project):
    run = project("dataset=iris").run().compose("classifier.C=-1")
    assert "out of date" in lowdim_command(run.root, "adopt", code=1)
    assert compose_params(run.root)["classifier"]["C"] == 1


@pytest.mark.long
@pytest.mark.release
def test_later_experiments_start_from_it(clone):
    clone.experiment("study=compare", "study.classifiers=[{name:knn,n_neighbors:7}]")
    clone.call("lowdim", "adopt")
    assert "classifier knn" in clone.dvc("exp", "run", "--temp", "-S", "plot.dpi=40")
    clone.experiment("seed=1")
    assert read_params(clone.root)["classifier"]["n_neighbors"] == 7
