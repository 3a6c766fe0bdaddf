"""Reads, pops and clears that meet a record which the store cannot decode."""

from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    Unsupported,
    assert_json_equal,
    assert_one_of,
    check,
    is_error_kind,
)
from sessiontck.conformance.suites.common.corruption import damage_and_reopen, require_damage_hook
from sessiontck.conformance.suites.openai_agents.support import (
    SessionsCase,
    add_items,
    assert_items,
    assert_stored,
    make_items,
)
from sessiontck.spec.contracts.openai_agents import Item, Sessions
from sessiontck.spec.values import same

_CAUSES = {cause: cause for cause in ("damage", "wrong-key")}


class _DamagedSession:
    """The session "s". A hook may overwrite any one record, or insert an invalid one."""

    def __init__(self, case: SessionsCase, cause: str) -> None:
        if cause == "damage":
            require_damage_hook(case)
        self._case, self.store = case, case.open()
        self._wrong_key_store = _open_with_wrong_key(case) if cause == "wrong-key" else None
        self.candidates: list[list[Item]] = [[]]
        """Each list of readable items that agrees with every reply so far."""
        for item in make_items(range(4)):
            self.add_item(item)
        self.damage_record()

    def add_item(self, item: Item) -> None:
        add_items(self.store, "s", [item])
        self.candidates = [[*items, item] for items in self.candidates]

    def damage_record(self) -> None:
        if self._wrong_key_store:
            add_items(self._wrong_key_store, "s", make_items(["under another key"]))
            return
        self.store = damage_and_reopen(self._case, self.store, "s")
        self.candidates += [
            items[:index] + items[index + 1 :]
            for items in self.candidates
            for index in range(len(items))
        ]

    def verify_read(self, limit: int | None = None) -> bool:
        """Return False if the read raised."""
        try:
            reply = self.store.get_items("s", limit=limit)
        except BackendError:
            return False
        start = -(limit or 0)
        assert_one_of(reply, (items[start:] for items in self.candidates))
        self.candidates = [items for items in self.candidates if same(items[start:], reply)]
        return True

    def verify_pop(self) -> bool:
        """Return whether it removed an item."""
        try:
            reply = self.store.pop_item("s")
        except BackendError:
            return False
        popped = [] if reply is None else [reply]
        assert_one_of(reply, (items[-1] if items else None for items in self.candidates))
        self.candidates = [items[:-1] for items in self.candidates if same(items[-1:], popped)]
        return bool(popped)


def _open_with_wrong_key(case: SessionsCase) -> Sessions:
    case.require_guarantees("shared")
    try:
        return case.open(wrong_key=True)
    except BackendError as error:
        if is_error_kind(error, NotImplementedError):
            raise Unsupported("the session is not an EncryptedSession") from None
        raise


@check("openai_agents.unreadable-limit", each=_CAUSES)
def get_items_fills_its_limit_past_unreadable_records(case: SessionsCase, cause: str) -> None:
    """The count of unreadable records rises to three, more than a fixed margin would cover."""
    session = _DamagedSession(case, cause)
    for number in range(3):
        is_readable = session.verify_read()
        for limit in range(1, 7):
            session.verify_read(limit)
        if not is_readable or number == 2:
            return
        try:
            if cause == "damage":
                session.add_item(make_items([f"later {number}"])[0])
            session.damage_record()
        except BackendError:  # The store or the hook refuses a session that is already damaged.
            return


@check("openai_agents.unreadable-pop", each=_CAUSES)
def pop_item_preserves_readable_items(case: SessionsCase, cause: str) -> None:
    session = _DamagedSession(case, cause)
    session.verify_read()
    while session.verify_pop():
        session.verify_read()
    session.verify_read()


@check("openai_agents.unreadable-pop")
def pop_item_with_a_wrong_key_removes_nothing(case: SessionsCase) -> None:
    store = case.open()
    wrong_key_store = _open_with_wrong_key(case)
    items = add_items(store, "s", make_items(range(3)))
    with suppress(BackendError):
        assert_json_equal(wrong_key_store.pop_item("s"), None)
    assert_items(store, "s", items)


@check("openai_agents.unreadable-clear", each=_CAUSES)
def clear_session_removes_unreadable_records(case: SessionsCase, cause: str) -> None:
    store = _DamagedSession(case, cause).store
    store.clear_session("s")
    assert_items(store, "s", [])
    assert_stored(case, store, {"s": add_items(store, "s", make_items("ab"))})
