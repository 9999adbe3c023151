"""What people run without lowdim: `plain_script.py DOWNLOADS TEST_ROWS N_COMPONENTS...`."""

import sys

from sklearn.decomposition import PCA
from sklearn.svm import SVC
from torchvision.datasets import MNIST

if __name__ == "__main__":
    downloads, test_rows, *wanted = sys.argv[1:]
    (X, y), (new, truth) = (
        (part.data.numpy().reshape(-1, 784) / 255, part.targets.numpy())
        for part in (MNIST(downloads, train=True), MNIST(downloads, train=False))
    )
    new, truth = new[: int(test_rows)], truth[: int(test_rows)]
    for value in map(float, wanted):
        pca = PCA(value if value < 1 else int(value))
        model = SVC().fit(pca.fit_transform(X), y)
        print(pca.n_components_, model.score(pca.transform(new), truth))
