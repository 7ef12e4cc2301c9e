"""Writing and reading artifacts: whole, checked, and beside other writers."""

import json
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import xarray
from damage import DAMAGES, failing_writes
from graphs import random_graph
from stores import KEY, OTHER, Inner

from dyetrace.kernels.common.csr import Graph
from dyetrace.pipeline.store import Damaged, NewerFormat, Store, StoreError, arrays
from dyetrace.pipeline.store.backends import Folder
from dyetrace.pipeline.store.errors import BadFile
from dyetrace.pipeline.store.hashing import digest, digest_bytes, digest_file
from dyetrace.pipeline.store.manifest import Manifest
from dyetrace.pipeline.store.upkeep import collect_garbage, list_entries
from dyetrace.stages.model.errors import InputError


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


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint32", "float64"])
def test_arrays_of_any_shape_come_back(folder_store, monkeypatch, dtype):
    monkeypatch.setattr(Folder, "chunk_bytes", 300 * np.dtype(dtype).itemsize)
    shapes = [(0,), (1,), (3,), (300,), (301,), (1003,), (0, 3), (3, 0), (2, 3), (77, 5), (2, 500), (9, 4, 11)]
    given = [np.random.default_rng(0).integers(0, 3, shape[::-1]).astype(dtype).T for shape in shapes]
    folder_store.put("test", KEY, given)
    for back, array in zip(folder_store.get("test", KEY, list), given, strict=True):
        np.testing.assert_array_equal(back, array, strict=True)
        assert back.flags.c_contiguous and back.flags.aligned and back.flags.writeable


def test_small_arrays_share_a_plain_file(folder_store):
    folder_store.put("test", KEY, [np.arange(length) for length in (0, 1, 2, 3, 500)])
    assert {path.partition("/")[0] for path in folder_store.manifest("test", KEY).files} == {"4", "parts"}
    folder_store.put("test", KEY, [np.arange(3)])
    assert folder_store.manifest("test", KEY).files.keys() == {"parts/0"}
    assert folder_store.get("test", KEY, list)[0].tolist() == [0, 1, 2]


def test_numbers_that_json_lacks_come_back(folder_store):
    folder_store.put("test", KEY, [np.arange(3), -np.inf], {"top": np.inf, "é": 0.1})
    assert folder_store.get("test", KEY, list)[1] == -np.inf
    assert folder_store.manifest("test", KEY).facts == {"top": np.inf, "é": 0.1}


@pytest.mark.parametrize("edges", [True, False])
def test_xarray_opens_a_graph(folder_store, monkeypatch, edges):
    monkeypatch.setattr(arrays, "FEWEST_OMITTED_BYTES", 1)
    none = np.empty(0, np.uint32)
    graph = random_graph(1, 50) if edges else Graph(np.zeros(3, np.uint32), none, none.astype(np.uint8), none, none)
    folder_store.put("build", KEY, graph)
    opened = xarray.open_zarr(folder_store.url("build", KEY), consolidated=False, chunks=None)
    assert opened.sizes == {"row_bound": graph.nodes + 1, "edge": len(graph.col_idx)}
    assert digest(Graph(**{name: opened[name].values for name in opened})) == digest(graph)
    assert digest(folder_store.get("build", KEY, Graph)) == digest(graph)


@pytest.mark.parametrize("length", [0, 1, 99, 100, 101, 200, 777])
def test_a_stream_comes_back(folder_store, length):
    values = np.arange(length, dtype=np.uint32)
    with folder_store.draft("test", KEY) as draft:
        stream = draft.stream("pairs", "uint32")
        for piece in np.split(values, [0, 3, 250, 260]):
            stream.append(piece.tobytes())
        stream.close()
        draft.finish(None, {})
    assert b"".join(folder_store.stream("test", KEY, "pairs")) == values.tobytes()


def test_files_come_back(store, tmp_path):
    files = {"counts.csv": os.urandom(4100), "rollup-é x.csv": b""}
    for folder in ("from", "to"):
        (tmp_path / folder).mkdir()
    for name, data in files.items():
        (tmp_path / "from" / name).write_bytes(data)
    store.put_files("report", KEY, tmp_path / "from")
    store.get_files("report", KEY, tmp_path / "to")
    assert {path.name: path.read_bytes() for path in (tmp_path / "to").iterdir()} == files
    assert digest_file(tmp_path / "to" / "counts.csv") == digest_bytes(files["counts.csv"])
    store.backend.delete([f"artifacts/report/{KEY}/parts/1"])
    with pytest.raises(Damaged, match="parts/1 is missing"):
        store.get_files("report", KEY, tmp_path / "to")
    assert not store.backend.walk("artifacts")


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
@pytest.mark.parametrize("file", ["0/c/0", "0/c/2", "0/zarr.json", "parts/0", "zarr.json"])
def test_damage_is_noticed_and_the_artifact_can_be_made_again(store, damage, file):
    zeros = [np.zeros(251, np.uint32), np.zeros(3, np.uint32)]  # what a lost chunk would read as
    store.put("test", KEY, zeros)
    damage(store.backend, f"artifacts/test/{KEY}/{file}")
    with pytest.raises(Damaged) as raised:
        store.get("test", KEY, list)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert store.manifest("test", KEY) is None
    store.put("test", KEY, zeros)
    store.verify("test", KEY)


def test_large_chunks_of_zeros_have_no_file(store, monkeypatch):
    monkeypatch.setattr(arrays, "FEWEST_OMITTED_BYTES", 100)
    values = np.zeros(200)
    values[[49, 150]] = -0.0, 1
    store.put("test", KEY, Inner(values))
    assert [path for path in store.manifest("test", KEY).files if "/c/" in path] == ["values/c/0", "values/c/3"]
    assert store.get("test", KEY, Inner).values.tobytes() == values.tobytes()
    assert b"".join(store.stream("test", KEY, "values")) == values.tobytes()
    store.verify("test", KEY)


@pytest.mark.parametrize(("value", "file"), [(Inner(np.arange(30)), "zarr.json"), (None, "record.json")])
def test_no_flipped_bit_changes_what_a_manifest_says(folder_store, value, file):
    folder_store.put("test", KEY, value, {"nodes": 3})
    data, written = Path(folder_store.url("test", KEY), file).read_bytes(), folder_store.manifest("test", KEY)
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        with suppress(BadFile, NewerFormat):  # the rest of a zarr.json is zarr's, and is not checksummed
            assert Manifest.decode(bytes(flipped), "") == written


def test_an_artifact_with_arrays_and_one_without_replace_each_other(store):
    for number, value in enumerate([None, Inner(np.arange(30)), Inner(np.arange(3)), Inner(np.arange(30)), None]):
        store.put("test", KEY, value, {"number": number})
        assert store.manifest("test", KEY).facts == {"number": number}
    collect_garbage(store, None, 0)
    assert not store.backend.walk("artifacts")


def test_a_newer_format_is_refused_and_left_alone(folder_store):
    folder_store.put("test", KEY, Inner(np.arange(30)))
    file = Path(folder_store.url("test", KEY), "zarr.json")
    metadata = json.loads(file.read_text())
    metadata["attributes"]["dyetrace"] = {"format": 3}
    file.write_text(json.dumps(metadata))
    with pytest.raises(NewerFormat, match=r"format 3.*Upgrade dyetrace"):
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


@pytest.mark.parametrize("file", ["values/c/3", "values/zarr.json", "partial/zarr.json"])
def test_a_full_disk_is_a_clear_error_and_harms_nothing(folder_store, file):
    folder_store.put("test", KEY, Inner(np.arange(500)))
    before = list_entries(folder_store)
    with failing_writes(lambda path: path.endswith(file)):
        for key in (KEY, OTHER):
            with pytest.raises(StoreError, match=r"No space left.*cache gc"):
                folder_store.put("test", key, Inner(np.arange(500)))
    folder_store.verify("test", KEY)
    assert list_entries(folder_store) == before


@pytest.fixture
def disk():
    """Writes of arrays wait until this is set."""
    ready = threading.Event()
    with failing_writes(lambda path: not ready.wait(60)):
        yield ready
        ready.set()


def test_a_run_goes_on_while_its_artifact_is_written(folder_store, disk):
    elsewhere = Store(folder_store.location)
    with folder_store:
        folder_store.put("test", KEY, Inner(np.arange(500)), {"count": 500})
        folder_store.put("test", OTHER, facts={})
        assert folder_store.manifest("test", KEY).facts == {"count": 500}
        assert elsewhere.manifest("test", KEY) is None
        threading.Timer(0.05, disk.set).start()
        folder_store.flush()
        assert elsewhere.get("test", KEY, Inner).values.tolist() == list(range(500))


def test_a_run_reads_what_it_has_just_put(folder_store, disk):
    with folder_store:
        folder_store.put("test", KEY, Inner(np.arange(500)))
        threading.Timer(0.05, disk.set).start()
        assert folder_store.get("test", KEY, Inner).values.tolist() == list(range(500))


def test_a_run_that_fails_keeps_its_last_artifact(folder_store, disk):
    with pytest.raises(InputError), folder_store:
        folder_store.put("test", KEY, Inner(np.arange(500)))
        threading.Timer(0.6, disk.set).start()
        raise InputError("a later stage objects")
    folder_store.verify("test", KEY)


def test_an_interrupted_run_does_not_wait_for_a_stalled_write(folder_store, disk):
    with pytest.raises(KeyboardInterrupt), folder_store:
        folder_store.put("test", KEY, Inner(np.arange(500)))
        raise KeyboardInterrupt
    assert not folder_store._behind.pending.done.done()
    disk.set()
    folder_store.flush()


def finish_a_draft(store):
    with store.draft("test", OTHER) as draft:
        draft.finish(None, {})


@pytest.mark.parametrize(
    "go_on",
    [
        lambda store: None,
        lambda store: store.flush(),
        lambda store: store.get("test", KEY, Inner),
        lambda store: store.put("test", OTHER, Inner(np.arange(5))),
        finish_a_draft,
    ],
)
def test_a_write_that_fails_in_the_background_ends_the_run(folder_store, go_on):
    with failing_writes(lambda path: KEY in path), pytest.raises(StoreError, match="No space left"), folder_store:
        folder_store.put("test", KEY, Inner(np.arange(500)))
        go_on(folder_store)
    assert not list_entries(folder_store) and not folder_store.backend.walk("leases")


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
from dyetrace.pipeline.solve.executors import open_executor
from dyetrace.pipeline.store import Store
with open_executor("auto", 2, None, Store("store")) as executor:
    executor.store.manifest("test", "{KEY}")
Store("other").put("history", "{KEY}", facts={{"as": "a cached run may"}})
print(sorted({{"numpy", "pyarrow", "zarr", "dask"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"
    assert not (tmp_path / "store").exists()
