"""The row operations that every built-in store derives from a few primitives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from sessiontck.reference.closing import Closing
from sessiontck.reference.limits import check_integer
from sessiontck.reference.rows.rules import make_not_found
from sessiontck.spec.contracts.rows import EntryInput, EntryRow, SessionRow, Touched
from sessiontck.spec.contracts.session import TitleSource
from sessiontck.spec.values import Json, JsonObject


class BaseRows(Closing, ABC):
    def touch_session(
        self,
        session_id: str,
        leaf_id: str | None = None,
        last_active_at: int | None = None,
        title: str | None = None,
        title_source: TitleSource | None = None,
        config: Json = None,
        archived: bool | None = None,
        pinned: bool | None = None,
        pin_group: str | None = None,
        tags: list[str] | None = None,
        extra: JsonObject | None = None,
    ) -> Touched:
        with self._lock_session(session_id):
            if (row := self.get_session(session_id)) is None:
                raise make_not_found(session_id)
            is_entry = isinstance(leaf_id, str) and self._has_entry(session_id, leaf_id)
            changes = {
                "leafId": leaf_id if is_entry else None,
                "lastActiveAt": last_active_at,
                "title": title,
                "titleSource": title_source,
                "config": config,
                "archived": archived,
                "pinned": pinned,
                "pinGroup": pin_group,
                "tags": tags,
                "extra": extra,
            }
            updates: Json = {key: value for key, value in changes.items() if value is not None}
            row.update(updates)
            if pinned is False:
                row.pop("pinGroup", None)
            self._replace_session(session_id, row)
        return {"leafPersisted": is_entry}

    def append_entry(self, session_id: str, entry: EntryInput) -> int:
        return self.append_entries(session_id, [entry])[0]

    # Since `seq` is dense, every window on a session is a range.

    def load_entries(self, session_id: str, since_seq: int | None = None) -> list[EntryRow]:
        first = 0 if since_seq is None else check_integer(since_seq, "since_seq", minimum=None)
        return self._load_seqs(session_id, lambda total: range(total)[max(first, 0) :])

    def load_tail_entries(self, session_id: str, count: int) -> list[EntryRow]:
        check_integer(count, "the count")
        return self._load_seqs(session_id, lambda total: _make_tail_range(count, total))

    def load_entries_before(self, session_id: str, before_seq: int, limit: int) -> list[EntryRow]:
        check_integer(limit, "the limit")
        end = max(check_integer(before_seq, "before_seq", minimum=None), 0)
        return self._load_seqs(session_id, lambda total: _make_tail_range(limit, min(end, total)))

    @abstractmethod
    def get_session(self, session_id: str) -> SessionRow | None: ...

    @abstractmethod
    def append_entries(self, session_id: str, entries: Sequence[EntryInput]) -> list[int]: ...

    @abstractmethod
    def _lock_session(self, session_id: str) -> AbstractContextManager[None]:
        """Open a transaction that excludes the other writers of `session_id`."""

    @abstractmethod
    def _has_entry(self, session_id: str, entry_id: str) -> bool: ...

    @abstractmethod
    def _replace_session(self, session_id: str, row: SessionRow) -> None: ...

    @abstractmethod
    def _load_seqs(self, session_id: str, select: Callable[[int], range]) -> list[EntryRow]:
        """Return the entries whose `seq` is in `select(entry_count)`."""


def _make_tail_range(count: int, end: int) -> range:
    return range(max(end - count, 0), end)
