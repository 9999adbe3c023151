"""Make some parameters a project's defaults, by writing what differs into its `conf/`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from lowdim.errors import LowdimError, listing
from lowdim.pipeline.catalogue import (
    CHOICE_GROUPS,
    GROUPS,
    SINGLES,
    Catalogue,
    Params,
    changed_options,
)
from lowdim.project import paths
from lowdim.project.composition import compose_params, write_params
from lowdim.storage.files import atomically
from lowdim.terminal import literal


def set_defaults(root: Path, params: Params) -> list[Path]:
    """Returns the files of `conf/` that it wrote. `params.yaml` follows them."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder)
        shutil.copytree(root / paths.CONF, draft / paths.CONF)
        edited = _edit(draft, params)
        if missed := differences(compose_params(draft), params):
            raise LowdimError(
                f"{paths.CONF / 'config.yaml'} overrules {listing(missed)}. Remove that there."
            )
        for file in edited:
            (root / file).parent.mkdir(exist_ok=True)
            with atomically(root / file) as partial:
                shutil.copyfile(draft / file, partial)
    write_params(root, compose_params(root))
    return edited


def differences(present: Params, wanted: Params) -> dict[str, Any]:
    """By their names for `-S`. A value of `...` is an option to remove."""
    found = {key: wanted[key] for key in SINGLES if present[key] != wanted[key]}
    for group in GROUPS:
        changes = changed_options(present[group], wanted[group])
        found |= {group if k == "name" else f"{group}.{k}": v for k, v in changes.items()}
    return found


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    """Edit a YAML file, and keep its comments."""
    yaml = round_trip()
    content = yaml.load(path)
    yield content
    yaml.dump(content, path)


def round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _edit(root: Path, params: Params) -> list[Path]:
    """Each value goes in the file of its own choice, so that it does not follow another choice."""
    main = paths.CONF / "config.yaml"
    before = (root / main).read_bytes()
    with editing(root / main) as config:
        built_in = Catalogue().read("config")  # a project may leave out what a release has added
        config.update({k: params[k] for k in SINGLES if params[k] != config.get(k, built_in[k])})
        chosen = {group: params[group]["name"] for group in CHOICE_GROUPS} | {"experiment": None}
        for entry in config.setdefault("defaults", []):
            for group in set(entry) & chosen.keys():
                entry[group] = chosen.pop(group)
        entries = ({group: name} for group, name in chosen.items() if name)
        config["defaults"] += [entry for entry in entries if entry not in built_in["defaults"]]
    in_use = {g: name for e in config["defaults"] if isinstance(e, dict) for g, name in e.items()}
    edited = [main] * ((root / main).read_bytes() != before)

    usual = compose_params(root)
    for group in GROUPS:
        if changes := changed_options(usual[group], params[group]):
            name = params[group].get("name") or in_use.get(group, "default")
            edited.append(file := paths.CONF / group / f"{name}.yaml")
            # Only a file with a target of its own can go without a built-in option.
            whole = ... in changes.values() or "_target_" in changes
            _write(root / file, usual[group] | changes if whole else changes)
    return edited


def _write(path: Path, changes: dict[str, Any]) -> None:
    yaml, head = round_trip(), "# This project's settings. The rest are lowdim's defaults.\n"
    text = path.read_text(encoding="utf-8") if path.exists() else head
    content = yaml.load(text)
    config = {} if content is None else content
    for key, value in changes.items():
        if value is ...:
            config.pop(key, None)
        else:
            config[key] = _as_data(value)
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{text.rstrip()}\n" if content is None else "")
        yaml.dump(config, file)


def _as_data(value: Any) -> Any:
    """Quoted, because Hydra would read a bare `no` or `on` as a truth value."""
    if isinstance(value, list):
        return [_as_data(item) for item in value]
    if isinstance(value, dict):
        return {_as_data(key): _as_data(item) for key, item in value.items()}
    return SingleQuotedScalarString(literal(value)) if isinstance(value, str) else value
