import json
import shutil
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
from helpers import STORED, Project, load, lowdim_command, saved, shared
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import lowdim
from lowdim import LowdimError
from lowdim.encoders import Pretrained, hub, networks
from lowdim.project.graph import STAGES
from lowdim.project.workspace import Workspace

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def by(model, **options):
    return {"name": "pretrained", "model": str(model), **options}


@pytest.fixture
def encoded(monkeypatch):
    """The size of each batch that a loaded network has encoded. A `limit` interrupts it."""

    class Sizes(list):
        limit = np.inf

    def counting(network, items, *settings):
        for batch in run(network, items, *settings):
            if len(sizes) >= sizes.limit:
                raise KeyboardInterrupt
            sizes.extend([len(batch.places)] * (items.ndim == 1 and "a test" not in items))
            yield batch

    sizes, run = Sizes(), networks.run
    monkeypatch.setattr(networks, "run", counting)
    return sizes


def test_texts_get_the_librarys_vectors_and_the_cut_ones_are_counted(
    messages, text_model, tmp_path
):
    from sentence_transformers import SentenceTransformer

    texts, model = load(saved(tmp_path, messages), "topic"), SentenceTransformer(str(text_model))
    documents = Pretrained(model=text_model).encode(texts, None)
    assert_allclose(documents.rows, model.encode_document(messages.text.tolist()), atol=1e-5)
    queries = Pretrained(model=text_model).encode(texts, None, are_queries=True)
    assert_allclose(queries.rows, model.encode_query(messages.text.tolist()), atol=1e-5)
    prefixed = Pretrained(model=text_model, prefix="why ").encode(texts, None)
    assert_array_equal(prefixed.rows, queries.rows)
    n_long = sum(len(text.split()) + 3 > 12 for text in messages.text)  # with ? and 2 marks
    assert f"{n_long} of 150 texts were cut at the model's limit of 12 tokens." in documents.notes


def test_photos_reach_the_network_upright_and_at_full_size(photos, image_model):
    import torch
    from transformers import AutoImageProcessor, ViTForImageClassification

    files = sorted(map(str, photos.rglob("*.png")))
    upright = [Image.open(file).copy() for file in files]
    (exif := Image.Exif())[0x0112] = 6
    upright[0].rotate(90, expand=True).save(files[0], exif=exif)
    inputs = AutoImageProcessor.from_pretrained(image_model)(images=upright, return_tensors="pt")
    with torch.no_grad():
        theirs = ViTForImageClassification.from_pretrained(image_model).vit(**inputs)
    ours = Pretrained(model=image_model).encode(load(photos, image_size=8), None)
    assert_allclose(ours.rows, theirs.last_hidden_state[:, 0], atol=1e-5)


@pytest.mark.parametrize("family", ["clip", "resnet"])
def test_other_kinds_of_image_network_give_their_own_features(family, photos, tmp_path):
    import torch
    import transformers as hf

    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    if family == "clip":
        config = hf.CLIPConfig(text_config=small, vision_config=small, projection_dim=8)
        model, processor = hf.CLIPModel(config), hf.CLIPImageProcessor()
    else:
        model = hf.ResNetModel(hf.ResNetConfig(hidden_sizes=[8], depths=[1], embedding_size=8))
        processor = hf.ConvNextImageProcessor(size={"shortest_edge": 32})
    for part in (model.eval(), processor):
        part.save_pretrained(tmp_path / "model")
    items = load(photos).take(np.arange(3))
    inputs = processor(images=list(map(Image.open, items.items)), return_tensors="pt")
    with torch.no_grad():
        theirs = getattr(model, "get_image_features", model)(**inputs).pooler_output.flatten(1)
    assert_allclose(
        Pretrained(model=tmp_path / "model").encode(items, None).rows, theirs, atol=1e-5
    )


def test_only_new_content_is_encoded(photos, image_model, own_cache, encoded):
    def cost():
        encoded.clear()
        lowdim.run(photos, encoder=by(image_model))
        return sum(encoded)

    assert (cost(), cost()) == (40, 0)
    files = sorted((photos / "red").iterdir())
    for file in files[:10]:
        Image.open(file).rotate(180).save(file.with_stem(f"new{file.stem}"))
    files[0].rename(files[0].with_stem("renamed"))
    assert cost() == 10
    Image.open(files[1]).rotate(90).save(files[1])
    assert cost() == 1


def test_an_interrupted_encoding_resumes_to_the_same_bits_on_any_threads(
    messages, text_model, tmp_path, encoded, monkeypatch
):
    monkeypatch.setitem(networks._TOKENS, "cpu", 100)
    texts, encoder = load(saved(tmp_path, messages), "topic"), Pretrained(model=text_model)
    with lowdim.compute(n_jobs=1):
        whole = encoder.encode(texts, None)
    encoded.clear()
    encoded.limit = 5
    with pytest.raises(KeyboardInterrupt):
        encoder.encode(texts, tmp_path)
    encoded.limit = np.inf
    with lowdim.compute(n_jobs=3):
        resumed = encoder.encode(texts, tmp_path)
    assert_array_equal(resumed.rows, whole.rows)
    assert sum(encoded) == 150 and resumed.notes == whole.notes
    (database,) = tmp_path.glob("*.sqlite")
    database.write_bytes(b"damaged" * 1000)
    with pytest.raises(LowdimError, match="delete the file"):
        encoder.encode(texts, tmp_path)


def test_an_export_takes_photos_in_any_form(photos, image_model, own_cache, tmp_path):
    assert lowdim.run(photos).answer.endswith("encoder='pretrained')")
    folder = shutil.copytree(image_model, tmp_path / "network")
    options = "-Sencoder=pretrained", "-Sencoder.model=network", "-o", "out"
    assert "encoder=pretrained" not in lowdim_command(tmp_path, "run", photos, *options)
    files = [photos / "red/0.png", photos / "green/1.png"]
    model, opened = lowdim.load_model(tmp_path / "out/model.skops"), list(map(Image.open, files))
    arrays = list(map(np.asarray, opened))
    for given in (files, list(map(str, files)), opened, arrays, [a / 255 for a in arrays]):
        assert_allclose(model[:-1].transform(given), model[:-1].transform(files), atol=1e-5)
        assert list(model.predict(given)) == ["red", "green"]
    assert len(model.predict(photos.glob("red/*"))) == 20
    grey = np.asarray(opened[0].convert("L"))
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    assert_allclose(*model["prepare"].transform([grey, deep]))
    with pytest.raises(LowdimError, match="no items"):
        model.predict([])

    predict, moved = ("predict", files[0], "--model=out"), folder.rename(tmp_path / "moved")
    shutil.rmtree(own_cache)
    networks._loaded.cache_clear()
    assert "--encoder-folder" in lowdim_command(tmp_path, *predict, code=1)
    assert "0.png,red" in lowdim_command(tmp_path, *predict, "--encoder-folder", moved)
    shutil.rmtree(own_cache)
    assert "has changed" in lowdim_command(tmp_path, *predict, "--encoder-folder", photos, code=1)


def test_arrays_of_images_and_text_beside_numbers(messages, text_model, image_model, own_cache):
    result = lowdim.run(dataset={"name": "digits", "classes": [0, 1]}, encoder=by(image_model))
    assert result.metrics["n_features"] == 32 and result.metrics["accuracy"] > 0.9
    table = messages.assign(size=np.random.default_rng(0).normal(size=150))
    result = lowdim.run(table, "topic", encoder=by(text_model), classifier="logistic")
    assert result.metrics["n_features"] == 33 and result.model.score(table, table.topic) > 0.9


@pytest.mark.parametrize("place", ["config.json", "modules.json", "sentence_bert_config.json"])
@pytest.mark.long
def test_no_code_from_the_model_runs(place, messages, text_model, own_cache, tmp_path):
    folder = shutil.copytree(text_model, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Own: ...")

    def edit(name, change):
        (folder / name).write_text(json.dumps(change(json.loads((folder / name).read_text()))))

    if place == "modules.json":
        edit(place, lambda modules: [modules[0] | {"type": "own.Own"}, *modules[1:]])
    else:
        own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
        edit("config.json", lambda config: config | own)
    if place == "sentence_bert_config.json":
        trusting = dict.fromkeys(["model_args", "config_args"], {"trust_remote_code": True})  # noqa: RUF024
        edit(place, lambda config: config | trusting)
    with pytest.raises(LowdimError, match="lowdim never runs"):
        lowdim.run(messages, "topic", encoder=by(folder))
    assert not (tmp_path / "ran").exists()


def test_a_model_that_lacks_weights_is_refused(
    messages, photos, text_model, image_model, own_cache, tmp_path
):
    for data, model in ((messages[["text"]], text_model), (photos, image_model)):
        config = shutil.copytree(model, tmp_path / model.name) / "config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 2}))
        with pytest.raises(LowdimError, match="has no weights for"):
            lowdim.run(data, encoder=by(config.parent))


def test_a_model_without_its_tokenizer_is_refused(messages, text_model, own_cache, tmp_path):
    bare = shutil.ignore_patterns("tokenizer*", "vocab*")
    folder = shutil.copytree(text_model.with_name("raw"), tmp_path / "bare", ignore=bare)
    with pytest.raises(LowdimError, match="cannot encode text"):
        lowdim.run(messages, "topic", encoder=by(folder))


def test_a_masked_autoencoder_sees_the_whole_photo(photos, image_model, tmp_path):
    import transformers as hf

    folder = shutil.copytree(image_model, tmp_path / "mae")
    config = hf.ViTMAEConfig(image_size=96, hidden_size=24, num_hidden_layers=1)
    hf.ViTMAEModel(config).save_pretrained(folder)
    items = load(photos).take(np.arange(3))
    assert_allclose(*(Pretrained(model=folder).encode(items, None).rows for _ in "ab"), atol=1e-4)


def test_the_wrong_kind_of_model_or_data_is_refused(
    messages, photos, text_model, image_model, own_cache
):
    for data, model, cause in (
        (messages[["text"]], image_model, "cannot encode text"),
        (photos, text_model, "cannot encode images"),
        (np.eye(30), text_model, "has neither"),
        (photos, "./absent", "does not exist"),
    ):
        with pytest.raises(LowdimError, match=cause):
            lowdim.run(data, encoder=by(model))


def test_a_project_stamps_the_model_and_exports_it(messages, text_model, own_cache, tmp_path):
    folder, data = shutil.copytree(text_model, tmp_path / "model"), saved(tmp_path, messages)
    options = "-Sencoder=pretrained", "-Sencoder.model=model", "-Sclassifier=logistic"
    lowdim_command(tmp_path, "init", "study", "--data", data, "--label=topic", *options)
    run = Project(tmp_path / "study").run(until="plot")
    lowdim_command(run.root, "export", "model.skops")
    model = lowdim.load_model(run.root / "model.skops")
    workspace = Workspace.open(run.root)
    revision = workspace.stamp(STAGES["download"])["inputs"]["model"]
    assert model["prepare"].layout["encoder"]["revision"] == revision
    assert model.score(messages.text, messages.topic) > 0.9
    (folder / "README.md").write_text("Another release")
    assert not workspace.is_fresh(STAGES["download"])


@pytest.mark.long
def test_flowers_and_a_new_photo(auto_defaults, tmp_path, monkeypatch):
    for kind in filter(lambda path: path.is_dir(), shared("flowers").iterdir()):
        (tmp_path / "some" / kind.name).mkdir(parents=True)
        for file in sorted(kind.iterdir())[:31]:
            shutil.copy(file, tmp_path / "some" / kind.name)
    new = min((tmp_path / "some/sunflowers").iterdir()).rename(tmp_path / "new.jpg")
    monkeypatch.setenv("LOWDIM_DATA", str(tmp_path / "cache"))
    result = lowdim.run(tmp_path / "some", encoder="pretrained")
    assert result.metrics["cv_accuracy"] > 0.88 and result.metrics["n_components"] <= 16
    result.save(tmp_path / "out")
    assert lowdim.predict(tmp_path / "out/model.skops", new).prediction.tolist() == ["sunflowers"]

    revision = result.model["prepare"].layout["encoder"]["revision"]
    for name, value in {"HF_HUB_CACHE": tmp_path / "none", "HF_HUB_OFFLINE": 1}.items():
        monkeypatch.setenv(name, str(value))
    shutil.rmtree(tmp_path / "cache")
    said = Project(tmp_path).call("lowdim", "predict", new, "--model=out", fails=True)
    assert f"hf download {hub.FOR_IMAGES} --revision {revision}" in said and len(revision) == 40


@pytest.mark.long
def test_banking77_and_a_new_sentence(banking, auto_defaults, own_cache, tmp_path):
    train, test = banking
    result = lowdim.run(train, "category", dataset={"test_path": test}, encoder="pretrained")
    assert result.metrics["accuracy"] > 0.95
    result.save(tmp_path)
    model = lowdim.load_model(tmp_path / "model.skops")
    assert model.predict(["A thief took my card on the bus"]) == ["lost_or_stolen_card"]


@pytest.fixture
def empty_hub(monkeypatch):
    """The paths that new processes ask of it."""

    class Empty(SimpleHTTPRequestHandler):
        def send_head(self):
            asked.append(self.path)
            self.send_error(404)

    asked = []
    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield asked
        server.shutdown()


@pytest.mark.long
def test_a_model_that_the_hub_lacks(messages, empty_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    options = "--label=topic", "-Sencoder=pretrained", "-Sencoder.model=nobody/nothing"
    said = Project(tmp_path).call("lowdim", "run", saved(tmp_path, messages), *options, fails=True)
    assert "could not be downloaded" in said and "hf download nobody/nothing" in said


@pytest.mark.long
def test_a_stored_export_predicts_and_then_needs_no_network(own_cache, tmp_path, request):
    path = STORED / "format-5/pretrained/sentences.skops"
    expected = pd.read_csv(path.with_suffix(".csv"))
    found = lowdim.predict(path, rows := STORED / "format-5/rows.csv").reset_index()
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-3)
    shutil.rmtree(own_cache)
    asked = request.getfixturevalue("empty_hub")
    said = Project(tmp_path).call("lowdim", "predict", rows, "--model", path)
    assert len(said.splitlines()) == len(expected) + 1 and not any(hub.FOR_TEXT in p for p in asked)
