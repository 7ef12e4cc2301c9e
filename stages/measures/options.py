"""The choices that a job may make for a measure or a rollup."""

from typing import Literal

Reduce = Literal["sum", "prod", "max", "min", "argmax", "argmin", "logsumexp", "moments"]
Combine = Literal["add", "max", "min", "set"]


def column_names(name: str, reduce: str) -> tuple[str, ...]:
    """The columns that a measure adds to the counts."""
    return (f"{name}_mean", f"{name}_var") if reduce == "moments" else (name,)
