"""Find rows that are near copies of each other, such as repeated scans, without their labels.

On standardised columns, a jump between a row's distance to one neighbour and to the next marks the
neighbours before it. Large data is searched within the leaves of a few random trees.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lowdim.datasets.dataset import Layout
from lowdim.datasets.groups import linked
from lowdim.datasets.recipe import Recipe
from lowdim.datasets.scaling import fit_recipe
from lowdim.numerics.blocks import (
    Rows,
    dense,
    is_sparse,
    map_rows,
    rows_per_block,
    spans,
    stored_width,
)
from lowdim.numerics.threads import serial_blas, thread_map

NEIGHBOURS = 12
JUMP = 4
_MOST_NEIGHBOURS = 50
_DISTANCES = 2**25  # in one tree, unless its leaves would then be smaller than `_LEAST_LEAF`
_LEAST_LEAF = 256
_MOST_TREES = 8
_LEAST_SKETCH = 32
_SAMPLE = 2000
_COARSE = 12  # values in a column, or fewer


def near_copies(rows: Rows, among: np.ndarray, layout: Layout) -> np.ndarray | None:
    """A group for each of the rows `among`, or None if no more are close than chance would give."""
    if len(among) <= NEIGHBOURS:
        return None
    rng = np.random.default_rng(0)
    sample = np.sort(rng.permutation(among)[: min(_SAMPLE, 2 * rows_per_block(stored_width(rows)))])
    recipe = _ruler(rows, sample, layout)
    width = recipe.n_features
    n_varying = int(np.isfinite(recipe.divisor).sum()) + len(recipe.term_weights)
    k = max(min(2**19 // len(among), 2**23 // width), _LEAST_SKETCH)
    # Random directions keep distances, to within about a tenth.
    directions = rng.standard_normal((width, k), np.float32) if width > k else None

    def sketch(block: Rows) -> np.ndarray:
        features = recipe.transform(block)
        return dense(features) if directions is None else features @ directions

    with serial_blas:
        points = map_rows(
            lambda part: sketch(rows[part]), among, max(stored_width(rows), min(k, width))
        )
        trees = _trees(points, rng)
        pairs = next(trees)
        if not pairs.size:
            return None
        shuffled = sketch(_shuffled(rows[sample], rng))
        by_chance = _n_rows(next(_trees(shuffled, rng))) / len(sample)
        expected = len(among) * max(by_chance, float(JUMP) ** -n_varying)
        if (marked := _n_rows(pairs)) < 2 * expected + 6 * np.sqrt(expected):
            return None
        for more in trees:
            pairs = np.hstack([pairs, more])
            marked, before = _n_rows(pairs), marked
            if marked - before < len(among) / 1000:
                break
    return linked(len(among), *pairs)


def _n_rows(pairs: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(pairs.ravel())))


def _ruler(rows: Rows, sample: np.ndarray, layout: Layout) -> Recipe:
    """Coarse columns, such as a scan's number, do not count beside a majority of fine ones."""
    recipe = fit_recipe(rows, sample, layout, "standard")
    if is_sparse(rows):
        return recipe
    values = np.sort(np.delete(rows[sample[:200]], layout.categorical, axis=1), axis=0)
    fine = (values[1:] > values[:-1]).sum(axis=0) >= min(_COARSE, len(values) // 4)
    if fine.sum() <= rows.shape[1] / 2:
        return recipe
    no_levels = [levels[:0] for levels in recipe.levels]
    return replace(recipe, divisor=np.where(fine, recipe.divisor, np.inf), levels=no_levels)


def _shuffled(rows: Rows, rng: np.random.Generator) -> Rows:
    """Each column by itself, so that no row is a copy."""
    if not is_sparse(rows):
        return rng.permuted(rows, axis=0)
    cells = rows.tocoo()
    moved = rng.integers(rows.shape[0], size=cells.nnz)
    return type(rows)((cells.data, (moved, cells.col)), shape=rows.shape)


def _trees(points: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For each tree, the pairs of near copies that share a leaf, as two rows."""
    leaf_size = max(_DISTANCES // len(points), _LEAST_LEAF)
    depth = max(int(np.ceil(np.log2(len(points) / leaf_size))), 0)
    for _ in range(_MOST_TREES if depth else 1):
        cuts = rng.standard_normal((points.shape[1], depth), np.float32)
        heights = map_rows(lambda block: block @ cuts, points).T  # noqa: B023
        leaves = [np.arange(len(points))]
        for height in map(np.ascontiguousarray, heights):
            ranked = (leaf[np.argpartition(height[leaf], len(leaf) // 2)] for leaf in leaves)
            leaves = [
                half for leaf in ranked for half in (leaf[: len(leaf) // 2], leaf[len(leaf) // 2 :])
            ]
        found = thread_map(lambda leaf: leaf[_pairs(points[leaf])], leaves)
        yield np.hstack(list(found))


def _pairs(points: np.ndarray) -> np.ndarray:
    """Rows that each have the other before their last jump."""
    points = points - np.median(points[:: len(points) // 9 + 1], axis=0)
    norms = np.einsum("ij,ij->i", points, points)
    # A clump of more than a dozen rows is a cluster, unless it is a small part of the data.
    count = min(max(NEIGHBOURS, len(points) // 10), _MOST_NEIGHBOURS, len(points) // 3)
    pairs = [np.empty((2, 0), int)]
    for part in spans(len(points), rows_per_block(len(points))) if count > 1 else ():
        squares = -2 * points[part] @ points.T  # less each row's own norm
        squares += norms
        nearest = np.sort(np.partition(squares, count, axis=1)[:, : count + 1])[:, 1:]
        nearest = np.maximum(nearest + norms[part, None], 1e-5 * norms[part, None])  # for rounding
        jumps = nearest[:, 1:] > JUMP**2 * nearest[:, :-1]
        marked = np.flatnonzero(jumps.any(axis=1))
        beyond = nearest[marked, count - 1 - jumps[marked, ::-1].argmax(axis=1)]
        close = squares[marked] < (beyond / 2 - norms[part][marked])[:, None]
        ours, theirs = np.divmod(np.flatnonzero(close), len(points))
        pairs.append(np.stack([marked[ours] + part.start, theirs]))
    ours, theirs = np.hstack(pairs)
    edges = np.sort(np.minimum(ours, theirs) * len(points) + np.maximum(ours, theirs))
    return np.stack(np.divmod(edges[1:][edges[1:] == edges[:-1]], len(points)))
