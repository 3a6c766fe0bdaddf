"""Histories of transcript views, in which each message is unique and is recorded as its tag."""

from collections import Counter

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import Case, View, Violation, require
from sessiontck.conformance.suites.common.support import is_atomic, make_messages, try_list_ids
from sessiontck.reference.models.base import Operation
from sessiontck.reference.models.transcript import TranscriptModel
from sessiontck.spec.contracts.transcript import Message


class TaggedView:
    """Translates between tags and messages. A tag that ends in `+N` has N bytes of padding."""

    def __init__(self, view: View) -> None:
        self.view, self.delete = view, view.delete

    def append(self, session_id: str, tags: list[str]) -> None:
        parts = (tag.partition("+") for tag in tags)
        self.view.append(session_id, [_make_message(tag, int(n or 0)) for tag, _, n in parts])

    def read(self, session_id: str, last: int | None = None) -> list[str] | None:
        messages = self.view.read_tail(session_id, last) if last else self.view.read(session_id)
        return None if messages is None else list(map(_get_tag, messages))


class TaggedHistory(History):
    def open_store(self) -> TaggedView:
        return TaggedView(self.case.open_view())

    @property
    def view(self) -> View:
        """For calls that are not recorded."""
        view: View = self.store.view
        return view

    def allows_concurrent_writers(self) -> bool:
        return not self.view.rewrites or self.case.has_guarantee("conflicts")

    def try_append(self, session_id: str, round_: int, size: int = 1, padding: int = 0) -> bool:
        suffix = f"+{padding}" if padding else ""
        tags = [f"c{self.client}r{round_}m{index}{suffix}" for index in range(size)]
        return self.try_call("append", session_id, tags)

    def read(self, session_id: str, **last: int) -> list[str] | None:
        """None if `last` is given and the contract has no bounded read."""
        tags: list[str] | None = self.call("read", session_id, **last)
        if tags is None:
            self.operations.pop()
        return tags

    def assert_reads_grow(self) -> None:
        """Require that each read has every writer's first messages, in order, and no fewer."""
        previous = Counter[str]()
        for read in (one for one in self.operations if not one.keywords):
            counts = Counter[str]()
            for tag in read.result:
                batch, _, index = tag.rpartition("m")
                require(index == str(counts[batch]), f"a racing read has {tag} out of sequence")
                counts[batch] += 1
            require(counts >= previous, "a racing read lacks messages that an earlier one had")
            previous = counts

    def verify(self) -> list[str] | None:
        """Read back each session, retry what is missing, check the history, return the listing."""
        atomic = is_atomic(self.case, self.view)
        raised = [one for one in self.operations if one.status != "ok"]
        session_ids = dict.fromkeys(one.arguments[0] for one in self.operations)
        non_empty_ids = set()
        for session_id in session_ids:
            self.case.trace.drain()
            stored = set(self.read(session_id) or ())
            for append in (a for a in raised if (a.name, a.arguments[0]) == ("append", session_id)):
                tags = append.arguments[1]
                missing = [tag for tag in tags if tag not in stored]
                if missing == tags or (missing and not atomic):
                    self.call("append", session_id, missing)
            if self.read(session_id) if raised else stored:
                non_empty_ids.add(session_id)
            self.read(session_id, last=5)
        if not atomic:  # A delete that raised may have removed any part of its session.
            skipped = {one.arguments[0] for one in raised if one.name == "delete"}
            self.operations = [one for one in self.operations if one.arguments[0] not in skipped]
        self.check(TranscriptModel(atomic), _explain_counts)
        if (ids := try_list_ids(self.view)) is not None and (unlisted := non_empty_ids - set(ids)):
            raise Violation(f'the session "{min(unlisted)}" has messages, but is not listed')
        if ids and len(ids) > len(set(ids)):
            raise Violation(f'the session "{Counter(ids).most_common(1)[0][0]}" is listed twice')
        return ids


def open_initialized(case: Case) -> TaggedHistory:
    """On a store that has set itself up: races in doing that have checks of their own."""
    history = TaggedHistory(case)
    history.view.append("first", make_messages("first"))
    return history


def _make_message(tag: str, padding: int) -> Message:
    return {"tag": tag, "padding": "x" * padding} if padding else {"tag": tag}


def _get_tag(message: Message) -> str:
    tag, padding = str(message.get("tag")), len(str(message.get("padding", "")))
    if message != _make_message(tag, padding):
        return f"altered: {format_value(message)}"
    return f"{tag}+{padding}" if padding else tag


def _explain_counts(operations: list[Operation]) -> Violation | None:
    if any(one.name == "delete" for one in operations):
        return None
    *_, final = (one for one in operations if one.name == "read" and not one.keywords)
    counts = Counter[str](final.result)
    appends = (one for one in operations if one.name == "append" and one.status == "ok")
    sent = [tag for append in appends for tag in append.arguments[1]]
    if lost := [tag for tag in sent if not counts[tag]]:
        message = f"{len(lost)} of {len(sent)} acknowledged messages are lost, first: {lost[0]}"
        return Violation(message, cause="lost in a race")
    if repeated := [tag for tag in sent if counts[tag] > 1]:
        message = f"{repeated[0]} is stored {counts[repeated[0]]} times"
        return Violation(message, cause="repeated in a race")
    return None
