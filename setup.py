"""Compiles every .pyx file to an extension module of the same name. pyproject.toml has the rest of the build.

With DYETRACE_CHECKED=1, each index into an array or a vector is checked.
"""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FOLDERS = ("kernels", "stages")
SHARED = "dyetrace.kernels.common.cython_runtime"  # Cython's own support code, compiled once and not in every module
CHECKED = os.environ.get("DYETRACE_CHECKED") == "1"
BUILD = Path("build", "checked" if CHECKED else "fast")
DIRECTIVES = {
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
    "show_performance_hints": not CHECKED,
}
# A fused multiply-add would change the last bit of a float measure, which every engine must agree on.
FLAGS = [
    "-std=c++17",
    "-g0",
    "-Wno-sign-compare",
    "-ffp-contract=off",
    *(["-O1", "-DDYETRACE_CHECKED"] if CHECKED else ["-O3"]),
]


def files(pattern: str) -> list[Path]:
    return sorted(file for folder in FOLDERS for file in Path(folder).rglob(pattern))


def packages() -> list[str]:
    inits = (init for folder in (*FOLDERS, "pipeline") for init in Path(folder).rglob("__init__.py"))
    return sorted(".".join(("dyetrace", *init.parent.parts)) for init in inits)


def extension(name: str, source: Path) -> Extension:
    depends = ["setup.py", *map(str, files("*.h"))]
    return Extension(name, [str(source)], language="c++", extra_compile_args=FLAGS, include_dirs=["."], depends=depends)


def installed_layout() -> str:
    """Cython finds a .pxd file by its folders, so it is shown them under their installed names."""
    package = BUILD / "include" / "dyetrace"
    package.mkdir(parents=True, exist_ok=True)
    for folder in FOLDERS:
        (package / folder).unlink(missing_ok=True)
        (package / folder).symlink_to(Path(folder).resolve())
    return str(package.parent)


if __name__ == "__main__":
    modules = {".".join(("dyetrace", *source.with_suffix("").parts)): source for source in files("*.pyx")}
    for built in files("*.so"):  # one whose source is gone would hide a .py file of the same name
        if ".".join(("dyetrace", *built.parent.parts, built.name.partition(".")[0])) not in (*modules, SHARED):
            built.unlink()
    setup(
        packages=packages(),
        ext_modules=cythonize(
            [Extension(SHARED, [], extra_compile_args=["-g0", "-O1"]), *map(extension, modules, modules.values())],
            build_dir=str(BUILD / "generated"),
            include_path=[installed_layout(), "."],
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SHARED,
            nthreads=os.cpu_count(),
        ),
        options={"build": {"build_base": str(BUILD), "parallel": os.cpu_count()}},
    )
