"""The programs in programs/cxx. A line that ends in FLOW must have a finding, and one that ends in CLEAN none."""

import subprocess
from functools import cache
from pathlib import Path

import pytest
from c_programs import CLANGS, LIMITS, lines_marked, reported, shipped_rules, tighten

from dyetrace.stages.extract.analysis import analyze
from dyetrace.stages.extract.ir import parse_name
from dyetrace.stages.extract.llvm.program import parse
from dyetrace.stages.extract.models import RuleFile, RuleSet

FILES = sorted(Path(__file__).with_name("programs").glob("cxx/*.cpp"))
USUAL = ["command-injection", "path-traversal"]
RULES = {"checks": [*USUAL, "format-string", "unbounded-copy", "unchecked-index", "unchecked-allocation"]}
RULES["vector_index"] = ["unchecked-index"]
every_file = pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)


@cache
def parsed(clang, file, form="-c"):
    flags = ["-std=gnu++17", "-emit-llvm", "-g", "-w", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"]
    ir = subprocess.run([clang, form, *flags, file, "-o", "-"], stdout=subprocess.PIPE, check=True).stdout
    return parse(file.name, ir, file.parent)


def found(result, file):
    places = {place for rule in RULES.get(file.stem, USUAL) for place in reported(result.graph, rule)}
    assert {name for name, _ in places} == {file.name}
    return {line for _, line in places}


@every_file
@pytest.mark.usefixtures("clang")
@pytest.mark.parametrize("any_clang", CLANGS)
def test_every_marked_line(any_clang, file):
    result = analyze([parsed(any_clang, file)], RuleSet(shipped_rules()))
    flows = lines_marked(file, "FLOW")
    assert found(result, file) & (flows | lines_marked(file, "CLEAN")) == flows
    assert (result.unmodelled, result.unresolved) == ((), ())


@every_file
@pytest.mark.parametrize("limit", LIMITS)
def test_an_analysis_out_of_room_loses_no_flow(clang, monkeypatch, file, limit):
    tighten(monkeypatch, limit)
    assert found(analyze([parsed(clang, file)], RuleSet(shipped_rules())), file) >= lines_marked(file, "FLOW")


def test_ir_as_text_gives_the_same_program(clang):
    file = FILES[0].with_name("handlers.cpp")
    result = analyze([parsed(clang, file, "-S")], RuleSet(shipped_rules()))
    assert found(result, file) == lines_marked(file, "FLOW")


@pytest.mark.parametrize(
    ("demangled", "written", "parameters"),
    [
        ("ns::(anonymous namespace)::Class<int, 3>::get[abi:cxx11]() const &", "ns::Class::get", 0),
        ("std::__cxx11::basic_string<char, std::allocator<char>>::~basic_string()", "std::string::~string", 0),
        ("std::__1::basic_ifstream<char>::open(char const*, unsigned int)", "std::ifstream::open", 2),
        ("std::pair<int, int> const& ns::pick<std::pair<int, int>>(void (*)(int, int), int)", "ns::pick", 2),
        ("std::basic_ostream<char>& std::operator<<<char>(std::basic_ostream<char>&, char)", "std::operator<<", 2),
        ("bool std::operator<<char>(A<char> const&, A<char> const&)", "std::operator<", 2),
        ("std::enable_if<(N) < (3), int>::type f<2>(int)", "f", 1),
        ("decltype(fp->x) A<B>::operator()<B>(B*)", "A::operator()", 1),
        ("A::operator->() const", "A::operator->", 0),
        ("A::operator char const*() const", "A::operator char const*", 0),
        ("operator new[](unsigned long)", "operator new[]", 1),
        ("A::run(int) const::$_0::operator()(int) const", "A::run::lambda", 1),
        ("non-virtual thunk to A::run()", "A::run", 0),
        ("f(int)::count", "f::count", 0),
    ],
)
def test_names_are_those_that_people_write(demangled, written, parameters):
    name = parse_name(demangled)
    assert (name.written, len(name.parameters)) == (written, parameters)


def test_a_rule_file_may_spell_a_name_as_the_source_does():
    spellings = ["::db :: Query<int>::run(const char *)", "std::basic_string<char>::operator []", "Box::operator*"]
    rules = RuleSet([RuleFile(function={"names": spellings, "flows": []})])
    names = ["db::Query::run", "std::string::operator[]", "Box::operator*", "Box::operator*=", "run"]
    assert [bool(rules.model(name, defined=True)) for name in names] == [True, True, True, False, False]
