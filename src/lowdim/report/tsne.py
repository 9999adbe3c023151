"""t-SNE of the map's rows. It is seeded, runs on one thread, and steers no score."""

import numpy as np

from lowdim.evaluation import neighbours
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.threads import serial_blas
from lowdim.startup import import_scikit_learn
from lowdim.views.scene import Places

LEAST_ROWS = 20
_BY_ITSELF, _AFTER_A_SEARCH = 1000, 5000  # rows, which cost under a fifth of such a run
_GRID_FROM = 800  # rows, from which interpolating on a grid is quicker than Barnes and Hut's tree


def affordable(places: Places, wish: str, searched: bool, has_labels: bool) -> int:
    """How many of the rows it takes. Without labels, that is all or none."""
    n_rows, width = places.space.shape
    if n_rows < LEAST_ROWS or width < 2 or wish not in ("auto", "tsne"):
        return 0
    if wish == "tsne":
        return n_rows
    most = _AFTER_A_SEARCH if searched else _BY_ITSELF
    return min(n_rows, most) if width > 2 and (n_rows <= most or (searched and has_labels)) else 0


def neighbour_count(n_rows: int) -> int:
    return max(min(neighbours.COUNT, n_rows // 4), 1)


@serial_blas
def embed(places: Places, n_rows: int, seed: int) -> np.ndarray:
    """Equal weights on ten neighbours keep as many as a perplexity does, and are quicker."""
    import_scikit_learn()
    from openTSNE import TSNE
    from openTSNE.affinity import Uniform
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    near = neighbours.nearest(places.space[:n_rows], neighbour_count(n_rows))
    start = places.axes[:n_rows, :2] - places.axes[:n_rows, :2].mean(axis=0, dtype=float)
    start = start / (start.std() or 1) + np.random.default_rng(seed).normal(0, 0.01, start.shape)
    tsne = TSNE(
        early_exaggeration_iter=50,
        n_iter=150,
        negative_gradient_method="bh" if n_rows < _GRID_FROM else "fft",
        theta=0.8,
        min_num_intervals=10,
        ints_in_interval=2,
        random_state=seed,
    )
    with overheard():
        graph = PrecomputedNeighbors(np.sort(near), np.ones(near.shape))
        affinities = Uniform(knn_index=graph, symmetrize="mean")
        return np.array(tsne.fit(affinities=affinities, initialization=1e-4 * start))
