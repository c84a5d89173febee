import csv
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from tests.synthetic import narrated_rows
from wsag_cli.datasets.reader import read_dataset

SENTENCES = [
    {"text": "Boil.", "segments": [[0, 10], [50, 60]]},
    {"text": "Hot.", "parent": 0},
    {"text": "Pour.", "segments": [[20, 30]]},
    {"text": "Stir.", "segments": []},
]
ROW = {"id": "a", "task": "=tea", "duration": 100, "sentences": SENTENCES}
GUESSES = [[0, 0, 8, 0.9], [0, 0, 10, 0.8], [2, 27, 30, 0.7], [1, 2, 3, 0.6], [1, 70, 80, 0.5]]


@pytest.fixture
def files(write):
    guess = {"id": "a", "predictions": GUESSES, "shown": [0.9, 0.5, 0.4, 0.4]}
    return write("set.jsonl", [ROW, ROW | {"id": "b"}]), "--predictions", write("p.jsonl", [guess])


def test_scores_worked_out_by_hand(wsag, files):
    result = json.loads(wsag("eval", *files, "--format", "json").stdout)
    scores = result["predictions"]
    assert (scores["videos"], scores["missing"], result["blind"]["videos"]) == (1, 1, 1)
    assert scores["R@1"] == {"0.1": 100, "0.3": 100, "0.5": 50, "0.7": 50}
    assert scores["mIoU"] == pytest.approx(55)
    assert scores["R@50"]["0.3"] == pytest.approx(200 / 3)
    assert scores["mAP"]["0.3"] == pytest.approx(100 * (1 + 2 / 3) / 3)
    assert (scores["RC@50"]["0.5"], scores["details@50"]) == (50, 2)
    assert scores["shown"] == {"auc": 75, "kept": 50, "flagged": 100, "ece": 10}
    assert scores["order_agreement"] == 50


def test_every_format_has_the_blind_baseline(wsag, files):
    assert "blind" in wsag("eval", *files, "--by-task").stdout
    assert "| mIoU | 55.0 |" in wsag("eval", *files, "--format", "markdown").stdout
    rows = list(
        csv.reader(wsag("eval", *files, "--by-task", "--format", "csv").stdout.splitlines())
    )
    assert ["predictions", "'=tea", "mIoU", "55.0", "", ""] in rows
    assert {row[0] for row in rows[1:]} == {"predictions", "blind"}


def test_only_groundable_sentences_compete(wsag, write):
    guess = {"id": "a", "predictions": [[3, 0, 1, 0.9]] * 50 + [[2, 20, 30, 0.1]]}
    command = ["eval", write("s.jsonl", [ROW]), "--predictions", write("p.jsonl", [guess])]
    for extra, recall in (([], 0), (["--only-groundable"], 100 / 3)):
        scores = json.loads(wsag(*command, *extra, "--format", "json").stdout)
        assert scores["predictions"]["R@50"]["0.5"] == pytest.approx(recall, abs=1e-3)


def test_predictions_are_scored_without_torch(files):
    code = "import sys; sys.modules['torch'] = None; from wsag_cli.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "eval", *files], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_saved_predictions_score_the_same(wsag, write, tmp_path):
    dataset, saved = write("set.jsonl", narrated_rows(3)), tmp_path / "saved.jsonl"
    live = wsag(
        "eval", dataset, "--model", "random", "--save-predictions", saved, "--format", "json"
    )
    again = wsag("eval", dataset, "--predictions", saved, "--format", "json")
    assert json.loads(live.stdout)["random"] == json.loads(again.stdout)["predictions"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not valid JSON"),
        ({"sentences": SENTENCES}, '"id"'),
        (ROW, "used twice"),
        ({"id": "b"}, '"article" or "sentences"'),
        ({"id": "b", "article": "gone.md"}, "gone.md: no such file"),
        (ROW | {"id": "b", "video": "gone.mp4"}, "gone.mp4: no such file"),
        (ROW | {"id": "b", "duration": "1:00"}, '"duration"'),
        (ROW | {"id": "b", "cues": [[1, 2]]}, '"cues"'),
        (ROW | {"id": "b", "version": 2}, "format version 2"),
        ({"id": "b", "sentences": [{"text": "A", "segments": [[5, 2]]}]}, "start < end"),
    ],
)
def test_a_bad_line_is_named(refused, write, tmp_path, line, cause):
    text = line if isinstance(line, str) else json.dumps(line)
    dataset = write("set.jsonl", f"{json.dumps(ROW | {'cues': []})}\n\n{text}\n")
    message = refused("train", dataset, "-o", tmp_path / "model.safetensors")
    assert "set.jsonl, line 3" in message and cause in message


def test_a_prediction_for_no_sentence_is_refused(refused, write):
    guesses = write("p.jsonl", [{"id": "a", "predictions": [[4, 0, 1, 1]]}])
    assert "from 0 to 3" in refused("eval", write("s.jsonl", [ROW]), "--predictions", guesses)


def test_a_folder_of_tasks(write, tmp_path):
    for name in ("tea/steps.md", "tea/1.mp4", "tea/1.srt", "tea/2.MOV", "egg/a.txt", "egg/1.mp4"):
        write(name, "1. Boil.")
    pairs = read_dataset(tmp_path, "train")
    assert [(p.id, p.task) for p in pairs] == [("egg-1", "egg"), ("tea-1", "tea"), ("tea-2", "tea")]


def test_annotations_cannot_run_code(refused, write, tmp_path):
    write("annotations/crosstask_test.pkl", pickle.dumps({1: np.zeros(1)}))
    assert "not allowed" in refused("eval", tmp_path, "--model", "random")


def test_the_authors_matcher_is_reproduced(wsag, shared):
    folder = shared / "youwikihow"
    result = wsag(
        "eval", folder, "--predictions", folder / "check-predictions.jsonl", "--format", "json"
    )
    scores = json.loads(result.stdout)["predictions"]
    expected = json.loads((folder / "check-expected.json").read_text())
    assert scores["videos"] == expected["videos_scored"]
    for measure in ("R@50", "R@100", "RC@50", "RC@100", "mAP"):
        for threshold, value in expected[measure].items():
            assert scores[measure][threshold] == pytest.approx(value, abs=0.01)


def test_the_blind_rows_of_youwikihow(wsag, shared):
    result = wsag("eval", shared / "youwikihow", "--model", "even-clips-all", "--format", "json")
    scores = json.loads(result.stdout)
    for name, expected in (
        ("blind", [57.4, 33.3, 14.4, 80.7, 46.9, 20.5]),
        ("even-clips-all", [25.5, 13.3, 5.6, 43.1, 23.6, 10.2]),
    ):
        found = [scores[name][k][t] for k in ("R@50", "R@100") for t in ("0.1", "0.3", "0.5")]
        assert found == pytest.approx(expected, abs=0.05)
