"""Run one stage of dvc.yaml: `python src/stage.py train`.

A script puts its own folder first on the import path. So a queued experiment runs the code of its
snapshot, and your own estimators in this folder can be named in conf/.
"""

import sys

try:
    import ruamel.yaml  # noqa: F401 (the first library that every stage needs)

    from lowdim.stages import main
except ModuleNotFoundError:
    sys.exit(f"lowdim is not installed for {sys.executable}. Activate the environment that has it.")

if __name__ == "__main__":
    main(layout=5)
