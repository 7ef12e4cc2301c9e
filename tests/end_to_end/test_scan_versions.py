"""What a scan does about the versions of llvmlite and of the clang that made its IR."""

import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

import llvmlite.binding as llvm
import pytest
from jobs import ran, write
from packaging.requirements import Requirement
from scans import refusal, scan


@pytest.fixture(autouse=True)
def program(clang, tmp_path, monkeypatch):
    write(tmp_path, {"a.c": "int main(void) { return 0; }"})
    monkeypatch.chdir(tmp_path)


def test_another_llvmlite_extracts_again(monkeypatch):
    scan("a.c")
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "9.9" if name == "llvmlite" else version(name))
    summary = scan("a.c")
    assert ran(summary) == ["extract"] and "llvmlite changed" in summary["stages"][0]["reason"]


@pytest.mark.parametrize("name", ["a.c", "a.ll", "a.bc"])
def test_ir_from_a_newer_clang_is_refused(name, clang, monkeypatch):
    subprocess.run([clang, "-S", "-emit-llvm", "a.c"], check=True)
    subprocess.run([clang, "-c", "-emit-llvm", "-fno-ident", "a.c"], check=True)
    major = int(subprocess.check_output([clang, "-dumpversion"]).split(b".")[0])
    monkeypatch.setattr(llvm, "llvm_version_info", (major - 1, 1, 0))
    message = refusal(name)
    assert f"{name}: its IR is from clang {major}" in message and f"up to LLVM {major - 1}" in message
    monkeypatch.setattr(llvm, "llvm_version_info", (major, 1, 0))
    scan(name)


def test_bitcode_from_a_release_candidate_is_refused():
    """A hyphen in the version makes LLVM write it without the abbreviation."""
    characters = [chunk for code in b"LLVM99.1.0-rc1" for chunk in (code & 31 | 32, code >> 5)]
    record = sum(chunk << 6 * index for index, chunk in enumerate([1, 14, *characters]))
    Path("a.bc").write_bytes(bytes.fromhex("4243c0de 35140000 08000000 620c3018") + record.to_bytes(28, "little"))
    assert "a.bc: its IR is from clang 99" in refusal("a.bc")


@pytest.mark.parametrize(("name", "broken"), [("llvmlite", "0.44.0"), ("typer", "0.15.4")])
def test_versions_that_are_known_not_to_work_cannot_be_installed(name, broken):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (requirement,) = (each for each in map(Requirement, project["dependencies"]) if each.name == name)
    assert broken not in requirement.specifier
