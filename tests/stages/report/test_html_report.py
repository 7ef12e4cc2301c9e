import shutil

import pytest
from answers import Program, program, table_of
from playwright.sync_api import expect, sync_playwright

from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.report.merge import merge_reports
from dyetrace.stages.report.options import ReportOptions
from dyetrace.stages.report.write import write_report

MAIN = 'int main(void) {\r\n  char *x = getenv("X");\r\n  system(id(x));\r\n}\r\n\r\n\r\nint unrelated;\r\n'


@pytest.fixture(scope="module")
def browser(need):
    need(shutil.which("chromium"), "install chromium to test the HTML report")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if it logs an error, opens a dialog or asks for anything but itself."""
    page, trouble = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: "/report.html" in request.url or trouble.append(request.url))

    def open_report(folder, fragment=""):
        page.goto((folder / "report.html").as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert trouble == []


def write(folder, results, query="taint", root=None, **options):
    folder.mkdir(exist_ok=True)
    return write_report(folder, ReportOptions(query, ("sarif", "html"), **options), results, root or folder)


def test_a_path_stands_beside_its_source_lines_and_is_drawn(visit, tmp_path):
    (tmp_path / "main.c").write_bytes(MAIN.encode())
    (tmp_path / "id.c").write_text("char *id(char *s) { return s; }\n")
    locations = [("x", "main.c", 2, 1, "input"), ("in", "id.c", 1), ("out", "id.c", 1), ("y", "main.c", 3)]
    assert write(tmp_path, program("x in call 1; in out a; out y ret 1", locations).results(["x"], ["y"])).notices == ()
    page = visit(tmp_path)
    expect(page.locator(".on-path code")).to_have_text(
        [MAIN.splitlines()[1], "char *id(char *s) { return s; }", "system(id(x));"]
    )
    expect(page.locator(".on-path .via")).to_have_text(["source", "call", "sink"])
    expect(page.locator(".on-path .name")).to_have_text(["input", "in", "y"])
    source, callee, sink = (circle.bounding_box() for circle in page.locator(".graph circle").all())
    assert source["x"] < callee["x"] < sink["x"] and source["y"] == sink["y"] < callee["y"]
    page.locator(".graph .stop .number").nth(1).click()
    expect(page.locator(".revealed code")).to_contain_text("return s;")
    assert "unrelated" not in (tmp_path / "report.html").read_text()


def test_ten_thousand_findings_filter_and_sort_with_few_rows_in_the_page(visit, tmp_path):
    edges = [(f"s{n}", "hub", "a") for n in range(100)] + [("hub", f"t{n}", "a") for n in range(100)]
    locations = [(f"t{n}", f"file{min(n // 20, 3)}.c", n + 1) for n in range(100)]
    write(tmp_path, program(edges, locations).results([edge[0] for edge in edges[:100]], [row[0] for row in locations]))
    page = visit(tmp_path)
    expect(page.locator("#count")).to_have_text("10,000 findings")
    assert 5 < page.locator(".row").count() < 30
    page.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
    page.locator(".row", has_text="s99 reaches t99.").click()
    assert page.url.endswith("#10000")
    page.keyboard.press("ArrowUp")
    expect(page.locator("#detail h2")).to_have_text("s99 reaches t98.")

    expect(page.locator("#heat button")).to_have_text(["file3.c4,000", "file0.c2,000", "file1.c2,000", "file2.c2,000"])
    page.locator("#heat button", has_text="file1.c").click()
    expect(page.locator("#count")).to_have_text("2,000 of 10,000 findings through file1.c")
    page.fill("#filter", "S42 hub")
    expect(page.locator("#count")).to_have_text("20 of 10,000 findings through file1.c")
    page.select_option("#sort", "sink")
    page.click("#reverse")
    expect(page.locator(".row .message").first).to_have_text("s42 reaches t39.")
    page.fill("#filter", "no such thing")
    expect(page.locator("#detail")).to_have_text("No finding matches the filter.")


def test_a_long_path_has_an_overview_and_loses_its_middle(visit, tmp_path):
    write(tmp_path, program([(node, node + 1, "call", node) for node in range(1199)]).results([0], [1199]))
    page = visit(tmp_path)
    expect(page.locator(".facts")).to_contain_text("200 steps in the middle not shown")
    middle = page.locator(".graph .stop").nth(500)
    expect(middle.locator(".number")).to_have_text("701")
    expect(middle).not_to_be_in_viewport()
    page.click(".overview")
    expect(middle).to_be_in_viewport()


def test_names_stay_text(visit, tmp_path):
    script, image = "</script><script>alert(1)</script><!--", '"><img src=x onerror=alert(2)>$title'
    (tmp_path / "<b>.c").write_text(f"{script}\n")
    tables = {
        "intra": table_of("proc src_block dst_block", [(image, script, "__proto__")]),
        "locations": table_of(
            "proc block file line", [(image, script, "<b>.c", 1), (image, "__proto__", "__proto__", 1)]
        ),
    }
    results = Program.of(GraphInput(tables=tables)).results([[image, script, "0"]], [[image, "__proto__", "0"]])
    write(tmp_path, results, script, description=image, help=script)
    page = visit(tmp_path)
    assert page.title() == f"{script} - dyetrace"
    expect(page.locator("#detail h2")).to_have_text(f"{image}:{script}:0 reaches {image}:__proto__:0.")
    expect(page.locator(".on-path code").first).to_have_text(script)
    expect(page.locator("#heat span")).to_have_text([image])
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_merged_report_puts_errors_first_and_sorts_by_a_measure(visit, tmp_path):
    graph = program("a y a; b y a; b z a")
    minor = write(
        tmp_path / "minor", graph.results(["a", "b"], ["y", "z"], [("risk", "1.5", "sum")]), "minor", level="note"
    )
    major = write(tmp_path / "major", graph.results(["a"], ["y"]), "major", level="error", cwe=78)
    clean = write(tmp_path / "clean", graph.results(["a"], ["z"]), "clean")
    merge_reports(tmp_path, "scan", [each.findings for each in (minor, major, clean)])
    page = visit(tmp_path, "#3")
    expect(page.locator("#detail h2")).to_have_text("b reaches z.")
    expect(page.locator(".row b")).to_have_text(["major", "minor", "minor", "minor"])
    page.select_option("#query", label="minor (3)")
    page.select_option("#sort", "most risk")
    expect(page.locator(".row .ends")).to_have_text(["b → y", "b → z", "a → y"])
    expect(visit(tmp_path / "clean").locator("#detail")).to_have_text("No findings.")


def test_no_file_outside_the_source_root_is_copied_in(tmp_path):
    root, private = tmp_path / "root", tmp_path / "private.txt"
    root.mkdir()
    private.write_text("hunter2\n")
    (root / "link.c").symlink_to(private)
    locations = [("a", private, 1), ("b", "../private.txt", 1), ("c", "link.c", 1)]
    (notice,) = write(root, program("a b a; b c a", locations).results()).notices
    assert "../private.txt and 1 more" in notice and "source_root" in notice
    assert "hunter2" not in (root / "report.html").read_text()
