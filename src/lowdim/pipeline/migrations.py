"""Bring an exported model of an earlier format up to date.

A migration is a pure function on the archive's description, skops's `schema.json`.
"""

import inspect
from collections.abc import Callable
from copy import copy
from typing import Any, TypeAlias

from sklearn.base import BaseEstimator

from lowdim.registry import ESTIMATORS

Schema: TypeAlias = Any


def with_public_names(schema: Schema) -> Schema:
    """Name lowdim's classes as `lowdim.PCA`, which holds wherever they move."""
    if isinstance(schema, list):
        return [with_public_names(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    node = {key: with_public_names(value) for key, value in schema.items()}
    ours = str(node.get("__module__")).startswith("lowdim.")
    if ours and f"lowdim.{node.get('__class__')}" in ESTIMATORS:
        node["__module__"] = "lowdim"
    return node


# From each format to the next. Formats 3 to 5 only added classes, and fields with defaults.
MIGRATIONS: dict[int, Callable[[Schema], Schema]] = {1: with_public_names}
MIGRATIONS |= dict.fromkeys((2, 3, 4), copy)
FORMAT = max(MIGRATIONS) + 1


def migrated(schema: Schema, version: int) -> Schema:
    for step in range(version, FORMAT):
        schema = MIGRATIONS[step](schema)
    return schema


def fill_new_parameters(value: Any) -> None:
    """Give each estimator the defaults of the parameters that its class has gained since.

    A default that changes what a fitted model does needs a migration instead.
    """
    if isinstance(value, BaseEstimator):
        for name, parameter in inspect.signature(type(value)).parameters.items():
            if parameter.default is not parameter.empty and not hasattr(value, name):
                setattr(value, name, parameter.default)
        value = list(vars(value).values())
    if isinstance(value, list | tuple):
        for item in value:
            fill_new_parameters(item)
