"""The stage for each name in the list of stages: "build" is `BUILD` in build.py."""

from importlib import import_module
from typing import Any

from dyetrace.pipeline.stage_names import STAGE_NAMES

from .core import Stage

STAGES: tuple[Stage[Any, Any, Any], ...] = tuple(
    getattr(import_module(f".{name}", __package__), name.upper()) for name in STAGE_NAMES
)
