"""The choices of each config group: the package's own, and a project's on top of those."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, TypeAlias

from ruamel.yaml import YAML, YAMLError

from lowdim.errors import LowdimError, suggest
from lowdim.storage.digests import PACKAGE

Params: TypeAlias = dict[str, Any]

BUILT_IN = PACKAGE / "conf"
OWN_DATA = BUILT_IN / "own_data"  # the defaults for the user's data, as a project would hold them
_OWN_DATASETS = ("table", "arrays", "images")
AUTO = "auto"
ESTIMATOR_GROUPS = ("reducer", "classifier", "regressor")
CHOICE_GROUPS = ("dataset", "encoder", *ESTIMATOR_GROUPS, "study")
GROUPS = (*CHOICE_GROUPS, "prepare", "choose", "compute", "plot")
TRIED_BY_AUTO = {
    "reducer": ("none", "pca", "pls", "lda", "select"),
    "classifier": ("svc", "discriminant", "logistic", "linear_svm"),
    "regressor": ("kernel_ridge", "ridge", "linear"),
}
SINGLES = ("metric", "calibrate", "seed")  # the settings outside any group
# A study's options that list other choices.
LISTS_OF_CHOICES = {f"{group}s": group for group in ESTIMATOR_GROUPS}


def read_yaml(path: Path) -> Any:
    """YAML 1.2, as DVC reads it: `1e-3` is a number."""
    try:
        return _dates_as_text(_parsed(path.read_bytes()) or {})  # which also copies it
    except YAMLError as error:
        raise LowdimError(f"{path} is not valid YAML. Correct it:\n{error}") from error


def write_yaml(path: Path, value: Any) -> None:
    """Unlike JSON, it keeps keys that are numbers, as those of class weights may be."""
    yaml = YAML(typ="safe")
    yaml.default_flow_style = yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(value, path)


@dataclass(frozen=True)
class Catalogue:
    """A project's file holds what it changes in the built-in file of the same name.

    One with a `_target_` of its own stands alone, and so does a preset.
    """

    own: Path = BUILT_IN

    @classmethod
    def for_data(cls, dataset: str | None, preset: str | None) -> Self:
        """The package's own, for a run without a project. A preset brings its own model."""
        return cls(OWN_DATA if dataset in _OWN_DATASETS and not preset else BUILT_IN)

    def files(self, entry: str) -> list[Path]:
        """Those of an entry such as `reducer/pca`, with the one that wins last."""
        places = dict.fromkeys(folder / f"{entry}.yaml" for folder in (BUILT_IN, self.own))
        return [path for path in places if path.is_file()]

    def names(self, group: str) -> list[str]:
        folders = (BUILT_IN / group, self.own / group)
        return sorted({path.stem for folder in folders for path in folder.glob("[!.]*.yaml")})

    def read(self, entry: str, load: Callable[[Path], Any] = read_yaml) -> dict[str, Any]:
        *below, config = configs = list(map(load, self.files(entry)))
        if "n_components" in configs[0] and self._leaves_counts_open(entry):
            configs[0]["n_components"] = AUTO
        if "_target_" in config:
            config = {"name": entry.rpartition("/")[2]} | config
        if not below or "_target_" in config or entry.startswith("experiment/"):
            return dict(config)
        merged = below[0] | config
        if entry == "config":  # a group that a release adds reaches the projects from before it
            listed = {_group(item) for item in merged["defaults"]}
            added = [item for item in below[0]["defaults"] if _group(item) not in listed]
            merged["defaults"] = added + merged["defaults"]
        return dict(merged)

    def _leaves_counts_open(self, entry: str) -> bool:
        """Where the default reducer is `auto`, so is the count of a built-in one that is named."""
        is_built_in = entry.startswith("reducer/") and (BUILT_IN / f"{entry}.yaml").is_file()
        return is_built_in and {"reducer": AUTO} in self.read("config")["defaults"]

    def named(self, group: str, name: Any) -> dict[str, Any]:
        if name not in (known := self.names(group)):
            raise LowdimError(f"There is no {group} '{name}'. {suggest(name, known)}")
        return self.read(f"{group}/{name}")

    def choice_with(self, key: str) -> str | None:
        """The first choice that has an option such as `encoder.model`."""
        group, _, option = key.partition(".")
        return next((n for n in self.names(group) if option in self.read(f"{group}/{n}")), None)

    def usual(self, group: str) -> dict[str, Any]:
        """The config of its default choice."""
        entries = (entry for entry in self.read("config")["defaults"] if _group(entry) == group)
        return self.named(group, next(entries)[group])

    def choose(self, group: str, entry: Any, present: dict[str, Any]) -> dict[str, Any]:
        """The config of a name, of `{name: ..., option: ...}` or of an estimator.

        Without a name, the `present` choice stands.
        """
        if hasattr(entry, "fit"):
            return _estimator_config(group, entry)
        options = dict(entry) if isinstance(entry, dict) else {"name": entry}
        name = options.pop("name", None)
        return (
            present if name in (None, present.get("name")) else self.named(group, name)
        ) | options

    def written_out(self, params: Params) -> Params:
        """The parameters, with a whole config for each choice that the study lists."""
        study = dict(params["study"])
        for option in LISTS_OF_CHOICES.keys() & study.keys():
            group, listed = LISTS_OF_CHOICES[option], study[option]
            entries = listed if isinstance(listed, list) else [listed]
            configs = [self.choose(group, entry, params[group]) for entry in entries]
            study[option] = [
                config | {"_label_": _label(config["name"], entry)}
                for config, entry in zip(configs, entries, strict=True)
            ]
        return params | {"study": study}


@cache
def built_in_config(group: str, name: str) -> dict[str, Any]:
    """Empty if there is none. It is shared, so never change it."""
    return Catalogue().named(group, name) if name in Catalogue().names(group) else {}


def is_open(config: dict[str, Any]) -> bool:
    """Whether an estimator's config leaves something to `auto`."""
    return config["_target_"] is None or config.get("n_components") == AUTO


def leaves_open(params: Params) -> bool:
    return any(is_open(params[group]) for group in ESTIMATOR_GROUPS)


def listed_choices(study: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(option, config) for option in LISTS_OF_CHOICES for config in study.get(option, [])]


def changed_options(present: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """What to set in one config to get another. `...` stands for an option to remove."""
    options = (key for key in present | wanted if key == "_target_" or not key.startswith("_"))
    pairs = ((key, present.get(key, ...), wanted.get(key, ...)) for key in options)
    return {key: new for key, old, new in pairs if repr(old) != repr(new)}  # 1 is not 1.0


def _estimator_config(group: str, estimator: Any) -> dict[str, Any]:
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise LowdimError(
            f"The {group} {estimator!r} is not an instance of a scikit-learn estimator.",
            "give one, such as sklearn.svm.SVC()",
            "the name of a built-in choice",
        )
    name, options = type(estimator).__name__, estimator.__sklearn_clone__().get_params(deep=False)
    return options | {"name": name, "_target_": type(estimator)}


def _label(name: str, entry: Any) -> str:
    if hasattr(entry, "fit"):
        return " ".join(repr(entry).split())
    options = entry if isinstance(entry, dict) else {}
    changes = ", ".join(f"{key}={value}" for key, value in options.items() if key != "name")
    return f"{name} ({changes})" if changes else name


def _group(default: Any) -> str:
    return str(next(iter(default)) if isinstance(default, dict) else default)


@lru_cache(maxsize=256)
def _parsed(text: bytes) -> Any:
    return YAML(typ="safe").load(text)


def _dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _dates_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_dates_as_text(item) for item in value]
    return str(value) if isinstance(value, date) else value
