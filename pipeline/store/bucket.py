"""A store in an S3 bucket, through obstore. Each process takes the endpoint and credentials from its environment."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from dyetrace.stages.model import InputError

from .backends import Bytes, File
from .errors import StoreError

if TYPE_CHECKING:
    from obstore.store import RetryConfig

# Time ends the retries, not their number. It allows for two requests that stall until obstore's timeout of 30 s.
RETRIES: RetryConfig = {
    "retry_timeout": timedelta(seconds=75),
    "max_retries": 1000,
    "backoff": {"init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=3), "base": 2},
}


class Bucket:
    chunk_bytes = 4 << 20  # one request each: above 5 MiB obstore uploads in parts, which a killed run would leave

    def __init__(self, url: str) -> None:
        bucket, _, prefix = url.removeprefix("s3://").rstrip("/").partition("/")
        if not url.startswith("s3://") or not bucket:
            raise InputError(f"a store is a folder or an s3://bucket/prefix URL, not {url!r}")
        try:
            from obstore.store import S3Store
        except ImportError as error:
            raise StoreError(f"the store {url} needs an extra: pip install 'dyetrace[s3]'") from error
        self.location = url.rstrip("/")
        # Given as `client_options`, this would displace all that the environment sets, such as AWS_TIMEOUT.
        config: Any = {"allow_http": os.environ.get("AWS_ALLOW_HTTP", "true")}
        with self.explained("open"):
            self._objects = S3Store(bucket, prefix=unquote(prefix) or None, config=config, retry_config=RETRIES)

    def read(self, path: str) -> bytes | None:
        with self.explained("read"), suppress(FileNotFoundError):
            return bytes(self._objects.get(path).bytes())
        return None

    def write(self, path: str, data: Bytes) -> None:
        with self.explained("write to"):
            self._objects.put(path, bytes(data), use_multipart=False)

    def publish(self, folder: str) -> AbstractContextManager[str]:
        """A bucket cannot rename. Until the manifest is there, the files are no artifact and no Zarr group."""
        return nullcontext(folder)

    def modified(self, path: str) -> float | None:
        with self.explained("read"), suppress(FileNotFoundError):
            return self._objects.head(path)["last_modified"].timestamp()
        return None

    def folders(self, folder: str) -> list[str]:
        with self.explained("read"):
            return [each.rpartition("/")[2] for each in self._objects.list_with_delimiter(folder)["common_prefixes"]]

    def walk(self, folder: str) -> list[File]:
        with self.explained("read"):
            found = self._objects.list(folder).collect()
        return [File(each["path"], each["size"], each["last_modified"].timestamp()) for each in found]

    def delete(self, paths: list[str]) -> None:
        with self.explained("remove files from"):
            self._objects.delete(paths)

    @contextmanager
    def explained(self, action: str) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = str(error).partition("\n\nDebug source")[0]
            raise StoreError(f"cannot {action} the store {self.location}: {cause}") from error
