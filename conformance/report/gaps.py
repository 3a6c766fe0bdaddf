"""What a verdict does not cover: the requirements that were not tested, and the known failures.

Each reason is shown once, with the adapters to which it applies. With `brief`, a list of
requirements that does not fit on one line is replaced by its length and its areas.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sessiontck.conformance.report.formatting import WIDTH, wrap_text
from sessiontck.conformance.report.model import Omission, Report, Result
from sessiontck.spec.text import sanitize_line

UNTESTED = "Requirements not tested"

_MAX_COLUMN_WIDTH = 24


class _Reason(NamedTuple):
    kind: str
    text: str


class _Subject(NamedTuple):
    name: str
    is_partial: bool


def list_untested(report: Report) -> list[Omission]:
    tested = {
        (result["adapter"], result["requirements"][0])
        for result in report["results"]
        if result["outcome"] != "unsupported"
    }
    return report["omitted"] + [
        _make_gap(
            result, result["reason"], (result["adapter"], result["requirements"][0]) in tested
        )
        for result in report["results"]
        if result["outcome"] == "unsupported"
    ]


def list_known(report: Report) -> list[Omission]:
    known = (result for result in report["results"] if result["outcome"] == "known")
    return [_make_gap(result, "in the baseline") for result in known]


def _make_gap(result: Result, reason: str, is_partial: bool = False) -> Omission:
    return {
        "adapter": result["adapter"],
        "kind": "result",
        "what": result["requirements"],
        "reason": reason,
        "partial": is_partial,
    }


def format_gaps(gaps: Iterable[Omission], brief: bool = False) -> list[str]:
    """The adapters in a column, and beside them each reason with what it excludes."""
    groups = _group_by_adapters(gaps, brief)
    labels = {adapters: sanitize_line(", ".join(adapters)) for adapters in groups}
    width = max((len(one) for one in labels.values() if len(one) <= _MAX_COLUMN_WIDTH), default=0)
    indent, lines = " " * (width + 4), []
    for adapters in sorted(groups, key=len, reverse=True):
        label, details = labels[adapters], []
        for reason, subjects in groups[adapters]:
            # A no-break space prevents wrapping inside one subject.
            listed = ", ".join("part\xa0of\xa0" * one.is_partial + one.name for one in subjects)
            is_long = len(subjects) > 1 and len(f"{indent}{reason.text}: {listed}") > WIDTH
            if brief and is_long and reason.kind != "contract":
                areas = dict.fromkeys(subject.name.partition(".")[0] for subject in subjects)
                listed = f"{len(subjects)} in {', '.join(areas)}"
            details += wrap_text(f"{sanitize_line(reason.text)}: {listed}", indent, f"{indent}  ")
        if len(label) > width:
            lines += wrap_text(label, "  ")
        else:
            details[0] = f"  {label:<{width}}  {details[0].lstrip()}"
        lines += [line.replace("\xa0", " ") for line in details]
    return lines


def _group_by_adapters(
    gaps: Iterable[Omission], brief: bool
) -> dict[tuple[str, ...], list[tuple[_Reason, list[_Subject]]]]:
    """For each set of adapters: the reasons that they share, each with its subjects."""
    by_reason: defaultdict[_Reason, dict[str, dict[_Subject, None]]] = defaultdict(dict)
    for gap in gaps:
        subjects = by_reason[_Reason(gap["kind"], gap["reason"])].setdefault(gap["adapter"], {})
        subjects |= {_Subject(name, gap.get("partial", False)): None for name in gap["what"]}
    groups = defaultdict(list)
    for reason, by_adapter in by_reason.items():
        if brief and reason.kind == "profile":
            # The profile applies to the whole run; the lists differ only by contract.
            groups[tuple(by_adapter)].append((reason, sorted(set().union(*by_adapter.values()))))
            continue
        adapters_by_subjects = defaultdict(list)
        for adapter, subjects in by_adapter.items():
            adapters_by_subjects[tuple(subjects)].append(adapter)
        for shared, adapters in adapters_by_subjects.items():
            groups[tuple(adapters)].append((reason, list(shared)))
    return groups
