import pytest
from servers import s3_server

from dyetrace.pipeline.store import Store, arrays, files
from dyetrace.pipeline.store.backends import Folder
from dyetrace.pipeline.store.bucket import Bucket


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
    monkeypatch.setattr(Folder, "chunk_bytes", 400)
    monkeypatch.setattr(Bucket, "chunk_bytes", 400)
    monkeypatch.setattr(files, "PART_BYTES", 400)
    monkeypatch.setattr(arrays, "SMALL_BYTES", 100)
    monkeypatch.setattr(arrays, "STREAM_CHUNK_BYTES", 400)
