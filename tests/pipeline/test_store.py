import errno
import json
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import zarr
from damage import DAMAGES
from graphs import random_graph
from servers import s3_server, wait_until

from dyetrace.kernels.common.csr import Graph
from dyetrace.pipeline.store import Damaged, NewerFormat, Store, StoreError, arrays, leases, upkeep
from dyetrace.pipeline.store.errors import BadFile
from dyetrace.pipeline.store.hashing import digest, digest_bytes, digest_file
from dyetrace.pipeline.store.manifest import Manifest
from dyetrace.pipeline.store.upkeep import collect_garbage, list_entries
from dyetrace.stages.model.errors import InputError

KEY, OTHER, THIRD = digest(1), digest(2), digest(3)
HOUR = 3600


@dataclass(frozen=True)
class Inner:
    values: np.ndarray


@dataclass(frozen=True)
class Everything:
    inner: Inner | None
    nothing: Inner | None
    several: tuple[Inner, ...]
    by_name: dict[str, Inner]
    shape: tuple[int, int, int] | None
    words: list[str]
    names: pa.Array
    table: pa.Table


@dataclass(frozen=True)
class OnlyShape:
    shape: tuple[int, int, int]


@pytest.fixture(scope="module")
def bucket():
    with s3_server() as url:
        yield url


@pytest.fixture
def folder_store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    in_folder = request.param == "folder"
    return Store(tmp_path / "store" if in_folder else f"{request.getfixturevalue('bucket')}/{tmp_path.name}")


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 400)
    monkeypatch.setattr(arrays, "STREAM_CHUNK_BYTES", 400)


def make_older(folder, seconds):
    for path in Path(folder).rglob("*"):
        os.utime(path, (time.time() - seconds,) * 2)


def keys_in(store):
    return {entry.key for entry in list_entries(store)}


def test_a_result_comes_back_as_it_went_in(store):
    value = Everything(
        Inner(np.arange(3)),
        None,
        (Inner(np.ones(2, np.float32)), Inner(np.empty(0, np.uint8))),
        {"../a b": Inner(np.array([True]))},
        (1, 2, 3),
        ["é"],
        pa.array(["a", None, "c"])[1:],
        pa.table({"x": pa.chunked_array([[1], [2]])}),
    )
    store.put("test", KEY, value, {"count": 3})
    back = store.get("test", KEY, Everything)
    assert repr(back.several) == repr(value.several) and repr(back.by_name) == repr(value.by_name)
    assert (back.nothing, back.shape, back.words) == (None, (1, 2, 3), ["é"])
    assert back.names.equals(value.names) and back.table.equals(value.table)
    assert back.inner.values.tolist() == [0, 1, 2]
    assert store.get("test", KEY, OnlyShape) == OnlyShape((1, 2, 3))
    assert store.manifest("test", KEY).facts == {"count": 3}
    assert store.manifest("test", OTHER) is None


@pytest.mark.parametrize("shape", [(0,), (1,), (100,), (101,), (1003,), (0, 3), (3, 0), (77, 5), (2, 500), (9, 4, 7)])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint32", "int64", "float32"])
def test_zarr_reads_what_the_store_writes(folder_store, shape, dtype):
    array = np.random.default_rng(0).integers(0, 3, shape[::-1]).astype(dtype).T
    folder_store.put("test", KEY, Inner(array))
    np.testing.assert_array_equal(folder_store.get("test", KEY, Inner).values, array, strict=True)
    np.testing.assert_array_equal(zarr.open_group(folder_store.url("test", KEY), mode="r")["values"][:], array)


@pytest.mark.parametrize("length", [0, 1, 99, 100, 101, 200, 777])
def test_a_stream_is_an_ordinary_array(folder_store, length):
    values = np.arange(length, dtype=np.uint32)
    with folder_store.draft("test", KEY) as draft:
        stream = draft.stream("pairs", "uint32")
        for piece in np.split(values, [0, 3, 250, 260]):
            stream.append(piece.tobytes())
        stream.close()
        draft.finish(None, {})
    assert b"".join(folder_store.stream("test", KEY, "pairs")) == values.tobytes()
    assert zarr.open_group(folder_store.url("test", KEY), mode="r")["pairs"][:].tolist() == values.tolist()


def test_files_come_back(store, tmp_path):
    files = {"counts.csv": os.urandom(1000), "rollup-é x.csv": b""}
    for folder in ("from", "to"):
        (tmp_path / folder).mkdir()
    for name, data in files.items():
        (tmp_path / "from" / name).write_bytes(data)
    store.put_files("report", KEY, tmp_path / "from")
    store.get_files("report", KEY, tmp_path / "to")
    assert {path.name: path.read_bytes() for path in (tmp_path / "to").iterdir()} == files
    assert digest_file(tmp_path / "to" / "counts.csv") == digest_bytes(files["counts.csv"])


def test_digests_follow_content():
    four = np.arange(4, dtype=np.uint32)
    different = [four, four.view(np.int32), four.reshape(2, 2), four[::-1], (four[:1], four[1:]), (four[:2], four[2:])]
    different += [None, 0, "0", False, [], {}, {"a": 0}, {"b": 0}, pa.array([""]), pa.array([None], pa.string())]
    assert len({digest(value) for value in different}) == len(different)
    assert digest(np.arange(8)[::2]) == digest(np.array([0, 2, 4, 6]))
    assert digest(pa.table({"a": pa.chunked_array([["x"], ["y"]])})) == digest(pa.table({"a": ["x", "y"]}))
    with pytest.raises(TypeError):
        digest(np.array(["a"], object))


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("file", ["values/c/0", "values/c/2", "values/zarr.json", "zarr.json"])
def test_damage_is_noticed_and_the_artifact_can_be_made_again(store, damage, file):
    zeros = Inner(np.zeros(251, np.uint32))  # what a lost chunk would read as
    store.put("test", KEY, zeros)
    damage(store.backend, f"artifacts/test/{KEY}/{file}")
    with pytest.raises(Damaged) as raised:
        store.get("test", KEY, Inner)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert store.manifest("test", KEY) is None
    store.put("test", KEY, zeros)
    store.verify("test", KEY)


def test_no_flipped_bit_of_a_manifest_goes_unnoticed(folder_store):
    data = folder_store.put("test", KEY, Inner(np.arange(3)), {"nodes": 3}).encode()
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        with pytest.raises((BadFile, NewerFormat)):
            Manifest.decode(bytes(flipped), "")


def test_a_newer_format_is_refused_and_left_alone(folder_store):
    folder_store.put("test", KEY, Inner(np.arange(3)))
    file = Path(folder_store.url("test", KEY), "zarr.json")
    metadata = json.loads(file.read_text())
    metadata["attributes"]["dyetrace"] = {"format": 2}
    file.write_text(json.dumps(metadata))
    with pytest.raises(NewerFormat, match=r"format 2.*Upgrade dyetrace"):
        folder_store.manifest("test", KEY)
    assert not collect_garbage(folder_store, None, 0).removed
    assert file.exists()


def test_an_artifact_appears_whole_or_not_at_all(store):
    with pytest.raises(KeyboardInterrupt), store.draft("test", KEY) as draft:
        draft.stream("pairs", "uint8").append(bytes(1000))
        assert store.manifest("test", KEY) is None
        raise KeyboardInterrupt
    assert store.manifest("test", KEY) is None


def test_readers_meet_no_gap_while_others_write_the_same_key(folder_store):
    graph = random_graph(1, 300)

    def write_and_read(_):
        folder_store.put("build", KEY, graph)
        return digest(folder_store.get("build", KEY, Graph))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(24))) == {digest(graph)}
    assert len(list_entries(folder_store)) == 1


def test_a_full_disk_is_a_clear_error_and_harms_nothing(folder_store, monkeypatch):
    folder_store.put("test", KEY, Inner(np.arange(500)))
    before = list_entries(folder_store)
    write_bytes = Path.write_bytes

    def run_out_of_room(path, data):
        write_bytes(path, data[:5])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", run_out_of_room)
    with folder_store:
        for key in (KEY, OTHER):
            with pytest.raises(StoreError, match=r"No space left.*cache gc"):
                folder_store.put("test", key, Inner(np.arange(500)))
        folder_store.verify("test", KEY)
    assert list_entries(folder_store) == before


def test_a_place_that_is_no_store_is_a_clear_error(tmp_path, bucket):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Not a directory"):
        Store(tmp_path / "file").manifest("test", KEY)
    with pytest.raises(StoreError, match="NoSuchBucket"):
        Store(f"{bucket}-mistyped").put("test", KEY)
    with pytest.raises(InputError, match="s3://"):
        Store("s4://bucket")


def test_asking_creates_nothing_and_imports_nothing_heavy(tmp_path):
    script = f"""
import sys
from dyetrace.pipeline.executors import open_executor
from dyetrace.pipeline.store import Store
with open_executor("auto", 2, None, Store("store")) as executor:
    executor.store.manifest("test", "{KEY}")
print(sorted({{"numpy", "pyarrow", "zarr", "dask", "numba"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"
    assert not list(tmp_path.iterdir())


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
        assert wait_until(lambda: leases.held_folders(folder_store.backend), 10) == {f"artifacts/test/{KEY}"}


def test_a_lease_costs_the_same_for_each_artifact_and_protects_all(folder_store, monkeypatch):
    sizes, write = [], folder_store.backend.write
    monkeypatch.setattr(folder_store.backend, "write", lambda path, data: (sizes.append(len(data)), write(path, data)))
    keys = [f"{number:032x}" for number in range(400)]
    with folder_store:
        for key in keys:
            folder_store.manifest("test", key)
        assert leases.held_folders(folder_store.backend) == {f"artifacts/test/{key}" for key in keys}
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
    assert not collect_garbage(folder_store, None, 0).removed  # it might still be writing
    make_older(folder_store.location, HOUR)
    assert len(collect_garbage(folder_store, None, None).removed) == 1
    assert not [path for path in Path(folder_store.location).rglob("*") if path.is_file()]


def test_gc_removes_no_file_that_is_not_its_own(folder_store, tmp_path):
    folder_store.put("test", KEY, Inner(np.arange(5)))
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
