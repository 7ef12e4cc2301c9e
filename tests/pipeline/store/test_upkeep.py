"""Collecting garbage, and the leases that protect a running job from it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from servers import wait_until
from stores import KEY, OTHER, THIRD, Inner

from dyetrace.pipeline.store import Store, leases, upkeep
from dyetrace.pipeline.store.upkeep import collect_garbage, list_entries

HOUR = 3600


def make_older(folder, seconds):
    for path in Path(folder).rglob("*"):
        os.utime(path, (time.time() - seconds,) * 2)


def keys_in(store):
    return {entry.key for entry in list_entries(store)}


def test_gc_goes_by_last_use_and_then_by_size(folder_store):
    for hours, key in enumerate([KEY, OTHER, THIRD], 1):
        folder_store.put("test", key, Inner(np.arange(500)))
        make_older(folder_store.url("test", key), hours * HOUR)
    with folder_store:
        folder_store.manifest("test", THIRD)
    assert len(collect_garbage(folder_store, None, 0, dry_run=True).removed) == 3
    collect_garbage(folder_store, 1.5 * HOUR, None)
    assert keys_in(folder_store) == {KEY, THIRD}
    collect_garbage(folder_store, None, list_entries(folder_store)[0].nbytes)
    assert keys_in(folder_store) == {THIRD}


def test_gc_spares_what_a_running_job_uses(store):
    for key in (KEY, OTHER, f"{THIRD}/{KEY}"):
        store.put("test", key, Inner(np.arange(5)))
    with Store(store.location) as running:
        running.manifest("test", KEY)
        running.keys_under("test", THIRD)
        store.put("test", f"{THIRD}/{OTHER}")  # as a worker does
        assert [entry.key for entry in collect_garbage(store, None, 0).removed] == [OTHER]
    collect_garbage(store, None, 0)
    assert not store.backend.walk("artifacts") and not store.backend.walk("leases")


def test_gc_spares_what_a_job_takes_up_at_the_last_moment(folder_store, monkeypatch):
    folder_store.put("test", KEY, Inner(np.arange(5)))
    remove = upkeep._remove_unless_held
    with Store(folder_store.location) as running:
        monkeypatch.setattr(upkeep, "_remove_unless_held", lambda *it: running.manifest("test", KEY) and remove(*it))
        assert not collect_garbage(folder_store, None, 0).removed
        running.verify("test", KEY)


def test_a_lease_is_renewed_while_its_run_lives(folder_store, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.01)
    with folder_store:
        folder_store.put("test", KEY)
        (lease,) = Path(folder_store.location).glob("leases/*.lease")
        os.utime(lease, (0, 0))
        assert wait_until(lambda: leases.Holdings(folder_store.backend).refreshed(), 10) == {f"artifacts/test/{KEY}"}


def test_a_lease_costs_the_same_for_each_artifact_and_protects_all(folder_store, monkeypatch):
    sizes, write = [], folder_store.backend.write
    monkeypatch.setattr(folder_store.backend, "write", lambda path, data: (sizes.append(len(data)), write(path, data)))
    keys = [f"{number:032x}" for number in range(400)]
    with folder_store:
        for key in keys:
            folder_store.manifest("test", key)
        assert leases.Holdings(folder_store.backend).refreshed() == {f"artifacts/test/{key}" for key in keys}
    assert max(sizes[200:]) <= max(sizes[:200])
    assert not folder_store.backend.walk("leases")


def test_gc_clears_up_after_a_killed_run(folder_store):
    script = f"""
import os, sys
from dyetrace.pipeline.store import Store
with Store(sys.argv[1]) as store, store.draft("test", "{KEY}") as draft:
    draft.stream("pairs", "uint8").append(bytes(5 << 20))
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, folder_store.location], check=True)
    (draft,) = Path(folder_store.location).glob("artifacts/test/*.partial")
    (draft / "pairs" / f"zarr.{OTHER}.partial").touch()  # as zarr names a file that it is writing
    assert not collect_garbage(folder_store, None, 0).removed  # it might still be writing
    make_older(folder_store.location, HOUR)
    assert len(collect_garbage(folder_store, None, None).removed) == 1
    assert not [path for path in Path(folder_store.location).rglob("*") if path.is_file()]


def test_gc_removes_no_file_that_is_not_its_own(folder_store, tmp_path):
    folder_store.put("test", KEY, Inner(np.arange(50)))
    root = Path(folder_store.location)
    names = ["notes.txt", "leases/mine.lease", "artifacts/test/mine/zarr.json", f"artifacts/test/{KEY}/values/notes"]
    foreign = [root / name for name in names] + [tmp_path / "elsewhere" / "zarr.json"]
    for path in foreign:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (root / "artifacts" / "test" / OTHER).symlink_to(tmp_path / "elsewhere")
    make_older(tmp_path, HOUR)
    assert len(collect_garbage(folder_store, 0, 0).removed) == 1
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(foreign)
