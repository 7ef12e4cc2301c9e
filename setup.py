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


def extension(name: str, sources: list[str]) -> Extension:
    headers = [str(header) for folder in FOLDERS for header in Path(folder).rglob("*.h")]
    return Extension(name, sources, language="c++", extra_compile_args=FLAGS, include_dirs=["."], depends=headers)


def installed_layout() -> str:
    """Cython finds a .pxd file by its folders, so it is shown them under their installed names."""
    package = BUILD / "include" / "dyetrace"
    package.mkdir(parents=True, exist_ok=True)
    for folder in FOLDERS:
        (package / folder).unlink(missing_ok=True)
        (package / folder).symlink_to(Path(folder).resolve())
    return str(package.parent)


if __name__ == "__main__":
    sources = sorted(source for folder in FOLDERS for source in Path(folder).rglob("*.pyx"))
    modules = [extension(".".join(("dyetrace", *source.with_suffix("").parts)), [str(source)]) for source in sources]
    setup(
        ext_modules=cythonize(
            [Extension(SHARED, [], extra_compile_args=["-g0", "-O1"]), *modules],
            build_dir=str(BUILD / "generated"),
            include_path=[installed_layout(), "."],
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SHARED,
            nthreads=os.cpu_count(),
        ),
        options={"build": {"build_base": str(BUILD), "parallel": os.cpu_count()}},
    )
