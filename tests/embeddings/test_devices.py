"""The code for a GPU against the processor's. torch's CPU device runs that code anywhere."""

from contextlib import contextmanager

import numpy as np
import pytest
from helpers import load, saved
from numpy.testing import assert_allclose, assert_array_equal

import lowdim
from lowdim import datasets
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.encoders import Pretrained, networks
from lowdim.numerics import devices, resources
from lowdim.numerics.devices import exact_torch

TEXTS = Layout("table", 0, names=[], text_columns=["text"])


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


@pytest.mark.parametrize("by_operation", [False, True], ids=["older switch", "newer switch"])
def test_torchs_settings_are_exact_inside_and_the_callers_outside(by_operation, device, digits):
    import torch

    matmul, X = torch.backends.cuda.matmul, digits[0].astype(np.float32)

    def settings():
        return matmul.fp32_precision, torch.backends.cudnn.conv.fp32_precision

    with devices._exact_everywhere._change():  # which puts the settings back
        if by_operation:
            matmul.fp32_precision = "tf32"
        else:
            torch.set_float32_matmul_precision("medium")
        before = settings()
        with exact_torch():
            assert settings() == ("ieee", "ieee")
        with resources.using(device=device):
            assert_allclose(devices.matmul(X.T, X / 3), X.T @ (X / 3), rtol=1e-5)
        assert settings() == before and before[0] == "tf32"
        assert by_operation or torch.get_float32_matmul_precision() == "medium"


@contextmanager
def float64_by_default():
    import torch

    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("state", ["autocast", "no_grad", "inference_mode", "float64"])
def test_the_callers_torch_state_changes_no_result(state, device, digits, messages, text_model):
    import torch

    X, y = digits[0][:300].astype(np.float32), digits[1][:300]
    texts = Dataset(np.empty((9, 0)), TEXTS, items=messages.text.to_numpy()[:9])

    def results():
        networks._loaded.cache_clear()
        with resources.using(device=device, n_jobs=1):
            yield lowdim.TorchPCA(5).fit_transform(torch.from_numpy(X)).numpy()
            yield lowdim.SoftmaxClassifier(max_iter=2, tol=None).fit(X, y).coef_
            yield lowdim.SVC().fit(X, y).decision_function(X)
            yield Pretrained(model=str(text_model)).encode(texts, None).rows

    expected = list(results())
    own = {
        "autocast": lambda: torch.autocast(device[-4:].strip("_")),
        "float64": float64_by_default,
    }
    with own.get(state, getattr(torch, state, None))():
        found = list(results())
    for ours, usual in zip(found, expected, strict=True):
        assert_array_equal(ours, usual, strict=True)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_narrow_tensors_are_reduced_in_float32(dtype, digits):
    import torch

    X = torch.from_numpy(digits[0])  # whole numbers up to 16, which both types hold
    reduced = lowdim.TorchPCA(5).fit_transform(X.to(getattr(torch, dtype)))
    assert_array_equal(reduced, lowdim.TorchPCA(5).fit_transform(X.float()), strict=True)


def test_a_full_gpu_stops_a_search_with_a_cure(monkeypatch, digits):
    import torch

    def full(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(torch, "from_numpy", full)
    with pytest.raises(lowdim.LowdimError, match=r"^The GPU has too little.*'device': 'cpu'"):
        lowdim.run(*digits, reducer="kernel_pca", compute={"device": "torch_cpu"})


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
