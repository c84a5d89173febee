import csv
import json
import os
import subprocess
import sys
import time

import pytest

from tests.synthetic import make_video, narrated_rows
from wsag_cli.batch.pool import Pool

QUICK = ("--model", "even-spans", "--format", "json", "--format", "srt")


def contents(folder):
    return {
        path.name: path.read_bytes()
        for path in folder.iterdir()
        if path.is_file() and path.name[0] != "."
    }


def test_a_bad_pair_fails_alone_and_a_rerun_does_only_what_changed(wsag, write, tmp_path):
    make_video(tmp_path / "good.mp4")
    write("bad.mp4", "text")
    rows = [
        {"id": name, "video": video, "article": article}
        for name, video, article in (
            ("../a", "good.mp4", "a.md"),
            ("b", "good.mp4", "b.md"),
            ("bad video", "bad.mp4", "a.md"),
            ("no article", "good.mp4", "gone.md"),
            ("summary", "good.mp4", "a.md"),
        )
    ]
    for name in ("a.md", "b.md"):
        write(name, "1. Boil.\n2. Pour.")
    command = ("batch", write("set.jsonl", rows), "-o", tmp_path / "out", *QUICK)
    assert "2 done, 3 failed" in wsag(*command, status=1).stdout
    summary = list(csv.DictReader((tmp_path / "out/summary.csv").read_text().splitlines()))
    assert [row["id"] for row in summary] == ["bad video", "no article", "summary", "../a", "b"]
    assert "not a video" in summary[0]["reason"] and "gone.md" in summary[1]["reason"]
    assert not (tmp_path / "a.json").exists()

    def written():
        return {path.name: path.stat().st_ino for path in (tmp_path / "out").glob("*.srt")}

    before = written()
    write("b.md", "1. Stir.")
    wsag(*command, status=1)
    assert [name for name, file in written().items() if before[name] != file] == ["b.srt"]
    assert "Stir" in (tmp_path / "out/b.srt").read_text()


def test_a_hang_and_a_crash_cost_only_their_item():
    items = ["1 + 1", "__import__('time').sleep(60)", "__import__('os').abort()", "1 / 0", "2 + 2"]
    results = [each[1:] for each in Pool(workers=1, time_limit=3).run("Work", eval, items)]
    assert results == [
        (2, None),
        (None, "took longer than the limit of 3 s"),
        (None, "its worker crashed with status -6"),
        (None, "ZeroDivisionError: division by zero"),
        (4, None),
    ]


def test_a_worker_serves_many_items():
    pids = {
        pid for _, pid, _ in Pool(workers=1).run("Work", eval, ["__import__('os').getpid()"] * 5)
    }
    assert len(pids) == 1 and os.getpid() not in pids


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers' processes."""

    def start(*words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        file = ["--scheduler-file", tmp_path / "scheduler.json"]
        return subprocess.Popen(
            [sys.executable, "-m", *words, *local, *file], stderr=subprocess.DEVNULL
        )

    processes = [start("distributed.cli.dask_scheduler", "--port", "0")]
    processes += [
        start("distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny") for _ in "ab"
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=tmp_path / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_matches_one_machine(wsag, write, tmp_path, cluster):
    address, workers = cluster
    dataset, here, there = (
        write("set.jsonl", narrated_rows(200)),
        tmp_path / "here",
        tmp_path / "there",
    )
    wsag("batch", dataset, "-o", here, *QUICK)
    command = [
        sys.executable,
        "-m",
        "wsag_cli",
        "batch",
        dataset,
        "-o",
        there,
        *QUICK,
        "--scheduler",
        address,
    ]
    with subprocess.Popen(command) as batch:
        while len(list(there.glob("*.srt"))) < 20 and batch.poll() is None:
            time.sleep(0.005)
        workers[0].kill()
        assert len(list(there.glob("*.srt"))) < 200
        assert batch.wait(120) == 0
    assert contents(there) == contents(here)
    assert len({row["id"] for row in json.loads((there / "summary.json").read_text())}) == 200

    wsag("extract", dataset, "-o", tmp_path / "far", "--scheduler", address)
    wsag("extract", dataset, "-o", tmp_path / "near")
    assert contents(tmp_path / "far") == contents(tmp_path / "near") != {}
