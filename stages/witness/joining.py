"""Puts lists of witnesses together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from .tracer import Witnesses

W = TypeVar("W", bound=Witnesses)

_BY_WITNESS = ("source", "proved")  # the other arrays are by step


def joined(parts: Sequence[W], chosen: np.ndarray | None = None) -> W:
    """The witnesses of all parts, or the chosen ones of those."""
    parts = [part for part in parts if len(part)] or parts[:1]
    lengths = np.concatenate([np.diff(part.ptr) for part in parts])
    chosen = np.arange(len(lengths)) if chosen is None else chosen
    ptr = np.append(0, np.cumsum(lengths[chosen]))
    steps = np.arange(ptr[-1]) + np.repeat(np.cumsum(lengths)[chosen] - ptr[1:], lengths[chosen])
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])[chosen if name in _BY_WITNESS else steps]
        for name, value in vars(replace(parts[0])).items()
        if name != "ptr" and isinstance(value, np.ndarray)
    }
    return replace(parts[0], ptr=ptr, **columns)
