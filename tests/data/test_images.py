import shutil
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import lowdim
from lowdim import LowdimError
from lowdim.datasets import Images
from lowdim.datasets.images.decoding import decode
from lowdim.datasets.images.source import read_like

PICTURE = np.add.outer(np.arange(12) * 12, np.arange(16) * 6).astype(np.uint8)


def folder(root, names):
    for number, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(PICTURE + number).save(root / name, "PNG")
    return root


def load(root, **options):
    return Images(path=str(root), **options).load(root)


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).save(path, "PNG", exif=exif)


SAVED = {
    "colour": lambda path: Image.fromarray(PICTURE).convert("RGB").save(path, "JPEG", quality=98),
    "palette": lambda path: Image.fromarray(PICTURE).convert("P").save(path, "GIF"),
    "cmyk": lambda path: Image.fromarray(PICTURE).convert("CMYK").save(path, "TIFF"),
    "16-bit": lambda path: Image.fromarray(PICTURE.astype(np.uint16) * 257).save(path, "PNG"),
    "alpha": lambda path: Image.fromarray(np.dstack([0 * PICTURE, 255 - PICTURE])).save(
        path, "PNG"
    ),
    "larger": lambda path: Image.fromarray(PICTURE.repeat(9, 0).repeat(9, 1)).save(path, "PNG"),
    "exif": turned,
    "heic": lambda path: shutil.copy(Path(__file__).with_name("picture.heic"), path),  # turned too
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_of_a_picture_gives_its_pixels(tmp_path, form):
    SAVED[form](tmp_path / "x")
    assert_allclose(decode(tmp_path / "x", [12, 16]).astype(int), PICTURE, atol=3)


def test_folders_are_classes_and_stray_files_are_ignored(tmp_path):
    folder(
        tmp_path,
        ["007/a.PNG", "007/deep/b.png", "猫/c.JPG", "猫/d.png", ".cache/e.png", "007/._a.png"],
    )
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "猫" / "Thumbs.db").touch()
    data = load(tmp_path)
    assert list(data.labels) == ["007", "007", "猫", "猫"]
    assert (data.ids[1], data.layout.image_shape, data.is_test) == (
        "007/deep/b.png",
        [12, 16],
        None,
    )
    assert_array_equal(data.rows[2], (PICTURE + 2).ravel())
    assert load(tmp_path, image_size=8).layout.image_shape == [6, 8]
    assert load(tmp_path, image_size=[5, 5]).rows.shape == (4, 25)


def test_train_and_test_folders_and_groups(tmp_path):
    folder(tmp_path, ["Train/a/p1_x.png", "Train/b/p2_x.png", "test/a/p3_x.png", "test/b/p3_y.png"])
    data = load(tmp_path, group=r"p(\d)")
    assert (list(data.is_test), list(data.groups)) == ([False, False, True, True], [0, 1, 2, 2])
    assert list(load(tmp_path, test_path=tmp_path / "test").is_test) == list(data.is_test)
    with pytest.raises(LowdimError, match="finds nothing in the name"):
        load(tmp_path, group="q")


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set/{}", "test_set/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("data/TrainImages/{}", "data/Validation/{}"),
        ("{}/train", "{}/test"),
        ("Lernen/{}", "Prüfung/{}"),
    ],
)
def test_split_folders_are_no_classes(tmp_path, train, test):
    sides = [(train, 1), (train, 2), (test, 3)]
    data = load(
        folder(tmp_path, [f"{side.format(c)}/{n}.png" for side, n in sides for c in ("cat", "dog")])
    )
    assert list(data.labels) == ["cat", "cat", "dog", "dog", "cat", "dog"]
    assert list(data.is_test) == [False] * 4 + [True] * 2
    assert data.describe().endswith("2 classes: cat, dog")


def test_classes_that_only_look_like_split_folders(tmp_path):
    for names in (["bus", "train"], ["test_tube", "train_station"]):
        root = folder(tmp_path / names[0], [f"{name}/{n}.png" for name in names for n in "12"])
        assert list(load(root).classes) == names
    root = folder(
        tmp_path / "views", [f"{c}/{view}/1.png" for c in "ab" for view in ("top", "side")]
    )
    with pytest.raises(LowdimError, match="either could be the classes"):
        load(root)
    assert list(load(root, label="top_folder").classes) == ["a", "b"]
    assert list(load(root, label="subfolder").classes) == ["side", "top"]


def test_a_test_folder_without_classes_is_left_out(tmp_path):
    data = load(
        folder(tmp_path, [*(f"train/{c}/{n}.png" for c in "ab" for n in "12"), "test/1.png"])
    )
    assert (len(data), data.is_test) == (4, None) and "lack of labels" in data.notes[0]


def test_a_flat_folder_takes_its_labels_from_a_file(tmp_path):
    folder(tmp_path, [f"photo{n}.png" for n in range(7)])
    (tmp_path / "y.csv").write_text(
        "id,kind\n" + "".join(f"photo{n},{n // 3}\n" for n in range(5, -1, -1))
    )
    data = load(tmp_path, label=tmp_path / "y.csv")
    assert list(data.labels) == [0, 0, 0, 1, 1, 1] and "photo6.png" in data.notes[1]
    assert_array_equal(data.rows[4], (PICTURE + 4).ravel())


def test_the_fourth_plane_of_a_stack_is_no_alpha(tmp_path):
    planes = np.dstack([DEEP, DEEP[..., 0] // 999])
    options = {"photometric": "rgb", "planarconfig": "separate"}
    for name in "abc":
        tifffile.imwrite(tmp_path / f"{name}.tif", planes.transpose(2, 0, 1), **options)
    assert_array_equal(load(tmp_path).rows[0], planes.ravel())


def test_a_link_that_leads_nowhere_is_no_obstacle(tmp_path):
    folder(tmp_path, ["a/1.png", "a/2.png", "b/3.png", "b/4.png"])
    (tmp_path / "a/gone.png").symlink_to(tmp_path / "nothing")
    assert len(load(tmp_path)) == 4


DEEP = np.random.default_rng(0).integers(65536, size=(12, 16, 3), dtype=np.uint16)
STACKS = {
    "colour.png": lambda path: path.write_bytes(imagecodecs.png_encode(DEEP)),
    "colour.tif": lambda path: tifffile.imwrite(path, DEEP, photometric="rgb", compression="lzw"),
    "planes.tif": lambda path: tifffile.imwrite(
        path, DEEP.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
    ),
    "pages.tif": lambda path: tifffile.imwrite(
        path, DEEP.transpose(2, 0, 1), photometric="minisblack"
    ),
    "appended.tif": lambda path: [
        tifffile.imwrite(path, page, append=True)
        for page in (*DEEP.transpose(2, 0, 1), DEEP[:2, :2, 0])
    ],
}


@pytest.mark.parametrize("name", STACKS)
def test_every_bit_of_every_channel_is_kept(tmp_path, name):
    for number in "123":
        STACKS[name](tmp_path / f"{number}{name}")
    data = load(tmp_path)
    assert_array_equal(data.rows[0], DEEP.ravel())
    assert_array_equal(read_like(tmp_path / f"1{name}", data.layout).rows, data.rows[:1])


def test_pages_are_channels_through_to_the_report(tmp_path):
    for number, noise in enumerate(np.random.default_rng(0).integers(50, size=(30, 2, 8, 8))):
        (place := tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        noise[1] += 150 * (number % 2)
        tifffile.imwrite(place / f"{number}.tif", noise.astype(np.uint8))
    result = lowdim.run(tmp_path)
    assert result.metrics["accuracy"] == 1 and "data:image/png" in result._repr_html_()
    Image.fromarray(PICTURE).save(tmp_path / "a/flat.png")
    with pytest.raises(LowdimError, match=r"flat\.png has 1 page"):
        load(tmp_path)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["L", "P"])
def test_a_tiff_is_upright_like_its_png(tmp_path, orientation, mode):
    exif = Image.Exif()
    exif[0x0112] = orientation
    for name in ("a.png", "b.tif", "c.tif"):
        Image.fromarray(PICTURE).convert(mode).save(tmp_path / name, exif=exif)
    data = load(tmp_path)
    assert data.layout.image_shape[:2] == ([12, 16] if orientation < 5 else [16, 12])
    assert_array_equal(data.rows[1], data.rows[0])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero(tmp_path, dtype):
    stored = ~(PICTURE.astype(dtype) * (np.iinfo(dtype).max // 255))
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="miniswhite")
    assert_array_equal(decode(tmp_path / "a.tif", [12, 16]), PICTURE)


def test_faint_16_bit_images_keep_every_level(tmp_path):
    for name in "abc":
        Image.fromarray(PICTURE.astype(np.uint16)).save(tmp_path / f"{name}.png")
    assert_array_equal(load(tmp_path).rows[0], PICTURE.ravel())


def test_a_flat_folder_has_no_labels_and_a_mixed_one_is_refused(tmp_path):
    assert load(folder(tmp_path, ["a.png", "b.png", "c.png"])).labels is None
    with pytest.raises(LowdimError, match=r"outside the class folders: .*a\.png"):
        load(folder(tmp_path, ["x/d.png"]))


def test_a_broken_or_huge_image_is_named(tmp_path):
    victim = folder(tmp_path, ["a/1.png", "a/2.png", "b/3.png", "b/4.png"]) / "b/3.png"
    victim.write_bytes(victim.read_bytes()[:45])
    with pytest.raises(LowdimError, match=r"3\.png is not an image"):
        load(tmp_path)
    victim.write_bytes(b"P5 20000 20000 255 ")
    with pytest.raises(LowdimError, match=r"3\.png has more than the limit"):
        load(tmp_path)
