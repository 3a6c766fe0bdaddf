"""The files grow with the data, and with nothing else."""

from functools import partial
from itertools import pairwise

from sessiontck.conformance.faults.size_limit import SizeLimit
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.harness import files
from sessiontck.conformance.kit import Case, Violation, check
from sessiontck.conformance.suites.common.crash_scenarios import file_crash_check
from sessiontck.conformance.suites.common.support import (
    append_with_new_handle,
    make_messages,
    make_random_text,
)


@check("growth.stored-bytes", needs=["local_files"], profile="standard")
def stored_bytes_grow_linearly(case: Case) -> None:
    files.require_stored_messages(case)
    view, budget = case.open_view(), case.start_budget(8)
    sizes: dict[int, int] = {}
    written_count = 0
    for target_count in (30, 60, 120, 240, 480)[: 5 if view.appends_in_constant_time else 3]:
        indexes = range(written_count, target_count)
        for _ in case.iterate_within_budget(indexes, f"writing {target_count} messages", 4):
            if len(sizes) >= 3 and budget.is_spent:
                return
            view.append("s", make_messages(make_random_text(case, 2000)))
        view, written_count = case.reopen(view), target_count
        sizes[target_count] = files.count_stored_bytes(case.location)
        # Twice the data is four times the bytes if quadratic. A linear store may round up once.
        growth = [after / before for before, after in pairwise(sizes.values())][-2:]
        if len(growth) == 2 and min(growth) > 2.6:
            case.trace.drain()
            summary = ", ".join(f"{size:,} for {count}" for count, size in sizes.items())
            raise Violation(f"the bytes stored for messages of 2 kB: {summary}", cause="quadratic")


@file_crash_check("growth.stored-bytes", name="crashes_leave_no_growing_litter")
def torn_writes_do_not_accumulate(case: Case) -> None:
    torn_bytes, sizes = 60_000, []
    limits = [SizeLimit(torn_bytes, kills=True, is_relative=True)] * 6
    append_with_new_handle(case, "s", make_messages("before the crashes"))
    files.require_stored_files(case.location)
    workload = partial(_append_past_largest_file, torn_bytes)
    for trial in iterate_trials(case, limits, workload, share_location=True):
        if trial.status == "acknowledged":
            trial.fault.report_not_fired()
        append_with_new_handle(case, "s", make_messages("between crashes"))
        if trial.index % 2:
            sizes.append(files.count_stored_bytes(case.location))
    if min(sizes[1] - sizes[0], sizes[2] - sizes[1]) <= torn_bytes:
        return
    case.trace.drain()
    # A database keeps the pages of a torn write, and fills them later.
    append_with_new_handle(case, "s", make_messages(make_random_text(case, torn_bytes)))
    if files.count_stored_bytes(case.location) - sizes[2] > torn_bytes // 4:
        raise Violation(
            "after 2, 4 and 6 torn writes, each followed by a tiny one, it takes "
            f"{sizes[0]:,}, {sizes[1]:,} and {sizes[2]:,} bytes",
            cause="orphaned bytes",
            hint="Remove or reuse what a crash leaves behind.",
        )


def _append_past_largest_file(extra_bytes: int, trial: Trial) -> None:
    view = trial.case.open_view()
    view.read("s")
    limit = extra_bytes + files.measure_largest_file(trial.case.location)
    with trial.inject():
        view.append("s", make_messages(make_random_text(trial.case, min(3 * limit, 2**20))))
