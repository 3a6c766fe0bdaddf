"""No id is a path: nothing outside the location is created, read, changed or deleted."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from sessiontck.conformance.harness.case import create_case
from sessiontck.conformance.harness.files import list_files, read_files, require_stored_messages
from sessiontck.conformance.kit import Case, View, Violation, assert_json_equal, check, try_call
from sessiontck.conformance.suites.common.support import make_messages, try_delete

# Pairs of a prefix and a parent step. Each passes a different incomplete validation.
_TRAVERSAL_FORMS = (
    *(("", step) for step in ("../", "..\\", "....//", "%2e%2e%2f", "..%2F")),
    *((prefix, "../") for prefix in ("./", "s/../")),
)
_MIN_DEPTH = 3
# A store may put an id into one path several times, which multiplies its parent steps.
_MAX_REPEATS = 3

_T = TypeVar("_T")
CallFactory = Callable[[str], Iterable[Callable[[], object]]]


@check("ids.contained", needs=["local_files"])
def ids_do_not_leave_the_location(case: Case) -> None:
    def open_store(inner: Case) -> CallFactory:
        view = inner.open_view()
        view.append("s", make_messages("one"))
        return lambda id: [
            partial(_assert_absent, view, id),
            partial(view.append, id, make_messages("out")),
            partial(try_delete, view, id),
        ]

    assert_contained(case, open_store)


@contextmanager
def create_nested_case(case: Case[_T], depth: int) -> Iterator[Case[_T]]:
    """Create a case `depth` directories down, so that an escaping id stays in `case.location`."""
    directory = case.location.joinpath(*"_" * depth)
    directory.mkdir(parents=True)
    with create_case(case.target, case.contract, case.settings, directory, case.trace) as inner:
        yield inner


def assert_contained(case: Case[_T], open_store: Callable[[Case[_T]], CallFactory]) -> None:
    """`open_store` writes something, and returns the calls to make with each id."""
    with case.start_trial() as trial:
        open_store(trial)
        paths = [path.relative_to(trial.location) for path in trial.location.rglob("*")]
        trial.close_all()
    if case.suite.view:  # A lease may be an empty file.
        require_stored_messages(case)
    depth = max([_MIN_DEPTH, *(len(path.parts) for path in paths)])
    with create_nested_case(case, depth * _MAX_REPEATS) as inner:
        directory = inner.location.parent
        with create_case(case.target, case.contract, case.settings, directory, case.trace) as other:
            if case.suite.view:
                other.open_view().append("victim", make_messages("private"))
                other.close_all()
            list_calls = open_store(inner)
            before = _read_outside(case.location, inner.location)
            for id in list(_generate_escaping_ids(inner.location, other.location, depth)):
                case.trace.drain()
                for call in list_calls(id):
                    try_call(call)
                    _assert_unchanged(before, _read_outside(case.location, inner.location))


def _generate_escaping_ids(location: Path, other: Path, depth: int) -> Iterator[str]:
    """Yield ids that resolve beside `location` from up to `depth` - 1 directories below it."""
    # These go first: a store that strips the dots from "../x" would write to the root directory.
    absolute = location.with_name("escaped")
    yield str(absolute)
    yield "../" * (len(location.parts) + depth) + absolute.relative_to(absolute.anchor).as_posix()
    for index, (prefix, step) in enumerate(_TRAVERSAL_FORMS):
        for count in range(1, depth + 1):
            # Each has its own name, since those that stay inside could otherwise be one session.
            yield f"{prefix}{step * count}escaped-{index}-{count}"
    for count in range(1, depth + 1):
        # It passes a guard that compares the resolved path with the location by string prefix.
        yield f"{'../' * count}{location.name}-escaped-{count}"
    for path, _ in list_files(other):
        parent, match, _ = path.relative_to(other).as_posix().partition("victim")
        if match:
            parts = (other.name, *Path(f"{parent}victim").parts[:-1], "victim")
            yield str(other.parent.joinpath(*parts))
            for prefix, step in _TRAVERSAL_FORMS:
                yield prefix + step * (len(parts) - 1) + "/".join(parts)
    # These go last, since a delete of one may remove the location itself.
    yield from ("/".join([".."] * count) for count in range(depth, 0, -1))


def _assert_absent(view: View, session_id: str) -> None:
    assert_json_equal(view.read(session_id), [])


def _read_outside(root: Path, location: Path) -> dict[Path, object]:
    contents: dict[Path, object] = {}
    while location != root:
        for path in location.parent.glob("*"):
            if path != location:
                contents[path] = read_files(path) if path.is_dir() else path.read_bytes()
        location = location.parent
    return contents


def _assert_unchanged(before: dict[Path, object], after: dict[Path, object]) -> None:
    for path in sorted({*before, *after}):
        if before.get(path) != after.get(path):
            change = "created" if path not in before else "changed or deleted"
            raise Violation(f"the call {change} {path.name}, outside the location")
