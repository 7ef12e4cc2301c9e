"""The paths that show a file to be the operator's own, or at least no one else's. Quick to import."""

import re

CONFIGURATION = "configuration"  # a kind of input
OWN_PATH_TAG = "own-path"  # of a value that names a configuration file. It lasts until the kinds of input are known
STANDARD_INPUT = ("stdin", "__stdinp")

_PATH = re.compile(
    r"(/usr(/local)?)?/etc/\S+|/dev/(tty|console|u?random)"
    r"|\S*\.(conf|cfg|cnf|ini)|(\S*/)?\.\w+rc|(\S*/)?\.config/\S+"
)


def names_configuration(constant: str | int | None) -> bool:
    return isinstance(constant, str) and bool(_PATH.fullmatch(constant))
