"""The objects that the transcript bridge never shares with a store: keys, lists and listings."""

from sessiontck.conformance.kit import assert_json_equal, check
from sessiontck.conformance.suites.claude_agent.fixtures import (
    MAIN,
    PROJECT,
    SUBAGENT,
    make_conversation,
    make_entries,
)
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    assert_persisted,
    assert_state,
    populate_keys,
    skip_if_unimplemented,
)
from sessiontck.conformance.suites.common.support import mutate_in_place
from sessiontck.spec.values import Json


@check("aliasing.arguments", in_process=True)
def calls_neither_change_nor_keep_a_key_or_batch(case: StoreCase) -> None:
    store = case.open()
    for key in (MAIN, SUBAGENT):
        argument, batch = key.to_dict(), make_conversation()
        store.append(argument, batch)
        store.load(argument)
        assert_json_equal([argument, batch], [key.to_dict(), make_conversation()], "the arguments")
        case.add_note("the caller clears the key and the list that it passed")
        argument.clear()
        batch.clear()
    expected = dict.fromkeys((MAIN, SUBAGENT), make_conversation())
    store = assert_persisted(case, store, expected)
    with skip_if_unimplemented():
        store.delete(argument := SUBAGENT.to_dict())
        assert_json_equal(argument, SUBAGENT.to_dict(), "the argument of delete")


@check(
    "aliasing.replies",
    each={
        "load": ("load", MAIN.to_dict()),
        "sessions": ("list_sessions", PROJECT),
        "summaries": ("list_session_summaries", PROJECT),
        "subkeys": ("list_subkeys", MAIN.to_dict()),
    },
    in_process=True,
)
def changing_a_returned_list_changes_nothing_stored(
    case: StoreCase, call: tuple[str, Json]
) -> None:
    store, (operation, argument) = case.open(), call
    expected = populate_keys(store, [MAIN, SUBAGENT])
    for _ in range(3):
        reply = getattr(store, operation)(argument) or []
        case.add_note("the caller changes that reply")
        if operation == "load":  # The transcript contract covers the entries themselves.
            reply += make_entries("added")
        else:
            for row in reply if operation != "list_subkeys" else ():
                row["session_id"] = "changed"
            mutate_in_place(reply)
        assert_state(store, expected)
