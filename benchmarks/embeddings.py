"""Encoding beside each model's own library, whole runs on photos and text, and compression."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import measure
from lowdim import datasets
from lowdim.encoders import Pretrained, hub
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans
from lowdim.pipeline.inputs import downloads

HOME = downloads(Path.cwd())
BANKING, SCIFACT = HOME / "as-saved/banking77", HOME / "scifact"


def encoders():
    """Each has loaded its model, and has both cores. The library gets its best batch size."""
    for name, source, count in (
        ("Queries", datasets.Table(path=BANKING / "test.csv", label="category"), 3080),
        ("Abstracts", datasets.Table(path=SCIFACT / "corpus.jsonl"), 400),
        ("Photos", datasets.Images(path=HOME / "flowers"), 160),
    ):
        items = source.load(HOME).take(np.arange(count))
        library = _sentences() if items.layout.text_columns else _images()
        times = {size: [] for size in (8, 32, "ours")}
        with resources.using(progress=False):
            Pretrained().encode(items.take(np.arange(8)), None)
            for _ in range(2):
                for size in (8, 32):
                    seconds, theirs = measure.timed(lambda: library(items.items.tolist(), size))  # noqa: B023
                    times[size].append(seconds)
                with tempfile.TemporaryDirectory() as cache:
                    seconds, ours = measure.timed(lambda: Pretrained().encode(items, Path(cache)))  # noqa: B023
                times["ours"].append(seconds)
        own, peer = min(times.pop("ours")), min(map(min, times.values()))
        yield {
            "Items": name,
            "lowdim, per s": count / own,
            "The library, per s": count / peer,
            "Ratio": peer / own,
            "Largest difference": f"{np.abs(ours.rows - theirs).max():.0e}",
        }


def whole_runs():
    """With the encodings in the cache, after a first run."""
    banking = [BANKING / "train.csv", "--label=category"]
    banking += [f"-Sdataset.test_path={BANKING / 'test.csv'}"]
    pretrained = "-Sencoder=pretrained"
    for name, arguments in (
        ("Flowers, pixels", [HOME / "flowers"]),
        ("Flowers, pretrained", [HOME / "flowers", pretrained]),
        ("banking77, words", banking),
        ("banking77, pretrained", [*banking, pretrained]),
    ):
        _, (run, metrics, _) = _run(*arguments), _run(*arguments)
        yield {
            "Run": name,
            "Accuracy": str(metrics["accuracy"]),
            "Dimensions": f"{metrics['n_components']} of {metrics['n_features']:,}",
            "Choice": f"{metrics['chosen_reducer']}, {metrics['chosen_classifier']}",
            "Seconds": run.seconds,
        }


def compression():
    scifact = [SCIFACT / "corpus.jsonl", "-Sencoder=pretrained", "-Sstudy=compress"]
    judged = [f"-Sstudy.queries={SCIFACT / 'queries.jsonl'}"]
    judged += [f"-Sstudy.judgements={SCIFACT / 'qrels/test.tsv'}"]
    _run(*scifact, *judged)
    with tempfile.TemporaryDirectory() as folder:
        _save_vectors(path := Path(folder, "vectors.npy"), 1_000_000, 768)
        for name, arguments in (
            ("SciFact, with judgements", scifact + judged),
            ("SciFact, held-out rows", scifact),
            ("1,000,000 x 768, under 512MB", [path, "-Sstudy=compress", "-Scompute.memory=512MB"]),
        ):
            run, _, study = _run(*arguments)
            found = study["compress"]
            yield {
                "Run": name,
                "Bytes": f"{found['recommended_bytes']} of {found['full_bytes']:,}",
                "Without rescoring": found["bytes_without_rescoring"],
                "Neighbours kept": str(found["test_recall"]),
                "Seconds": run.seconds,
                "Peak, MB": run.megabytes,
            }


def _run(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = Path(sys.executable).with_name("lowdim")
        run = measure.command(command, "run", *arguments, "-o", folder, cwd=folder)
        files = (Path(folder, name) for name in ("metrics.json", "study.json"))
        return run, *(json.loads(file.read_text()) for file in files)


def _sentences():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(hub.FOR_TEXT, device="cpu")
    return lambda texts, size: model.encode(texts, batch_size=size)


def _images():
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(hub.FOR_IMAGES)
    model = AutoModel.from_pretrained(hub.FOR_IMAGES)

    @torch.inference_mode()
    def encode(files, size):
        batches = ([Image.open(file) for file in files[part]] for part in spans(len(files), size))
        inputs = (processor(images=batch, return_tensors="pt") for batch in batches)
        return np.concatenate([model(**batch).pooler_output for batch in inputs])

    return encode


def _save_vectors(path, n_rows, width):
    """Unit vectors around 2,000 topics, with variances that fall as those of embeddings do."""
    rng = np.random.default_rng(0)
    spreads = (np.arange(width) + 10.0) ** -0.75
    mixing = (spreads[:, None] * np.linalg.qr(rng.normal(size=(width, width)))[0]).astype("f")
    topics = rng.standard_normal((2000, width), np.float32)
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (n_rows, width))
    for part in spans(n_rows, 20_000):
        noise = rng.standard_normal((part.stop - part.start, width), np.float32)
        block = (topics[rng.integers(len(topics), size=len(noise))] + noise) @ mixing
        rows[part] = block / np.linalg.norm(block, axis=1, keepdims=True)
    rows.flush()
