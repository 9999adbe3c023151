"""DVC loads this before it composes params.yaml, to stop an edit of that file from being lost."""

from pathlib import Path

from lowdim.project.composition import register_seal

register_seal(Path(__file__).parents[2])
