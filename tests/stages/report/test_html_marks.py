"""Marks, from the page through a file to the next scan. None may be lost on the way."""

import json
import shutil
from pathlib import Path

import pytest
from jobs import dyetrace, edit
from jobs import write as write_files
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect

FIXTURES = Path(__file__).parents[2] / "fixtures"
SOURCE = """\
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  char *x = getenv("X");
  system(x);
  popen(x, "r");
  system(argv[1]);
  fopen(argv[2], "r");
}
"""


@pytest.fixture
def report(clang, tmp_path, monkeypatch):
    """The folder of a scan with three errors, of which the first two have one cause, and a note."""
    monkeypatch.chdir(tmp_path)
    write_files(".", {"a.c": SOURCE})
    scan()
    return tmp_path / "dyetrace-out/scan"


def scan(*flags):
    ended = dyetrace("scan", "a.c", "--engine", "cpu", *flags)
    assert ended.status == 0, ended.err
    return ended.out


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("marks.sarif")
    return marks_in("marks.sarif")


def marks_in(file):
    """By line."""
    return {
        result["locations"][0]["physicalLocation"]["region"]["startLine"]: (
            it["properties"]["verdict"],
            it["justification"],
        )
        for result in json.loads(Path(file).read_text())["runs"][0]["results"]
        for it in result["suppressions"]
    }


def mark(page, line, verdict, reason=""):
    page.locator(".row", has_text=f"a.c:{line}:").click()
    page.click(f"[value={verdict}]")
    page.fill("#reason", reason)


def test_marks_last_and_reach_the_next_scan(visit, clang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = "  if (n == 1) system(x);\n  if (n == 2) system(x);\n  popen(x, x);\n"
    source = f'#include <stdio.h>\n#include <stdlib.h>\nvoid f(int n) {{\n  char *x = getenv("X");\n{calls}}}\n'
    write_files(".", {"a b.c": source})
    scan = "scan", "a b.c", "--engine", "cpu", "--fail-on", "error"
    assert dyetrace(*scan).status == 1
    page, reason = visit(tmp_path / "dyetrace-out/scan"), '<img src=x> {0} "é"'
    page.locator(".row").nth(1).click()
    page.fill("#reason", reason)
    page.click("[value=false]")
    page.locator(".row").nth(2).click()
    page.click("[value=accepted]")
    page.fill("#reason", "later")
    page.reload()
    expect(page.locator(".row .state")).to_have_text(["false", "accepted"])
    expect(page.locator("#reason")).to_have_value("later")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("marks.sarif")

    edit("a b.c", "void f", "\nvoid f")
    ended = dyetrace(*scan, "--baseline", "marks.sarif")
    assert ended.status == 1 and "1 new, 0 unchanged, 2 suppressed, 0 fixed" in ended.out
    assert ended.out.startswith("a b.c:6: error")
    results = json.loads((tmp_path / "dyetrace-out/scan/findings.sarif").read_text())["runs"][0]["results"]
    assert [result["suppressions"][0]["justification"] for result in results[1:]] == [reason, "later"]

    # The mark of a call that is gone does not pass to its twin, in the scan or in the browser.
    edit("a b.c", "  if (n == 2) system(x);\n", "")
    assert "1 new, 0 unchanged, 1 suppressed, 1 fixed" in dyetrace(*scan, "--baseline", "marks.sarif").out
    expect(visit(tmp_path / "dyetrace-out/scan").locator(".row .state")).to_have_text(["new", "accepted"])


def test_a_newer_decision_of_another_browser_counts_and_is_told(visit, report):
    page = visit(report)
    mark(page, 5, "accepted", "mine")
    mark(page, 6, "accepted", "also mine")
    saved(page)
    scan("--baseline", "marks.sarif")
    with page.context.browser.new_page() as other:
        other.goto(page.url)
        mark(other, 5, "false", "theirs")
        mark(other, 6, "accepted")  # which takes it back
        assert saved(other) == {5: ("false", "theirs")}
    assert "3 new, 0 unchanged, 1 suppressed" in scan("--baseline", "marks.sarif")
    page.reload()
    expect(page.locator("#notices")).to_contain_text(
        "a.c:5: this browser has accepted (mine), and the baseline has false"
    )
    assert saved(page) == {5: ("false", "theirs")}


def test_any_tab_or_page_saves_every_mark(visit, report):
    page = visit(report)
    with page.context.new_page() as tab:
        tab.goto(page.url)
        mark(page, 5, "false")
        mark(tab, 8, "accepted")
        expect(page.locator("#save")).to_have_text("Save 2 marks")
    assert (both := saved(page)) == {5: ("false", ""), 8: ("accepted", "")}
    assert saved(visit(report / "path-traversal")) == both

    write_files(".", {"b.c": "int f(void) { return 0; }"})
    page.evaluate("localStorage.clear()")
    scan("--baseline", "marks.sarif", "--min-level", "error")
    assert saved(visit(report)) == saved(visit(report / "sql-injection")) == both
    edit("a.c", "int main", "#error\nint main")
    assert "INCOMPLETE" in scan("b.c", "--keep-going", "--baseline", "marks.sarif")
    assert saved(visit(report)) == both


def test_taking_back_the_last_mark_is_saved_and_outweighs_an_earlier_baseline(visit, report):
    page = visit(report)
    mark(page, 5, "false")
    saved(page)
    scan("--baseline", "marks.sarif")
    shutil.copy(report / "findings.sarif", "base.sarif")
    page.reload()
    page.locator(".row", has_text="false").click()
    page.click("[value=false]")
    assert saved(page) == {}
    assert "1 new, 3 unchanged, 0 suppressed, 0 fixed" in scan("--baseline", "base.sarif", "--baseline", "marks.sarif")


def test_a_reason_is_kept_before_its_verdict_and_after_it(visit, report):
    page = visit(report)
    page.fill("#reason", "not yet sure")
    page.locator(".row").nth(2).click()
    page.click("[value=false]")
    page.keyboard.type("a fixed name")
    page.reload()
    page.locator(".row").first.click()
    expect(page.locator("#reason")).to_have_value("not yet sure")
    page.click("[value=accepted]")
    assert saved(page) == {5: ("accepted", "not yet sure"), 7: ("false", "a fixed name")}


def test_one_key_decides_and_a_cause_is_marked_at_once(visit, report):
    page = visit(report)
    expect(page.locator(".heading")).to_have_text('Causegetenv("X")2 findingscheck ata.c:4')
    expect(page.locator(".row .from")).to_have_text(["getenv() at a.c:4"] * 2 + ["argv at a.c:3"] * 2)
    assert "main:L" not in (report / "report.html").read_text()
    for key in ("Shift+F", "r", *"ours", "Enter", "n", "a", "n", "f", "n"):
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("No other finding in the list is open.")
    assert saved(page) == {5: ("false", "ours"), 6: ("false", "ours"), 7: ("accepted", ""), 8: ("false", "")}


def test_marks_that_a_browser_kept_before_handing_calls_are_taken_over(visit, report):
    shutil.copy(FIXTURES / "wrappers.c", "a.c")
    scan()
    page, stored = visit(report), (FIXTURES / "wrappers-by-sink-browser.json").read_text()
    page.evaluate("stored => localStorage.setItem(`dyetrace marks ${location.pathname}`, stored)", stored)
    page.reload()
    expect(page.locator("#notices")).to_contain_text("now has a finding for each handing call")
    page.reload()
    assert saved(page) == {3: ("false", "our own")}
    assert "2 new, 0 unchanged, 1 suppressed" in scan("--baseline", "marks.sarif")


@pytest.fixture
def firefox(need, tmp_path):
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    need(binary, "install firefox-esr to test marks in Firefox")
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    browser = Marionette(bin=binary, port=0, headless=True, prefs=prefs, gecko_log=str(tmp_path / "firefox.log"))
    browser.start_session()
    yield browser
    browser.quit(in_app=False)
    browser.cleanup()


def test_firefox_keeps_the_marks_of_two_tabs_and_yields_to_a_newer_one(firefox, visit, report):
    def click(selector, index=0):
        firefox.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def save():
        Path("marks.sarif").unlink(missing_ok=True)
        click("#save")
        return Wait(firefox, timeout=30, ignored_exceptions=(OSError, ValueError)).until(
            lambda _: marks_in("marks.sarif")
        )

    address, first = (report / "report.html").as_uri(), firefox.current_window_handle
    firefox.navigate(address)
    firefox.switch_to_window(firefox.open(type="tab")["handle"])
    firefox.navigate(address)
    click(".row", 2)
    click("[value=false]")
    firefox.get_active_element().send_keys("a fixed name")
    firefox.switch_to_window(first)
    firefox.find_element(By.ID, "list").send_keys("a")
    Wait(firefox, timeout=30).until(lambda it: it.find_element(By.ID, "save").text == "Save 2 marks")
    assert save() == {5: ("accepted", ""), 7: ("false", "a fixed name")}

    scan("--baseline", "marks.sarif")
    page = visit(report)
    mark(page, 5, "false", "theirs")
    saved(page)
    scan("--baseline", "marks.sarif")
    firefox.refresh()
    assert save() == {5: ("false", "theirs"), 7: ("false", "a fixed name")}
