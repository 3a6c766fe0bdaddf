"""The `@check` decorator, and finding the checks that it has marked."""

import inspect
import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from sessiontck.conformance.harness.settings import PROFILES, Settings
from sessiontck.conformance.harness.suite import Suite, load_suite
from sessiontck.spec.adapter import GUARANTEES, Adapter
from sessiontck.spec.catalog import LEVELS, REQUIREMENT_ID, Requirement, load_requirements
from sessiontck.spec.registry import list_contract_names
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.text import sanitize_line

_SHARED_PACKAGES = ("sessiontck.conformance.suites.common", "sessiontck.conformance.suites.http")
_Function = TypeVar("_Function", bound=Callable[..., None])


@dataclass(frozen=True)
class Check:
    """One variant of a check function. `contract` is set when it is found for a suite."""

    name: str
    variant: str | None
    requirement: str
    function: Callable[..., None]
    arguments: tuple[Any, ...]
    on: tuple[str, ...] | Callable[[Suite], bool]
    needs: tuple[str, ...]
    profile: str
    in_process: bool
    when: Callable[[Adapter, Settings], bool] | None
    user_requirement: Requirement | None
    """The requirement, if the check states its own and the spec does not have it."""
    contract: str = ""
    is_user_check: bool = False

    @property
    def id(self) -> str:
        return ":".join(filter(None, (self.contract, self.name, self.variant)))

    def matches(self, selector: str) -> bool:
        """Whether `selector` is this check's id, contract or requirement, or a prefix of one."""
        return f"{self.id}:".startswith(f"{selector}:") or f"{self.requirement}.".startswith(
            f"{selector}."
        )


def check(
    requirement: str,
    text: str | None = None,
    *,
    level: str = "MUST",
    name: str | None = None,
    on: str | Iterable[str] | Callable[[Suite], bool] = (),
    each: Mapping[str, Any] | None = None,
    needs: Iterable[str] = (),
    profile: str = "quick",
    in_process: bool = False,
    when: Callable[[Adapter, Settings], bool] | None = None,
) -> Callable[[_Function], _Function]:
    """Mark `function(case)` as a check of `requirement`.

    `text` and `level` state a requirement that is not in the spec; the text defaults to the
    function's docstring. `name` is the middle part of the check's id, by default the function's
    name. `on` selects the contracts. `each` has variants by name, each passed as a second argument.
    `needs` lists the guarantees without which it is not tested, and with `in_process` it is not
    tested where the store runs in a server. `profile` is the smallest that runs it. With `when`,
    it exists only for the adapters and settings of which that is true.
    """
    if not isinstance(requirement, str) or not re.fullmatch(REQUIREMENT_ID, requirement):
        raise ValueError(f'@check needs a requirement id such as "team.pop", not {requirement!r}')
    guarantees = (needs,) if isinstance(needs, str) else tuple(needs)
    contracts = on if callable(on) else (on,) if isinstance(on, str) else tuple(on)
    for parameter, values, known in (
        ("level", [level], LEVELS),
        ("profile", [profile], PROFILES),
        ("guarantee", guarantees, GUARANTEES),
        ("contract", () if callable(contracts) else contracts, list_contract_names()),
    ):
        if unknown := [value for value in values if value not in known]:
            raise ValueError(format_unknown_name(parameter, unknown[0], known))
    variants: dict[str | None, tuple[Any, ...]] = (
        {None: ()} if each is None else {key: (value,) for key, value in each.items()}
    )

    def mark_function(function: _Function) -> _Function:
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise TypeError(f"{function.__name__} must be a plain function; the kit awaits calls")
        user_requirement = _state_requirement(requirement, level, text, function)
        function.__dict__["checks"] = getattr(function, "checks", []) + [
            Check(
                name=name or function.__name__,
                variant=variant,
                requirement=requirement,
                function=function,
                arguments=arguments,
                on=contracts,
                needs=guarantees,
                profile=profile,
                in_process=in_process,
                when=when,
                user_requirement=user_requirement,
            )
            for variant, arguments in variants.items()
        ]
        return function

    return mark_function


def _state_requirement(
    requirement_id: str, level: str, text: str | None, function: Callable[..., None]
) -> Requirement | None:
    if requirement_id in load_requirements():
        if text:
            raise ValueError(f"{requirement_id} is a requirement of the spec; choose another id")
        return None
    if text := text or inspect.getdoc(function):
        return Requirement(
            requirement_id, level, sanitize_line(" ".join(text.split())), "", built_in=False
        )
    raise ValueError(f'{requirement_id} needs a text: @check("{requirement_id}", "The rule.")')


@cache
def list_checks(contract: str) -> tuple[Check, ...]:
    """The contract's checks: the quick before the slow, and its own before the shared ones."""
    suite = load_suite(contract)
    checks = [item for module in _import_modules(suite.package) for item in _list_marked(module)]
    for module in (module for name in _SHARED_PACKAGES for module in _import_modules(name)):
        checks += (item for item in _list_marked(module) if item.on or suite.view)
    return tuple(sorted(_bind_checks(checks, suite), key=lambda item: PROFILES.index(item.profile)))


def list_all_checks() -> list[Check]:
    return [item for contract in list_contract_names() for item in list_checks(contract)]


def list_adapter_checks(adapter: Adapter, module: ModuleType | None) -> list[Check]:
    """The kit's checks, and those in the adapter's `module`. `ValueError` for a repeated id."""
    user_checks = [
        replace(item, on=item.on or adapter.contracts[:1], is_user_check=True)
        for item in (_list_marked(module, include_imported=True) if module else ())
    ]
    checks: dict[str, Check] = {}
    for contract in adapter.contracts:
        for item in (*_bind_checks(user_checks, load_suite(contract)), *list_checks(contract)):
            if checks.setdefault(item.id, item) is not item or len(item.id.split()) > 1:
                raise ValueError(f"the check id {item.id!r} is used twice, or contains a space")
    return list(checks.values())


def _bind_checks(checks: Iterable[Check], suite: Suite) -> Iterator[Check]:
    name = suite.contract.name
    for item in checks:
        if item.on(suite) if callable(item.on) else not item.on or name in item.on:
            yield replace(item, contract=name)


def _list_marked(module: ModuleType, include_imported: bool = False) -> Iterator[Check]:
    for function in dict.fromkeys(filter(inspect.isfunction, vars(module).values())):
        if include_imported or function.__module__ == module.__name__:
            yield from getattr(function, "checks", ())


def _import_modules(name: str) -> Iterator[ModuleType]:
    yield (module := import_module(name))
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        yield from _import_modules(f"{name}.{child.name}")
