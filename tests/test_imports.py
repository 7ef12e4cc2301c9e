"""The rules for imports that import-linter cannot hold, because it does not read the lazy lists in __init__.pyi."""

import ast
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TOPS = ("pipeline", "stages", "kernels")  # these three export nothing, so their own modules are imported directly
EXPORTED_WHOLE = ("kernels/common/codes.py", "kernels/cpu/fold.py")


@cache
def imports_of(root, file):
    return list(_imports_of(root, file))


def _imports_of(root, file):
    """The path, without a suffix, that each import names, and the name that it takes from there."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            named = [alias.name.split(".") for alias in node.names]
            yield from ((root.joinpath(*parts[1:]), None) for parts in named if parts[0] == "dyetrace")
        elif isinstance(node, ast.ImportFrom):
            parts = node.module.split(".") if node.module else []
            if node.level or parts[0] == "dyetrace":
                path = file.parents[node.level - 1].joinpath(*parts) if node.level else root.joinpath(*parts[1:])
                yield from ((path, alias.name) for alias in node.names)


@cache
def exports_of(root, package):
    stub = package / "__init__.pyi"
    return {name: path for path, name in imports_of(root, stub)} if stub.exists() else {}


def defining_file(root, path, name):
    if not path.is_dir():
        return path.with_suffix(".py")
    if name in exports_of(root, path):
        return defining_file(root, exports_of(root, path)[name], name)
    return path / f"{name}.py" if (path / f"{name}.py").exists() else path / "__init__.py"


def source_files(root):
    return sorted(file for top in TOPS for file in (root / top).rglob("*.py"))


def reaching_inside(root):
    """Imports that go past another package's __init__. A package may import the modules of those that contain it."""
    for file in source_files(root):
        for path, name in imports_of(root, file):
            package = path if path.is_dir() else path.parent
            defined = defining_file(root, path, name).relative_to(root).as_posix()
            exported = name in exports_of(root, path) or defined.endswith("__init__.py") or defined in EXPORTED_WHOLE
            if not (exported or package.parent == root or package in file.parents):
                yield f"{file.relative_to(root)} takes {name} from {path.relative_to(root)}"


def check_for_circles(root):
    needs = {file: {defining_file(root, *each) for each in imports_of(root, file)} for file in source_files(root)}
    TopologicalSorter(needs).prepare()


def test_another_package_is_used_through_its_init():
    assert list(reaching_inside(ROOT)) == []


def test_no_circle_hides_behind_a_lazy_export():
    check_for_circles(ROOT)


def test_both_faults_are_noticed(tmp_path):
    files = {
        "stages/a/__init__.pyi": "from .one import x",
        "stages/a/one.py": "from .two import y",
        "stages/a/two.py": "from dyetrace.stages.a import x",
        "stages/b/three.py": "from dyetrace.stages.a import x, two\nfrom dyetrace.stages.a.one import x",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(reaching_inside(tmp_path)) == [
        "stages/b/three.py takes two from stages/a",
        "stages/b/three.py takes x from stages/a/one",
    ]
    with pytest.raises(CycleError):
        check_for_circles(tmp_path)
