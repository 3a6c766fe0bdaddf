"""The report as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sessiontck.conformance.report.gaps import UNTESTED, format_gaps
from sessiontck.conformance.report.model import Report, Result, is_failure, is_inconclusive
from sessiontck.conformance.report.operations import UNTESTED_OPERATIONS, format_operations
from sessiontck.conformance.report.text import format_failure, format_lacks, format_stale_entry
from sessiontck.spec.text import sanitize_line


def render(report: Report) -> str:
    root = Element("testsuites", name="sessiontck", time=str(report["seconds"]))
    adapters = [result["adapter"] for result in report["results"]]
    adapters += [gap["adapter"] for gap in report["omitted"]]
    suites = {
        name: SubElement(root, "testsuite", name=sanitize_line(name))
        for name in dict.fromkeys(adapters)
    }
    for result in report["results"]:
        _add_case(suites[result["adapter"]], result, report["strict"])
    for adapter, suite in suites.items():
        lines = format_gaps(gap for gap in report["omitted"] if gap["adapter"] == adapter)
        lines += format_lacks(one for one in report["adapters"] if one["name"] == adapter)
        lines = [UNTESTED, *lines] if lines else []
        coverage = (entry for entry in report["operations"] if entry["adapter"] == adapter)
        if operation_lines := format_operations(coverage, report["filtered"]):
            lines += [UNTESTED_OPERATIONS, *operation_lines]
        if lines:
            SubElement(suite, "system-out").text = "\n".join(lines)
    if report["stale"] or "problem" in report:
        # Without these, a run that fails with no failed check would appear to pass.
        suite = SubElement(root, "testsuite", name="sessiontck")
        for stale in report["stale"]:
            name = f"line {stale['line']}"
            case = SubElement(suite, "testcase", classname="sessiontck.baseline", name=name)
            SubElement(case, "failure", message=format_stale_entry(stale))
        if "problem" in report:
            case = SubElement(suite, "testcase", classname="sessiontck", name="run")
            SubElement(case, "error", message=sanitize_line(report["problem"]))
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(total, str(len(list(element.iter(tag)))))
    for suite in root:
        suite.set("skipped", str(len(list(suite.iter("skipped")))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_case(suite: Element, result: Result, strict: bool) -> None:
    case = SubElement(
        suite,
        "testcase",
        classname=sanitize_line(f"{result['adapter']}.{result['requirements'][0]}"),
        name=result["check"],
        time=str(result["seconds"]),
    )
    if is_inconclusive(result, strict):
        SubElement(case, "error", message=sanitize_line(f"inconclusive: {result['reason']}"))
    elif result["outcome"] == "unsupported":
        SubElement(case, "skipped", message=sanitize_line(result["reason"]))
    elif result["outcome"] == "known":
        message = sanitize_line(f"known failure: {result['reason']}")
        SubElement(case, "skipped", message=message).text = "\n".join(format_failure(result))
    elif "failure" in result:
        details = "\n".join(format_failure(result))
        if is_failure(result, strict) or result["outcome"] == "error":
            tag = "error" if result["outcome"] == "error" else "failure"
            SubElement(case, tag, message=result["failure"]["message"]).text = details
        else:
            SubElement(case, "system-out").text = details
