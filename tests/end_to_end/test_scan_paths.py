"""A scan reads the files that the compiler reads, and no name or value becomes an option of clang."""

import json
import subprocess
from pathlib import Path

import pytest
from jobs import ran, write
from scans import flows, refusal, scan

MAIN = '#include <stdlib.h>\n#include "a.h"\nint main(void) { system(INPUT); }\n'
SAFE, FLAWED = '#define INPUT "ls"\n', '#define INPUT getenv("X")\n'
HIDING = "x -Dsystem=harmless"  # as a file of options


@pytest.fixture(autouse=True)
def folder(clang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def database(*flags, file="main.c", directory=".", name="db.json"):
    write(".", {name: json.dumps([{"directory": directory, "file": file, "arguments": ["cc", *flags, "-c", file]}])})
    return name


def finds_a_flaw_put_into(header, *arguments):
    write(".", {header: SAFE})
    scan(*arguments)
    assert (flows(), ran(scan(*arguments))) == ([], [])
    write(".", {header: FLAWED})
    scan(*arguments)
    return len(flows()) == 1


@pytest.mark.parametrize("decoy", [{}, {"config.h": SAFE}], ids=["alone", "decoy"])
def test_a_header_in_the_parent_of_a_linked_folder(decoy):
    write(".", {"main.c": MAIN, "real/inc/a.h": '#include "../config.h"\n'} | decoy)
    Path("inc").symlink_to("real/inc")
    assert finds_a_flaw_put_into("real/config.h", "main.c", "-I", "inc")


@pytest.mark.parametrize("given", ["flag", "file", "database", "absolute"])
def test_a_path_that_steps_back_from_a_link(given, tmp_path):
    write(".", {"real/build/log": "", "real/main.c": MAIN, "main.c": "", "a.h": SAFE, "src/main.c": MAIN})
    Path("build").symlink_to("real/build")
    arguments = {
        "flag": ["src/main.c", "-I", "build/.."],
        "file": ["build/../main.c"],
        "database": [database(file="../main.c", name="build/db.json")],
        "absolute": [database(f"-I{tmp_path}/build/..", file="src/main.c")],
    }
    assert finds_a_flaw_put_into("real/a.h", *arguments[given])


def test_a_link_that_is_turned_to_another_folder():
    write(".", {"main.c": MAIN, "one/config.h": SAFE, "two/config.h": FLAWED, "config.h": SAFE})
    for count, target in enumerate(["one", "two"]):
        write(".", {f"{target}/inc/a.h": '#include "../config.h"\n'})
        Path("inc").unlink(missing_ok=True)
        Path("inc").symlink_to(f"{target}/inc")
        scan("main.c", "-I", "inc")
        assert len(flows()) == count


def test_a_linked_c_file_has_the_headers_beside_the_link():
    write(".", {"src/main.c": MAIN, "src/a.h": SAFE, "out/a.h": SAFE})
    Path("out/main.c").symlink_to("../src/main.c")
    assert finds_a_flaw_put_into("out/a.h", "out/main.c", "--source-root", "src")


@pytest.mark.parametrize("name", ["@r.c", "src/@r.c"])
@pytest.mark.parametrize("listed", [False, True])
def test_a_c_file_is_no_file_of_options(name, listed):
    write(".", {name: MAIN, "r.c": HIDING})
    assert finds_a_flaw_put_into(Path(name).with_name("a.h"), database(file=name) if listed else name)
    assert flows() == [(f"{name}:3".replace("@", "%40"),) * 2]


@pytest.mark.parametrize("name", ["@inc", "-", "=inc", "a\tb\N{NO-BREAK SPACE}c"])
def test_a_folder_of_headers_is_no_option(name):
    write(".", {"main.c": MAIN, f"{name}/a.h": FLAWED, "inc": HIDING})
    for arguments in (["main.c"], [database("-isysroot", "/")]):
        scan(*arguments, f"--include={name}")
        assert len(flows()) == 1


def test_a_databases_folder_of_headers_is_no_option():
    write(".", {"main.c": MAIN, "@inc/a.h": FLAWED, "inc": HIDING})
    scan(database("-I@inc"))
    assert len(flows()) == 1


@pytest.mark.parametrize("flag", ["-march=@more", "--target=@more", "--target=../x", "-D@more", "-U-x", "-DA=\0"])
def test_a_value_that_could_become_an_option_is_refused(flag):
    write(".", {"main.c": MAIN, "a.h": FLAWED, "more": "x86-64 -Dsystem=harmless"})
    message = refusal(database(flag))
    assert "db.json: entry 1: " in message and "is no value for" in message


def test_a_precompiled_header_does_not_stand_in_for_its_text(clang):
    write(".", {"main.c": MAIN, "a.h": "", "first.h": SAFE, "other.h": SAFE})
    subprocess.run([clang, "-x", "c-header", "other.h", "-o", "first.h.gch"], check=True)
    assert finds_a_flaw_put_into("first.h", database("-include", "first.h"))


def test_response_files_that_name_each_other():
    write(".", {"main.c": MAIN, "a.h": "", "flaw.h": FLAWED, "one": "@two", "two": "@one -include flaw.h"})
    scan(database("@one"))
    assert len(flows()) == 1
