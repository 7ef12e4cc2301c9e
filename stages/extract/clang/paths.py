"""How the files of a program are named, in results and to clang. A new name always leads to the same file."""

import os
from pathlib import Path


def relative_to(root: Path, path: Path) -> str:
    """How a file is named in results: from the root if it lies there, and else in full. `root` is resolved."""
    path = _without_parent_steps(root / path)
    if not path.is_relative_to(root) and (real := Path(os.path.realpath(path))).is_relative_to(root):
        path = real
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def unit_name(root: Path, path: Path) -> str:
    """A link to a source file is not followed, as its headers are looked for beside the link."""
    return Path(relative_to(root, path.parent), path.name).as_posix()


def operand(directory: Path, path: Path, root: Path) -> str:
    """How a clang that runs in `directory` is told of a path."""
    directory, path = directory.resolve(), _without_parent_steps(path)
    if not (path.is_relative_to(root) and directory.is_relative_to(root)):
        return str(path)
    name = os.path.relpath(path, directory)
    return f"./{name}" if name.startswith(("=", "$")) else not_an_option(name)  # these would stand for the sysroot


def not_an_option(name: str) -> str:
    """Clang would take these for an option, or for a file of options."""
    return f"./{name}" if name.startswith(("-", "@")) else name


def _without_parent_steps(path: Path) -> Path:
    """After a link, `..` is the parent of its target. Other links stay, as users know their files by them."""
    walked = Path()
    for part in path.parts:
        if part != "..":
            walked /= part
        else:
            walked = (Path(os.path.realpath(walked)) if walked.is_symlink() else walked).parent
    return walked
