"""Whether a call does no more with a name than to open it, which follows all links as `realpath` does."""

from dyetrace.stages.extract.ir import Call, Move

from .edits import Edits
from .symbolic import Body

_DEEPEST_CALL = 3  # as for the helpers of a check


def only_opens(edits: Edits, body: Body, call: Call, name: int, open_calls: tuple[tuple[Body, int], ...] = ()) -> bool:
    """It may also test the name, or log it. `open_calls` are the callers so far, each with its parameter."""
    model, constants = body.calls[call].model, body.function.constants
    if model:
        return (
            not model.replaces_body
            and not body.calls[call].targets
            and bool(model.opens or "path-traversal" not in model.sink)
        )
    if not (callee := edits.bodies.callee(body, call)) or len(open_calls) > _DEEPEST_CALL:
        return False
    if printed := edits.frames.writes.printed(body, call):
        return not callee.function.returns_pointer and all(each in constants for each in call.arguments[: min(printed)])
    given = zip(call.arguments, callee.function.parameters, strict=False)
    values = [own.value for each, own in given if each == name and (callee, own.value) not in open_calls]
    open_calls += tuple((callee, each) for each in values)
    for value in values:
        for user in callee.users.get(value, ()):
            if isinstance(user, Move) and callee.origin(user.result) != user.result:
                values.append(user.result)
            elif not (isinstance(user, Call) and only_opens(edits, callee, user, value, open_calls)):
                return False
    return not callee.function.variadic
