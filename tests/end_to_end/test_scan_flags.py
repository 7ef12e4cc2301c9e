"""Databases that gcc, newer compilers and cross compilers build. Each file has a flow only if it is read as built."""

import json
import subprocess
from pathlib import Path

import pytest
from jobs import write
from scans import flows, scan

from dyetrace.stages.extract.clang.flags import read_command

HEADERS = {
    "on.h": "#define ON 1\n",
    "Frameworks/Kit.framework/Headers/on.h": "#define ON 1\n",
    "pch/early.h": "#define ON 1\n",
    "made/early.h.gch": "gcc's own format",
    "on.h.gch": "gcc's own format",
    "outer.rsp": "@rsp/inner.rsp",
    "rsp/inner.rsp": "'@last.rsp'",
    "rsp/last.rsp": "-DON=1",
    "tools/bin/arm-none-eabi-gcc": "never run",
    "tools/arm-none-eabi/include/board.h": "#define ON 1\n",
}
X86 = "x86_64-linux-gnu-gcc"
HALF = "#include <immintrin.h>\nfloat half(unsigned short h) { return _cvtsh_ss(h); }"
WIDE = "#include <immintrin.h>\nstatic int wide(void) { return _mm256_extract_epi32(_mm256_set1_epi32(1), 0); }"
C23 = "static_assert(alignof(int) > 1); bool none(typeof(0) *p) { return p == nullptr && true; }"
OLD = """static old(p) char *p; { if (!p) return; return later(p); }
    void mixed(int *p, void (*f)(int)) { char *q = p; long n = p; f = mixed; old(n); }
    void nothing(void) { return 1; }"""
OPENMP = """#include <omp.h>
    void work(void) {
    #pragma omp parallel
    omp_get_thread_num(); }"""
FORTIFIED = """#define _FORTIFY_SOURCE 2
    #include <stdio.h>
    #if __USE_FORTIFY_LEVEL > 0
    #error fortified
    #endif"""

# The command, what must hold for the flow, and any further code.
CASES = {
    "aarch64.c": ("ccache aarch64-linux-gnu-gcc-12 -march=armv8-a+crc+future", "__ARM_FEATURE_CRC32", ""),
    "arm.c": ("tools/bin/arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb", "__thumb__ && ON", "#include <board.h>"),
    "borrowed.c": ("riscv64-none-linux-gnu-gcc", "__riscv", "#include <stdint.h>\nint is_wide[sizeof(intptr_t) - 7];"),
    "half.c": (f"{X86} -mf16c -mno-such-thing", "__F16C__", HALF),
    "future.c": (f"{X86} -march=znver99", "__AVX2__", f"{WIDE}\nint use(void) {{ return wide(); }}"),
    "unknown.c": ("xtensa-esp32-elf-gcc", "__SIZEOF_POINTER__ == 4", ""),
    "apple.c": ("clang -F Frameworks", "ON && defined _FORTIFY_SOURCE && !_FORTIFY_SOURCE", "#include <Kit/on.h>"),
    "c23.c": ("gcc -std=gnu23", "__STDC_VERSION__ > 201710", C23),
    "old.c": ("gcc -std=gnu99 -Werror", "1", OLD),
    "gch.c": ("gcc -Winvalid-pch -include on.h", "ON", ""),
    "only_gch.c": ("gcc -Imade -fpch-preprocess -include early.h", "ON", ""),
    "gch_by_path.c": ("gcc -include made/early.h", "ON", ""),
    "pch.c": ("clang -include-pch on.h.pch", "ON", ""),
    "cmake_pch.c": ("clang -Xclang -include-pch -Xclang made/on.h.pch -Xclang -include -Xclang on.h", "ON", ""),
    "long.c": ("gcc --include=on.h --define-macro A=1 --std c99", "ON && A && __STDC_VERSION__ == 199901", ""),
    "nested.c": ("gcc @outer.rsp", "ON", ""),
    "passed_on.c": ("gcc -Wp,-MD,made.d,-DA=1 -Xpreprocessor -DB=1", "A && B", ""),
    "openmp.c": ("gcc -fopenmp", "_OPENMP", OPENMP),
    "serial.c": ("gcc -fopenmp -fno-openmp -O2 -O0", "!_OPENMP && !__OPTIMIZE__", ""),
    "optimized.c": ("gcc -Os", "__OPTIMIZE__ && __OPTIMIZE_SIZE__", FORTIFIED),
    "by_driver.c": ("g++", "__cplusplus == 201703", ""),
    "by_option.c": ("gcc -x c++ -std=gnu++20", "__cplusplus > 201703", ""),
    "as_c.cpp": ("g++ -x c", "!__cplusplus", ""),
    "cpp23.cc": ("g++ -std=c++23 -fno-rtti -fpermissive", "__cplusplus > 202002 && !__GXX_RTTI", ""),
}
FLOW = """#ifdef __cplusplus
extern "C" {{
#endif
char *getenv(const char *); int system(const char *);
#if {condition}
void flow_{number}(void) {{ system(getenv("X")); }}
#endif
#ifdef __cplusplus
}}
#endif
"""


@pytest.fixture(autouse=True)
def folder(clang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_file_is_read_as_its_compiler_reads_it(tmp_path):
    entries = [{"file": "pch/early.h", "command": "gcc -o made/early.h.gch -c pch/early.h"}]
    for number, (name, (command, condition, more)) in enumerate(CASES.items()):
        write(".", {name: f"{more}\n{FLOW.format(condition=condition, number=number)}"})
        entries.append({"file": name, "command": f"{command} -o {name}.o -c {name}"})
    write(".", HEADERS | {"db.json": json.dumps(entries)})
    Path("tools/bin/arm-none-eabi-gcc").chmod(0o755)
    before = set(tmp_path.iterdir())
    refused, borrowed, *_ = scan("db.json")["warnings"]
    assert sorted(sink.partition(":")[0] for _, sink in flows()) == sorted(CASES)
    assert refused.endswith(
        "may differ: --target=xtensa-esp32-elf, -march=armv8-a+crc+future, -march=znver99, -mno-such-thing"
    )
    assert borrowed.endswith("are not installed: borrowed.c")
    assert {path.name for path in set(tmp_path.iterdir()) - before} == {".dyetrace", "dyetrace-out"}


@pytest.mark.parametrize(
    "flags",
    [
        "-Xclang -load -Xclang x.so -fplugin=x.so -fpass-plugin=x.so -Xclang -plugin -Xclang x",
        "-mllvm -mx -mmlir -my -module-file-info -multi-lib-config=x -mharden-sls=all -meabi gnu",
        "-B tools -specs=x --config x.cfg --config=x.cfg -ccc-gcc-name x -wrapper x -fuse-ld=x",
        "-MD -MF -Dx -MJ x -save-temps -ftime-trace -fmodules -fmodule-file=x --serialize-diagnostics x -Wp,-MD,x",
    ],
)
def test_no_flag_that_runs_loads_or_writes_is_kept(flags):
    assert read_command(["cc", *flags.split(), "a.c"], "a.c", Path()).options == []


def test_ir_that_was_built_for_another_purpose_is_named(clang):
    ways = {
        "asan": "-fsanitize=address -fno-sanitize-ignorelist",
        "ubsan": "-fsanitize=null -fno-sanitize-ignorelist",
        "fast": "-O2 -U_FORTIFY_SOURCE",
        "fortified": "-O2 -D_FORTIFY_SOURCE=2",
        "plain": "-fstack-protector-all",
    }
    write(".", {"a.c": '#include <stdio.h>\nint NAME(char **p) { return printf("%d", **p); }'})
    for name, flags in ways.items():
        command = [clang, "-g", "-c", "-emit-llvm", f"-DNAME={name}", *flags.split(), "a.c", "-o", f"{name}.bc"]
        subprocess.run(command, check=True)
    warnings = scan(*(f"{name}.bc" for name in ways))["warnings"]
    files = {
        word: warning.rpartition(": ")[2]
        for word in ("AddressSanitizer", "UndefinedBehaviorSanitizer", "optimised", "fortified IR")
        for warning in warnings
        if word in warning
    }
    assert list(files.values()) == ["asan.bc", "ubsan.bc", "fast.bc, fortified.bc", "fortified.bc"]
