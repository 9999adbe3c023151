"""The code for a GPU against the processor's. torch's CPU device runs that code anywhere."""

import numpy as np
import pytest
from helpers import load, saved
from numpy.testing import assert_allclose, assert_array_equal

import lowdim
from lowdim import datasets
from lowdim.encoders import Pretrained
from lowdim.numerics import resources
from lowdim.numerics.devices import exact_torch


@pytest.fixture
def gpu():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("torch finds no GPU")
    return torch


@pytest.fixture(params=["torch_cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.mark.parametrize(
    "estimator",
    [
        lowdim.PCA(10),
        lowdim.PCA(10, solver="gram"),
        lowdim.PCA(10, solver="randomized"),
        lowdim.KernelPCA(10, max_exact_rows=100, n_landmarks=200),
        lowdim.SVC(decision_function_shape="ovo", tol=1e-4),
        lowdim.SVC(kernel="poly", decision_function_shape="ovo", tol=1e-4),
        lowdim.SoftmaxClassifier(max_iter=3, tol=None),
    ],
    ids=repr,
)
def test_an_estimator_agrees_with_numpy_and_repeats(estimator, device, digits):
    X, y = digits[0][:1100].astype(np.float32) / 16, digits[1][:1100]
    method = "transform" if hasattr(estimator, "transform") else "decision_function"
    expected = getattr(estimator.fit(X, y), method)(X)
    with resources.using(device=device):
        first, second = (getattr(estimator.fit(X, y), method)(X) for _ in range(2))
    assert_allclose(first, expected, atol=1e-3)
    assert_array_equal(first, second)


def test_torchs_settings_are_exact_inside_and_the_callers_outside():
    import torch

    def settings():
        return torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic

    with exact_torch:
        assert settings() == (False, True)
    assert settings() == (True, False)


def test_tensors_stay_on_their_gpu(gpu, digits):
    X = digits[0].astype(np.float32)
    reduced = lowdim.TorchPCA(10).fit_transform(gpu.from_numpy(X).cuda())
    assert reduced.is_cuda
    assert_allclose(reduced.cpu(), lowdim.PCA(10).fit_transform(X), atol=1e-3)


def test_networks_give_the_processors_vectors(gpu, messages, photos, text_model, tmp_path):
    from transformers import ConvNextImageProcessor, ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig(depths=[1, 1, 1, 1])).save_pretrained(resnet := tmp_path / "resnet")
    ConvNextImageProcessor(size={"shortest_edge": 224}).save_pretrained(resnet)
    for model, items in (
        (text_model, load(saved(tmp_path, messages), "topic")),
        (resnet, datasets.Images(path=photos).load(tmp_path)),
    ):
        expected = Pretrained(model=str(model)).encode(items, None).rows
        with resources.using(device="cuda"):
            vectors = Pretrained(model=str(model)).encode(items, None).rows
        assert_allclose(vectors, expected, atol=1e-5 * np.abs(expected).max())


def test_a_run_on_the_gpu_exports_a_model_for_the_processor(gpu, digits, tmp_path):
    X, y = digits
    here, there = (lowdim.run(X, y, compute={"device": name}) for name in ("cpu", "cuda"))
    assert there.metrics["accuracy"] == pytest.approx(here.metrics["accuracy"], abs=0.01)
    there.save(tmp_path / "out")
    assert_array_equal(
        lowdim.load_model(tmp_path / "out/model.skops").predict(X), there.model.predict(X)
    )
