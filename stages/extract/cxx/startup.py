"""What runs before `main`: the constructors of global variables, and functions that are marked as constructors."""

from dyetrace.stages.extract.ir import Address, Call, Program


def call_constructors(program: Program) -> None:
    """Without a `main` they stay functions that unseen code may call at any time."""
    constructors = [function for function in program.functions if function.runs_first]
    if not constructors or "main" not in program.exported:
        return
    rounds = min(len(constructors), 2)  # the order of the files is not known
    for main in program.exported["main"].definitions:
        calls = [Call([], 0, [], "", False, main.at, targets=[each]) for each in constructors * rounds]
        main.blocks[0].operations[:0] = calls
    for block in (function.blocks[0] for function in program.initializers):
        block.operations = [
            each
            for each in block.operations
            if not (isinstance(each, Address) and any(body.runs_first for body in each.symbol.definitions))
        ]
