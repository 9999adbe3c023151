import importlib.util
import shlex
from contextlib import chdir

import pytest
from helpers import REPO, choices
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

from lowdim import LowdimError
from lowdim.api.keywords import params_from
from lowdim.pipeline.catalogue import Catalogue
from lowdim.pipeline.checks import checked
from lowdim.project import composition, seal, stamps
from lowdim.project.graph import STAGES
from lowdim.project.parameters import read_params
from lowdim.stages import fingerprint
from lowdim.terminal import override_text

pytestmark = pytest.mark.usefixtures("as_in_a_project")


def check(*overrides):
    checked(written_out(REPO, *overrides))


def written_out(root, *overrides):
    return Catalogue(root / "conf").written_out(composition.compose_params(root, overrides))


def test_the_committed_parameters_are_the_defaults():
    assert read_params(REPO)["seal"].startswith(seal.hash_conf(REPO))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("+classifier.c=1", "Did you mean 'C'"),
        ("classifier.C=big", "'C' parameter"),
        ("classifier.C=-1", "'C' parameter"),
        ("classifier.class_weight=None", "Write -S classifier.class_weight=null"),
        ("classifier.kernel=precomputed", "cannot be precomputed"),
        ("classifier._target_=sklearn.svm.Nope", "cannot be loaded"),
        ("reducer.n_components=0", "whole number from 1"),
        ("reducer=isomap reducer.n_components=0.9", "does not suit Isomap"),
        ("prepare.scale=minmax", "'standard'"),
        ("prepare.test_size=1.5", "less than 1"),
        ("prepare.max_train=10.5", "valid integer"),
        ("+prepare.testsize=0.1", "Did you mean 'test_size'"),
        ("seed=abc", "seed"),
        ("compute.memory=lots", "like 512MB"),
        ("compute.memory=1MB", "at least 128MB"),
        ("compute.n_jobs=0", "n_jobs"),
        ("compute.device=tpu", "cpu or cuda"),
        ("dataset=moons dataset.noise=high", "valid number"),
        ("dataset=table dataset.path=t.csv reducer=lda", "needs labels"),
        ("dataset=table dataset.path=t.csv study=sweep", "needs labels"),
        ("study=sweep reducer=none", "none to vary"),
        ("study=sweep study.n_components=[]", "at least 1 item"),
        ("study=sweep study.n_components=[0,2]", "holds 0"),
        ("study=sweep reducer=lda study.n_components=[0.5]", "no variance share"),
        ("study=cluster reducer=lda", "even in noise"),
        ("study=denoise reducer=lda", "cannot"),
        ("study=compare study.classifiers=[svm]", "Did you mean 'svc'"),
        ("study=compare study.classifiers=[{name:knn,k:1}]", "not an option of knn"),
        ("study=search study.classifier={C:[]}", "at least 1 item"),
        ("study=search study.classifier={depth:[1]}", "not an option of svc"),
    ],
)
def test_bad_parameters_name_their_cure(overrides, message):
    with pytest.raises(LowdimError, match=message):
        check(*overrides.split())


def test_a_missing_extra_prints_its_install_command(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n, *a: None if "torch" in n else find(n, *a)
    )
    for choice in (
        "dataset=mnist",
        "classifier=softmax",
        "reducer=torch_pca",
        "compute.device=cuda",
    ):
        with pytest.raises(LowdimError, match=r'pip install "lowdim\[torch\]"'):
            check(choice)


def test_cuda_without_a_gpu_is_refused(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(LowdimError, match=r"compute\.device=cpu"):
        check("compute.device=cuda")


def test_too_many_components_get_the_range_of_the_data(project):
    with pytest.raises(LowdimError, match="from 1 to 4"):
        project("dataset=iris", "reducer.n_components=5").run()


@pytest.mark.parametrize("name", ["digits", "moons", "blobs", "swiss_roll", "mnist_5k"])
def test_every_bundled_data_set_runs(project, name):
    metrics = project(f"dataset={name}").run().metrics
    assert metrics["accuracy_low"] > metrics["baseline_accuracy"]


@pytest.mark.parametrize(
    "choice", [f"{g}={n}" for g in ("reducer", "classifier") for n in choices(g)]
)
@pytest.mark.long
def test_every_estimator_runs_through_the_stages(project, choice):
    run = project("dataset=iris", "prepare.max_train=60", choice).run(until="evaluate")
    assert run.metrics["accuracy"] > 0.6
    assert "converge" not in (run.root / "data/stages/classifier/record.json").read_text()


@pytest.mark.parametrize(
    "overrides",
    [
        *([f"experiment={name}"] for name in ("mnist_sweep", "swiss_roll_kernels")),
        ["experiment=swiss_roll_search", "~study.reducer", "+study.reducer={alpha:[1]}", "seed=1"],
        [
            "dataset=table",
            "dataset.path='a, é/it\\'s.csv'",
            "dataset.label='007'",
            "+classifier.shrinking=false",
        ],
    ],
)
def test_the_printed_command_gives_the_same_parameters(overrides):
    params = composition.compose_params(REPO, overrides)
    command = shlex.split(composition.command_for(REPO, params))
    assert composition.compose_params(REPO, command[4::2]) == params


@given(st.text(st.characters(categories=["L", "N", "P", "Zs", "S"], exclude_characters="$")))
def test_any_text_survives_hydras_grammar(text):
    assert OverridesParser.create().parse_override(f"a={override_text(text)}").value() == text


def test_a_study_reruns_only_for_what_it_uses():
    def stamp(*overrides):
        return stamps.make_stamp(STAGES["study"], REPO, written_out(REPO, *overrides), {})

    assert stamp("study=cluster") == stamp("study=cluster", "classifier.C=3")
    assert stamp("study=cluster") != stamp("study=cluster", "reducer.whiten=true")
    assert stamp("study=sweep") != stamp("study=sweep", "classifier.C=3")


def test_a_listed_choices_config_and_the_seed_reach_their_stamps(project):
    run = project("dataset=moons", "study=compare")

    def stamp(stage, *overrides):
        return stamps.make_stamp(STAGES[stage], run.root, written_out(run.root, *overrides), {})

    before = stamp("study")
    run.write("conf/classifier/knn.yaml", "n_neighbors: 3")
    assert stamp("study") != before and stamp("download") != stamp("download", "seed=1")


@pytest.mark.parametrize(
    "override", [f"{g}={n}" for g in ("experiment", "dataset", "study") for n in choices(g)]
)
@pytest.mark.parametrize("other", [[], ["reducer=ipca", "dataset=moons", "seed=7"]])
def test_python_composes_what_hydra_does(override, other):
    settings = dict(item.split("=") for item in (*other, override))
    composed = composition.compose_params(None, [f"{k}={v}" for k, v in settings.items()])
    assert composed == {"seal": None} | params_from(settings | ({"seed": 7} if other else {}))


def test_a_project_holds_its_changes_and_finds_the_rest_in_the_package(project):
    run = project("dataset=iris", "classifier.C=3", "+classifier.decision_function_shape=ovo")
    conf = run.root / "conf"
    assert sorted(path.name for path in conf.rglob("*.yaml")) == ["config.yaml", "svc.yaml"]
    assert len((conf / "classifier/svc.yaml").read_text().splitlines()) == 3
    run.write("conf/reducer/pca.yaml", "whiten: yes")
    run.write("conf/reducer/lda.yaml", "name: lda\n_target_: sklearn.decomposition.FastICA")
    run.edit("conf/config.yaml", "  - plot: default\n", "")  # as if a release had added the group
    params = composition.compose_params(run.root)
    assert (params["classifier"]["C"], params["classifier"]["kernel"]) == (3, "rbf")
    assert (params["reducer"]["whiten"], params["plot"]["dpi"]) == (True, 110)
    other = composition.compose_params(run.root, ["classifier=logistic", "reducer=lda"])
    assert other["classifier"]["C"] == 1 and "shrinkage" not in other["reducer"]


def test_an_own_source_is_stamped_with_the_readers_that_it_may_build_on(project):
    run = project()
    run.write("src/mine.py", "")
    params = written_out(run.root, "dataset._target_=mine.Source")
    assert "table.py" in {file.name for file in stamps.code_of(STAGES["download"], params)}
    assert "pyarrow" in stamps.make_stamp(STAGES["download"], run.root, params, {})["libraries"]


def test_broken_yaml_is_named(project):
    run = project()
    run.edit("params.yaml", "seed: 42", "seed: [")
    with chdir(run.root), pytest.raises(LowdimError, match="not valid YAML"):
        fingerprint.run(run.root)
