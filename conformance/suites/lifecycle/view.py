"""A lifecycle store as a transcript: one record for each session, and a message in each event."""

from sessiontck.conformance.harness.verdict import Violation
from sessiontck.conformance.harness.view import View
from sessiontck.spec.contracts.lifecycle import LifecycleStore
from sessiontck.spec.contracts.transcript import Message

_ENVELOPE = "wrappedMessage"


class LifecycleView(View[LifecycleStore]):
    """The session's id is also its key, so the rules on ids and on damage apply to both."""

    batches = False
    allows_empty_id = False  # It belongs to no record's family.
    archives_on_delete = True

    def append(self, session_id: str, messages: list[Message]) -> None:
        if messages and self.store.get_record(session_id) is None:
            self.store.put_record(session_id, {"sessionId": session_id, "updatedAt": 1})
        for message in messages:
            # Only an id makes a store drop a repeat, so other messages are events as they are.
            is_plain = "id" not in message and _ENVELOPE not in message
            self.store.append_event(session_id, message if is_plain else {_ENVELOPE: message})

    def read(self, session_id: str) -> list[Message]:
        record = self.store.get_record(session_id)
        if record is not None and record["sessionId"] != session_id:
            raise Violation("get_record returned the record of another key, or an altered one")
        return [event.get(_ENVELOPE, event) for event in self.store.load_events(session_id)]

    def delete(self, session_id: str) -> None:
        self.store.delete_record(session_id)

    def list_ids(self) -> list[str]:
        return self.store.list_transcripts()

    def is_archive(self, relative_path: str) -> bool:
        return "archive" in relative_path.lower()
