"""Write a new project from the template that this package carries."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from lowdim.digests import PACKAGE, TEMPLATE
from lowdim.errors import LowdimError, listing
from lowdim.project import paths
from lowdim.project.composition import compose_params, literal, override_text, write_params
from lowdim.project.parameters import CHOICE_GROUPS, Params, read_yaml

# pyproject.toml packs the same list into the wheel.
TEMPLATE_ENTRIES = (
    *("dvc.yaml", "conf", ".dvcignore", ".gitignore", ".dvc/.gitignore", ".dvc/config"),
    *(".dvc/plots", "src/stage.py"),
)
_IDENTITY = {"user.name": "lowdim", "user.email": "lowdim@localhost"}


def data_overrides(
    root: Path, data: Path | None, label: str | None, group: str | None, given: Sequence[str]
) -> list[str]:
    """The overrides that point a project at the user's data, followed by those they gave."""
    from lowdim.datasets.arrays import ArrayFile, label_name
    from lowdim.datasets.kinds import kind_of

    def stored(path: Path) -> str:
        """The user's paths start where they stand, and the project's at its folder."""
        path = path.expanduser().resolve()
        inside = path.is_relative_to(root)
        return override_text(
            f"./{path.relative_to(root).as_posix()}" if inside else path.as_posix()
        )

    overrides = []
    if data:
        kind = kind_of(data)
        overrides = [f"dataset={kind}", f"dataset.path={stored(data)}"]
        if kind == "images" and label:
            raise LowdimError("Images take their classes from their folders. Leave --label out.")
        if kind == "arrays":
            label = label or label_name(ArrayFile(data))
        for option, value in (("label", label), ("group", group)):
            if value:
                is_file = kind == "arrays" and Path(value).is_file()
                text = stored(Path(value)) if is_file else override_text(value)
                overrides.append(f"dataset.{option}={text}")
    for override in given:
        key, _, value = override.partition("=")
        path = Path(value.strip("'\""))
        names_a_file = key.startswith("dataset.") and (key.endswith("path") or path.is_file())
        overrides.append(f"{key}={stored(path)}" if names_a_file and value != "null" else override)
    return overrides


def draft(folder: Path, overrides: Sequence[str]) -> None:
    """Fill an empty folder with a project whose defaults are the template's plus `overrides`."""
    source = TEMPLATE if TEMPLATE.exists() else PACKAGE.parents[1]  # a wheel, or the checkout
    for entry in TEMPLATE_ENTRIES:
        (folder / entry).parent.mkdir(parents=True, exist_ok=True)
        if (source / entry).is_dir():
            shutil.copytree(source / entry, folder / entry, ignore=shutil.ignore_patterns("__*"))
        else:
            shutil.copyfile(source / entry, folder / entry)
    _make_default(folder, compose_params(folder, overrides))
    write_params(folder, compose_params(folder))


def check_free(target: Path) -> None:
    if target.exists() and not target.is_dir():
        raise LowdimError(f"{target} is a file. Name a new or empty folder.")
    # DVC deletes a stage's outputs before it runs, so their places must be free too.
    entries: tuple[Any, ...] = (
        *TEMPLATE_ENTRIES,
        paths.PARAMS,
        "dvc.lock",
        "reports",
        paths.STAMPS,
        *paths.FOLDERS.values(),
    )
    if taken := [entry for entry in entries if (target / entry).exists()]:
        raise LowdimError(
            f"{target} already holds {listing(taken, 4)}, which init keeps. Name a new folder."
        )
    if not shutil.which("git"):
        raise LowdimError("A project is a git repository, and git is not installed. Install it.")


def install(drafted: Path, target: Path, private: Sequence[Path]) -> None:
    """Move a draft into place and commit it. `private` are the user's files inside `target`."""
    with (drafted / ".gitignore").open("a", encoding="utf-8") as ignore:
        ignore.writelines(
            "/" + re.sub(r"([][*?\\ ])", r"\\\1", p.as_posix()) + "\n" for p in private
        )
    files = [str(path.relative_to(drafted)) for path in drafted.rglob("*") if path.is_file()]
    shutil.copytree(drafted, target, dirs_exist_ok=True)
    (target / "input").mkdir(exist_ok=True)
    _git(target, "init", "--quiet")
    ensure_identity(target)
    _git(target, "add", "--force", "--", *files)
    _git(target, "commit", "--quiet", "--message", "Start a lowdim project", "--", *files)


def ensure_identity(root: Path | str) -> None:
    """`dvc exp run` makes commits, and fails where git knows no author."""
    for key, value in _IDENTITY.items():
        if subprocess.run(["git", "config", key], cwd=root, capture_output=True).returncode:
            _git(root, "config", "--local", key, value)
            print(
                f"git had no {key}, so this clone uses '{value}'. `git config` changes it.",
                file=sys.stderr,
            )


def _make_default(root: Path, params: Params) -> None:
    """Put each value in the file of its own choice, so that it does not follow another choice."""
    conf = root / paths.CONF
    with _editing(conf / "config.yaml") as config:
        config["seed"] = params["seed"]
        for entry in config["defaults"]:
            for group in set(entry) & set(CHOICE_GROUPS):
                entry[group] = params[group]["name"]
    for group in (*CHOICE_GROUPS, "prepare", "compute", "plot"):
        path = conf / group / f"{params[group].get('name', 'default')}.yaml"
        usual = read_yaml(path)
        changes = {k: v for k, v in params[group].items() if repr(v) != repr(usual.get(k, ...))}
        if changes:
            with _editing(path) as config:
                config.update({key: _as_data(value) for key, value in changes.items()})


def _as_data(value: Any) -> Any:
    """Quoted, because Hydra would read a bare `no` or `on` as a truth value."""
    if isinstance(value, list):
        return [_as_data(item) for item in value]
    return SingleQuotedScalarString(literal(value)) if isinstance(value, str) else value


@contextmanager
def _editing(path: Path) -> Iterator[Any]:
    """Edit a YAML file, and keep its comments."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    content = yaml.load(path)
    yield content
    yaml.dump(content, path)


def _git(root: Path | str, *arguments: str) -> None:
    result = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
    if result.returncode:
        raise LowdimError(f"`git {arguments[0]}` failed in {root}: {result.stderr.strip()}")
