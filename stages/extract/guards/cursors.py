"""A *cursor* is a variable of a loop that each round moves, keeps, or sets to a constant."""

from collections.abc import Iterator

from dyetrace.stages.extract.ir import Branch

from .symbolic import Case, Term, cases, is_loop_variable

_MOST_MERGES = 64  # within one round


def summands(term: Term) -> list[Term]:
    """As if sums of 32 bits and more did not wrap around."""
    if term.operator in ("signed", "unsigned") and term.operands[0] >= 32:
        return summands(term.operands[1])
    return [part for each in term.operands for part in summands(each)] if term.operator == "sum" else [term]


def is_cursor(term: Term) -> bool:
    return bool(_versions(term))


def steps_of(term: Term) -> list[tuple[Term, Case]]:
    """All that is added up in a cursor, its start included, each with the way on which it is."""
    versions = _versions(term)
    found = []
    for case in (case for each in versions for case in cases(each)):
        added = [each for each in summands(case.term) if each not in versions]
        found += [(each, case) for each in (added if added != summands(case.term) else [case.term])]
    return found


def compared_by_loop(variable: Term) -> Iterator[Term]:
    """What the tests at the start and the end of a variable's loop compare."""
    found = cases(variable)
    frame, header, function = found[0].frame, found[0].block or 0, found[0].frame.body.function
    for block in (header, *(each.before for each in found if each.before >= header)):
        for branch in function.blocks[block].operations[-1:]:
            if isinstance(branch, Branch) and (test := function.formulas.get(branch.value)):
                yield from map(frame.term, test.operands)


def _versions(term: Term) -> list[Term]:
    """A cursor, and what it is wherever paths meet within a round. Nothing, if the term is no cursor."""
    verdicts = {term: True}

    def goes_on(value: Term) -> bool:
        return value.number is not None or any(map(is_version, summands(value)))

    def is_version(each: Term) -> bool:
        if each not in verdicts and each.operator in ("phi", "select") and len(verdicts) < _MOST_MERGES:
            verdicts[each] = True  # an inner loop leads back here
            found = [case.term for case in cases(each) if case.term.number is None]
            verdicts[each] = bool(found) and all(map(goes_on, found))
        return verdicts.get(each, False)

    if is_loop_variable(term) and all(goes_on(each.term) for each in cases(term) if each.before >= (each.block or 0)):
        return [each for each, verdict in verdicts.items() if verdict]
    return []
