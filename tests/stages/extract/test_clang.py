"""One run of clang for several files says what a run for each says."""

import pytest

from dyetrace.stages.extract.clang import Clang, Unit

pytestmark = pytest.mark.usefixtures("clang")

FILES = {
    "a.c": '#define ONLY_IN_A\n#include "once.h"\n#include "choice.h"\n',
    "-b $#.c": '#include "once.h"\n#include "choice.h"\n',
    "deep/c.c": '#include "../a.c"\n',
    "empty.c": "",
    "broken.c": '#include "missing.h"\n',
    "once.h": '#pragma once\n#include "inner name.h"\n',
    "choice.h": '#ifdef ONLY_IN_A\n#include "chosen.h"\n#endif\n',
    "inner name.h": "",
    "chosen.h": "",
}


@pytest.fixture
def compiler(tmp_path):
    (tmp_path / "deep").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return Clang(tmp_path.resolve())


@pytest.mark.parametrize("order", [1, -1])
def test_each_file_gets_its_own_headers(compiler, order):
    units = [Unit(name, "c") for name in list(FILES)[:4][::order]]
    found = compiler.preprocess_alike(units)
    assert found == {unit: compiler.preprocess(unit) for unit in units}
    assert found[Unit("-b $#.c", "c")].headers == ["once.h", "inner name.h", "choice.h"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_with_an_error_tells_nothing(compiler, order):
    assert compiler.preprocess_alike([Unit("a.c", "c"), Unit("broken.c", "c")][::order]) == {}
