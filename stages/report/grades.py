"""Ranks pairs from the worst down, by the kinds of input of their sources and the caps of their sinks."""

from collections import Counter
from functools import cache

import numpy as np

from dyetrace.kernels.common import I64, U32

from .results import Results
from .triage import LEVELS, NO_KIND, Grading, Inputs, Level, cap_tag, input_tag


class Grades:
    """Sources with the same kinds of input are a *class*. A class and a cap make a *grade*. The worst of each is 0."""

    def __init__(self, grading: Grading, results: Results) -> None:
        seeds, self._capped = results.sources.seeds, [results.nodes_of(cap_tag(level)) for level in LEVELS]
        self.owner = np.repeat(np.arange(len(seeds)), np.diff(seeds.ptr).astype(np.int64))  # the source of each seed
        kinds: list[list[str]] = [[]]
        classes = np.zeros(len(seeds), np.int64)
        for tag, nodes in results.tagged(input_tag("")).items():
            has = np.zeros(len(seeds), np.int64)
            has[self.owner[np.isin(seeds.nodes, nodes)]] = 1
            split, classes = np.unique(2 * classes + has, return_inverse=True)
            kinds = [kinds[code >> 1] + [tag.removeprefix(input_tag(""))] * (code & 1) for code in split.tolist()]
        kinds = [each or [NO_KIND] for each in kinds]
        order = _worst_first(grading, [dict.fromkeys(each, LEVELS[-1]) for each in kinds])
        self.class_of, self.kinds = np.argsort(order)[classes], [kinds[index] for index in order]

        inputs = [dict.fromkeys(each, cap) for each in self.kinds for cap in LEVELS]
        order = _worst_first(grading, inputs)
        self._grade, self._inputs = np.argsort(order).reshape(-1, len(LEVELS)), [inputs[index] for index in order]
        self.level = np.array([grading.severity(each)[0] for each in self._inputs], np.int64)  # of each grade
        self.together = cache(self._together)

    def of(self, classes: I64, sinks: U32 | None = None, at_most: I64 | None = None) -> I64:
        """The grades of pairs. A sink that is not known has no cap. `at_most` has more caps, as indices into LEVELS."""
        caps = np.full(len(classes), len(LEVELS) - 1)
        if sinks is not None:
            for cap in reversed(range(len(LEVELS))):
                caps[np.isin(sinks, self._capped[cap])] = cap
        return self._grade[classes, caps if at_most is None else np.minimum(caps, at_most)]

    def _together(self, *grades: int) -> tuple[Inputs, Level]:
        """Of a finding with pairs of these grades. Each kind has the highest of its caps."""
        capped = (each for grade in grades for each in self._inputs[grade].items())
        inputs = dict(sorted(capped, key=lambda each: (each[0], LEVELS.index(each[1]))))
        return inputs, LEVELS[self.level[min(grades)]]

    def count_levels(self, grades: I64, weights: np.ndarray | None = None) -> Counter[Level]:
        counts = np.bincount(self.level[grades], weights, len(LEVELS))
        return +Counter({level: int(count) for level, count in zip(LEVELS, counts, strict=True)})


def _worst_first(grading: Grading, inputs: list[dict[str, Level]]) -> list[int]:
    return sorted(range(len(inputs)), key=lambda index: grading.severity(inputs[index]), reverse=True)
