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
        self.busy: list[object] = []  # an entry for each of the queries that run side by side here
        self._opening, self._loading = threading.Lock(), threading.RLock()
        self._engine: Engine | None = None
        self._resident: dict[str, tuple[Any, int]] = {}  # each value with its size, the least recently used first

    def engine(self) -> Engine:
        """It is opened on first use, since a GPU takes seconds to start."""
        from dyetrace.kernels.engine import open_engine

        with self._opening:
            if self._engine is None:
                it = self.options
                self._engine = open_engine(it.choice, threads=it.threads, gpu_index=it.gpu_index, memory=it.memory)
            return self._engine

    def threads(self) -> int:
        """The calling thread's share of the cores."""
        from dyetrace.kernels.cpu import CpuEngine

        return -(-CpuEngine(self.options.threads).threads // max(len(self.busy), 1))

    def resident(self, key: str, size: Callable[[], int], load: Callable[[], T]) -> T:
        """Loads a value once. The least recently used ones make room for it, and it stays however large it is."""
        with self._loading:
            if (entry := self._resident.pop(key, None)) is None:
                nbytes, budget = size(), self.options.memory or DEFAULT_RESIDENT_BYTES
                for oldest in list(self._resident):
                    if nbytes + sum(each for _, each in list(self._resident.values())) > budget:
                        self._resident.pop(oldest, None)
                entry = load(), nbytes
            self._resident[key] = entry
            return entry[0]

    def make_room(self) -> None:
        self._resident.clear()
