"""Bring a project of an earlier layout up to date.

Every step is one whole file, and is skipped once it is done. The files that mark the layout go
last, so until the end every other command still asks for the upgrade.
"""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lowdim.errors import LowdimError, listing
from lowdim.pipeline.catalogue import BUILT_IN, SINGLES, Catalogue, built_in_config, read_yaml
from lowdim.project import concurrency, layout, layout_1, paths, seal
from lowdim.project.composition import load_as_hydra, write_params
from lowdim.project.defaults import round_trip
from lowdim.project.parameters import with_new_options
from lowdim.project.scaffold import template
from lowdim.storage.digests import hash_sources
from lowdim.storage.files import remove_partial, write_text

# By layout, from the first. A file with another hash has the user's edits.
_AS_MADE = {
    paths.LAUNCHER: "e6d9722d1fe30689 61b2609d2985fa5c 8db6616be354217c c7f449698a766a40",
    paths.PLUGIN: "130ac41f9bf31702 78fdc4117e2e2310 ad1ff65234d22a65 f0d02f06600e0e90",
    paths.PIPELINE: "ed032a891241a402 eea9a31d592dee5d 85429a1f2a9d295d 2799222d934f138e",
}
_STAGES: dict[int, tuple[str, ...]] = {1: layout_1.STAGES} | dict.fromkeys(
    (2, 3), (*layout_1.STAGES, "show")
)
_STAGES[4] = (*_STAGES[3], "choose")
_PATH = re.compile(r"(?<![\w./~-])(\./)?((?:data|reports)/[\w./-]+)")


def upgrade(root: Path) -> Iterator[str]:
    """Says each change once it is made."""
    layouts = {file: layout.layout_of(root / file) for file in layout.MARKED}
    layout.require_readable(max(layouts.values()))
    if not (outdated := [file for file in layouts if layouts[file] < layout.LAYOUT]):
        return
    concurrency.refuse_during_a_run(root)
    for file in (paths.PARAMS, paths.LOCK, *outdated, *(root / paths.CONF).glob("*/*.yaml")):
        remove_partial(root / file)
    texts = {file: template(file).read_text(encoding="utf-8") for file in outdated}
    was = min(layouts[paths.PIPELINE], max(_STAGES))
    own, ours = _own_parts(root, was), read_yaml(template(paths.PIPELINE))["stages"]
    if paths.PIPELINE in outdated and (taken := own["stages"].keys() & ours.keys()):
        raise LowdimError(f"lowdim now has a stage {listing(taken)} too. Rename yours in dvc.yaml.")

    if min(layouts.values()) == 1:
        yield from _slim_conf(root)
        yield from _clear_outputs(root)
    yield from _add_parameters(root)
    for file, text in texts.items():
        as_made, kept = _AS_MADE[file].split()[layouts[file] - 1], f"{file}.layout-{layouts[file]}"
        if (root / file).exists() and hash_sources(root, [root / file]) != as_made:
            shutil.copyfile(root / file, root / kept)
            yield f"{file} had edits of yours. The old file is now {kept}."
        if file == paths.PIPELINE and own["stages"]:
            moved = (
                f" In dvc.yaml they now find lowdim's outputs under {paths.OUTPUTS}/; make their "
                "code do the same."
            )
            yield f"Kept your own stages: {listing(own['stages'])}.{moved * (was == 1)}"
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        write_text(root / file, text + (_appended(own, was) if file == paths.PIPELINE else ""))
        yield f"Renewed {file}."


def _add_parameters(root: Path) -> Iterator[str]:
    """DVC needs each parameter that `dvc.yaml` names. An edit by hand stays one."""
    if not (root / paths.PARAMS).exists():
        return
    params, catalogue = read_yaml(root / paths.PARAMS), Catalogue(root / paths.CONF)
    new = {key: catalogue.read("config")[key] for key in SINGLES}
    new |= {group: catalogue.usual(group) for group in ("encoder", "regressor", "choose")}
    added = {key: value for key, value in new.items() if key not in params}
    names = list(added)
    if (reducer := params.get("reducer")) != (centred := _with_center(reducer, catalogue)):
        added["reducer"] = centred
        names.append("reducer.center")
    if added:
        write_params(root, seal.resealed(params, params | added))
        yield f"Added {listing(names)} to {paths.PARAMS}."


def _with_center(reducer: Any, catalogue: Catalogue) -> Any:
    """The one option that a built-in estimator has gained with a default that is not Python's."""
    name = reducer.get("name") if isinstance(reducer, dict) else None
    if "center" not in built_in_config("reducer", str(name)) or "center" in reducer:
        return reducer
    listed = catalogue.read(f"reducer/{name}")
    order = [key for key in listed | reducer if key in reducer or key == "center"]
    return {key: (listed | reducer)[key] for key in order}


def _slim_conf(root: Path) -> Iterator[str]:
    """Keep only what the package does not say too. `params.yaml` is sealed for the result first."""
    with tempfile.TemporaryDirectory() as folder:
        conf = shutil.copytree(root / paths.CONF, Path(folder) / paths.CONF)
        copies = [
            file.relative_to(folder)
            for file in sorted(conf.glob("*/*.yaml"))
            if (BUILT_IN / file.relative_to(conf)).exists() and _slim(conf, file)
        ]
        if (params := root / paths.PARAMS).exists():
            old, new = (f"{seal.hash_conf(place)}-" for place in (root, Path(folder)))
            write_text(params, params.read_text(encoding="utf-8").replace(old, new, 1))
        kept = [file for file in copies if (folder / file).exists()]
        for file in copies:
            if file in kept:
                write_text(root / file, (folder / file).read_text(encoding="utf-8"))
            else:
                _remove(root / file)
    if len(copies) > len(kept):
        yield f"Removed {len(copies) - len(kept)} unchanged copies of built-in choices from conf/."
    if kept:
        yield f"These now hold only your changes: {listing(kept, len(kept))}."


def _slim(conf: Path, file: Path) -> bool:
    """Drop the lines that the built-in file has too, unless that would change a value."""
    entry, catalogue = file.relative_to(conf).with_suffix("").as_posix(), Catalogue(conf)
    text, values = file.read_text(encoding="utf-8"), catalogue.read(entry, load_as_hydra)
    built_in = (BUILT_IN / f"{entry}.yaml").read_text(encoding="utf-8").splitlines()
    usual = [line.split() for line in (*built_in, *layout_1.REWORDED)]
    slim = "".join(f"{line}\n" for line in text.splitlines() if line.split() not in usual)
    if slim.strip():
        file.write_text(slim, encoding="utf-8")
    else:
        file.unlink()
    with suppress(LowdimError):
        if repr(catalogue.read(entry, load_as_hydra)) == repr(
            with_new_options(file.parent.name, _with_center(values, Catalogue()))
        ):
            return slim != text
    file.write_text(text, encoding="utf-8")
    return False


def _clear_outputs(root: Path) -> Iterator[str]:
    """Only the files that a stage wrote go. DVC's cache still has them, for the earlier commits."""
    if (lock := root / paths.LOCK).exists():
        content = round_trip().load(lock) or {}
        for name in layout_1.STAGES:
            content.get("stages", {}).pop(name, None)
        write_text(lock, _dumped(content))

    made = {f: names for f, names in layout_1.DATA.items() if (root / f / names[-1]).exists()}
    outputs = made | layout_1.TIMINGS | layout_1.REPORTS
    old = [root / folder / name for folder, names in outputs.items() for name in names]
    for file in (old := [file for file in old if file.is_file()]):
        _remove(file)
    if old:
        yield f"Cleared the stages' outputs and timings, which now go to {paths.OUTPUTS}/."


def _own_parts(root: Path, was: int) -> Any:
    """What the user added to `dvc.yaml`."""
    read_yaml(root / paths.PIPELINE)  # for its message, if the file is broken
    content = round_trip().load(root / paths.PIPELINE)
    stages = {k: v for k, v in content.pop("stages", {}).items() if k not in _STAGES[was]}
    return {"stages": stages} | dict(content)


def _appended(own: dict[str, Any], was: int) -> str:
    """The template ends inside `stages`."""
    stages, rest = own["stages"], {key: part for key, part in own.items() if key != "stages"}
    parts = [_dumped({"stages": stages}).removeprefix("stages:")] if stages else []
    parts += ["\n" + _dumped(rest)] if rest else []
    text = "".join(parts)
    return _PATH.sub(lambda found: _moved(Path(found[2])) or found[0], text) if was == 1 else text


def _moved(path: Path) -> str | None:
    for folder, names in (layout_1.DATA | layout_1.TIMINGS).items():
        if path in (folder, *(folder / name for name in names)):
            return (paths.OUTPUTS / path.relative_to(folder.parent)).as_posix()
    return None


def _dumped(content: Any) -> str:
    round_trip().dump(content, text := io.StringIO())
    return text.getvalue()


def _remove(file: Path) -> None:
    """And the folders that this leaves empty."""
    file.unlink()
    with suppress(OSError):
        for folder in file.parents[:2]:
            folder.rmdir()
