"""Every format of one real run, with a store whose name and errors are hostile text."""

import json
import os
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from sessiontck.conformance.report import junit, markdown, page
from sessiontck.conformance.report.files import write_report
from sessiontck.conformance.report.text import format_report
from sessiontck.spec.text import sanitize_line
from tests.cli.browser import Browser
from tests.cli.stores import HOSTILE
from tests.cli.user import ABSENT, DELETE, NUL, ORDER, ORDER_REQUIREMENT, User, select_only

SHOWN = sanitize_line(HOSTILE)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("reports"))
    user.write("known", f"right {ABSENT}\nbackwards {ORDER} # <b>soon</b> \x1b[2J\n")
    completed = user.run(
        *("stores:right", "stores:backwards", "stores:refuses_nul", "stores:hostile", "-n1"),
        *select_only(ORDER, ABSENT, NUL, DELETE, "transcript:sessions_outlive_their_handles"),
        *("--baseline=known", "--report=out/r.xml", "--report=out/r.md", "--report=out/r.html"),
        PYTHONIOENCODING="ascii",
    )
    return completed, user.directory / "out"


def test_every_format_derives_from_the_json(run, tmp_path):
    completed, directory = run
    assert len(list(directory.iterdir())) == 3
    for path in directory.iterdir():
        write_report(completed.report, tmp_path / path.name)
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()
    assert completed.output.endswith(
        "\n".join(format_report(completed.report)).encode("ascii", "backslashreplace").decode()
        + "\n"
    )


def test_the_json_keeps_a_name_exactly(run):
    assert list(run[0].by_adapter) == ["right", "backwards", "refuses_nul", HOSTILE]


def test_the_terminal_has_a_compact_matrix_and_no_control_character(run):
    output = run[0].output
    rows = [line.split() for line in output.splitlines()]
    assert [ORDER_REQUIREMENT, "passed", "known", "passed", "FAILED"] in rows
    assert ["transcript", "1/1", "0/1", "1/1", "0/2"] in rows
    assert ["handles", "-", "-", "-", "-"] in rows
    assert ["handles.durable", "-", "-", "-", "-"] not in rows
    assert all(line.isprintable() for line in output.split("\n"))
    assert f"raised ValueError: {SHOWN}" in output


def test_junit_counts_as_the_exit_status_does(run):
    root = ElementTree.parse(run[1] / "r.xml").getroot()
    counts = {
        suite.get("name"): [int(suite.get(key)) for key in ("tests", "failures", "skipped")]
        for suite in root
    }
    hostile = counts.pop(SHOWN)
    assert counts == {
        "right": [5, 0, 2],
        "backwards": [5, 0, 3],
        "refuses_nul": [5, 0, 2],
        "sessiontck": [2, 1, 0],  # The stale line, and the store that cannot append.
    }
    assert hostile[1] == run[0].outcomes.count("failed")
    assert SHOWN in root.find(".//failure").text


def test_markdown_has_the_matrix_and_no_live_markup(run):
    source = (run[1] / "r.md").read_text("utf-8")
    html = MarkdownIt("commonmark").enable("table").render(source)
    body = ElementTree.fromstring(f"<body>{html}</body>")
    ours = "body h2 h3 p pre code strong details summary table thead tbody tr th td"
    assert {element.tag for element in body.iter()} <= set(ours.split())
    for table in body.iter("table"):
        rows = [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]
        assert rows[0] == ["requirement", "right", "backwards", "refuses_nul", SHOWN]
        assert [ORDER_REQUIREMENT, "passed", "known", "passed", "failed"] in rows
    assert len(list(body.iter("table"))) == 2
    assert any(SHOWN in block.text for block in body.findall("pre/code"))


OMITTED = [f"{area}.rule-{number}" for area in ("races", "crashes") for number in range(9)]


def with_omissions(report):
    reason = "not in the quick profile"
    omitted = [
        {"adapter": "right", "kind": "profile", "what": OMITTED, "reason": reason},
        {"adapter": "backwards", "kind": "profile", "what": OMITTED[:12], "reason": reason},
    ]
    results = [result for result in report["results"] if result["adapter"] != HOSTILE]
    return {**report, "results": results, "omitted": omitted}


def test_the_terminal_tells_each_reason_for_not_testing_once(run):
    section = "\n".join(format_report(with_omissions(run[0].report))).split("\n\n")[0]
    assert section.splitlines()[1:] == [
        "Requirements not tested",
        "  right, backwards, refuses_nul",
        "                    the store has no delete, which is optional: transcript.delete",
        "                    the adapter lacks durable: handles.durable",
        "  right, backwards  not in the quick profile: 18 in crashes, races",
    ]


@pytest.mark.parametrize("module", [junit, markdown, page])
def test_a_file_names_each_requirement_that_was_not_tested(run, module):
    report = with_omissions(run[0].report)
    report["omitted"].append(
        {"adapter": "far", "kind": "extra", "what": ["everything"], "reason": "no extra"}
    )
    text = module.render(report)
    assert [name for name in [*OMITTED, "handles.durable", "no extra"] if name not in text] == []


@pytest.mark.parametrize("module", [junit, markdown, page])
def test_a_run_without_results_shows_its_problem(run, module):
    report = {**run[0].report, "results": [], "stale": [], "notes": [HOSTILE], "problem": HOSTILE}
    text = module.render(report)
    assert all(line.isprintable() for line in text.split("\n"))
    assert "alert(1)" in text
    assert module is markdown or "<script>" not in text


@pytest.fixture
def browser(tmp_path):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program or os.name != "posix":
        leave_out = pytest.fail if os.environ.get("CI") else pytest.skip
        leave_out("Chromium is not installed, so the HTML page is not tested in a browser")
    with Browser(program, tmp_path) as opened:
        yield opened


def test_the_page_in_chromium(run, browser):
    browser.open(run[1] / "r.html")
    row = f"document.getElementById({json.dumps(ORDER_REQUIREMENT)})"
    heads = browser.evaluate("[...document.querySelectorAll('thead th')].map(e => e.textContent)")
    assert heads == ["requirement", "right", "backwards", "refuses_nul", SHOWN]
    cells = browser.evaluate(f"[...{row}.querySelectorAll('td')].map(e => e.innerText)")
    assert cells == ["passed", "known", "passed", "failed"]
    assert browser.evaluate("document.querySelectorAll('script, img, a, b, link').length") == 0
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0

    call = f'append("s", [{{"content": "one"}}])  -> raised ValueError: {SHOWN}'
    assert call not in browser.evaluate("document.body.innerText")
    browser.click(f"{row}.nextElementSibling.querySelector('details:last-child summary')")
    assert call in browser.evaluate("document.body.innerText")
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")

    passing = "document.querySelector('.passing').checkVisibility()"
    assert not browser.evaluate(passing)
    browser.click("document.getElementById('failing')")
    assert browser.evaluate(passing)
