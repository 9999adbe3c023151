import json
import re
import shutil

import numpy as np
import pytest
from helpers import REPO, Project, choices, read_rows
from sklearn.datasets import load_diabetes

import lowdim
from lowdim.pipeline.catalogue import BUILT_IN, GROUPS, read_yaml
from lowdim.project.composition import compose_params, write_params
from lowdim.terminal import override_text

PAGES = [*REPO.glob("*.md"), *(REPO / "docs").glob("*.md")]


def page(name):
    return (REPO / "docs" / f"{name}.md").read_text()


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize(
    "group",
    GROUPS,
)
def test_the_reference_lists_every_choice_with_its_defaults(group):
    section = page("configuration").split(f"## {group}\n")[1].split("\n## ")[0]
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)", section, re.MULTILINE)) or {"default": section}
    assert sorted(rows) == choices(group)
    for name, row in rows.items():
        config = read_yaml(BUILT_IN / group / f"{name}.yaml")
        assert dict(re.findall(r"`(\w+)=(.*?)`", row)) == {
            option: override_text(value).strip("'")
            for option, value in config.items()
            if option not in ("name", "columns", "classes") and not option.startswith("_")
        }


def test_every_preset_and_public_name_is_documented():
    assert [n for n in choices("experiment") if f"`{n}`" not in page("reproductions")] == []
    assert [name for name in lowdim.__all__ if name not in page("python")] == []


def test_links_lead_somewhere():
    links = [
        (p, link) for p in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", p.read_text())
    ]
    assert links and [link for path, link in links if not (path.parent / link).exists()] == []


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python", "python")), names := {})
    assert names["model"][-1].C == 10 and (tmp_path / "tumours/model.skops").exists()


def test_a_classifier_is_one_yaml_file(project):
    run = project("dataset=iris")
    run.write("conf/classifier/bayes.yaml", *blocks("configuration", "yaml"))
    run.edit("conf/config.yaml", "classifier: svc", "classifier: bayes")
    write_params(run.root, compose_params(run.root))
    assert run.run().metrics["accuracy"] > 0.8


@pytest.mark.long
def test_the_tutorial(tmp_path):
    output = Project(tmp_path).call("bash", "-ec", "\n".join(blocks("tutorial", "sh")))
    assert "Adopt it" in output and "winner" in output
    assert [row["prediction"] for row in read_rows(tmp_path / "predictions.csv")] == [
        "malignant"
    ] * 5
    assert output.endswith((tmp_path / "predictions.csv").read_text())


@pytest.mark.long
def test_each_addition_that_contributing_shows_works(tmp_path, monkeypatch):
    copy = Project(tmp_path)
    shutil.copytree(REPO / "src/lowdim", tmp_path / "src/lowdim")
    for code in blocks("../CONTRIBUTING", "python"):
        copy.write(code.split()[1], code)
    for change in "".join(blocks("../CONTRIBUTING", "diff")).split("+++ ")[1:]:
        path, *lines = change.splitlines()
        old, new = ("\n".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        copy.edit(path, old, new) if old else copy.write(path, new)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    (table := load_diabetes(as_frame=True).frame).to_orc(tmp_path / "t.orc")
    settings = "reducer=widest", "regressor=bayes", "metric=mape", "study=scalings"
    copy.call("lowdim", "run", "t.orc", "--label=target", "-oout", *(f"-S{s}" for s in settings))
    assert len(read_rows(tmp_path / "out/tables/scalings.csv")) == 2
    copy.call("lowdim", "predict", "t.orc", "--model=out", "-op.csv")
    found = [float(row["prediction"]) for row in read_rows(tmp_path / "p.csv")]
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["train_mape"] == pytest.approx(np.abs(1 - found / table.target).mean(), abs=0.02)
