"""What the studies find. `lowdim.report` makes the sentences and the figures from these.

They stand apart from the studies, so that drawing a report loads no estimator.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from lowdim.datasets.recipe import Recipe
from lowdim.evaluation.metric import Metric
from lowdim.evaluation.tasks import Score
from lowdim.pipeline.spec import Method, Recommendation
from lowdim.search.outcomes import Standing
from lowdim.storage.tables import Table
from lowdim.views.scene import Places, Scene

Option: TypeAlias = tuple[str, str]  # a config group, and an option in it


class StudyResult:
    notes: list[str]
    recipe: Recipe | None = None  # of the features that it shows, which `auto` may not have chosen

    def metrics(self) -> dict[str, Any]:
        raise NotImplementedError

    def tables(self) -> dict[str, Table]:
        raise NotImplementedError

    def curves(self) -> Table:
        """Scores by dimensions, for `dvc plots`."""
        return []

    def files(self) -> dict[str, bytes]:
        """To write beside its tables, by name."""
        return {}

    def in_scene(self, scene: Scene) -> Scene:
        """The map, with what the study adds to it."""
        return scene

    def recommended(self) -> Recommendation:
        """Empty if the study recommends nothing."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Ranking(StudyResult):
    """Candidates by their score. `best` and `chosen` are places in `standings`."""

    standings: list[Standing]
    held_out: list[int]  # the rows of each validation split
    cross_validated: Score | None  # of the whole study, with its choice made again in each fold
    max_loss: float | None
    after_auto: bool  # which chose on the same rows, so that every score here is flattered
    best: int | None = None
    has_signal: bool = True  # False if the best is no better than guessing
    chosen: int | None = None

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        return list(dict.fromkeys(note for standing in self.standings for note in standing.notes))

    @property
    def metric(self) -> Metric:
        return self.standings[0].task.metric

    @property
    def role(self) -> str:
        return self.standings[0].method.role

    def recommended(self) -> Recommendation:
        return {} if self.chosen is None else self.standings[self.chosen].method.settings

    def _scores(self, place: int | None) -> dict[str, Any]:
        """Of that candidate, and of the study itself."""
        found = (
            {} if place is None else self.standings[place].columns("validation", "test", ends=False)
        )
        whole = self.cross_validated
        return found | (whole.estimate.columns(f"cv_{self.metric.name}") if whole else {})


@dataclass(frozen=True, kw_only=True)
class SweepResult(Ranking):
    counts: list[int]
    are_features: bool  # what is counted; else components
    is_mixed: bool = False  # each count has the best of the leaders of `auto`
    linear: Standing | None = None  # a quick linear model, if it does clearly better

    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {"n_points": len(self.counts)}
        if self.best is not None:
            metrics["best_n_components"] = self.counts[self.best]
            scores = self.standings[self.best].columns("validation", ends=False)
            metrics |= {f"best_{name}": value for name, value in scores.items()}
        if self.chosen is not None:
            metrics["recommended_n_components"] = self.counts[self.chosen]
        return metrics | self._scores(self.chosen)

    def tables(self) -> dict[str, Table]:
        rows = [
            {"n_components": count}
            | (standing.method.described() if self.is_mixed else {})
            | standing.columns("validation", "test")
            | {"explained_variance": standing.final.explained_variance}
            | standing.final.costs()
            | {"error": standing.error}
            for count, standing in zip(self.counts, self.standings, strict=True)
        ]
        return {"sweep": rows}

    def curves(self) -> Table:
        """A row for each point of each side, as DVC draws them."""
        return [
            {"n_components": count, "score": score.value, "metric": self.metric.name, "set": side}
            for side in ("validation", "test")
            for count, standing in zip(self.counts, self.standings, strict=True)
            if (score := getattr(standing, side))
        ]


@dataclass(frozen=True)
class Verdict:
    """How a candidate stands against the leader."""

    p_value: float | None
    verdict: str  # leader, worse, better, no clear gap or failed


@dataclass(frozen=True, kw_only=True)
class CompareResult(Ranking):
    best: int
    labels: list[tuple[str, str]]  # of each candidate's reducer and model
    verdicts: list[Verdict]
    by_class: Table

    @property
    def names(self) -> list[str]:
        return [c if r in ("none", "none (auto)") else f"{r} + {c}" for r, c in self.labels]

    def metrics(self) -> dict[str, Any]:
        return {
            "leader": self.names[self.best],
            **self._scores(self.best),
            "n_worse": sum(found.verdict == "worse" for found in self.verdicts),
            "recommended": None if self.chosen is None else self.names[self.chosen],
        }

    def tables(self) -> dict[str, Table]:
        rows = [
            {"reducer": label[0], self.role: label[1], "n_components": s.final.n_components}
            | s.columns("validation", "test")
            | vars(verdict)
            | {"reduce_seconds": s.final.reduce_seconds}
            | s.final.costs()
            | {"error": s.error}
            for label, s, verdict in zip(self.labels, self.standings, self.verdicts, strict=True)
        ]
        return {"compare": rows, "compare_classes": self.by_class}


@dataclass(frozen=True, kw_only=True)
class SearchResult(Ranking):
    """Only the best and the chosen candidate were fitted on all training rows, and tested."""

    best: int
    axes: dict[Option, list[Any]]
    points: list[dict[Option, Any]]

    def metrics(self) -> dict[str, Any]:
        return {
            **{f"best_{group}_{name}": v for (group, name), v in self.points[self.best].items()},
            **self._scores(self.best),
            "reconstruction_mse": self.standings[self.best].final.reconstruction_mse,
        }

    def tables(self) -> dict[str, Table]:
        rows = [
            {".".join(option): value for option, value in point.items()}
            | s.columns("validation")
            | {
                "fit_seconds": sum(fold.fit_seconds or 0 for fold in s.folds) / len(s.folds),
                "winner": place == self.best,
                "error": s.error,
            }
            for place, (point, s) in enumerate(zip(self.points, self.standings, strict=True))
        ]
        return {"search": rows}


@dataclass(frozen=True)
class Clustering:
    k: int
    mean_distance: float
    silhouette: float | None
    ari: dict[str, float]  # against the labels, by side

    def row(self) -> dict[str, Any]:
        row = {"k": self.k, "mean_distance": self.mean_distance, "silhouette": self.silhouette}
        return row | {f"{side}_ari": value for side, value in self.ari.items()}


@dataclass(frozen=True, kw_only=True)
class ClusterResult(StudyResult):
    clusterings: list[Clustering]
    best: Clustering
    used: Clustering  # to assign the rows
    elbow: int | None
    n_components: int
    n_offered: int  # by the reducer
    assignments: Table
    members: np.ndarray  # of each row of the data set, or -1
    sizes: np.ndarray  # of the clusters
    typical: list[np.ndarray]  # of each cluster, the training rows nearest to its centre
    highest: list[list[str]]  # of each cluster, the features that are so in it
    lowest: list[list[str]]
    means: np.ndarray | None  # as features, if the rows are images or spectra
    places: Places
    notes: list[str]
    recipe: Recipe

    def metrics(self) -> dict[str, Any]:
        found = {"recommended_k": self.best.k, "elbow_k": self.elbow}
        return found | self.used.row() | {"n_components": self.n_components}

    def in_scene(self, scene: Scene) -> Scene:
        leading = [names[0] for names in self.highest if names] or scene.leading
        return replace(scene, places=self.places, clusters=self.members, leading=leading)

    def tables(self) -> dict[str, Table]:
        rows = [clustering.row() for clustering in self.clusterings]
        return {"cluster": rows, "cluster_assignments": self.assignments}


@dataclass(frozen=True)
class Restoration:
    n_components: int
    errors: dict[str, float]  # mean squared, against the clean rows, by side

    @property
    def error(self) -> float:
        """On the test rows, if there are any."""
        return self.errors.get("test", self.errors["train"])


@dataclass(frozen=True, kw_only=True)
class DenoiseResult(StudyResult):
    sigma: float
    restorations: list[Restoration]
    best: Restoration
    best_method: Method
    as_configured: Restoration
    examples: dict[str, np.ndarray]  # the same few rows: clean, noisy and restored
    notes: list[str]
    recipe: Recipe

    def metrics(self) -> dict[str, Any]:
        return {
            "sigma": self.sigma,
            "noisy_mse": self.sigma**2,
            "n_components": self.as_configured.n_components,
            "denoised_mse": self.as_configured.error,
            "recommended_n_components": self.best.n_components,
            "recommended_mse": self.best.error,
        }

    def tables(self) -> dict[str, Table]:
        rows = [
            {"n_components": r.n_components} | {f"{side}_mse": e for side, e in r.errors.items()}
            for r in self.restorations
        ]
        return {"denoise": rows}

    def recommended(self) -> Recommendation:
        return {"reducer": self.best_method.reducer}
