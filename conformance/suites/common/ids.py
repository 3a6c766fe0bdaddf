"""Different ids are different sessions."""

from itertools import chain, zip_longest
from pathlib import Path

from sessiontck.conformance.harness.files import list_files
from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.kit import (
    BackendError,
    Case,
    View,
    Violation,
    assert_json_equal,
    assert_same_items,
    check,
    try_call,
)
from sessiontck.conformance.sample_values import OTHER_IDS, PORTABLE_IDS, is_portable
from sessiontck.conformance.suites.common.containment import create_nested_case
from sessiontck.conformance.suites.common.literals import list_literals
from sessiontck.conformance.suites.common.support import make_messages, try_delete, try_list_ids
from sessiontck.spec.contracts.transcript import Message

_Sessions = dict[str, list[Message]]


@check("ids.portable", each=PORTABLE_IDS, name="portable_ids_stay_apart")
def _assert_distinct(case: Case, ids: list[str]) -> None:
    view = case.open_view()
    expected: _Sessions = {}

    def try_append(session_id: str, messages: list[Message]) -> bool:
        is_valid = bool(session_id) or view.allows_empty_id
        return is_valid and try_call(view.append, session_id, messages)

    for number, session_id in enumerate(ids):
        if is_portable(session_id):
            view.append(session_id, make_messages(number))
        elif not try_append(session_id, make_messages(number)):
            continue
        expected[session_id] = make_messages(number)
    _assert_contents(case, view, ids, expected)
    view = case.reopen(view)
    _assert_contents(case, view, ids, expected)
    # A delete must be as exact as a read. Each id is deleted in one pass and kept in the other.
    for deleted_ids, kept_ids in ((ids[1::2], ids[::2]), (ids[::2], ids[1::2])):
        for session_id in kept_ids:
            if session_id not in expected and try_append(session_id, make_messages("again")):
                expected[session_id] = make_messages("again")
        for session_id in deleted_ids:
            if session_id not in expected:
                try_call(try_delete, view, session_id)
            elif try_delete(view, session_id):
                del expected[session_id]
        _assert_contents(case, view, ids, expected)


@check("ids.portable")
def the_stores_own_names_are_ids_like_any_other(case: Case) -> None:
    """Use the store's file names and the string literals in its code as ids."""
    with case.start_trial() as trial:
        view = trial.open_view()
        view.append("s", make_messages("one"))
        paths = [path.relative_to(trial.location) for path, _ in list_files(trial.location)]
        words = list_literals(trial, view, 1000)
    names = [name for path in paths for part in path.parts for name in (part, Path(part).stem)]
    affixed = [f"s{word}" for word in words if word[0] in "._:-"]
    affixed += [f"{word}s" for word in words if word[-1] in "._:-"]
    candidates = chain(*zip_longest(names, affixed, filter(is_portable, words), fillvalue=""))
    ids = dict.fromkeys(filter(is_portable, ["s", *candidates]))
    case.trace.clear()
    _assert_distinct(case, list(ids)[: case.select_by_profile(24, 60, 300)])


@check("ids.exact-or-refused", each=OTHER_IDS)
def other_ids_are_exact_or_refused(case: Case, ids: list[str]) -> None:
    with create_nested_case(case, depth=4) as inner:
        _assert_distinct(inner, ids)


def _assert_contents(case: Case, view: View, ids: list[str], expected: _Sessions) -> None:
    for session_id in ids:
        try:
            assert_json_equal(view.read(session_id), expected.get(session_id, []))
        except BackendError:
            if session_id in expected or is_portable(session_id):
                raise
        except Violation:
            case.add_note(f"the ids, by index: {format_value(ids, 400)}")
            raise
    if (listed_ids := try_list_ids(view)) is not None:
        may_be_empty = set(ids) - set(expected) if view.may_list_empty_sessions else set()
        listed_ids = [id for id in listed_ids if id not in may_be_empty]
        assert_same_items(listed_ids, expected, "the listing")
