"""What a run in one process gives back."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline

from lowdim.api.keywords import keywords_for
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.pipeline import evaluating
from lowdim.pipeline.exchange import MODEL, save_model
from lowdim.pipeline.recommendation import adopted, departures
from lowdim.pipeline.spec import Recommendation
from lowdim.report.summary import Report
from lowdim.startup import side_by_side
from lowdim.storage import ledger
from lowdim.storage.tables import Table, rounded_metrics, rounded_row, save_csv, save_json

REPORT, TABLES, FIGURES = "report.html", "tables", "figures"
METRICS, STUDY = "metrics.json", "study.json"
_WRITER = "run"


class Result:
    """What `lowdim.run` found. It shows itself in a notebook, and prints as its answer.

    Attributes
    ----------
    answer : str
    notes : list of str
        What was decided about the data, and what the fits had to say.
    metrics, study : dict
        The contents of `metrics.json` and `study.json`.
    tables : dict of DataFrame
        The study's tables, and those of `variance`, `classes`, `confusion`, `predictions`,
        `importance`, `selected`, `outliers` and `candidates` that apply.
    files : dict of bytes
        What else the study made, by name: for `compress`, its faiss indexes.
    model : sklearn.pipeline.Pipeline
        The run's own model, as `load_model` would return it. A study does not change it.
    chosen : dict or None
        The settings that fix what `auto` chose: `lowdim.run(data, label, **result.chosen)`.
    recommended : dict or None
        The settings that follow the study: `lowdim.run(data, label, **result.recommended)`.
    """

    def __init__(
        self,
        report: Report,
        model: Pipeline,
        tables: dict[str, Table],
        study: dict[str, Any],
        files: dict[str, bytes],
        recommended: Recommendation,
        inputs: list[Path],
    ) -> None:
        self.answer, self.notes, self.metrics = report.answer, report.notes, dict(report.metrics)
        self.study, self.model, self.files = rounded_metrics(study), model, files
        self._report, self._recommended, self._inputs = report, recommended, inputs
        self._tables = {name: table for name, table in tables.items() if table}

    @cached_property
    def tables(self) -> dict[str, Any]:
        import pandas as pd

        return {name: pd.DataFrame(map(rounded_row, rows)) for name, rows in self._tables.items()}

    @property
    def recommended(self) -> dict[str, Any] | None:
        wanted = self._recommended
        return keywords_for(adopted(self._report.params, wanted)) if wanted else None

    @property
    def chosen(self) -> dict[str, Any] | None:
        decision = self._report.decision
        return (
            keywords_for(adopted(self._report.params, decision.settings))
            if decision.evidence
            else None
        )

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the model, the report, the two JSON files, `tables/`, `figures/` and any `files`.

        Of the files that are there, only an earlier run's untouched ones are replaced, unless
        `force` is set.
        """
        folder = Path(folder).expanduser()
        check_folder(folder, self._report.params["study"]["name"], force, self._inputs)
        for inner in (TABLES, FIGURES):
            (folder / inner).mkdir(parents=True, exist_ok=True)
        with (
            ledger.recorded(folder / MODEL, _WRITER) as partial,
            resources.allotted(self._report.params["compute"]["n_jobs"]),
        ):
            tasks = [
                lambda: save_model(self.model, partial, self.lacking),
                lambda: (self._page.html(), self._page.figures),
            ]
            _, (html, figures) = side_by_side(tasks, resources.current().n_jobs)
            files = self.files | {f"{FIGURES}/{name}": content for name, content in figures.items()}
            for name in (*files, *(f"{TABLES}/{name}.csv" for name in self._tables)):
                ledger.check_replaceable(folder / name, _WRITER, force, self._inputs)
        with ledger.recorded(folder / REPORT, _WRITER) as partial:
            partial.write_text(html, encoding="utf-8", newline="\n")
        for name, metrics in ((METRICS, self._report.metrics), (STUDY, self.study)):
            with ledger.recorded(folder / name, _WRITER) as partial:
                save_json(partial, metrics)
        for earlier in [
            *(folder / TABLES).glob("*.csv"),
            *_figures_in(folder),
            *folder.glob("*.faiss"),
        ]:
            is_input = any(path.exists() and earlier.samefile(path) for path in self._inputs)
            if ledger.was_written_by(_WRITER, earlier) and not is_input:
                earlier.unlink()
        for name, table in self._tables.items():
            with ledger.recorded(folder / TABLES / f"{name}.csv", _WRITER) as partial:
                save_csv(partial, table)
        for name, content in files.items():
            with ledger.recorded(folder / name, _WRITER) as partial:
                partial.write_bytes(content)

    def __repr__(self) -> str:
        return self._report.summary()

    def _repr_html_(self) -> str:
        return str(self._page.html(whole_page=False))

    @property
    def lacking(self) -> dict[str, str]:
        """The recommended settings that `model` does not have."""
        report = self._report
        return departures(report.settled, self._recommended, report.metrics["n_components"])

    @cached_property
    def _page(self) -> Any:
        from lowdim.report.page import Page  # matplotlib, which a script may never need

        return Page(self._report)


def check_folder(folder: Path, study: str, force: bool, inputs: list[Path]) -> None:
    """Refuse a folder that a result cannot be saved in, or only at the cost of a file.

    This comes before the run. `save` checks the files whose names are known only afterwards.
    """
    for place in (folder, folder / TABLES, folder / FIGURES):
        nearest = next(path for path in (place, *place.parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise LowdimError(f"{nearest} is not a folder that you can write to. Choose another.")
    tables = [
        file
        for file in (folder / TABLES).glob("*.csv")
        if file.stem in evaluating.TABLES or file.stem.partition("_")[0] == study
    ]
    tables += folder.glob(f"{study}*.faiss")
    drawn = {file.stem for file in _figures_in(folder) if ledger.was_written_by(_WRITER, file)}
    tables += [file for file in _figures_in(folder) if file.stem in drawn]
    for file in (*(folder / name for name in (MODEL, REPORT, METRICS, STUDY)), *tables):
        ledger.check_replaceable(file, _WRITER, force, inputs)


def _figures_in(folder: Path) -> list[Path]:
    return [file for form in ("png", "svg", "pdf") for file in (folder / FIGURES).glob(f"*.{form}")]
