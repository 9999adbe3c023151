"""Each interaction of the report, in Chromium. Any console message or request fails a test."""

import base64
import io
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import read_rows
from matplotlib.colors import to_rgb
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import lowdim
from lowdim.report.style import COLOURS

HOSTILE = ["</script><script>alert(1)</script>", "=HYPERLINK(1)", 'Ελληνικά, "$x^$" <img src=x>']
FIXED = {"reducer": {"name": "pca", "n_components": 4}, "classifier": "logistic"}
TEST, MISLABELLED = slice(120, 180), [120, 123, 124]


@pytest.fixture(scope="module")
def frame():
    """Three clumps. Three test rows have the label of the next clump."""
    rng, clump = np.random.default_rng(0), np.arange(180) % 3
    X = rng.normal(size=(180, 6)) + 12 * np.array([[0, 0], [2, 0], [1, 1.3]])[clump].repeat(3, 1)
    clump[MISLABELLED] = (clump[MISLABELLED] + 1) % 3
    frame = pd.DataFrame(X.round(2), columns=[*"abcde", HOSTILE[0]])
    remarks = [f"{HOSTILE[n % 3]} was said of number {n} by someone" for n in range(180)]
    batch = [f"B{n // 6}" for n in range(180)]
    ids = [f"S{n}" for n in range(180)]
    return frame.assign(id=ids, remark=remarks, batch=batch, kind=np.array(HOSTILE)[clump])


@pytest.fixture(scope="module")
def table(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    dataset = {"test_path": frame[TEST]}
    lowdim.run(frame[:120], "kind", "batch", dataset=dataset, **FIXED).save(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    def opened(folder, width=1100, **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        page.set_default_timeout(20_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        if options.get("java_script_enabled", True):
            page.locator("#plot").scroll_into_view_if_needed()
        pages.append(page)
        return page

    pages, faults, requests = [], [], []
    yield opened
    for page in pages:
        page.close()
    assert faults == []
    assert len([url for url in requests if not url.startswith(("data:", "blob:"))]) == len(pages)


@pytest.fixture
def page(visit, table):
    return visit(table)


def pixels(page, selector="#plot"):
    address = page.locator(selector).evaluate(
        "canvas => new Promise(done => requestAnimationFrame(() => done(canvas.toDataURL())))"
    )
    return np.array(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))))[..., :3]


def spots(page, number):
    """Where the window shows that colour of the palette, from left and from the top."""
    is_near = np.abs(pixels(page) - 255 * np.array(to_rgb(COLOURS[number]))).max(axis=2) < 34
    box = page.locator("#plot").bounding_box()
    return np.argwhere(is_near)[:, ::-1] + [box["x"], box["y"]]


def gap(page):
    return np.linalg.norm(spots(page, 0).mean(axis=0) - spots(page, 1).mean(axis=0))


def drag(page, *path):
    page.mouse.move(*path[0])
    page.mouse.down()
    for corner in path[1:]:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()


def card(page):
    pairs = (page.locator(f"#card {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(*pairs, strict=True)) | {"title": page.inner_text("#card h3")}


def listed(page):
    return page.locator("#list tbody button").all_inner_texts()


def saved(page, selector="#save"):
    with page.expect_download() as download:
        page.click(selector)
    return read_rows(download.value.path())


def test_pointing_shows_the_rows_own_values_and_a_click_keeps_them(page, frame):
    page.mouse.move(*spots(page, 1)[20])
    shown = card(page)
    row = frame.set_index("id").loc[shown["title"].removeprefix("id ")]
    assert shown["actual"] == row.kind == sorted(HOSTILE)[1] and shown["batch"] == row.batch
    assert [float(shown[name]) for name in frame.columns[:6]] == row[:6].tolist()
    assert page.inner_text("#card p") == row.remark

    page.mouse.move(5, 5)
    expect(page.locator("#help")).to_be_visible()
    page.mouse.click(*spots(page, 1)[20])
    page.mouse.move(5, 5)
    assert card(page) == shown


def test_it_pans_and_zooms(page):
    page.select_option("#view", label="two axes")
    page.click("#zoom-out")
    start, apart = spots(page, 0).mean(axis=0), gap(page)
    drag(page, start, start + np.array([30, -20]))
    page.mouse.move(5, 5)
    assert spots(page, 0).mean(axis=0) - start == pytest.approx([30, -20], abs=2)

    page.mouse.move(*(start := spots(page, 0).mean(axis=0)))
    page.mouse.wheel(0, 60)
    page.wait_for_timeout(200)
    page.mouse.move(5, 5)
    assert gap(page) < 0.9 * apart
    assert spots(page, 0).mean(axis=0) == pytest.approx(start, abs=4)
    page.click("#fit")
    assert gap(page) == pytest.approx(1.5 * apart, rel=0.03)


def test_any_two_components_are_drawn_where_the_model_puts_the_rows(page, frame, table):
    reduced = lowdim.load_model(table / "model.skops")[:-1].transform(frame).astype(float)
    page.select_option("#view", label="two axes")
    page.select_option("#across", index=3)
    page.select_option("#up", index=2)
    box = page.locator("#plot").bounding_box()
    for axis, sign in ((3, 1), (3, -1), (2, 1)):
        row = (sign * reduced[:, axis]).argmax()
        shares = ((reduced[row] - reduced.min(axis=0)) / np.ptp(reduced, axis=0) + 0.09) / 1.18
        page.mouse.move(
            box["x"] + shares[3] * box["width"], box["y"] + (1 - shares[2]) * box["height"]
        )
        assert card(page)["title"] == f"id S{row}"


def test_each_colouring_has_a_legend_that_selects_its_rows(page):
    choices = page.locator("#colour option").all_inner_texts()
    assert {"class", "prediction", "mistake", "group", "unfamiliarity", "a"} <= set(choices)
    pictures = set()
    for choice in ("class", "prediction", "mistake", "group", "unfamiliarity", "a"):
        page.select_option("#colour", label=choice)
        pictures.add(pixels(page).tobytes())
    assert len(pictures) == 6
    page.select_option("#colour", label="mistake")
    page.locator("#legend").get_by_role("button", name="wrong").click()
    assert sorted(listed(page)) == [f"S{row}" for row in MISLABELLED]


def test_it_finds_an_id_or_a_text(page):
    page.fill("#query", "s12")
    assert listed(page)[0] == "S12" and len(listed(page)) == 11 and card(page)["title"] == "id S12"
    page.fill("#query", "someone S77 NUMBER")
    assert listed(page) == ["S77"]
    page.fill("#query", "(.*")
    assert page.inner_text("#status").startswith("0 row(s)")
    page.click("#clear")
    assert page.inner_text("#status") == "All 180 rows."


@pytest.mark.parametrize("as_a_box", [True, False])
def test_a_region_lists_its_rows_and_saves_them_as_text(page, frame, as_a_box):
    page.select_option("#view", label="two axes")
    clump = spots(page, 1)
    clump = clump[np.linalg.norm(clump - np.median(clump, axis=0), axis=1) < 100]
    (left, top), (right, bottom) = clump.min(axis=0) - 15, clump.max(axis=0) + 15
    if as_a_box:
        page.keyboard.down("Shift")
        drag(page, (left, top), (right, bottom))
        page.keyboard.up("Shift")
    else:
        page.locator("#lasso").dispatch_event("click")
        drag(page, (left, top), (right, top), (right, bottom), (left, bottom), (left, top + 9))
    rows, expected = saved(page), frame[1::3].set_index("id")
    assert sorted(row["id"] for row in rows) == sorted(expected.index)
    assert all(row["remark"] == f"'{expected.remark[row['id']]}" for row in rows)  # no formula
    assert all(float(row["a"]) == expected.a[row["id"]] for row in rows)
    assert len(listed(page)) == 50
    page.click("#more")
    assert len(listed(page)) == 60


def test_a_cell_of_the_confusion_matrix_selects_its_rows(page, table):
    image = page.locator("#confusion img")
    image.scroll_into_view_if_needed()
    shades = np.array(Image.open(io.BytesIO(image.screenshot())))[..., :3].astype(int)
    judged = pd.DataFrame(saved(page)).replace("^'", "", regex=True)
    counts = judged.value_counts(["actual", "predicted"])
    assert counts.sum() == 180 and len(counts) == page.locator(".cell").count() == 5
    for (actual, predicted), count in counts.items():
        button = page.get_by_title(f"of the class {actual}, taken for {predicted}")
        box, corner = button.bounding_box(), image.bounding_box()
        inside = shades[int(box["y"] - corner["y"]) + 4, int(box["x"] - corner["x"]) + 4]
        assert (inside.sum() < 300) == (actual == predicted)  # so it lies on its own cell
        button.click()
        assert page.inner_text("#status").startswith(f"{count} row(s)")
        assert (card(page)["actual"], card(page)["predicted"]) == (actual, predicted)


def test_it_works_by_keyboard(page):
    page.focus("#confusion .cell")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert sorted(listed(page)) == ["S120", "S123"]
    expect(page.locator("#plot")).to_be_focused()
    page.keyboard.press("n")
    assert card(page)["title"] == f"id {listed(page)[1]}"
    page.keyboard.press("Escape")
    page.keyboard.press("-")
    before = spots(page, 0).mean(axis=0)
    page.keyboard.press("ArrowLeft")
    assert spots(page, 0).mean(axis=0) - before == pytest.approx([60, 0], abs=2)
    for key in ("0", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#status") == "180 row(s) in view."
    for key in ("+", "+", "Enter"):
        page.keyboard.press(key)
    assert int(page.inner_text("#status").split()[0]) < 180


def test_the_first_screen_leads_to_the_wrong_rows_and_each_table_can_be_saved(page, table):
    assert page.locator("header h2").last.evaluate("h => h.offsetTop") < 800
    page.get_by_role("link", name="3 of 60 test rows").click()
    assert {"S120", "S123", "S124"} <= set(listed(page))
    assert saved(page, "#importance a") == read_rows(table / "tables/importance.csv")
    assert page.locator("a[download]").count() >= page.locator("figure").count() > 5


def test_on_a_phone_it_fits_and_follows_fingers(visit, table):
    page = visit(table, 360, has_touch=True, is_mobile=True)
    page.locator("#wrong").tap()
    assert len(listed(page)) == 3
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("#clear").tap()
    page.locator("#plot").scroll_into_view_if_needed()
    page.touchscreen.tap(*spots(page, 2)[10])
    assert card(page)["title"].startswith("id S")

    y, apart = spots(page, 0)[:, 1].mean(), gap(page)
    screen = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 30), ("touchMove", 24), ("touchMove", 18)):
        fingers = [{"x": 180 + side * reach, "y": y} for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert gap(page) == pytest.approx(0.6 * apart, rel=0.1)


def test_without_scripts_it_shows_every_figure(visit, table):
    page = visit(table, java_script_enabled=False)
    widths = page.locator("img:visible").evaluate_all("all => all.map(i => i.naturalWidth)")
    assert len(widths) == len(list((table / "figures").glob("*.png"))) and all(widths)
    expect(page.locator("#explorer")).to_be_hidden()


def test_a_row_shows_its_own_picture_and_clusters_colour_all_rows(visit, digits, tmp_path):
    images = digits[0][:300].reshape(-1, 8, 8)
    lowdim.run(images, study={"name": "cluster", "k": [4]}).save(tmp_path)
    page = visit(tmp_path)
    for row in (0, 157, 299):
        page.fill("#query", str(row))
        shown = pixels(page, "#card canvas")[..., 0] / 255
        assert np.abs(images / 16 - shown).mean(axis=(1, 2)).argmin() == row
    page.click("#clear")
    assigned = read_rows(tmp_path / "tables/cluster_assignments.csv")
    assert {r["index"]: r["cluster"] for r in saved(page)} == {
        r["index"]: r["cluster"] for r in assigned
    }
    assert page.locator("#legend button").all_inner_texts() == ["0", "1", "2", "3"]


def test_a_regression_shows_its_target_its_errors_and_a_rows_spectrum(visit, tmp_path):
    rng, waves = np.random.default_rng(0), np.arange(400, 520, 2)
    amount = rng.random(220)
    spectra = np.outer(amount, np.exp(-(((waves - 490) / 9) ** 2))) + rng.normal(
        0, 0.002, (220, 60)
    )
    frame = pd.DataFrame(spectra, columns=waves).assign(amount=amount + rng.normal(0, 0.01, 220))
    lowdim.run(frame, "amount", reducer=FIXED["reducer"], regressor="linear").save(tmp_path)
    page = visit(tmp_path)
    assert {"target", "prediction", "error"} <= set(
        page.locator("#colour option").all_inner_texts()
    )
    page.click("#wrong")
    errors = [float(row["predicted"]) - float(row["actual"]) for row in saved(page)]
    assert np.abs(errors).tolist() == sorted(np.abs(errors), reverse=True) and errors
    page.fill("#query", page.inner_text("#list tbody button"))
    is_blue = (
        np.abs(pixels(page, "#card canvas") - 255 * np.array(to_rgb(COLOURS[0]))).max(axis=2) < 30
    )
    assert np.argwhere(is_blue)[0, 1] / is_blue.shape[1] == pytest.approx(45 / 59, abs=0.03)


def test_beyond_50000_rows_it_says_that_it_shows_a_sample(visit, tmp_path):
    X = np.random.default_rng(0).normal(size=(52_000, 3))
    lowdim.run(X, prepare={"near_copies": False}, plot={"format": "png"}).save(tmp_path)
    page = visit(tmp_path)
    assert page.inner_text("#status") == "This view shows a sample of 50,000 of 52,000 rows."
    page.focus("#plot")
    page.keyboard.press("Enter")
    assert page.inner_text("#status").startswith("50,000 row(s) in view, among the map's 50,000 of")
