"""`dyetrace scan` on a project that mixes C and C++."""

import json
from pathlib import Path

import pytest
from jobs import write
from scans import flows, scan

FILES = {
    "input.c": '#include <stdlib.h>\nconst char *input(void) { return getenv("X"); }\n',
    "store.h": """\
#include <string>
#include <vector>
namespace db {
struct Store {
  void add(const std::string &text) { rows.push_back(text); }
  virtual void flush();
  std::vector<std::string> rows;
};
struct Link {
  void run(int flags, const std::string &statement);
  static void run_once(const std::string &statement);
  std::string fetch() const;
};
}
""",
    "store.cc": """\
#include "store.h"
void db::Store::flush() {
  for (auto &row : rows) Link().run(0, row);
  add("done");
}
""",
    "main.cpp": """\
#include "store.h"
extern "C" const char *input();
int main() {
  db::Store *store = new db::Store;
  store->add(input());
  store->flush();
  db::Link link;
  link.run(*input(), "select 1");
  db::Link::run_once(link.fetch());
}
""",
    "rules.toml": """\
[[function]]
names = "db::Link::run"
sink = { sql-injection = "*arg1" }

[[function]]
names = "db::Link::run_once"
sink = { sql-injection = "*arg0" }

[[function]]
names = "db::Link::fetch"
source = { network = "return" }
""",
}


@pytest.mark.usefixtures("clang")
def test_rules_and_paths_use_written_names_and_the_programs_own_lines(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    assert scan("input.c", "store.cc", "main.cpp", "--rules", "rules.toml")["warnings"] == []
    assert sorted(flows()) == [("input.c:2", "store.cc:3"), ("main.cpp:9", "main.cpp:9")]
    results = json.loads(Path("dyetrace-out/scan/findings.sarif").read_text())["runs"][0]["results"]
    steps = [step["location"] for each in results for step in each["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert {step["physicalLocation"]["artifactLocation"]["uri"] for step in steps} == set(FILES) - {"rules.toml"}
    texts = " ".join(step["message"]["text"] for step in steps)
    for words in ("from db::Store::add() in rows", "through std::vector::push_back()", "reaches db::Link::run()"):
        assert words in texts
    assert "_M_" not in texts and "_Z" not in texts
