"""Which checks run on which targets, and what is omitted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sessiontck.conformance.harness.check import Check, list_adapter_checks, list_all_checks
from sessiontck.conformance.harness.corpus import survey_corpus
from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import NoVerdict, Target, load_target
from sessiontck.conformance.report.model import AdapterSummary, Omission
from sessiontck.spec.catalog import load_requirements
from sessiontck.spec.errors import NotInstalled
from sessiontck.spec.registry import list_contract_names, load_contract
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.text import sanitize_line


@dataclass
class Plan:
    settings: Settings
    runs: list[tuple[Target, list[Check]]] = field(default_factory=list)
    adapters: list[AdapterSummary] = field(default_factory=list)
    omitted: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def make_plan(
    specs: Sequence[str],
    settings: Settings,
    optional: Collection[str] = (),
    runtime: Runtime | None = None,
) -> Plan:
    """Load the targets and select. An `optional` target may lack its extra. Raises `NoVerdict`."""
    plan, runtime = Plan(settings), runtime or Runtime()
    for file in settings.corpus:
        plan.notes += survey_corpus(file)
    for spec in dict.fromkeys(specs):
        try:
            _add_target(plan, load_target(spec, runtime))
        except NoVerdict as problem:
            if spec not in optional or not isinstance(problem.__cause__, NotInstalled):
                raise
            plan.omitted.append(
                {"adapter": spec, "kind": "extra", "what": ["everything"], "reason": str(problem)}
            )
    for selector in settings.only:
        if not any(check.matches(selector) for _, checks in plan.runs for check in checks):
            raise NoVerdict(_explain_unmatched(selector, plan))
    return plan


def _add_target(plan: Plan, target: Target) -> None:
    adapter, settings = target.adapter, plan.settings
    for other, _ in plan.runs:
        if other.adapter.name == adapter.name:
            raise NoVerdict(
                f"{other.spec} and {target.spec} are both named {adapter.name!r}.\n"
                "Reports and baselines know an adapter by its name: give each its own."
            )
    try:
        checks = list_adapter_checks(adapter, target.module)
    except ValueError as error:
        raise NoVerdict(f"{target.spec}: {error}.\nGive the check another name.") from error
    selected = [
        check
        for check in checks
        if not settings.only or any(map(check.matches, settings.only))
        if check.when is None or check.when(adapter, settings)
    ]
    planned = [check for check in selected if settings.includes_profile(check.profile)]
    plan.runs.append((target, planned))
    user_checks = [check.id for check in checks if check.is_user_check]
    plan.adapters.append(
        {"name": adapter.name, "lacks": sorted(adapter.lacks), "user_checks": user_checks}
    )
    plan.notes += adapter.notes
    if deferred := sorted({c.requirement for c in selected} - {c.requirement for c in planned}):
        reason = f"not in the {settings.profile} profile"
        plan.omitted.append(
            {"adapter": adapter.name, "kind": "profile", "what": deferred, "reason": reason}
        )
    if not settings.only and (
        absent := [
            c
            for c in list_contract_names()
            if c not in adapter.contracts and not load_contract(c).is_bridged
        ]
    ):
        reason = "the adapter has no factory for the contract"
        plan.omitted.append(
            {"adapter": adapter.name, "kind": "contract", "what": absent, "reason": reason}
        )


def _explain_unmatched(selector: str, plan: Plan) -> str:
    offered = [
        check
        for target, _ in plan.runs
        for check in list_adapter_checks(target.adapter, target.module)
    ]
    available = [check for check in offered if check.matches(selector)]
    matching = available or [check for check in list_all_checks() if check.matches(selector)]
    if selector in load_requirements() and load_requirements()[selector].built_in:
        cause = "it is a rule of the built-in backends, which no adapter can reach."
    elif not matching:
        ids = {*load_requirements(), *(check.requirement for check in offered)}
        known = {*ids, *list_contract_names(), *(name.partition(".")[0] for name in ids)}
        cause = format_unknown_name("requirement", selector, known)
    elif not available:
        cause = f"no target has a factory for {matching[0].contract}."
    elif not any(plan.settings.includes_profile(check.profile) for check in available):
        cause = f"its checks need --profile {available[0].profile}."
    else:
        cause = "its checks do not apply to these targets and options."
    hint = "`sessiontck explain` lists all."
    return f"--only {sanitize_line(selector)} selects nothing: {cause}\n{hint}"
