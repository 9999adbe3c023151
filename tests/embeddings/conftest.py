"""Small networks with random weights, and texts and photos that they can tell apart."""

import numpy as np
import pandas as pd
import pytest
from helpers import shared
from PIL import Image

TOPICS = {
    "cards": "card pin lost stolen blocked contactless wallet",
    "rates": "exchange rate euro dollar currency abroad fee",
    "refunds": "refund return merchant purchase cancel shop order",
}
FILLER = "my the is why how can i a please today not was"


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWDIM_DATA", str(tmp_path / "cache"))
    return tmp_path / "cache" / "encodings"


@pytest.fixture
def messages():
    rng, rows = np.random.default_rng(0), []
    for number in range(150):
        topic = list(TOPICS)[number % 3]
        words = [*rng.choice(TOPICS[topic].split(), 4), *rng.choice(FILLER.split(), number % 5 + 2)]
        rows.append({"text": " ".join(rng.permutation(words)).capitalize() + "?", "topic": topic})
    return pd.DataFrame(rows)


@pytest.fixture
def banking():
    """The training and test questions of a fifth of banking77's intents. A benchmark has all."""
    sides = [pd.read_csv(shared(f"as-saved/banking77/{side}.csv")) for side in ("train", "test")]
    intents = ["lost_or_stolen_card", *sorted(set(sides[0].category))[::5]]
    return [side[side.category.isin(intents)].reset_index(drop=True) for side in sides]


@pytest.fixture
def photos(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(40):
        tint = ("red", "green")[number % 2]
        pixels = rng.integers(120, size=(100 + number, 140, 3), dtype=np.uint8)
        pixels[..., number % 2] += 100
        (tmp_path / "photos" / tint).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / "photos" / tint / f"{number}.png")
    return tmp_path / "photos"


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    """It cuts a text at 12 tokens, and has a prompt for queries."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("text_model")
    words = f"[PAD] [UNK] [CLS] [SEP] [MASK] ? {FILLER} {' '.join(TOPICS.values())}".split()
    BertTokenizer({word: place for place, word in enumerate(words)}).save_pretrained(folder / "raw")
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), **SMALL)).save_pretrained(folder / "raw")
    model = SentenceTransformer(str(folder / "raw"), prompts={"query": "why "}, device="cpu")
    model.max_seq_length = 12
    model.save(str(folder / "model"), create_model_card=False)
    return folder / "model"


@pytest.fixture(scope="session")
def image_model(tmp_path_factory):
    """A classifier's checkpoint, which like most has no weights for a pooler."""
    import torch
    from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessor

    folder = tmp_path_factory.mktemp("image_model")
    torch.manual_seed(0)
    ViTForImageClassification(ViTConfig(image_size=96, **SMALL)).save_pretrained(folder)
    ViTImageProcessor(size={"height": 96, "width": 96}).save_pretrained(folder)
    return folder


SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
