"""A store in a bucket, through obstore. Endpoint and credentials come from each process's own environment."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from dyetrace.stages.model import InputError

from .backends import Bytes, File, WriteFile
from .errors import StoreError


class Bucket:
    def __init__(self, url: str) -> None:
        if not url.startswith("s3://"):
            raise InputError(f"a store is a folder or an s3://bucket/prefix URL, not {url!r}")
        try:
            from obstore.store import S3Store
        except ImportError as error:
            raise StoreError(f"the store {url} needs an extra: pip install 'dyetrace[s3]'") from error
        self.location = url.rstrip("/")
        with self._explained("open"):
            self._objects = S3Store.from_url(
                self.location,
                client_options={"allow_http": True, "timeout": timedelta(minutes=2)},  # http only if the endpoint is
                retry_config={"max_retries": 5, "retry_timeout": timedelta(minutes=1)},
            )

    def read(self, path: str) -> bytes | None:
        content = self._get(path)
        return None if content is None else bytes(content)

    def read_into(self, path: str, target: memoryview) -> int | None:
        content = self._get(path)
        if content is None:
            return None
        if len(content) == len(target):
            target[:] = content
        return len(content)

    def write(self, path: str, data: Bytes) -> None:
        with self._explained("write to"):
            self._objects.put(path, bytes(data), use_multipart=False)

    @contextmanager
    def publish(self, folder: str) -> Iterator[WriteFile]:
        """A bucket cannot rename. Until the manifest is there, the files are no artifact and no Zarr group."""
        yield lambda path, data: self.write(f"{folder}/{path}", data)

    def modified(self, path: str) -> float | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return self._objects.head(path)["last_modified"].timestamp()
        return None

    def folders(self, folder: str) -> list[str]:
        with self._explained("read"):
            return [each.rpartition("/")[2] for each in self._objects.list_with_delimiter(folder)["common_prefixes"]]

    def walk(self, folder: str) -> list[File]:
        with self._explained("read"):
            found = self._objects.list(folder).collect()
        return [File(each["path"], each["size"], each["last_modified"].timestamp()) for each in found]

    def delete(self, paths: list[str]) -> None:
        with self._explained("remove files from"):
            self._objects.delete(paths)

    def _get(self, path: str) -> memoryview | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return memoryview(self._objects.get(path).bytes())
        return None

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = str(error).partition("\n\nDebug source")[0]
            raise StoreError(f"cannot {action} the store {self.location}: {cause}") from error
