import json
import socket
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from tests.synthetic import WORDS, feature_rows, frame_at, make_video, narrated_rows
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.models.checkpoint import Checkpoint
from wsag_cli.training.job import Job

SMALL = {
    "aligner": {"width": "16", "dilations": "1,4", "batch_size": "4", "relabel_every": "2"},
    "tan": {"hidden": "16", "clips": "8", "batch_size": "4", "lstm_width": "16"},
}


def small(model):
    return SMALL.get(model, SMALL["tan"])


@pytest.fixture
def train(wsag, write, tiny_model, tmp_path):
    def run(rows, *words, model="aligner", epochs=2, text_encoder=None):
        settings = [f"--set={name}={value}" for name, value in small(model).items()]
        output, encoder = tmp_path / "model.safetensors", text_encoder or tiny_model("Bert")
        words = ("--model", model, "--epochs", epochs, "--text-encoder", encoder, *settings, *words)
        wsag("train", write("train.jsonl", rows), "-o", output, *words)
        return output

    return run


@pytest.fixture
def score(wsag, write):
    def run(model, rows):
        result = wsag("eval", write("dev.jsonl", rows), "--model", model, "--format", "json")
        scores = json.loads(result.stdout)
        return scores[str(model)]["mIoU"] - scores["blind"]["mIoU"]

    return run


@pytest.mark.parametrize("labelled", [True, False])
def test_the_aligner_learns_with_and_without_times(train, score, labelled):
    model = train(narrated_rows(16, labelled=labelled), "--set", "relabel_every=20", epochs=12)
    assert score(model, narrated_rows(8, seed=1)) > 15


def test_features_in_no_text_space_get_a_projection(train, score, refused, write, tmp_path):
    model = train(feature_rows(tmp_path, 12), epochs=15)
    assert score(model, feature_rows(tmp_path, 6, seed=1)) > 30
    video, article = make_video(tmp_path / "a.mp4"), write("a.md", "1. Stir.")
    assert "trained on unnamed features" in refused("ground", video, article, "--model", model)
    rows = [row | {"encoder": "other"} for row in feature_rows(tmp_path, 1)]
    assert "holds other features" in refused("eval", write("other.jsonl", rows), "--model", model)


@pytest.mark.parametrize("model", ["dualmil", "mvtcl", "mil-xe", "wstan", "two-stage"])
def test_the_papers_models_train_and_ground(train, wsag, write, tmp_path, model):
    checkpoint = train(narrated_rows(6, labelled=False), model=model)
    video, article = make_video(tmp_path / "a.mp4", 8), write("a.txt", "\n".join(WORDS[:3]))
    write(
        "a.srt",
        "".join(
            f"{i}\n00:00:0{2 * i},000 --> 00:00:0{2 * i + 2},000\n{WORDS[i]}\n\n" for i in range(3)
        ),
    )
    result = json.loads(
        wsag("ground", video, article, "--model", checkpoint, "--format", "json").stdout
    )
    assert result["used"] == ["speech"] and len(result["sentences"]) == 3


def test_a_checkpoint_carries_its_glove_vectors(train, wsag, write, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 5))
    lines = [f"{word} {' '.join(map(str, row))}" for word, row in zip(WORDS, vectors, strict=True)]
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.5d.txt", "\n".join(lines))
    rows = feature_rows(tmp_path, 4)
    model = train(rows, model="dualmil", text_encoder=f"glove:{tmp_path}/glove.zip")
    (tmp_path / "glove.zip").unlink()

    rows[0]["sentences"] = [{"text": word, "segments": []} for word in (*WORDS[-2:], "what", "why")]
    wsag(
        "eval", write("new.jsonl", rows[:1]), "--model", model, "--save-predictions", tmp_path / "p"
    )
    unseen, other_unseen, unknown, other_unknown = json.loads((tmp_path / "p").read_text())["shown"]
    assert unseen != other_unseen and unknown == pytest.approx(other_unknown)


def test_a_fine_tuned_text_encoder_is_saved(train, score, tiny_model):
    from safetensors.numpy import load_file

    model = train(narrated_rows(6), "--set", "fine_tune_text=true", model="dualmil")
    name, arrays = "encoder.layer.0.output.dense.weight", Checkpoint.read(model).arrays
    original = load_file(tiny_model("Bert") / "model.safetensors")[name]
    assert 0 < np.abs(arrays[f"network.text.encoder.{name}"] - original).max() < 0.01
    assert not any("word_embeddings" in each for each in arrays)
    assert np.isfinite(score(model, narrated_rows(2)))


def test_raw_videos_extracted_features_and_stills(train, wsag, write, tiny_model, tmp_path):
    rows, encoder = narrated_rows(2), tiny_model("CLIP")
    for row in rows:
        row["video"] = make_video(tmp_path / f"{row['id']}.mp4", 50).name
    from_videos = Checkpoint.read(train(rows, "--encoder", encoder))
    wsag("extract", tmp_path / "train.jsonl", "-o", tmp_path / "out", "--encoder", encoder)
    extracted = map(json.loads, (tmp_path / "out/dataset.jsonl").read_text().splitlines())
    from_features = Checkpoint.read(
        train([r | {"features": f"out/{r['features']}"} for r in extracted])
    )
    assert from_features.recipe == from_videos.recipe
    np.testing.assert_equal(from_features.arrays, from_videos.arrays)

    for second in range(3):
        Image.fromarray(frame_at(9 * second)).save(tmp_path / f"{second}.png")
    frames = [{"path": f"{i}.png", "step": i} for i in range(3)]
    stills = write("stills.jsonl", [{"steps": WORDS[:3], "frames": frames}])
    from_stills = Checkpoint.read(train(narrated_rows(4), "--encoder", encoder, "--stills", stills))
    assert from_stills.recipe.picture_encoder == str(encoder)


def test_the_best_epoch_is_kept_and_logged(train, write):
    dev = write("dev.jsonl", narrated_rows(3, seed=1))
    model = train(narrated_rows(4), "--dev", dev, "--set", "dev_every=1", epochs=4)
    reports = list(map(json.loads, model.with_suffix(".log.jsonl").read_text().splitlines()))
    assert [each["epoch"] for each in reports] == [1, 2, 3, 4]
    assert Checkpoint.read(model).training["kept"] == max(reports, key=lambda r: r["dev"]["mIoU"])


@pytest.mark.parametrize("model", ["aligner", "mvtcl"])
def test_a_stopped_run_resumes_exactly(write, tiny_model, tmp_path, model):
    rows = narrated_rows(6)[:3] + narrated_rows(6, labelled=False)[3:]
    pairs, changes = read_dataset(write("set.jsonl", rows), "train"), small(model) | {"epochs": "5"}
    whole = Job(
        pairs,
        tmp_path / "whole",
        model=model,
        changes=changes,
        text_encoder=str(tiny_model("Bert")),
    )
    stopped = replace(whole, output=tmp_path / "stopped")
    reports = list(whole.run())
    assert next(each for each in stopped.run() if each["epoch"] == 3) == reports[2]
    assert list(stopped.run()) == reports[3:]
    assert stopped.output.read_bytes() == whole.output.read_bytes()
    assert not list(tmp_path.glob("*.resume"))


def test_two_processes_match_one(train, tiny_model, tmp_path):
    exact = ["--set=mixed_precision=false", "--device=cpu"]

    alone = train(feature_rows(tmp_path, 8), *exact, model="dualmil")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = (
        f"-m torch.distributed.run --nproc-per-node=2 --master-addr=127.0.0.1 --master-port={port}"
    )
    words = [
        "train",
        tmp_path / "train.jsonl",
        "-o",
        tmp_path / "shared",
        "--model=dualmil",
        "--epochs=2",
    ]
    words += [
        f"--text-encoder={tiny_model('Bert')}",
        *exact,
        *(f"--set={k}={v}" for k, v in SMALL["tan"].items()),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", socket.if_nameindex()[0][1])  # The loopback interface.
        subprocess.run([sys.executable, *launcher.split(), "-m", "wsag_cli", *words], check=True)
    together = Checkpoint.read(tmp_path / "shared").arrays
    for name, array in Checkpoint.read(alone).arrays.items():
        np.testing.assert_allclose(together[name], array, atol=2e-5)


def test_fine_tuning_starts_from_the_checkpoint(train, wsag, tmp_path):
    for model in ("aligner", "mvtcl"):
        start, tuned = train(narrated_rows(4), model=model), tmp_path / "tuned"
        wsag("train", tmp_path / "train.jsonl", "-o", tuned, "--init", start, "--epochs", 1)
        before, after = Checkpoint.read(start), Checkpoint.read(tuned)
        assert before.recipe == after.recipe
        assert 0 < max(np.abs(after.arrays[k] - v).max() for k, v in before.arrays.items()) < 0.01


def test_bad_checkpoints_and_settings(refused, write, tmp_path):
    dataset, output = write("set.jsonl", narrated_rows(2)), tmp_path / "out"
    torch.save({"weights": torch.ones(1)}, tmp_path / "pickled.pt")
    assert "not a wsag checkpoint" in refused("eval", dataset, "--model", tmp_path / "pickled.pt")
    assert "no such model" in refused("eval", dataset, "--model", "alinger")
    assert "unknown setting" in refused("train", dataset, "-o", output, "--set", "speed=3")
    assert "whole number" in refused("train", dataset, "-o", output, "--set", "width=wide")
    assert "one of the inputs" in refused("train", dataset, "-o", dataset)


def test_fine_tuning_without_times_stays_close_to_the_start(train, wsag, write, tmp_path):
    start, dataset = train(narrated_rows(8), epochs=6), tmp_path / "train.jsonl"
    untimed = write("untimed.jsonl", narrated_rows(8, seed=1, labelled=False))

    def confidences(model):
        wsag("eval", dataset, "--model", model, "--save-predictions", tmp_path / "p")
        return np.array(
            [json.loads(line)["shown"] for line in (tmp_path / "p").read_text().splitlines()]
        )

    def drift(*words):
        tuned = tmp_path / "tuned"
        wsag("train", untimed, "-o", tuned, "--init", start, "--set=learning_rate=3e-3", *words)
        return np.abs(confidences(tuned) - confidences(start)).mean()

    assert 0 < drift("--epochs=8") < 0.7 * drift("--epochs=8", "--set=trust_in_guesses=1")
