import json

import jsonschema
from answers import Program, program, table_of
from jobs import write as write_files
from playwright.sync_api import expect

from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.report.merge import merge_reports
from dyetrace.stages.report.options import ReportOptions
from dyetrace.stages.report.triage import read_baseline
from dyetrace.stages.report.write import write_report

MAIN = 'int main(void) {\r\n  char *x = getenv("X");\r\n  system(id(x));\r\n}\r\n\r\n\r\nint unrelated;\r\n'

# The lowest ratio of WCAG's between any text and the colour behind it.
LEAST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const luminance = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node, colour = getComputedStyle(node).backgroundColor) =>
    colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const ratios = [...document.querySelectorAll("body :not(script, svg *, option)")].filter(hasText).map((node) =>
    luminance(getComputedStyle(node).color) / luminance(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def write(folder, results, query="taint", root=None, baselines=(), **options):
    folder.mkdir(exist_ok=True)
    return write_report(folder, ReportOptions(query, ("sarif", "html"), **options), results, root or folder, baselines)


def fragment_of(page):
    return "#" + page.url.partition("#")[2]


def server(folder, sinks=("run", "open", "log"), baselines=()):
    """Three sinks in two functions and three files. `run` has two sources, and `log` only the command line."""
    (folder / "src").mkdir(exist_ok=True)
    write_files(
        folder, {"src/a.c": "\n\n\nsystem(line);\n" + "\n" * 42 + "fopen(name);\n", "data.c": "\n\n\nlog(x);\n"}
    )
    edges = [("serve", "recv", "parse"), ("serve", "parse", "run"), ("serve", "parse", "open")]
    edges += [("serve", "argv", "run"), ("serve_all", "argv", "log")]
    places = [("serve", "recv", "net.c", 1, "input comes from recv()"), ("serve", "argv", "net.c", 9)]
    places += [("serve", "parse", "net.c", 5, "copied to Buffer"), ("serve_all", "argv", "net.c", 20)]
    places += [("serve", "run", "src/a.c", 4), ("serve", "open", "src/a.c", 47), ("serve_all", "log", "data.c", 4)]
    sources = [("serve", "recv", "0", "input:network")]
    sources += [(proc, "argv", "0", "input:command-line") for proc in ("serve", "serve_all")]
    tables = {
        "intra": table_of("proc src_block dst_block", edges),
        "locations": table_of("proc block file line text", places),
        "tags": table_of("proc block fact tag", sources),
    }
    ends = [[proc, block, "0"] for proc, block, *_ in places if block in sinks]
    results = Program.of(GraphInput(tables=tables)).results([list(row[:3]) for row in sources], ends)
    options = {"group": "sink", "level": "error", "levels": {"command-line": "note"}, "warnings": ("no model of f",)}
    return write(folder, results, baselines=baselines, **options)


def test_a_path_stands_beside_its_source_lines_and_is_drawn(visit, tmp_path):
    (tmp_path / "main.c").write_bytes(MAIN.encode())
    (tmp_path / "id.c").write_text("char *id(char *s) { return s; }\n")
    locations = [("x", "main.c", 2, 1, "input"), ("in", "id.c", 1), ("out", "id.c", 1), ("y", "main.c", 3)]
    assert write(tmp_path, program("x in call 1; in out a; out y ret 1", locations).results(["x"], ["y"])).notices == ()
    page = visit(tmp_path)
    expect(page.locator(".on-path code")).to_have_text(
        [MAIN.splitlines()[1], "char *id(char *s) { return s; }", "system(id(x));"]
    )
    expect(page.locator("#detail h2")).to_have_text("system(id(x)); at main.c:3")
    expect(page.locator(".row .length")).to_have_text("3 steps")
    expect(page.locator(".about")).to_contain_text("3 steps from main.c:2")
    expect(page.locator(".on-path .via")).to_have_text(["source", "call", "sink"])
    expect(page.locator(".on-path .name")).to_have_text(["input", "in", "y"])
    source, callee, sink = (circle.bounding_box() for circle in page.locator(".graph circle").all())
    assert source["x"] < callee["x"] < sink["x"] and source["y"] == sink["y"] < callee["y"]
    page.locator(".graph .stop .number").nth(1).click()
    expect(page.locator(".revealed code")).to_contain_text("return s;")
    assert "unrelated" not in (tmp_path / "report.html").read_text()


def test_a_jump_through_a_node_with_no_location_is_one_step(visit, tmp_path):
    locations = [("x", "a.c", 1), ("x2", "a.c", 1), ("read", "a.c", 5), ("y", "a.c", 6)]
    write(tmp_path, program("x x2 a; x2 join jump; join read a; read y a", locations).results(["x"], ["y"]))
    page = visit(tmp_path)
    expect(page.locator(".on-path .via")).to_have_text(["source", "jump", "sink"])
    expect(page.locator(".row .length")).to_have_text("3 steps")


def test_ten_thousand_findings_filter_and_sort_with_few_rows_in_the_page(visit, tmp_path):
    edges = [(f"s{n}", "hub", "a") for n in range(100)] + [("hub", f"t{n}", "a") for n in range(100)]
    locations = [(f"t{n}", f"file{min(n // 20, 3)}.c", n + 1) for n in range(100)]
    write(tmp_path, program(edges, locations).results([edge[0] for edge in edges[:100]], [row[0] for row in locations]))
    page = visit(tmp_path)
    expect(page.locator("#count")).to_have_text("10,000 findings")
    assert 5 < page.locator(".row").count() < 30
    page.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
    page.locator(".row[title*='s99 reaches t99.']").click()
    page.keyboard.press("ArrowUp")
    expect(page.locator("#detail .message")).to_have_text("s99 reaches t98.")

    expect(page.locator("#heat button")).to_have_text(["file3.c4,000", "file0.c2,000", "file1.c2,000", "file2.c2,000"])
    page.locator("#heat button", has_text="file1.c").click()
    expect(page.locator("#count")).to_have_text("2,000 of 10,000 findings through file1.c")
    page.fill("#filter", "S42 hub")
    expect(page.locator("#count")).to_have_text("20 of 10,000 findings through file1.c")
    page.select_option("#sort", "sink")
    page.click("#reverse")
    expect(page.locator(".row .sink-name").first).to_have_text("t39")
    page.fill("#filter", "no such thing")
    expect(page.locator("#detail")).to_have_text("No finding matches the filter.")


def test_the_address_holds_the_view_and_names_a_finding_across_sorts_and_rescans(visit, tmp_path):
    server(tmp_path)
    page = visit(tmp_path)
    page.fill("#filter", "a.c")
    page.select_option("#level", "error")
    page.select_option("#sort", "sink")
    page.click("#reverse")
    page.select_option("#grouping", "file")
    page.locator("#heat button", has_text="net.c").click()
    page.locator(".row", has_text="system").click()
    page.locator(".sources button", has_text="net.c:9").click()
    address, before = fragment_of(page), page.locator("main").aria_snapshot()
    assert visit(tmp_path, address).locator("main").aria_snapshot() == before
    expect(page.locator(".row .sink-name")).to_have_text(["system(line);", "fopen(name);"])
    expect(page.locator(".about")).to_contain_text("2 steps from net.c:9")

    server(tmp_path, ["run"])
    expect(visit(tmp_path, address).locator("#detail h2")).to_have_text("system(line); in serve at src/a.c:4")
    server(tmp_path, ["open"])
    expect(visit(tmp_path, address).locator("#detail")).to_contain_text("is not in this report")


def test_the_filter_narrows_by_any_text_and_by_exact_terms(visit, tmp_path):
    server(tmp_path, ["open"])
    server(tmp_path, baselines=[read_baseline(tmp_path / "findings.sarif")["taint"]])
    page = visit(tmp_path)
    expect(page.locator("#notices")).to_contain_text("no model of f")
    expect(page.locator("#totals")).to_have_text("2 new · 1 unchanged · 0 suppressed · 0 fixed")
    for typed, expected in {
        "buffer": "system fopen",
        '"from recv()" -fopen': "system",
        "function:serve": "system fopen",
        "function:serve_all": "log",
        "a.c:4": "system",
        "file:a.c": "system fopen",
        "file:net.c:9": "system",
        "sink:net.c": "",
        "sink:src/a.c:47": "fopen",
        "rule:Taint level:note": "log",
        "rule:tain": "",
        "input:command-line": "system log",
        "is:new": "system log",
        "is:unchanged": "fopen",
        "is:open": "system log",
    }.items():
        page.fill("#filter", typed)
        shown = [name.partition("(")[0] for name in page.locator(".sink-name").all_text_contents()]
        assert shown == expected.split(), typed


def test_rows_keep_what_tells_them_apart_and_sort_by_what_they_show(visit, tmp_path):
    folder = "a/very/long/folder/" * 4
    write_files(tmp_path, {f"{folder}x.c": f"zap({'x, ' * 300}x);\napply(y);\n"})
    locations = [("a", f"{folder}x.c", 1), ("b", f"{folder}x.c", 2)]
    write(tmp_path, program("s a x; s b x", locations).results(["s"], ["a", "b"]))
    page = visit(tmp_path)
    expect(page.locator(".excerpt code").first).to_contain_text("… [507 more characters]")
    assert page.locator(".where .head").evaluate_all("all => all.map(it => it.scrollWidth > it.clientWidth)") == [1, 1]
    ends = page.locator(".where").evaluate_all(
        "all => all.map(it => it.scrollWidth <= it.clientWidth && it.lastChild.data)"
    )
    assert ends == ["/long/folder/x.c:1", "/long/folder/x.c:2"]
    page.select_option("#sort", "sink")
    expect(page.locator(".sink-name").first).to_have_text("apply(y);")


def test_the_focus_stays_where_the_keyboard_put_it_and_all_text_has_contrast(visit, tmp_path):
    server(tmp_path)
    page = visit(tmp_path)
    focus, heading = page.locator(":focus"), page.locator("#detail h2")
    page.focus("#grouping")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(focus).to_have_text("serve_all1")
    expect(focus).to_have_attribute("aria-pressed", "true")
    for key in ("Enter", "Tab", "Tab", "Tab", "Home", "ArrowDown"):
        page.keyboard.press(key)
    expect(focus).to_have_attribute("aria-activedescendant", page.locator(".row").nth(1).get_attribute("id"))
    for key in ("Enter", "ArrowDown", "Tab", "Space", "/"):
        page.keyboard.press(key)
    expect(focus).to_have_value("/")
    expect(heading).to_contain_text("fopen")
    for key in ("Escape", "ArrowUp"):
        page.keyboard.press(key)
    expect(heading).to_contain_text("system")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5, scheme


def test_saved_marks_validate_against_the_schema(visit, corpus, tmp_path):
    server(tmp_path)
    page = visit(tmp_path)
    page.click("[value=false]")
    with page.expect_download() as download:
        page.click("#save")
    log, schema = (json.loads(path.read_text()) for path in (download.value.path(), corpus / "sarif-schema-2.1.0.json"))
    assert len(log["runs"][0]["results"]) == 1
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())


def test_a_long_path_opens_at_its_sink_has_an_overview_and_loses_its_middle(visit, tmp_path):
    write(tmp_path, program([(node, node + 1, "call", node) for node in range(1199)]).results([0], [1199]))
    page = visit(tmp_path)
    expect(page.locator(".about")).to_contain_text("200 steps in the middle not shown")
    expect(page.locator(".stop.sink")).to_be_in_viewport(ratio=1)
    middle = page.locator(".graph .stop").nth(500)
    expect(middle.locator(".number")).to_have_text("701")
    expect(middle).not_to_be_in_viewport()
    page.click(".overview")
    expect(middle).to_be_in_viewport()


def test_the_graph_follows_the_width_of_the_window(visit, tmp_path):
    write(tmp_path, program([(node, node + 1, "a") for node in range(11)]).results([0], [11]))
    page = visit(tmp_path)
    for width, overviews in ((1024, 1), (1920, 0)):
        page.set_viewport_size({"width": width, "height": 768})
        expect(page.locator(".overview")).to_have_count(overviews)
        expect(page.locator(".stop.sink")).to_be_in_viewport(ratio=1)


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
    expect(page.locator("#detail .message")).to_have_text(f"{image}:{script}:0 reaches {image}:__proto__:0.")
    expect(page.locator(".on-path code").first).to_have_text(script)
    expect(page.locator("#heat .cut")).to_have_text([image])
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_merged_report_puts_errors_first_and_sorts_by_a_measure(visit, tmp_path):
    graph = program("a y a; b y a; b z a")
    minor = write(
        tmp_path / "minor", graph.results(["a", "b"], ["y", "z"], [("risk", "1.5", "sum")]), "minor", level="note"
    )
    major = write(tmp_path / "major", graph.results(["a"], ["y"]), "major", level="error", cwe=78)
    clean = write(tmp_path / "clean", graph.results(["a"], ["z"]), "clean")
    merge_reports(tmp_path, "scan", [each.findings for each in (minor, major, clean)])
    page = visit(tmp_path)
    expect(page.locator(".row .rule")).to_have_text(["major", "minor", "minor", "minor"])
    page.select_option("#rule", label="minor (3)")
    page.select_option("#sort", "most risk")
    expect(page.locator(".row .from")).to_have_text(["b", "b", "a"])
    expect(page.locator(".row .length").first).to_have_text("risk 3 · 2 steps")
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


def test_the_filter_knows_whole_numbers_and_parts_of_rules_and_says_why_nothing_matches(visit, tmp_path):
    graph = program("a y a", [("a", "a.c", 3), ("y", "a.c", 48)])
    rules = {"command-injection": 78, "unchecked-allocation": 789}
    found = [write(tmp_path / name, graph.results(["a"], ["y"]), name, cwe=cwe).findings for name, cwe in rules.items()]
    merge_reports(tmp_path, "scan", found)
    page = visit(tmp_path)
    for typed in ("cwe-78", "CWE:78", "rule:command"):
        page.fill("#filter", typed)
        expect(page.locator(".row .rule")).to_have_text(["command-injection"])
    expect(page.locator("#hint")).to_be_hidden()
    for typed, hint in {
        "is:closed": "The values of is: are open, new,",
        "rule:sql": "command-injection, unchecked-allocation",
        "kind:network": "The terms are function:, file:",
        "cwe-78 cwe-789": "none matches all of them",
    }.items():
        page.fill("#filter", typed)
        expect(page.locator("#hint")).to_contain_text(hint)
    expect(visit(tmp_path, "#filter=a.c%3A47").locator("#hint")).to_contain_text("the nearest on a path is a.c:48")
    page.click("#clear")
    expect(page.locator(".row")).to_have_count(2)


def test_a_match_on_a_later_path_opens_that_one(visit, tmp_path):
    server(tmp_path)
    page = visit(tmp_path)
    for typed, source in {"net.c:9": "net.c:9", "recv": "recv() at net.c:1", "input:command-line": "net.c:9"}.items():
        page.fill("#filter", typed)
        expect(page.locator(".about")).to_contain_text(f"steps from {source}")


def test_deep_calls_leave_room_for_code_and_the_buttons_stay_in_view(visit, tmp_path):
    write_files(tmp_path, {"a.c": "call(\n  1,\n  2,\n  3,\n  4,\n  5);\n" * 20})
    edges, lines = [(n, n + 1, "call", n) for n in range(15)], [(n, "a.c", 6 * n + 1, 1) for n in range(16)]
    write(tmp_path, program(edges, lines).results([0], [15]))
    page = visit(tmp_path)
    page.set_viewport_size({"width": 1024, "height": 768})
    expect(page.locator(".at-sink code")).to_have_text(["call(", "1,", "2,", "3,", "4,", "5);"])
    expect(page.locator(".line.sink.goes-on")).to_have_count(5)
    deepest = page.locator(".on-path code").last
    deepest.scroll_into_view_if_needed()
    assert deepest.evaluate(
        "code => (code.style.minWidth = '60ch', code.offsetWidth) <= code.parentNode.offsetWidth - 52"
    )
    expect(page.locator("[value=false]")).to_be_in_viewport(ratio=1)
