"""A store and its caller share no object."""

from collections.abc import Callable

from sessiontck.conformance.kit import Case, assert_json_equal, check
from sessiontck.conformance.suites.common.support import (
    assert_sessions,
    make_messages,
    mutate_in_place,
    try_list_ids,
)
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json


def _make_turn(case: Case) -> list[Message]:
    if not case.has_guarantee("any_json"):  # Any other message would reach the store as a copy.
        return [{"role": "user", "content": " a "}, {"role": "assistant", "content": "b"}]
    return [
        {"id": "m2", "role": "user", "content": [{"text": " a ", "cites": [[1]]}], "name": None},
        {"role": "assistant", "timestamp": 1, "usage": {"tokens": {"in": 1}}},
    ]


@check("aliasing.arguments", in_process=True)
def append_leaves_its_arguments_alone(case: Case) -> None:
    view = case.open_view()
    first, second = _make_turn(case), _make_turn(case)
    view.append("s", first)
    view.append("s", second)
    view.read("s")
    assert_json_equal(
        [first, second], [_make_turn(case), _make_turn(case)], "the arguments of the appends"
    )


@check("aliasing.arguments", in_process=True)
def changing_an_argument_changes_nothing_stored(case: Case) -> None:
    view = case.open_view()
    for count in (1, 2):
        argument = _make_turn(case)
        view.append("s", argument)
        mutate_in_place(argument)
        case.add_note("the caller changes the list that it passed, and everything in it")
        assert_json_equal(view.read("s"), _make_turn(case) * count)
    view.append("s", make_messages("after"))
    assert_sessions(case, view, {"s": _make_turn(case) * 2 + make_messages("after")})


@check("aliasing.replies", in_process=True)
def changing_a_reply_changes_nothing_stored(case: Case) -> None:
    view = case.open_view()
    view.append("s", _make_turn(case))
    reads: list[tuple[Callable[[], Json], Json]] = [
        (lambda: view.read("s"), _make_turn(case)),
        (lambda: view.read_tail("s", 1), _make_turn(case)[1:]),
        (lambda: view.read_tail("s", 9), _make_turn(case)),
        (lambda: view.read("absent"), []),
        (lambda: try_list_ids(view), ["s"]),
    ]
    for _ in range(2):
        for read, expected in reads:
            case.trace.drain()
            # Read 3 times: a cache may return its own object only on a miss, or only on a hit.
            for _ in range(3):
                if (reply := read()) is not None:
                    assert_json_equal(reply, expected)
                    mutate_in_place(reply)
                    case.add_note("the caller changes that reply, and everything in it")
        view = assert_sessions(case, view, {"s": _make_turn(case), "absent": []})
