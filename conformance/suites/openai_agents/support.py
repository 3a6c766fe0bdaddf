"""Item builders and assertions that the checks share."""

from collections.abc import Iterable

from sessiontck.conformance.kit import Case, assert_json_equal, require
from sessiontck.spec.contracts.openai_agents import Item, Sessions
from sessiontck.spec.values import deep_copy

SessionsCase = Case[Sessions]


def make_items(labels: Iterable[object]) -> list[Item]:
    """Return a message for each label. Roles alternate, from `user`."""
    return [
        {"role": "assistant" if index % 2 else "user", "content": f"message {label}"}
        for index, label in enumerate(labels)
    ]


def add_items(store: Sessions, session_id: str, items: list[Item]) -> list[Item]:
    """Add a copy of `items`, and return them as an expected value that no store can mutate."""
    store.add_items(session_id, deep_copy(items))
    return items


def assert_items(store: Sessions, session_id: str, expected: list[Item]) -> None:
    """Require both a full and a limited read, which a store may serve from different caches."""
    assert_json_equal(store.get_items(session_id), expected)
    assert_json_equal(store.get_items(session_id, limit=2), expected[-2:])


def assert_stored(case: SessionsCase, store: Sessions, expected: dict[str, list[Item]]) -> Sessions:
    """Require each session through `store` and through a reopened handle, which is returned."""
    for session_id, items in expected.items():
        assert_items(store, session_id, items)
    store = case.reopen(store)
    for session_id, items in expected.items():
        assert_items(store, session_id, items)
    return store


def run_smoke_test(store: Sessions) -> None:
    store.add_items("s", make_items(["smoke"]))
    require("smoke" in repr(store.get_items("s")), "after add_items, get_items lacks the item")
