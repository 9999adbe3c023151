"""Which pretrained model is meant, down to its revision. This imports nothing heavy."""

import re
import shlex
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from lowdim.errors import Cure, LowdimError, require_extra, spell
from lowdim.storage.trees import hash_tree

FOR_TEXT = "sentence-transformers/all-MiniLM-L6-v2"
FOR_ANY_LANGUAGE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FOR_IMAGES = "facebook/dinov2-small"


def model_for(given: str | Path | None, is_text: bool) -> str | Path:
    return given or (FOR_TEXT if is_text else FOR_IMAGES)


def in_another_script(texts: Sequence[str]) -> bool:
    """Than Latin, so that the default model, which knows English, could not read them."""
    sample = "".join(text[:200] for text in texts[:: len(texts) // 200 + 1])
    is_latin = ["LATIN" in unicodedata.name(sign, "") for sign in sample if sign.isalpha()]
    return 2 * sum(is_latin) < len(is_latin)


def require_libraries() -> None:
    for module in ("sentence_transformers", "torchvision"):
        require_extra(module, "embed", "The encoder pretrained")


def revision_of(model: str | Path, wanted: str | None) -> str:
    """A folder's hash, or a commit on the hub.

    A branch stays at the commit that this machine has, so a run needs no network and repeats.
    """
    if Path(model).is_absolute():
        if wanted:
            raise LowdimError(f"A folder has no revisions. Leave out {spell('encoder.revision')}.")
        return hash_tree(Path(model))
    if wanted and re.fullmatch("[0-9a-f]{40}", wanted):
        return wanted
    require_libraries()
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in ("config.json", "modules.json"):  # every model has one of these
        try:
            found = try_to_load_from_cache(str(model), file, revision=wanted)
            if not isinstance(found, str):
                found = hf_hub_download(str(model), file, revision=wanted)
            return Path(found).parent.name
        except Exception as error:  # the hub's errors have no base in common
            failure = error
    raise unavailable(str(model), wanted, failure)


def unavailable(model: str, revision: str | None, error: BaseException) -> LowdimError:
    command = shlex.join(["hf", "download", model, *(["--revision", revision] if revision else [])])
    return LowdimError(
        f"The model {model} is not on this machine, and could not be downloaded ({gist(error)}).",
        f"check its name and the connection with `{command}`",
        Cure("give a folder that holds it as {}", "encoder.model"),
    )


def gist(error: BaseException) -> str:
    """The libraries' messages run to paragraphs."""
    first = re.split(r"(?<=\w\w)\.\s|\n", str(error).strip())[0]
    return first[:240].rstrip(".") or type(error).__name__
