"""Run a sentence or image network. No code from its repository is run.

Each batch gets one thread, so a vector does not depend on the number of cores.
"""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lowdim.encoders import hub
from lowdim.errors import Cure, LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans
from lowdim.numerics.borrowing import Borrowed
from lowdim.numerics.devices import exact_torch, torch_device
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.threads import thread_map
from lowdim.storage.trees import hash_tree

# Of a batch, by device. A processor is quickest while a batch stays in its cache.
_TOKENS, _IMAGES = {"cpu": 1024, "cuda": 32_768}, {"cpu": 4, "cuda": 64}
_BATCH_BYTES = 256 * resources.MB
_OTHER_MODEL = Cure("choose another with {}", "encoder.model")


@dataclass(frozen=True)
class Batch:
    places: np.ndarray  # among the items
    vectors: np.ndarray
    limits: list[int]  # that each text was cut at, or 0


class _Sentences:
    """By sentence-transformers, which knows each model's pooling and prompts."""

    def __init__(self, model: str, device: str, **options: Any) -> None:
        from sentence_transformers import SentenceTransformer

        options |= {"device": device, "model_kwargs": {"dtype": "float32"}}
        heard = BufferingHandler(capacity=sys.maxsize)
        (logger := logging.getLogger("transformers")).addHandler(heard)
        try:
            self._model, self._device = SentenceTransformer(model, **options).eval(), device
        finally:
            logger.removeHandler(heard)
        # It passes on no report of the loading, but for this log.
        lines = (line for record in heard.buffer for line in record.getMessage().splitlines())
        _require_weights(line.split()[0] for line in lines if "|" in line and "MISSING" in line)
        if callable(words := self._model.tokenizer) and len(words) <= len(words.all_special_ids):
            raise ValueError("it has no tokenizer's files, so it knows no word")
        self._tokenising = threading.Lock()  # a tokenizer keeps its settings as state

    def batches(self, texts: np.ndarray, prefix: str | None, task: str) -> Iterator[Any]:
        """Texts of like length go together, so that little is padding."""
        limit, prompt = self._model.max_seq_length or sys.maxsize, self._prompt(prefix, task) or ""
        lengths = np.concatenate(
            [self._lengths([prompt + t for t in texts[part]]) for part in spans(len(texts), 256)]
        )
        order, start = np.argsort(-lengths, kind="stable"), 0
        while start < len(order):
            longest = max(min(lengths[order[start]], limit), 1)
            places = order[start : start + max(_TOKENS[self._device] // int(longest), 1)]
            start += len(places)
            yield places, [limit if length > limit else 0 for length in lengths[places]]

    def vectors(self, texts: np.ndarray, prefix: str | None, task: str) -> Any:
        from sentence_transformers.util import batch_to_device

        # Unlabelled, a text that reads like an image's address would be fetched.
        inputs, prompt = [{"text": text} for text in texts], self._prompt(prefix, task)
        with self._tokenising:
            features = self._model.preprocess(inputs, prompt=prompt, task=task)
        return self._model(batch_to_device(features, self._device), task=task)["sentence_embedding"]

    def _prompt(self, prefix: str | None, task: str) -> str | None:
        names = ["query"] if task == "query" else ["document", "passage", "corpus"]
        own = map(self._model.prompts.get, [*names, self._model.default_prompt_name])
        return next(filter(None, own), None) if prefix is None else prefix

    def _lengths(self, texts: list[str]) -> list[int]:
        tokenizer = self._model.tokenizer
        if not callable(tokenizer):  # of a table of word vectors, which has no limit
            return [len(text.split()) for text in texts]
        with self._tokenising:
            return list(map(len, tokenizer(texts, verbose=False)["input_ids"]))


class _Images:
    """By transformers, whose processor for the model sizes and crops each image."""

    def __init__(self, model: str, device: str, **options: Any) -> None:
        from transformers import AutoImageProcessor, AutoModel

        network, loading = AutoModel.from_pretrained(
            model, dtype="float32", output_loading_info=True, **options
        )
        if network.main_input_name != "pixel_values" and not hasattr(network, "vision_model"):
            raise ValueError("it does not take images")
        _require_weights(lacking := loading["missing_keys"])
        self._has_pooler = not lacking
        if hasattr(network.config, "mask_ratio"):  # a masked autoencoder hides patches at random
            network.config.mask_ratio = 0.0
        self._processor = AutoImageProcessor.from_pretrained(model, **options)
        self._model, self._device = network.eval().to(device), device

    def batches(self, images: np.ndarray, *_: object) -> Iterator[Any]:
        for part in spans(len(images), _IMAGES[self._device]):
            yield np.arange(part.start, part.stop), [0] * (part.stop - part.start)

    def vectors(self, images: np.ndarray, *_: object) -> Any:
        import torch

        inputs = [self._processor(images=_opened(image), return_tensors="pt") for image in images]
        if len({one["pixel_values"].shape for one in inputs}) == 1:
            inputs = [{name: torch.cat([one[name] for one in inputs]) for name in inputs[0]}]
        return torch.cat([self._pooled(batch).flatten(1) for batch in inputs])

    def _pooled(self, inputs: Any) -> Any:
        forward = getattr(self._model, "get_image_features", self._model)  # as CLIP has
        output = forward(**{name: values.to(self._device) for name, values in inputs.items()})
        if self._has_pooler and output.get("pooler_output") is not None:
            return output.pooler_output
        states = output.last_hidden_state
        return states[:, 0] if states.ndim == 3 else states.mean((2, 3))


Network: TypeAlias = _Sentences | _Images


def load(model: str, revision: str, is_text: bool) -> Network:
    """The last few stay loaded, so that a server pays for it once."""
    hub.require_libraries()
    return _loaded(model, revision, is_text, torch_device())


def run(
    network: Network, items: np.ndarray, prefix: str | None, are_queries: bool
) -> Iterator[Batch]:
    import torch

    settings = prefix, "query" if are_queries else "document"

    def encoded(planned: Any) -> Batch:
        places, limits = planned
        try:
            with torch.inference_mode():
                vectors = network.vectors(items[places], *settings).float().cpu().numpy()
        except torch.OutOfMemoryError:
            raise
        except (IndexError, RuntimeError) as error:
            cause = f"The model fails on some items ({hub.gist(error)})."
            raise LowdimError(cause, _OTHER_MODEL) from error
        if not np.isfinite(vectors).all():
            raise LowdimError("The model gives no numbers for some items.", _OTHER_MODEL)
        return Batch(places, vectors, limits)

    with exact_torch(), _quiet_libraries:
        yield from thread_map(encoded, list(network.batches(items, *settings)), _BATCH_BYTES)


@lru_cache(maxsize=2)
def _loaded(model: str, revision: str, is_text: bool, device: str) -> Network:
    if is_folder := Path(model).is_absolute():
        _check_folder(Path(model), revision)
    elif Path(model).exists():  # the libraries would load that instead
        raise LowdimError(f"The folder {model} hides the hub's model of that name. Work elsewhere.")
    options: dict[str, Any] = {"trust_remote_code": False}
    options |= {} if is_folder else {"revision": revision}
    try:
        with _quiet_libraries, overheard():
            network = _from_disk_if_there(
                _Sentences if is_text else _Images, model, device, options
            )
            _require_the_same_twice(network, is_text)
    except resources.TooLarge:
        raise
    except Exception as error:  # the libraries have no error type of their own
        if "trust_remote_code" in str(error):
            cause = f"The model {model} needs code from its repository, which lowdim never runs."
            raise LowdimError(cause, _OTHER_MODEL) from error
        if isinstance(error, OSError) and not is_folder:
            raise hub.unavailable(model, revision, error) from error
        what = "text" if is_text else "images"
        cause = f"The model {model} cannot encode {what} ({hub.gist(error)})."
        raise LowdimError(cause, _OTHER_MODEL) from error
    return network


def _from_disk_if_there(kind: type[Network], model: str, device: str, options: Any) -> Network:
    """Else the libraries would ask the hub for each optional file, for minutes if it is down."""
    from huggingface_hub import try_to_load_from_cache

    # Without its list of modules, a sentence model would load with the wrong pooling.
    if (revision := options.get("revision")) and (
        kind is _Images or try_to_load_from_cache(model, "modules.json", revision=revision)
    ):
        with suppress(Exception):
            return kind(model, device, local_files_only=True, **options)
    return kind(model, device, **options)


def _require_the_same_twice(network: Network, is_text: bool) -> None:
    picture = np.random.default_rng(0).integers(256, size=(1, 64, 64, 3), dtype=np.uint8)
    example = np.array(["a test"], object) if is_text else picture
    first, second = (next(run(network, example, None, False)).vectors for _ in range(2))
    if np.abs(first - second).max() > 1e-3 * np.abs(first).max():
        raise ValueError("its vectors are random")


def _require_weights(missing: Iterable[str]) -> None:
    """The library fills what a checkpoint lacks with random weights. A pooler is not needed."""
    if absent := sorted(key for key in missing if "pooler" not in key):
        raise ValueError(f"it has no weights for {absent[0]}")


def _check_folder(folder: Path, revision: str) -> None:
    if not folder.is_dir() or hash_tree(folder) != revision:
        state = "has changed" if folder.is_dir() else "is not there"
        raise LowdimError(
            f"The model's encoder was the folder {folder}, which {state}.",
            "put it back",
            Cure("give a copy of it as {}", "encoder_folder"),
        )


def _opened(image: Path | np.ndarray) -> Any:
    from PIL import Image

    from lowdim.datasets.images.decoding import decode, form_of

    if isinstance(image, Path):
        form = form_of(image)
        image = decode(image, [form.height, form.width, 3])
    return Image.fromarray(image).convert("RGB")


@Borrowed
def _quiet_libraries() -> Iterator[None]:
    """All but a download's progress."""
    from transformers.utils import logging as bars

    loggers = list(map(logging.getLogger, ("transformers", "sentence_transformers")))
    before = [(logger.handlers, logger.propagate, logger.level) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
        logger.setLevel(logging.WARNING)
    hook = bars.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        bars.set_tqdm_hook(hook)
        for logger, (handlers, propagates, level) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagates
            logger.setLevel(level)
