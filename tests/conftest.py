import json
import os
from pathlib import Path

import pytest
import torch
from typer.testing import CliRunner

from wsag_cli.commands.app import app

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["WSAG_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def shared():
    """Real data that is not ours to ship, in a folder beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the shared data is not here")
    return folder


@pytest.fixture
def wsag():
    def run(*words, status=0, stdin=None):
        result = CliRunner().invoke(app, list(map(str, words)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def refused(wsag):
    """Run a command that must fail on its input, and return its one line of error."""

    def run(*words):
        result = wsag(*words, status=2)
        assert result.stdout == ""
        [line] = result.stderr.splitlines()
        return line

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session")
def tiny_tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    from tests.synthetic import WORDS

    vocabulary = {word: i for i, word in enumerate(["<pad>", "<s>", "<unk>", *WORDS, "</s>"])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    marks = [(mark, vocabulary[mark]) for mark in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=marks)
    return tokenizer


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_tokenizer):
    """A folder that holds a small, randomly initialised model of a transformers family."""
    import transformers

    def build(family):
        folder = tmp_path_factory.getbasetemp() / family
        if folder.exists():
            return folder
        size = tiny_tokenizer.get_vocab_size()
        layers = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
        layers["num_attention_heads"] = 4
        text = layers | {"vocab_size": size, "max_position_embeddings": 130}
        text |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": size - 1}
        vision = layers | {"patch_size": 8}
        vision |= {"num_patches": 16} if family == "Siglip2" else {"image_size": 32}
        settings = {"text_config": text, "vision_config": vision}
        if family == "XCLIP":
            vision |= {"mit_hidden_size": 32, "mit_intermediate_size": 48}
            settings["projection_dim"] = 32
        torch.manual_seed(0)
        config = getattr(transformers, f"{family}Config")(**text if "ert" in family else settings)
        getattr(transformers, f"{family}Model")(config).save_pretrained(folder)
        tiny_tokenizer.save(str(folder / "tokenizer.json"))
        (folder / "tokenizer_config.json").write_text('{"pad_token": "<pad>"}')
        colours = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
        (folder / "preprocessor_config.json").write_text(json.dumps(colours))
        return folder

    return build
