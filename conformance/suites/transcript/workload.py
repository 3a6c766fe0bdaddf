"""Transcripts."""

from functools import cached_property
from typing import Any

from sessiontck.conformance.fuzz.arguments import ID, MESSAGE, list_of, one_of, unless_plain
from sessiontck.conformance.fuzz.choices import is_awkward
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.reference.models.transcript import Logs, TranscriptModel
from sessiontck.spec.contracts.transcript import Message

_BATCH = unless_plain(list_of(MESSAGE, (1, 1, 1, 1, 1, 2, 3, 0)), list_of(MESSAGE))
_LAST = unless_plain(one_of(1, 2, 3, 0, 1, 2, 5, 2**31 - 1), one_of(1, 2, 3, 5))


class TranscriptWorkload(Workload[Logs]):
    STATES = ("a refused write", "a re-created session", "a write after another handle's")
    IN_MEMORY_SIZES = ((75, 150), (200, 150), (2000, 200))

    read = action(6, ID, essential=True)
    delete = action(5, ID, essential=True)
    list_ids = action(3)
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> TranscriptModel:
        return TranscriptModel()

    def is_stored(self, id: str) -> bool:
        return id in self.state

    @cached_property
    def last_writers(self) -> dict[str, int]:
        return {}

    @action(16, ID, _BATCH, essential=True)
    def append(self, id: str, messages: list[Message]) -> Calls:
        was_stored = id in self.state
        yield make_call("append", id, messages, id=id)
        if self.status == "declined":
            self.count_state("a refused write")
            if not self.is_atomic and is_awkward(messages):
                yield make_call("read_after_refusal", id, messages, id=id, via=lambda s: s.read(id))
        elif messages:
            if id in self.last_writers and not was_stored:
                self.count_state("a re-created session")
            elif self.last_writers.get(id, self.handle_index) != self.handle_index:
                self.count_state("a write after another handle's")
            self.last_writers[id] = self.handle_index

    @action(8, ID, _LAST)
    def read_last(self, id: str, last: int) -> Calls:
        return [make_call("read", id, id=id, last=last)]


WORKLOAD = TranscriptWorkload
