from pathlib import Path

import pytest
from damage import flip_a_bit
from jobs import FILES, STAGES, dyetrace, ran, run_job, write

from dyetrace.pipeline.store import Store


@pytest.fixture(autouse=True)
def warm_store(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    run_job()


def test_ls_accounts_for_every_byte():
    listed = dyetrace("cache", "ls", "--json").json
    assert set(STAGES) <= {each["kind"] for each in listed["artifacts"]}
    assert listed["bytes"] == sum(path.stat().st_size for path in Path(".dyetrace").rglob("*") if path.is_file())
    assert all(each["key"] in dyetrace("cache", "ls").out for each in listed["artifacts"])


def test_verify_names_and_removes_what_is_damaged():
    (chunk,) = Path(".dyetrace").glob("artifacts/build/*/col_idx/c/0")
    flip_a_bit(Store(".dyetrace").backend, chunk.relative_to(".dyetrace"))
    ended = dyetrace("cache", "verify")
    assert ended.status == 3 and "build artifact" in ended.out and "col_idx/c/0 fails its checksum" in ended.out
    assert dyetrace("cache", "verify").status == 0
    assert ran(run_job()) == ["build"]


@pytest.mark.parametrize("flags", [[], ["--older-than", "1 Day"], ["--max-size", "1GB"], ["--max-size=0", "--dry-run"]])
def test_gc_that_has_no_reason_to_remove(flags):
    assert dyetrace("cache", "gc", *flags).status == 0
    assert ran(run_job()) == []


@pytest.mark.parametrize("flags", [["--older-than", "0s"], ["--max-size", "0"]])
def test_gc_that_empties_the_store(flags):
    assert dyetrace("cache", "gc", *flags, "--json").json["bytes_left"] == 0
    assert ran(run_job()) == STAGES


@pytest.mark.parametrize(
    "flag", ["--older-than=30", "--older-than=2 months", "--older-than=-1d", "--max-size=1,5GB", "--max-size=9 cows"]
)
def test_an_unclear_limit_removes_nothing(flag):
    ended = dyetrace("cache", "gc", flag)
    assert ended.status == 2 and flag.partition("=")[0] in ended.err
    assert ran(run_job()) == []


@pytest.mark.parametrize("command", ["ls", "verify", "gc"])
def test_a_mistyped_store_is_not_created(command):
    assert "0 artifacts" in dyetrace("cache", command, "--store", "mistyped").out
    assert not Path("mistyped").exists()
