"""Every report names the operations that a store lacks, and those that were not tested."""

import pytest

from sessiontck.conformance.report import junit, markdown, page
from sessiontck.conformance.report.operations import summarize_operations
from sessiontck.conformance.report.text import format_report
from tests.cli.user import ABSENT, DELETE, ORDER

STORE = """
from sessiontck import Adapter
from stores import right

class Stubbed:
    def __init__(self, location):
        store = right.transcript(location)
        self.append, self.read = store.append, store.read

    def delete(self, session_id):
        raise NotImplementedError

adapter = Adapter("stubbed", transcript=Stubbed, lacks=right.lacks)
"""
MISSING = "transcript, missing from the store: delete, list_ids"
UNTESTED = "transcript, called by no completed check: append"


def render_formats(report):
    renderers = (junit.render, markdown.render, page.render)
    return ["\n".join(format_report(report)), *(render(report) for render in renderers)]


def test_a_stub_and_an_absent_method_are_missing(user):
    user.write("stubbed.py", STORE)
    run = user.run("stubbed.py", "-n1", f"--only={ORDER}", f"--only={DELETE}")
    assert [result["called_operations"] for result in run.report["results"]] == [
        ["append", "read"],
        ["append", "read"],
    ]
    (coverage,) = run.report["operations"]
    assert (coverage["missing"], coverage["untested"]) == (["delete", "list_ids"], [])
    assert all(MISSING in text for text in render_formats(run.report))


@pytest.mark.parametrize("selection", [f"--only={ABSENT}", f"-k{ABSENT.partition(':')[2]}"])
def test_untested_operations_are_shown_unless_checks_were_selected(user, selection):
    report = user.run("stores:right", "-n1", selection).report
    assert report["filtered"]
    assert report["operations"][0]["missing"] == ["delete", "list_ids"]
    report["operations"][0]["untested"] = ["append"]
    assert all(MISSING in text and UNTESTED not in text for text in render_formats(report))
    assert all(UNTESTED in text for text in render_formats(report | {"filtered": False}))


def test_the_pytest_plugin_names_missing_operations(user):
    run = user.call("pytest", "--sessiontck=stores:right", f"--sessiontck-only={ABSENT}")
    assert MISSING in run.output


def summarize(contract, *results):
    defaults = {"adapter": "a", "contract": contract, "outcome": "passed"}
    (coverage,) = summarize_operations(defaults | result for result in results)
    return coverage["missing"], coverage["untested"]


def test_only_a_check_with_a_verdict_tests_an_operation():
    assert summarize(
        "transcript",
        {"called_operations": ["append"], "missing_operations": ["delete"]},
        {"called_operations": ["delete", "list_ids"], "outcome": "unsupported"},
        {"outcome": "failed", "failure": {"termination": {"operation": "read"}}},
    ) == ([], ["delete", "list_ids"])


def test_the_operations_of_live_objects_are_included():
    assert {"get_session", "build_context"} <= set(summarize("session", {})[1])
