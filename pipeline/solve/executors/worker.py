"""What a process keeps from one task to the next: its engine, and the artifacts that it has loaded."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from dyetrace.kernels.engine import Engine, EngineChoice

T = TypeVar("T")

DEFAULT_RESIDENT_BYTES = 2 << 30


@dataclass(frozen=True)
class EngineOptions:
    choice: EngineChoice
    memory: int | None
    threads: int | None = None  # None for every core
    gpu_index: int = 0


class Worker:
    def __init__(self, options: EngineOptions) -> None:
        self.options = options
        self.lock = threading.RLock()  # for opening the engine, and for what is resident
        self._engine: Engine | None = None
        self._resident: dict[str, tuple[Any, int]] = {}  # each value with its size, the least recently used first

    def engine(self) -> Engine:
        """It is opened on first use, since a GPU takes seconds to start."""
        from dyetrace.kernels.engine import open_engine

        with self.lock:
            if self._engine is None:
                it = self.options
                self._engine = open_engine(it.choice, threads=it.threads, gpu_index=it.gpu_index, memory=it.memory)
            return self._engine

    def resident(self, key: str, size: Callable[[], int], load: Callable[[], T]) -> T:
        """Loads a value once. The least recently used ones make room for it, and it stays however large it is."""
        with self.lock:
            if key not in self._resident:
                nbytes, budget = size(), self.options.memory or DEFAULT_RESIDENT_BYTES
                while self._resident and nbytes + sum(each for _, each in self._resident.values()) > budget:
                    del self._resident[next(iter(self._resident))]
                self._resident[key] = load(), nbytes
            self._resident[key] = self._resident.pop(key)
            return self._resident[key][0]
