"""`sessiontck explain`."""

import inspect
import textwrap
from collections.abc import Iterator

import click

from sessiontck.spec.catalog import Requirement, load_requirements
from sessiontck.spec.suggestions import format_unknown_name


@click.command("explain")
@click.argument("requirement", required=False)
def command(requirement: str | None) -> None:
    """Show REQUIREMENT: its text, its reason and its checks.

    An area such as `ids`, or nothing, lists the requirements. A check's id shows its requirement.
    """
    known = load_requirements()
    if requirement and ":" in requirement:
        from sessiontck.conformance.harness.check import list_all_checks

        matching = (check.requirement for check in list_all_checks() if check.matches(requirement))
        requirement = next(matching, requirement)
    if requirement and requirement in known:
        click.echo("\n".join(_format_requirement(known[requirement])))
        return
    prefix = "" if requirement is None else f"{requirement}."
    listed = [item for item in known.values() if item.id.startswith(prefix)]
    if not listed:
        choices = {*known, *(name.partition(".")[0] for name in known)}
        raise click.UsageError(format_unknown_name("requirement", requirement or "", choices))
    for item in listed:
        summary = textwrap.shorten(item.text, 80, placeholder="...")
        click.echo(f"{item.id:<40} {item.level:<6} {summary}")


def _format_requirement(requirement: Requirement) -> Iterator[str]:
    from sessiontck.conformance.harness.check import list_all_checks

    yield f"{requirement.id} ({requirement.level})"
    for paragraph in (requirement.text, f"Why: {requirement.reason}"):
        yield from ["", textwrap.indent(textwrap.fill(paragraph, 96), "  ")]
    yield ""
    if requirement.built_in:
        yield "  No adapter can reach this rule. The kit's own tests verify it on the built-ins."
        return
    yield "Checks"
    checks = [check for check in list_all_checks() if check.requirement == requirement.id]
    for name in dict.fromkeys(check.name for check in checks):
        variants = [check for check in checks if check.name == name]
        first, function = variants[0], variants[0].function
        contracts = ", ".join(dict.fromkeys(check.contract for check in variants))
        needs = f"; needs {', '.join(first.needs)}" if first.needs else ""
        yield f"  {first.name} (on {contracts}; from the {first.profile} profile{needs})"
        if purpose := inspect.getdoc(function):
            yield f"    {purpose.splitlines()[0]}"
        yield f"    {inspect.getfile(function)}:{function.__code__.co_firstlineno}"
