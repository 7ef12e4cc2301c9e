"""A cached property for work that threads do side by side, each on its own object."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class unlocked_cached_property(Generic[T]):
    """Until Python 3.12, that of functools has one lock for all objects of a class, so their work is done in turn."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:  # as help() and autospec ask
            raise AttributeError(self._compute.__name__)
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
