"""The identity view of a transcript store."""

from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.view import View
from sessiontck.spec.contracts.transcript import FullTranscriptStore, Message

TranscriptCase = Case[FullTranscriptStore]


class TranscriptView(View[FullTranscriptStore]):
    may_list_empty_sessions = False

    def append(self, session_id: str, messages: list[Message]) -> None:
        self.store.append(session_id, messages)

    def read(self, session_id: str) -> list[Message]:
        return self.store.read(session_id)

    def read_tail(self, session_id: str, count: int) -> list[Message]:
        return self.store.read(session_id, last=count)

    def delete(self, session_id: str) -> None:
        self.store.delete(session_id)

    def list_ids(self) -> list[str]:
        return self.store.list_ids()
