"""Failures of the store."""


class StoreError(Exception):
    """The store cannot be used: it is full, out of reach or not ours to write."""


class NewerFormat(StoreError):
    """A later release wrote the artifact. It is left as it is."""


class Damaged(StoreError):
    """An artifact failed its checksums, or is gone. It is no longer in the store, so its stage can make it again."""

    def __init__(self, kind: str, key: str, cause: str) -> None:
        super().__init__(kind, key, cause)  # all three, so that it comes back whole from a worker
        self.kind, self.key, self.cause = kind, key, cause

    def __str__(self) -> str:
        return f"the stored {self.kind} artifact {self.key[-32:][:12]} is damaged ({self.cause})"


class BadFile(Exception):
    """A file of an artifact is not as it was written. The store turns this into `Damaged`."""
