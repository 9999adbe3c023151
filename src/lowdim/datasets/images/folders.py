"""Find the images below a folder, and tell its class folders from its training and test folders."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lowdim.datasets import formats
from lowdim.errors import Cure, LowdimError, advise, listing

BY_FOLDER = ("folder", "top_folder", "subfolder")
_SIDES = {
    "train": r"train(ing)?|trn|learn(ing)?",
    "test": r"test(ing)?|tst|eval(uation)?|hold ?out|held ?out",
    "validation": r"val(id(ation)?)?|dev",
}
_FILLER = r"set|data(set)?|images?|imgs?|split|dir|\d+"
_MOST_SIDES = 3

_Places: TypeAlias = dict[Path, tuple[str, ...]]  # the folders that lead to each image


@dataclass(frozen=True)
class Found:
    """Each image's place begins with its class, if it has one."""

    train: _Places
    test: _Places = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def places(self) -> _Places:
        return self.train | self.test

    def labels(self) -> np.ndarray | None:
        loose = [file for file, place in self.places.items() if not place]
        if len(loose) == len(self.places):
            return None
        if loose:
            raise LowdimError(
                f"These images lie outside the class folders: {listing(loose, 3)}.",
                "move each into the folder of its class",
            )
        return np.array([unicodedata.normalize("NFC", place[0]) for place in self.places.values()])


def find_images(path: Path) -> list[Path]:
    """The images in a folder and below it, in a fixed order, without hidden or stray files."""
    if path.is_file():
        return [path]
    found = []
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = filter(_is_visible, subfolders)
        names = [name for name in names if name.lower().endswith(formats.IMAGES)]
        found += [os.path.join(folder, name) for name in names if _is_visible(name)]  # noqa: PTH118
    found = list(filter(os.path.exists, found))  # a link may lead nowhere
    if not found:
        files = sorted(file for file in path.iterdir() if file.is_file() and _is_visible(file.name))
        for file in files[:1]:
            formats.refuse_by_name(file)
        raise LowdimError(
            f"{path} holds no images, which end in {listing(sorted(formats.IMAGES), 20)}.",
            *[f"give one file in it, such as {file}" for file in files[:1]],
            *["join the parts of a table into one file"] * (len(files) > 1),
        )
    return [Path(name) for name in sorted(found)]


def by_class(root: Path, depth: int = 0) -> Found:
    """Every image is for training, and the folders at this depth are the classes."""
    places = _unwrapped(_places(root))
    return Found(
        {file: p[depth : depth + 1] and (*p[depth:], *p[:depth]) for file, p in places.items()}
    )


def by_side(root: Path, by_name_only: bool = False) -> Found:
    """A validation folder joins the training images, or is the test set if there is no other."""
    places = _unwrapped(_places(root))
    for depth in (0, 1):  # train/cat, or cat/train
        folders = defaultdict[str, _Places](dict)
        for file, place in places.items():
            folders["".join(place[depth : depth + 1])][file] = place[:depth] + place[depth + 1 :]
        sides = _named_sides(folders, depth) or (
            {} if depth or by_name_only else _unnamed_sides(folders, root)
        )
        if sides:
            break
    else:
        return Found(places)
    if not by_name_only and any(place for name in sides for place in folders[name].values()):
        sides = {name: side for name, side in sides.items() if any(folders[name].values())}
    test = "test" if "test" in sides.values() else "validation"
    train_names = [name for name, side in sides.items() if side != test]
    test_names = [name for name, side in sides.items() if side == test]
    unused = [name or "the images beside them" for name in folders if name not in sides]
    cause = f"The training images are in {listing(train_names)}"
    cause += f", and the test images in {listing(test_names)}." if test_names else "."
    if unused:
        cause += f" Not used, for lack of labels or of a known name: {listing(unused, 3)}."
    cures = [Cure("if those are classes, use {}", "dataset.label", "top_folder")] * (not depth)
    train, held = (
        {file: p for name in names for file, p in _unwrapped(folders[name]).items()}
        for names in (train_names, test_names)
    )
    return Found(train, held, [advise(cause, *cures)])


def _places(root: Path) -> _Places:
    if not root.is_dir():
        raise LowdimError(f"{root} is not a folder. Give one that holds a folder for each class.")
    return {file: file.parts[len(root.parts) : -1] for file in find_images(root)}


def _unwrapped(places: _Places) -> _Places:
    """Without a folder that only holds the others, as unpacking an archive leaves one."""
    while all(p[1:] for p in places.values()) and len({p[0] for p in places.values()}) == 1:
        places = {file: place[1:] for file, place in places.items()}
    return places


def _named_sides(folders: dict[str, _Places], depth: int) -> dict[str, str]:
    sides: dict[str, str] = {}
    for name, places in folders.items():
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])", " ", name).lower().strip()
        # `train_station` is a class, and `seg_train` with folders in it is not.
        others = r".*" if not depth and any(places.values()) else ""
        for side, spellings in _SIDES.items():
            if re.fullmatch(rf"{others}\b({spellings})( ?({_FILLER}))*\b{others}", words):
                sides.setdefault(name, side)
    is_whole = len(sides) == len(folders)
    has_both = len(set(sides.values())) > 1 and (is_whole or not depth)
    return sides if "train" in sides.values() and (has_both or is_whole) else {}


def _unnamed_sides(folders: dict[str, _Places], root: Path) -> dict[str, str]:
    """A few folders that hold the same classes. One that is clearly smaller is the test set."""
    classes = {frozenset(place[:1] for place in places.values()) for places in folders.values()}
    if len(classes) > 1 or len(folders) < 2:
        return {}
    names = [name[0] if name else "" for name in next(iter(classes))]
    if len(names) < 2 or not all(names) or _named_sides({name: {} for name in names}, 1):
        return {}
    smallest = min(reversed(folders), key=lambda name: len(folders[name]))
    if len(folders) > _MOST_SIDES or len(folders[smallest]) > 0.8 * max(map(len, folders.values())):
        raise LowdimError(
            f"In {root}, each of {listing(folders, 4)} holds {listing(sorted(names), 4)}, so "
            "either could be the classes.",
            Cure("choose the first with {}", "dataset.label", "top_folder"),
            Cure("the second with {}", "dataset.label", "subfolder"),
        )
    return {name: "test" if name == smallest else "train" for name in folders}


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX", "@eaDir"))
