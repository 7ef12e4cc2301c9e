"""Why a stage runs or is skipped: what has changed since this job last reached it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from dyetrace.pipeline.store import Store, StoreError, digest

from .keys import UNKNOWN, Step

MOST_NAMED = 4


class History:
    """A job's last keys and result files. It only explains: whether a stage runs does not depend on it."""

    def __init__(self, store: Store, identity: str) -> None:
        self._store, self._key = store, digest("history", identity)
        manifest = store.manifest("history", self._key)
        self._before: dict[str, Any] = manifest.facts if manifest else {}
        self._now = dict(self._before)

    def knows(self, step: Step) -> bool:
        return step.title in self._before

    def remember(self, step: Step) -> None:
        self._now[step.title] = {"key": step.key, "causes": _digested(step)}

    def files_in(self, folder: Path) -> list[str]:
        return self._before.get(f"files in {folder.resolve()}", [])

    def remember_files(self, folder: Path, files: list[str]) -> None:
        self._now[f"files in {folder.resolve()}"] = files

    def save(self) -> None:
        if self._now != self._before:
            with suppress(StoreError):  # a full or read-only store still serves cached runs
                self._store.put("history", self._key, facts=self._now)

    def why_cached(self, step: Step) -> str:
        if self.knows(step) and self._before[step.title]["key"] == step.key:
            return step.unchanged
        return "already in the store"

    def why_missing(self, step: Step) -> str:
        if not self.knows(step):
            return "not run before"
        if step.key == UNKNOWN:
            return "; ".join([*self._changes(step), f"skipped if {step.unchanged}"])
        if self._before[step.title]["key"] == step.key:
            return "no longer in the store"
        return "; ".join(self._changes(step)) or "names or tags changed"

    def _changes(self, step: Step) -> list[str]:
        before, now = self._before[step.title]["causes"], _digested(step)
        changes = [
            *(f"{name} changed" for name in now if name in before and now[name] not in (before[name], UNKNOWN)),
            *(f"{name} is new" for name in now if name not in before),
            *(f"{name} is gone" for name in before if name not in now),
        ]
        return changes[:MOST_NAMED] + [f"and {len(changes) - MOST_NAMED:,} more"] * (len(changes) > MOST_NAMED)


def _digested(step: Step) -> dict[str, str]:
    return {name: UNKNOWN if value == UNKNOWN else digest(value) for name, value in step.causes.items()}
