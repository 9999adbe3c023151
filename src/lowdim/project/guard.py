"""Checks inside `dvc exp run`, before it rewrites `params.yaml` and checks out the outputs.

They exit, because OmegaConf and DVC would each wrap an error in words of their own.
"""

from collections.abc import Sequence
from pathlib import Path

from lowdim.pipeline.catalogue import Params
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.inputs import GROUP_OF, input_paths
from lowdim.project import concurrency, layout, outputs, seal
from lowdim.project.parameters import outlined
from lowdim.terminal import plain_errors


def before_composing(root: Path, caller: int) -> None:
    with plain_errors():
        layout.require_current(root, caller)


def before_an_experiment(root: Path, params: Params, arguments: Sequence[str]) -> None:
    with plain_errors():
        if {"--queue", "--temp"}.isdisjoint(arguments):  # those run in a copy
            concurrency.claim_for_a_run(root)
        seal.check_no_edit_is_lost(root, params)
        whole = outlined(params | {"seal": None})
        choices = (Choice.from_config(whole[group]) for group in set(GROUP_OF.values()))
        outputs.check_nothing_is_lost(root, input_paths(root, *choices).values())
