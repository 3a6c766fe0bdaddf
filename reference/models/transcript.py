"""Transcripts: a list for each id, independent of the reference store.

Overlapping appends may become visible in one order and be stored in another, as with a PostgreSQL
sequence. So their order stays open until a read shows it. Their messages must be distinct.
"""

import json
from bisect import bisect
from collections.abc import Hashable, Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

from sessiontck.reference.models.base import Mismatch, Model, Operation, expect, expect_same_items
from sessiontck.spec.values import Json

# Each message of a longer batch would multiply the search. Record no read that overlaps one.
MAX_SPLIT_BATCH_SIZE = 8

_get_call_id = attrgetter("start", "client")


class Log(NamedTuple):
    messages: list[Json]
    """Those whose relative order is known."""
    origins: tuple[Operation, ...] = ()
    """The append of each of `messages`."""
    unordered: tuple[Operation, ...] = ()
    """The visible appends whose position is not known yet, by start time."""
    tails: frozenset[tuple[str, ...]] = frozenset()
    """The results of bounded reads, with which the order must agree once it is known."""


Logs = Mapping[str, Log]
_EMPTY = Log([])


class TranscriptModel(Model[Logs]):
    read_only = ("read", "list_ids")

    def __init__(self, is_atomic: bool = True) -> None:
        self.initial_state = {}
        self.is_atomic = is_atomic

    def append(self, logs: Logs, operation: Operation, id: str, batch: list[Json]) -> Logs:
        if not batch:
            return logs
        messages, origins, unordered, tails = logs.get(id, _EMPTY)
        if unordered or (origins and origins[-1].end >= operation.start):
            index = bisect(unordered, _get_call_id(operation), key=_get_call_id)
            unordered = (*unordered[:index], operation, *unordered[index:])
            return {**logs, id: Log(messages, origins, unordered, tails)}
        return {**logs, id: Log(messages + batch, origins + (operation,) * len(batch), (), tails)}

    def read(self, logs: Logs, operation: Operation, id: str, last: int | None = None) -> Logs:
        log = logs.get(id, _EMPTY)
        if not log.unordered:
            if log.messages or operation.result:
                _expect_messages(operation.result, _get_newest(log.messages, last))
            return logs
        ordered = self._resolve_order(log, operation.result, last)
        tail = () if last is None else tuple(map(_make_key, operation.result))
        return {**logs, id: ordered if last is None else log._replace(tails=log.tails | {tail})}

    def read_after_refusal(self, logs: Logs, call: Operation, id: str, batch: list[Json]) -> Logs:
        """Without `atomic_batch`, as many of the first messages stay as the read shows."""
        count = max(len(call.result) - len(logs.get(id, _EMPTY).messages), 0)
        return self.read(self.append(logs, call, id, batch[:count]), call, id)

    def delete(self, logs: Logs, _: Operation, id: str) -> Logs:
        return {key: log for key, log in logs.items() if key != id} if id in logs else logs

    def list_ids(self, logs: Logs, operation: Operation) -> None:
        expect_same_items(operation.result, logs, "the reply")

    def _resolve_order(self, log: Log, result: list[Json], last: int | None) -> Log:
        """Sort the messages that may still move as `result` has them, if that order is allowed."""
        fixed = len(log.messages)
        while fixed and log.origins[fixed - 1].end >= log.unordered[0].start:
            fixed -= 1
        known_count = len(log.messages) - fixed
        messages = log.messages[fixed:] + [m for one in log.unordered for m in one.arguments[1]]
        origins = [*log.origins[fixed:], *(one for one in log.unordered for _ in one.arguments[1])]
        if len(result) != len(expected := _get_newest(log.messages[:fixed] + messages, last)):
            raise Mismatch("the reply", result, expected)
        indexes = {_make_key(m): index for index, m in enumerate(result[-len(messages) :])}
        # An atomic batch moves as a whole, with its last message.
        anchors = [one.arguments[1][-1] for one in origins] if self.is_atomic else messages
        ranks = [indexes.get(_make_key(message), -1) for message in anchors]
        order = sorted(range(len(messages)), key=ranks.__getitem__)
        ordered = log.messages[:fixed] + [messages[index] for index in order]
        _expect_messages(result, _get_newest(ordered, last))
        latest_start, latest_indexes = origins[order[0]].start, dict[Hashable, int]()
        for index in order:
            origin = origins[index]
            if origin.end < latest_start:
                raise Mismatch("an append is stored before one that had finished before it began")
            latest_start = max(latest_start, origin.start)
            for group in (_get_call_id(origin), *(["known"] if index < known_count else [])):
                if latest_indexes.get(group, -1) > index:
                    raise Mismatch("messages are not in the order of their batch or of a past read")
                latest_indexes[group] = index
        for tail in log.tails if last is None else ():
            if (found := [indexes.get(key, -1) for key in tail]) != sorted(found):
                raise Mismatch("messages are not in the order of a past bounded read")
        return Log(ordered, log.origins[:fixed] + tuple(origins[index] for index in order))

    def get_partition_key(self, operation: Operation) -> Json:
        return operation.arguments[0]

    def prepare_history(self, operations: list[Operation]) -> list[Operation]:
        """An append ends, at the latest, with the first read that shows it.

        One that raised is dropped if no read shows it, or if it was retried. Without
        `atomic_batch`, each message is an append of its own.
        """
        seen_at = _find_first_reads([one for one in operations if one.name == "read"])
        acknowledged = _collect_keys(one for one in operations if one.status == "ok")
        prepared = [one for one in operations if one.name != "append"]
        for append in (one for one in operations if one.name == "append"):
            id, batch = append.arguments
            is_ok = append.status == "ok"
            is_split = not self.is_atomic and (len(batch) <= MAX_SPLIT_BATCH_SIZE or not is_ok)
            for part in [[message] for message in batch] if is_split else [batch]:
                keys = [key for key in map(_make_key, part) if is_ok or key not in acknowledged]
                ends = [seen_at[key] for key in keys if key in seen_at]
                if ends := ends + [append.end] * is_ok:
                    end = max(append.start, min(ends) if self.is_atomic or is_split else ends[-1])
                    prepared.append(append._replace(arguments=(id, part), end=end, status="ok"))
        return prepared

    def omit_operations(self, kept: list[Operation], omitted: list[Operation]) -> list[Operation]:
        """The messages of an omitted append are removed from every read."""
        keys = _collect_keys(omitted) - _collect_keys(kept)

        def filter_result(read: Operation) -> Operation:
            result = [message for message in read.result if _make_key(message) not in keys]
            removed_count = len(read.result) - len(result)
            keywords = {name: last - removed_count for name, last in read.keywords.items()}
            return read._replace(result=result, keywords=keywords)

        kept = [filter_result(one) if one.name == "read" else one for one in kept]
        return super().omit_operations(kept, [one for one in omitted if one.name != "append"])


def _find_first_reads(reads: list[Operation]) -> dict[str, float]:
    """For each message, the earliest end of a read that shows it."""
    ends: dict[str, float] = {}
    longest: list[Json] = []
    for read in sorted(reads, key=attrgetter("end")):
        count = min(len(read.result), len(longest))  # Most reads begin as the longest so far does.
        count = count if read.result[:count] == longest[:count] else 0
        for message in read.result[count:]:
            ends.setdefault(_make_key(message), read.end)
        longest = max(longest, read.result, key=len)
    return ends


def _collect_keys(operations: Iterable[Operation]) -> set[str]:
    return {_make_key(m) for one in operations if one.name == "append" for m in one.arguments[1]}


def _expect_messages(actual: list[Json], expected: list[Json]) -> None:
    """A race records each message as a string, for which `==` is exact, and far faster."""
    if expected and type(expected[0]) is not str:
        expect(actual, expected)
    elif actual != expected:
        raise Mismatch("the reply", actual, expected)


def _get_newest(messages: list[Json], last: int | None) -> list[Json]:
    return messages if last is None else messages[max(len(messages) - last, 0) :]


def _make_key(message: Json) -> str:
    return message if type(message) is str else json.dumps(message, sort_keys=True)
