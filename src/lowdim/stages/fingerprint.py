"""Check the parameters, and write each stage's stamp. This stage runs every time."""

import shutil
from pathlib import Path

from lowdim.digests import hash_value
from lowdim.project import paths, seal, stamps
from lowdim.project.inputs import absent_error, input_paths, known_inputs
from lowdim.project.parameters import Params, read_params


def run() -> None:
    root = Path.cwd()
    params = read_params(root)
    seal.check_conf_unchanged(root, params)
    inputs = _inputs(root, params)
    texts = {s: stamps.as_text(stamps.make_stamp(s, root, params, inputs)) for s in stamps.STAGES}

    # Validating loads scikit-learn, which takes longer than the rest of a run that changes nothing.
    validated = paths.SCRATCH / "validated" / hash_value([texts, params["compute"]])
    if not validated.exists():
        from lowdim.project.validation import validate

        validate(root, params)
        validated.parent.mkdir(parents=True, exist_ok=True)
        validated.touch()

    staging = paths.SCRATCH / "staging" / "fingerprint"
    staging.mkdir(parents=True, exist_ok=True)
    for stage, text in texts.items():
        (staging / f"{stage}.json").write_text(text, newline="\n")
    shutil.rmtree(paths.STAMPS, ignore_errors=True)
    paths.STAMPS.parent.mkdir(exist_ok=True)
    shutil.move(staging, paths.STAMPS)


def _inputs(root: Path, params: Params) -> dict[str, str | None]:
    """An absent file's recorded hash stands, as long as nothing has to read the file."""
    inputs = known_inputs(root, params["dataset"])
    absent = [o for o, path in input_paths(root, params["dataset"]).items() if not path.exists()]
    recorded = stamps.read_stamp(paths.FOLDERS["download"] / "stamp.json")
    if absent and recorded != stamps.make_stamp("download", root, params, inputs):
        raise absent_error(root, params["dataset"], absent[0])
    for option in absent:
        print(f"Note: {params['dataset'][option]} is not here, so its recorded hash stands.")
    return inputs
