"""DVC loads this before it composes params.yaml.

It shows Hydra lowdim's built-in choices, and stops a run that would lose an edit or a file.
"""

from pathlib import Path

from lowdim.project.composition import CatalogueFirst, CatalogueSource, register_seal

__all__ = ["CatalogueFirst", "CatalogueSource"]

register_seal(Path(__file__).parents[2], layout=5)
