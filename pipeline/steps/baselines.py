"""The baselines of a job, which the report stage compares findings with."""

from dyetrace.stages import report  # whose reader is imported only if there is a baseline

from .core import Scope


class Baselines:
    """Each file is read once, for all queries. A query's key holds only its own entries, and its page all marks."""

    def __init__(self, graph: Scope) -> None:
        work, queries = graph.work, {query.name for query in graph.job.query}
        self._files = [report.read_baseline(path) for path in work.settings.baseline]
        entries = (entry for rules in self._files for own in rules.values() for entry in own)
        self.marks = tuple(entry.saved for entry in entries if entry.saved)
        for path, rules in zip(work.settings.baseline, self._files, strict=True):
            if rules and not queries.intersection(rules):
                work.warn(f"{path.name}: this baseline is of other rules, such as {min(rules)!r}, and changes nothing")
            if work.folder.replaced([path], queries):
                work.warn(f"{path} is replaced by this run, so what is new now will be unchanged in the next")

    def entries(self, query: str) -> list[list["report.Entry"]]:
        return [rules.get(query, []) for rules in self._files]
