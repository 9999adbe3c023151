"""Published data sets that are downloaded."""

import tarfile
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge, Gt, Le

from lowdim.datasets.dataset import Dataset, from_images
from lowdim.datasets.downloads import ensure, fetch_file
from lowdim.datasets.source import Source
from lowdim.errors import Cure, LowdimError


def _published(train: Any, test: Any, pixel_max: int, names: list[str] | None = None) -> Dataset:
    images, labels = (np.concatenate(part) for part in zip(train, test, strict=True))
    labels = np.array(names)[labels] if names else labels.astype(int)
    return replace(from_images(images, labels, pixel_max, len(test[0])), published=True)


class Mnist(Source):
    loader_name = "MNIST"
    class_names: ClassVar[list[str] | None] = None
    url = "https://ossci-datasets.s3.amazonaws.com/mnist/"
    # torchvision checks only the archives, and only as it downloads them.
    unpacked_md5: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
        "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
        "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
        "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
    }

    def read(self, downloads: Path) -> Dataset:
        def fetch(staging: Path) -> None:
            from torchvision import datasets  # takes seconds, so only for a download

            getattr(datasets, self.loader_name)(staging, download=True)

        folder = ensure(downloads, f"{self.loader_name}/raw", self.unpacked_md5, fetch, self.url)
        # Their sums are checked, so the headers of 16 and 8 bytes have nothing new to say.
        train, test = (
            (
                np.fromfile(folder / f"{part}-images-idx3-ubyte", "u1", offset=16).reshape(
                    -1, 28, 28
                ),
                np.fromfile(folder / f"{part}-labels-idx1-ubyte", "u1", offset=8),
            )
            for part in ("train", "t10k")
        )
        return _published(train, test, 255, self.class_names)


class FashionMnist(Mnist):
    loader_name = "FashionMNIST"
    class_names: ClassVar = [
        *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ]
    url = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"
    unpacked_md5: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte": "f4a8712d7a061bf5bd6d2ca38dc4d50a",
        "train-labels-idx1-ubyte": "9018921c3c673c538a1fc5bad174d6f9",
        "t10k-images-idx3-ubyte": "8181f5470baa50b63fa0f6fddb340f0a",
        "t10k-labels-idx1-ubyte": "15d484375f8d13e6eb1aabb0c3f46965",
    }


class Cifar10(Source):
    def read(self, downloads: Path) -> Dataset:
        from torchvision.datasets import CIFAR10

        sums = dict(CIFAR10.train_list + CIFAR10.test_list)
        sums[CIFAR10.meta["filename"]] = CIFAR10.meta["md5"]
        ensure(
            downloads,
            CIFAR10.base_folder,
            sums,
            lambda staging: CIFAR10(staging, train=False, download=True),
            CIFAR10.url,
        )
        train, test = CIFAR10(downloads, train=True), CIFAR10(downloads, train=False)
        return _published((train.data, train.targets), (test.data, test.targets), 255, test.classes)


class Optdigits(Source):
    url = "https://archive.ics.uci.edu/ml/machine-learning-databases/optdigits/"
    md5: ClassVar[dict[str, str]] = {
        "optdigits.tra": "268ce7771f3f15afbc54402478b1d454",
        "optdigits.tes": "a0339c30a8a5312a1b6f9e5c719dcce5",
    }

    def read(self, downloads: Path) -> Dataset:
        def fetch(staging: Path) -> None:
            for name in self.md5:
                fetch_file(self.url + name, staging / "optdigits" / name)

        folder = ensure(downloads, "optdigits", self.md5, fetch, self.url)
        tables = (np.loadtxt(folder / name, np.uint8, delimiter=",") for name in self.md5)
        train, test = ((table[:, :-1].reshape(-1, 8, 8), table[:, -1]) for table in tables)
        return _published(train, test, 16)


@dataclass(frozen=True, kw_only=True)
class Lfw(Source):
    min_faces_per_person: Annotated[int, Ge(2)]
    resize: Annotated[float, Gt(0), Le(1)]
    color: bool

    url: ClassVar[str] = "https://ndownloader.figshare.com/files/5976015"
    sha256: ClassVar[str] = "b47c8422c8cded889dc5a13418c4bc2abbda121092b3533a83306f90d900100a"

    def read(self, downloads: Path) -> Dataset:
        from sklearn.datasets import fetch_lfw_people

        def fetch(staging: Path) -> None:
            # scikit-learn's own download has no progress or timeout, and trusts a half-made folder.
            with tarfile.open(fetch_file(self.url, staging / "lfw.tgz", self.sha256)) as archive:
                archive.extractall(staging / "lfw_home", filter="data")

        faces = ensure(downloads, "lfw_home", {"lfw_funneled": None}, fetch, self.url)
        # The loader keeps a cache beside the images, which could go stale: give it a spare home.
        with tempfile.TemporaryDirectory() as spare:
            home = Path(spare, "lfw_home")
            home.mkdir()
            (home / "lfw_funneled").symlink_to((faces / "lfw_funneled").resolve())
            for unused in ("pairs.txt", "pairsDevTrain.txt", "pairsDevTest.txt"):
                (home / unused).touch()
            try:
                people = fetch_lfw_people(
                    data_home=spare,
                    min_faces_per_person=self.min_faces_per_person,
                    resize=self.resize,
                    color=self.color,
                    download_if_missing=False,
                )
            except (OSError, ValueError) as error:
                raise LowdimError(
                    f"Cannot read the faces in {faces}: {error}.",
                    Cure("lower {}", "dataset.min_faces_per_person"),
                    "delete that folder to download it again",
                ) from error
        return from_images(people.images, people.target_names[people.target], 1.0)
