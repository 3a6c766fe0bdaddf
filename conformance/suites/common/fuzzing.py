"""A short, seeded run of the fuzzer. `sessiontck fuzz` is the long one."""

from sessiontck.conformance.fuzz.workload import load_workload
from sessiontck.conformance.kit import Case, check
from sessiontck.spec.catalog import FUZZ_REQUIREMENT


@check(FUZZ_REQUIREMENT, on=lambda suite: bool(suite.fuzz_module))
def random_programs(case: Case) -> None:
    """Programs whose ids nearly collide, with unusual values and boundary cases among them."""
    _run_programs(case, is_plain=False, share=1)


@check(FUZZ_REQUIREMENT, on=lambda suite: bool(suite.fuzz_module))
def plain_programs(case: Case) -> None:
    """Plain ids and values only, so that a known fault with others hides no fault of sequence."""
    _run_programs(case, is_plain=True, share=0.5)


def _run_programs(case: Case, is_plain: bool, share: float) -> None:
    """The steps are fixed by the profile, so a gate gives one verdict."""
    from sessiontck.conformance.fuzz.programs import generate_program, run_program

    count, length = _choose_program_size(case)
    budget = case.start_budget(case.select_by_profile(1.5, 4, 30) * share)
    # A slow store must still run as many steps as a durable one. Only the rest is optional.
    required_count = int(case.select_by_profile(100, 640, 9600) * share) // length or 1
    for index in case.iterate_within_budget(range(int(count * share)), "fuzzing", 2 * length):
        if index >= required_count and budget.is_spent:
            return
        program = generate_program(case.contract, case.random.getrandbits(62), length, is_plain)
        if failure := run_program(case, program.steps):
            if not failure.violation.fatal:
                from sessiontck.conformance.fuzz.shrinking import shrink_program

                seconds = case.start_budget(case.select_by_profile(1, 1.5, 5)).seconds
                _, failure = shrink_program(
                    program, failure, lambda steps: run_program(case, steps), seconds
                )
            case.trace.replace_output(failure.calls)
            raise failure.violation


def _choose_program_size(case: Case) -> tuple[int, int]:
    """How many programs, of how many steps. A durable write or location costs milliseconds."""
    workload = load_workload(case.contract)
    if workload.is_storage and case.has_guarantee("durable"):
        return case.select_by_profile((2, 50), (8, 80), (80, 120))
    return case.select_by_profile(*workload.IN_MEMORY_SIZES)
