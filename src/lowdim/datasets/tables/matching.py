"""Find a fitted table's columns in another table."""

from contextlib import suppress

from lowdim.datasets.dataset import Layout
from lowdim.errors import LowdimError, listing, suggest


def match_columns(
    names: list[str], has_header: bool, layout: Layout, wanted: list[str], where: str
) -> dict[str, int]:
    """The position of each known column: by name, or by order if either table has no names."""
    known = layout.file_columns or layout.names or []
    if has_header and layout.has_header:
        loosely = {_loose(name): i for i, name in enumerate(names)}
        exactly = {name: i for i, name in enumerate(names)}
        known_names = set(known)
        position = {name: exactly[name] for name in known if name in exactly}
        for name in known_names - position.keys():
            if (i := loosely.get(_loose(name))) is not None and names[i] not in known_names:
                position[name] = i
    else:
        without_label = [name for name in known if name != layout.label_column]
        orders = (known, without_label, layout.names or [])
        order = next((order for order in orders if len(order) == len(names)), None)
        if order is None:
            raise LowdimError(
                f"{where} has {len(names)} columns, and they cannot be matched by name. "
                f"Give the {len(without_label)} columns of the training data, in its order"
                + (", or images." if layout.image_shape else ".")
            )
        position = {name: i for i, name in enumerate(order)}
    if absent := [name for name in wanted if name not in position]:
        spare = [name for name in names if name not in set(known)]
        hint = f" {suggest(absent[0], spare)}" if spare else ""
        raise LowdimError(
            f"{where} lacks columns of the training data: {listing(absent)}. "
            f"Add or rename them.{hint if hint.endswith('?') else ''}"
        )
    return position


def _loose(name: str) -> object:
    """`Age` is `age`, and a spreadsheet's `400` is `400.0`."""
    with suppress(ValueError):
        return float(name.replace(",", "."))
    return name.casefold()
