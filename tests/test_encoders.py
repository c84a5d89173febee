"""Our light way of running encoders must give what transformers gives."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from transformers import AutoModel

from tests.conftest import EXAMPLES
from tests.synthetic import WORDS, make_video
from wsag_cli import WsagError
from wsag_cli.features import hub
from wsag_cli.features.cache import Cache
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.int8 import Int8Linear
from wsag_cli.features.picture import load_picture_encoder, unit_rows
from wsag_cli.features.recording import PICTURE_ENCODER, Recipe, Source
from wsag_cli.features.text import TextEncoder
from wsag_cli.media.container import probe
from wsag_cli.media.frames import sample_frames

CPU = torch.device("cpu")
TEXTS = [" ".join(WORDS[:2]), " ".join(WORDS[5:12])]


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")


@pytest.mark.parametrize("family", ["CLIP", "Siglip", "Siglip2", "XCLIP"])
@torch.no_grad()
def test_joint_encoders(tiny_model, tiny_tokenizer, family):
    encoder = load_picture_encoder(str(tiny_model(family)), CPU, exact=True)
    reference = AutoModel.from_pretrained(tiny_model(family))
    clips = np.random.default_rng(0).integers(
        256, size=(2, encoder.frames_per_clip, 32, 32, 3), dtype="u1"
    )
    pixels = torch.from_numpy((clips / 255 - 0.5) / 0.25).float().movedim(-1, 2)
    if family == "XCLIP":
        seen = reference(torch.tensor([[1, 2]]), pixels).video_embeds
    elif family == "Siglip2":
        patches = pixels.view(2, 3, 4, 8, 4, 8).permute(0, 2, 4, 3, 5, 1).reshape(2, 16, -1)
        seen = reference.get_image_features(
            patches, torch.ones(2, 16), torch.full((2, 2), 4)
        ).pooler_output
    else:
        seen = reference.get_image_features(pixels[:, 0]).pooler_output
    np.testing.assert_allclose(list(encoder.embed_clips(clips)), unit_rows(seen), atol=1e-3)

    for text, vector in zip(TEXTS, encoder.embed_queries(TEXTS), strict=True):
        ids = tiny_tokenizer.encode(text).ids
        ids += [0] * (130 - len(ids)) * family.startswith("Siglip")
        expected = reference.get_text_features(torch.tensor([ids])).pooler_output
        np.testing.assert_allclose(vector, unit_rows(expected)[0], atol=1e-3)


@pytest.mark.skipif(not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="x86")
def test_int8_is_close_whatever_the_scale_and_the_batch():
    torch.manual_seed(0)
    weight, bias = torch.randn(48, 256), torch.randn(48)
    x = torch.randn(5, 256) * torch.tensor([[0], [1e-3], [1], [1e4], [1]])
    x[4] = weight[0]  # Every product has one sign, which would overflow a narrow sum.
    linear, expected = Int8Linear(weight, bias), torch.nn.functional.linear(x, weight, bias)
    assert ((linear(x) - expected).norm(dim=1) < 0.03 * expected.norm(dim=1)).all()
    torch.testing.assert_close(linear(x)[2], linear(x[2:3])[0])


def test_the_default_precision_keeps_the_real_encoders_vectors():
    video = probe(EXAMPLES / "spreadsheet.mp4")
    clips = np.stack(list(sample_frames(video, 2, 224)))[:, None]
    fast, exact = (load_picture_encoder(PICTURE_ENCODER, CPU, each) for each in (False, True))
    vectors, expected = (np.array(list(each.embed_clips(clips)), float) for each in (fast, exact))
    assert (vectors * expected).sum(1).min() > 0.995


def test_bfloat16_keeps_the_vectors(tiny_model, monkeypatch):
    monkeypatch.setattr("wsag_cli.features.devices.has_bfloat16", lambda _: True)
    clips = np.random.default_rng(0).integers(256, size=(2, 1, 32, 32, 3), dtype="u1")
    fast, exact = (load_picture_encoder(str(tiny_model("Siglip")), CPU, e) for e in (False, True))
    assert (fast.dtype, fast.in_int8) == (torch.bfloat16, False)
    np.testing.assert_allclose(*(list(e.embed_clips(clips)) for e in (fast, exact)), atol=0.02)
    np.testing.assert_allclose(*(e.embed_queries(TEXTS) for e in (fast, exact)), atol=0.02)


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
@torch.no_grad()
def test_sentence_encoders(tiny_model, tiny_tokenizer, family):
    tokens = TextEncoder(str(tiny_model(family)), CPU).encode(TEXTS)
    reference = AutoModel.from_pretrained(tiny_model(family))
    for index, text in enumerate(TEXTS):
        expected = reference(torch.tensor([tiny_tokenizer.encode(text).ids]))[0][0, 1:-1]
        np.testing.assert_allclose(tokens["vectors"][tokens["text"] == index], expected, atol=3e-3)


def test_s3d_from_a_file(wsag, tmp_path):
    from torchvision.models.video import s3d

    save_file(s3d().state_dict(), tmp_path / "s3d.safetensors")
    video, encoder = make_video(tmp_path / "a.mp4", 1), f"s3d:{tmp_path}/s3d.safetensors"
    wsag("extract", video, "-o", tmp_path / "out", "--encoder", encoder)
    assert np.load(tmp_path / "out/a.npy").shape == (1, 1024)
    assert json.loads((tmp_path / "out/dataset.jsonl").read_text())["encoder"] == encoder


def test_the_cache_goes_by_content_and_heals(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("WSAG_CACHE_DIR", str(tmp_path / "cache"))
    extractor, path = Extractor(Recipe(str(tiny_model("CLIP")))), tmp_path / "a.mp4"
    first = extractor.record(Source(make_video(path, 3))).picture
    assert len(extractor.record(Source(make_video(path, 5))).picture) == 5
    for _, size, entry in Cache().entries():
        entry.write_bytes(entry.read_bytes()[: size // 2])
    np.testing.assert_array_equal(extractor.record(Source(make_video(path, 3))).picture, first)

    monkeypatch.setattr("wsag_cli.features.video.sample_frames", None)
    np.testing.assert_array_equal(
        extractor.record(Source(path.rename(tmp_path / "b.mp4"))).picture, first
    )


def test_the_cache_drops_what_was_used_longest_ago(wsag, tmp_path, monkeypatch):
    monkeypatch.setenv("WSAG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("wsag_cli.features.cache.LIMIT_BYTES", 30_000)
    cache = Cache()
    for key in "abcdef":
        cache.put(key, {"rows": np.zeros(1000)})
    assert 0 < len(cache.entries()) <= 3
    assert "0 entries" in wsag("cache", "--clear").stdout


def test_runs_that_share_a_full_cache_never_read_a_wrong_entry(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("WSAG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("wsag_cli.features.cache.LIMIT_BYTES", 400_000)

    def run(seed):
        cache = Cache()
        for key in np.random.default_rng(seed).integers(8, size=100):
            entry = cache.remember(str(key), lambda key=key: {"rows": np.full(10_000, key)})
            assert entry["rows"].tolist() == [key] * 10_000

    with ThreadPoolExecutor(4) as runs:
        list(runs.map(run, range(4)))
    assert not caplog.text
    assert {each.suffix for each in Cache().folder.iterdir()} <= {".npz"}


def test_no_network_and_no_model(monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(WsagError, match=r"some/model: .*`wsag download`"):
        hub.pretrained("some/model")
