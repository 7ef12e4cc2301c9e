"""Jobs against a mock of S3 that misbehaves, and the settings of the client."""

import threading
import time
from pathlib import Path

import boto3
import numpy as np
import pytest
from jobs import COUNTS, FILES, dyetrace, ran, run_job, write
from servers import BUCKET, s3_server

from dyetrace.pipeline.store import Store, StoreError, bucket, digest

KEY = digest(1)
OUTAGE_SECONDS = 4


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def finishes(url, *flags):
    summary = run_job("--store", url, "--engine", "cpu", *flags)
    return not summary["warnings"] and Path("dyetrace-out/job/q/counts.csv").read_text() == COUNTS


def test_a_job_outlasts_an_outage():
    refused = []

    def is_unavailable(request):
        if refused or ("/build/" in request.path and request.method == "PUT"):
            refused.append(time.monotonic())
        return bool(refused) and refused[-1] - refused[0] < OUTAGE_SECONDS

    with s3_server(is_unavailable) as url:
        assert finishes(url)
        assert refused[-1] - refused[0] >= OUTAGE_SECONDS
        assert not ran(run_job("--store", url))


@pytest.mark.parametrize("method", ["PUT", "GET"])
def test_a_stalled_request_is_sent_again(monkeypatch, method):
    seen, over = [], threading.Event()

    def stall_the_first(request):
        if request.method == method and request.path.endswith("/col_idx/c/0"):
            seen.append(request.path)
            return len(seen) == 1 and over.wait(20)

    with s3_server(stall_the_first) as url:
        monkeypatch.setenv("AWS_TIMEOUT", "2s")
        assert finishes(url) and finishes(url, "--force", "summarize")
        over.set()
    assert len(seen) >= 2


def test_an_outage_that_outlasts_the_retries_ends_the_run(monkeypatch):
    monkeypatch.setitem(bucket.RETRIES, "max_retries", 1)
    with s3_server(lambda request: request.path.endswith("/col_idx/c/0")) as url:
        ended = dyetrace("run", "job.toml", "--store", url, "--engine", "cpu", "--until", "build")
    assert ended.status == 3 and "cannot write to the store" in ended.err and "Traceback" not in ended.err
    assert not Path("dyetrace-out/job/run.json").exists()


def test_chunks_go_side_by_side(monkeypatch):
    monkeypatch.setattr(bucket.Bucket, "chunk_bytes", 1 << 20)
    together, values = threading.Barrier(4, timeout=20), np.arange(1 << 20, dtype=np.uint32)
    with s3_server(lambda request: "/c/" in request.path and together.wait() < 0) as url:
        Store(url).put("test", KEY, values)
        assert sum("/c/" in path for path in Store(url).manifest("test", KEY).files) == 4
        assert np.array_equal(Store(url).get("test", KEY, np.ndarray), values)


@pytest.mark.parametrize("prefix", ["team#1", "a?b/c d", "é"])
def test_the_prefix_is_taken_whole(prefix):
    with s3_server() as url:
        store = Store(f"{url}/{prefix}/")
        store.put("test", KEY, np.arange(3))
        assert store.get("test", KEY, np.ndarray).tolist() == [0, 1, 2]
        assert len(store.backend.walk("artifacts")) == 2
        listed = boto3.Session().client("s3").list_objects_v2(Bucket=BUCKET)["Contents"]
    assert f"{prefix}/artifacts/test/{KEY}/record.json" in [each["Key"] for each in listed]


def test_plain_http_can_be_forbidden(monkeypatch):
    requests = []
    with s3_server(requests.append) as url, pytest.raises(StoreError):
        monkeypatch.setenv("AWS_ALLOW_HTTP", "false")
        Store(url).manifest("test", KEY)
    assert not requests
