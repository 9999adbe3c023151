import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lowdim import LowdimError
from lowdim.datasets import Images, images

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
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_of_a_picture_gives_its_pixels(tmp_path, form):
    SAVED[form](tmp_path / "x")
    assert_allclose(images.decode(tmp_path / "x", [12, 16]).astype(int), PICTURE, atol=3)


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
    assert (list(data.is_test), list(data.groups)) == ([False, False, True, True], list("1233"))
    with pytest.raises(LowdimError, match="finds nothing in the name"):
        load(tmp_path, group="q")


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
