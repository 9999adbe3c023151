"""What the map adds to a run, and how quickly a browser draws it."""

import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data, measure
from lowdim.pipeline.inputs import downloads

HOME = downloads(Path.cwd())
SAVED = HOME / "as-saved"
RUNS = {
    "`mnist_5k`": ["-Sdataset=mnist_5k"],
    "Milk spectra": [SAVED / "nir_milk.csv", "--label=labels"],
    "Titanic": [SAVED / "titanic.csv", "--label=Survived"],
    "PBMC, no labels": [SAVED / "10x_pbmc68k_reduced.h5ad"],
    "Optdigits": [HOME / "optdigits/optdigits.tra", "--label=64"],
    "MNIST, `auto`": ["-Sdataset=mnist", "-Sreducer=auto", "-Sclassifier=auto"],
}
# The time from a key to the end of the frame that it causes, in milliseconds.
_FRAME = """async canvas => {
  await new Promise(requestAnimationFrame);
  canvas.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft"}));
  canvas.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
  const start = await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def cost():
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in RUNS.items():
            wishes = ("none", "auto") * 3
            runs = [
                measure.command(
                    "lowdim", "run", *arguments, f"-Splot.map={wish}", f"-o{wish}", cwd=folder
                )
                for wish in wishes
            ]
            without, ours = measure.best(runs[::2]), measure.best(runs[1::2])
            yield {
                "Run": name,
                "Starts from": "t-SNE"
                if Path(folder, "auto/figures/map.png").exists()
                else "components",
                "Seconds": ours.seconds,
                "Without the map": without.seconds,
                "It adds": f"{ours.seconds / without.seconds - 1:z.0%}",
                "Report, MB": Path(folder, "auto/report.html").stat().st_size / 1e6,
            }


def drawing():
    from playwright.sync_api import sync_playwright

    X, y, *_ = data.reduced(50, rows=50_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        np.savez(Path(folder, "rows.npz"), X=X, y=y)
        fixed = [
            "-Sreducer=pca",
            "-Sreducer.n_components=50",
            "-Sclassifier=svc",
            "-Splot.map=tsne",
        ]
        run = measure.command("lowdim", "run", "rows.npz", *fixed, "-oout", cwd=folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for density in (1, 2):
            page = browser.new_page(device_scale_factor=density)
            page.goto((report := Path(folder, "out/report.html")).as_uri())
            page.locator("#plot").scroll_into_view_if_needed()
            frame = statistics.median(page.locator("#plot").evaluate(_FRAME) for _ in range(40))
            yield {
                "Points": f"{len(X):,}",
                "Pixels to a CSS pixel": density,
                "A frame, ms": frame,
                "Of a frame at 60 Hz": f"{frame * 60 / 1000:.0%}",
                "The run with t-SNE, s": run.seconds,
                "Report, MB": report.stat().st_size / 1e6,
            }
