"""What the function of an output is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dyetrace.kernels.common import unlocked_cached_property

from .options import ReportOptions
from .results import Results

if TYPE_CHECKING:
    from .findings import Findings
    from .traced import Traced
    from .triage import Entry


@dataclass(frozen=True)
class Report:
    """Witnesses are costly, so they are traced only when an output first asks."""

    options: ReportOptions
    results: Results
    source_root: Path = Path()
    baselines: Sequence[list[Entry]] = ()  # what each file has for this query

    @unlocked_cached_property
    def traced(self) -> Traced:
        from .traced import trace

        return trace(self.results, self.options.max_witnesses, self.options.is_exact)

    @unlocked_cached_property
    def findings(self) -> Findings:
        from .describe import describe

        return describe(self.options, self.results, self.traced, self.source_root, self.baselines)
