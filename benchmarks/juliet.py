"""Score `dyetrace scan` on the C or C++ cases of seven CWEs in NIST's Juliet 1.3.

    python benchmarks/juliet.py SUITE WORK [--cpp] [--cwe CWE78 ...]

SUITE holds testcases/ and testcasesupport/. WORK keeps the store and the results, so a second run compiles nothing.
The cases of each CWE are scanned together, as one program, with the shipped rules. Each case has flawed functions,
with "bad" in their names, and fixed ones. Its flaw is found if the CWE's rule reports a flow from a flawed function
to a flawed function of the case. Its fixed part is flagged if that rule reports any other flow from or to it.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

RULES = {
    "CWE78": "command-injection",
    "CWE134": "format-string",
    "CWE121": "unchecked-index",
    "CWE122": "unchecked-index",
    "CWE126": "unchecked-index",
    "CWE680": "size-overflow",
    "CWE789": "unchecked-allocation",
}
# Of CWE-121, CWE-122 and CWE-126 only the variants with an index count, and none that makes its number up.
LEFT_OUT = re.compile(r"^CWE12[126](?!.*CWE129)|_(rand|large|fixed)_\d")


def case_of(file: str | Path) -> str:
    """The files of one case differ in a last letter, or in the name of a class."""
    return re.sub(r"(?<=\d)([a-z]|_bad|_good\w+)$", "", Path(file).stem)


def portable_files(suite: Path, cwe: str, suffix: str) -> list[Path]:
    """Cases that differ only in their number have the same headers, so the first of each family is tried."""
    families: dict[str, list[Path]] = {}
    for file in sorted(suite.glob(f"testcases/{cwe}_*/**/{cwe}_*{suffix}")):
        if not LEFT_OUT.search(file.name):
            families.setdefault(case_of(file).rpartition("_")[0], []).append(file)
    command = ["clang", "-M", f"-I{suite / 'testcasesupport'}"]
    portable = (
        files for files in families.values() if not subprocess.run([*command, files[0]], capture_output=True).returncode
    )
    return [file for files in portable for file in files]


def scan(suite: Path, files: list[Path], work: Path, cwe: str) -> tuple[list[dict], set[str]]:
    """The findings, and the cases that do not compile: C++ refuses a wide string where only Windows takes one."""
    support, database = suite / "testcasesupport", work / f"{cwe}.json"
    entries = [
        {"directory": str(suite), "file": str(file), "arguments": [f"-I{support}"]}
        for file in [*files, support / "io.c"]
    ]
    database.write_text(json.dumps(entries))
    flags = ["--store", work / "store", "--out", work / cwe, "--json", "--keep-going"]
    command = [sys.executable, "-m", "dyetrace.pipeline", "scan", database, *flags]
    outcome = json.loads(subprocess.run(command, cwd=suite, check=True, stdout=subprocess.PIPE).stdout)["jobs"][0]
    findings = json.loads((work / cwe / "scan" / RULES[cwe] / "findings.sarif").read_text())["runs"][0]["results"]
    return findings, {case_of(each["file"]) for each in outcome["left_out"]}


def ends_of(flow: dict) -> list[tuple[str, bool]]:
    """For the source and the sink: the case, and whether the function is a flawed one."""
    steps = flow["threadFlows"][0]["locations"]
    ends = [step["location"] for step in (steps[0], steps[-1])]
    files = [end["physicalLocation"]["artifactLocation"]["uri"] for end in ends]
    functions = [end["logicalLocations"][0]["fullyQualifiedName"].partition("@")[0] for end in ends]
    return [(case_of(file), "bad" in function.lower()) for file, function in zip(files, functions, strict=True)]


def score(cases: set[str], results: list[dict]) -> tuple[set[str], set[str]]:
    """The cases whose flaw was missed, and those with a false alarm."""
    found, flagged = set(), set()
    assert all(len(it["codeFlows"]) == it["properties"]["sourceCount"] for it in results), "a source has no path"
    for source, sink in (ends_of(flow) for result in results for flow in result["codeFlows"]):
        if source == sink and sink[1]:
            found.add(sink[0])
        else:
            flagged.update((source[0], sink[0]))
    return cases - found, cases & flagged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=lambda text: Path(text).resolve())
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--cpp", action="store_true", help="score the C++ cases, and not those in C")
    parser.add_argument("--cwe", nargs="+", choices=RULES, help="by default all for C, and the first two for C++")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for cwe in arguments.cwe or list(RULES)[: 2 if arguments.cpp else None]:
        files = portable_files(arguments.suite, cwe, ".cpp" if arguments.cpp else ".c")
        if not files:
            sys.exit(f"{arguments.suite} has no case of {cwe} that clang can read")
        findings, refused = scan(arguments.suite, files, arguments.work, cwe)
        cases = set(map(case_of, files)) - refused
        missed, flagged = score(cases, findings)
        print(f"{cwe}: {len(cases):,} cases in {len(files):,} files, and {len(refused):,} more that do not compile")
        print(f"  flawed and found   {len(cases) - len(missed):6,}  {1 - len(missed) / len(cases):.1%}")
        print(f"  fixed but flagged  {len(flagged):6,}  {len(flagged) / len(cases):.1%}")
        for title, wrong in (("missed", missed), ("flagged", flagged)):
            for family, count in sorted(Counter(case.rpartition("_")[0] for case in wrong).items()):
                print(f"  {title}: {count} of {family}")


if __name__ == "__main__":
    main()
