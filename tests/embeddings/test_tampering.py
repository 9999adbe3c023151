"""Whatever the test rows hold, `choose` decides the same and the same model comes out."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import sparse

import lowdim

pytestmark = pytest.mark.usefixtures("own_cache")


def assert_same(runs, new):
    """Each run is the data, the label and the settings. A network's last bit follows its batch."""
    honest, tampered = (
        lowdim.run(data, label, choose={"effort": "quick"}, **settings)
        for data, label, settings in runs
    )
    assert honest.chosen == tampered.chosen and honest.metrics != tampered.metrics
    pd.testing.assert_frame_equal(honest.tables["candidates"], tampered.tables["candidates"])
    nested = [name for name in honest.metrics if name.startswith(("cv_", "validation_"))]
    assert nested and all(honest.metrics[name] == tampered.metrics[name] for name in nested)
    ours, theirs = (lowdim.predict(result.model, new) for result in (honest, tampered))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)
    assert_allclose(*(r.model[:-1].transform(new) for r in (honest, tampered)), atol=1e-4)


def with_tests(train, label, tests, **settings):
    return [(train, label, {"dataset": {"test_path": test}, **settings}) for test in tests]


@pytest.mark.parametrize("label", ["kind", "amount"])
def test_a_table_with_gaps_and_categories(label):
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.gamma(2, size=(100, 5)), columns=list("abcde"))
    signal = numbers.a - numbers.b + rng.normal(size=100)
    table = numbers.mask(rng.random(numbers.shape) < 0.05).assign(site=rng.choice(["n", "s"], 100))
    table[label] = signal if label == "amount" else np.where(signal > 0, "up", "down")
    test = table[70:]
    other = test.assign(a=50 * test.a - 900, c=np.nan, site="w", **{label: test[label].array[::-1]})
    assert_same(with_tests(table[:70], label, (test, other)), table.drop(columns=label))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_arrays(form):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    X = rng.poisson(0.4 + np.outer(y, np.arange(30) < 8)).astype(float)
    tests = (X[70:], y[70:]), (50 * X[70:] - 9, 0 * y[70:])
    sets = [{"dataset": {"test_path": form(new), "test_label": truth}} for new, truth in tests]
    assert_same([(form(X[:70]), y[:70], settings) for settings in sets], form(X))


@pytest.mark.parametrize("encoder", ["words", "pretrained"])
def test_texts(encoder, messages, request):
    if encoder == "pretrained":
        encoder = {"name": encoder, "model": str(request.getfixturevalue("text_model"))}
    test = messages[100:]
    other = test.assign(text="Euro aardvark " + test.text, topic=test.topic.array[::-1])
    assert_same(with_tests(messages[:70], "topic", (test, other), encoder=encoder), messages.text)


@pytest.mark.parametrize("encoder", ["pixels", "pretrained"])
def test_photos(encoder, photos, tmp_path, request):
    if encoder == "pretrained":
        encoder = {"name": encoder, "model": str(request.getfixturevalue("image_model"))}
    roots, rng = [tmp_path / "honest", tmp_path / "tampered"], np.random.default_rng(1)
    for root, shape in zip(roots, [(100, 140, 3), (90, 30)], strict=True):
        shutil.copytree(photos, root / "train")
        for number in range(50):  # more than the training photos, so that their shape would win
            (folder := root / "test" / ("red", "green")[number % 2]).mkdir(
                parents=True, exist_ok=True
            )
            pixels = rng.integers(120, size=shape, dtype=np.uint8)
            pixels[..., number % 2] += 100
            Image.fromarray(pixels).save(folder / f"{number}.png")
    new = sorted(map(str, photos.glob("*/*.png")))
    assert_same([(root, None, {"encoder": encoder}) for root in roots], new)
