"""Bring a project of layout 1 up to date.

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
from lowdim.pipeline.catalogue import BUILT_IN, Catalogue, read_yaml
from lowdim.project import concurrency, layout, layout_1, paths, seal
from lowdim.project.composition import load_as_hydra
from lowdim.project.defaults import round_trip
from lowdim.project.parameters import with_new_options
from lowdim.project.scaffold import template
from lowdim.storage.digests import hash_sources
from lowdim.storage.files import write_text

_PATH = re.compile(r"(?<![\w./~-])(\./)?((?:data|reports)/[\w./-]+)")


def upgrade(root: Path) -> Iterator[str]:
    """Says each change once it is made."""
    layouts = {file: layout.layout_of(root / file) for file in layout.MARKED}
    layout.require_readable(max(layouts.values()))
    if not (outdated := [file for file in layouts if layouts[file] < layout.LAYOUT]):
        return
    concurrency.refuse_during_a_run(root)
    texts = {file: template(file).read_text(encoding="utf-8") for file in outdated}
    own, ours = _own_parts(root), read_yaml(template(paths.PIPELINE))["stages"]
    if paths.PIPELINE in outdated and (taken := own["stages"].keys() & ours.keys()):
        raise LowdimError(f"lowdim now has a stage {listing(taken)} too. Rename yours in dvc.yaml.")

    yield from _slim_conf(root)
    yield from _clear_outputs(root)
    for file, text in texts.items():
        if (root / file).exists() and hash_sources(root, [root / file]) != layout_1.AS_MADE[file]:
            shutil.copyfile(root / file, root / f"{file}.layout-1")
            yield f"{file} had edits of yours. The old file is now {file}.layout-1."
        if file == paths.PIPELINE and own["stages"]:
            yield (
                f"Kept your own stages: {listing(own['stages'])}. In dvc.yaml they now find "
                f"lowdim's outputs under {paths.OUTPUTS}/; make their code do the same."
            )
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        write_text(root / file, text + (_appended(own) if file == paths.PIPELINE else ""))
        yield f"Renewed {file}."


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
            with_new_options(file.parent.name, values)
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


def _own_parts(root: Path) -> Any:
    """What the user added to `dvc.yaml`."""
    read_yaml(root / paths.PIPELINE)  # for its message, if the file is broken
    content = round_trip().load(root / paths.PIPELINE)
    stages = {k: v for k, v in content.pop("stages", {}).items() if k not in layout_1.STAGES}
    return {"stages": stages} | dict(content)


def _appended(own: dict[str, Any]) -> str:
    """The template ends inside `stages`."""
    stages, rest = own["stages"], {key: part for key, part in own.items() if key != "stages"}
    parts = [_dumped({"stages": stages}).removeprefix("stages:")] if stages else []
    parts += ["\n" + _dumped(rest)] if rest else []
    return _PATH.sub(lambda found: _moved(Path(found[2])) or found[0], "".join(parts))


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
