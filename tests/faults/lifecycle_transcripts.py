"""Removals that take an unreadable transcript for an empty one."""

import json
from contextlib import suppress

from tests.faults import fault
from tests.faults.lifecycle_support import JsonFileStore

CAUGHT_BY = ["unreadable_transcript_is_not_taken_for_empty"]
loses_transcript = fault("lifecycle", caught_by=CAUGHT_BY)


class TranscriptFiles(JsonFileStore):
    """Correct: each transcript has a file, and a removal raises if it cannot read one."""

    def get_path(self, session_id):
        return self.location / f"{session_id.encode().hex()}.jsonl"

    def encode(self, event):
        return json.dumps(event)

    def decode(self, line):
        return json.loads(line)

    def append_event(self, session_id, event):
        with self.transaction() as state, self.get_path(session_id).open("a") as file:
            state["events"][session_id] = []
            file.write(f"{self.encode(event)}\n")

    def load_events(self, session_id):
        path = self.get_path(session_id)
        return list(map(self.decode, path.read_text().splitlines())) if path.exists() else []

    def read_for_archive(self, session_id, reason):
        return self.load_events(session_id)

    def archive_transcript(self, id, reason, _events):
        events = self.read_for_archive(id, reason)
        return super().archive_transcript(id, reason, events) if events else None

    def remove_records(self, *arguments):
        return list(filter(None, super().remove_records(*arguments)))

    def drop_transcript(self, state, id):
        del state["events"][id]
        self.get_path(id).unlink()


@loses_transcript
class SwallowsInvalidJson(TranscriptFiles):
    swallowed = json.JSONDecodeError

    def read_for_archive(self, session_id, reason):
        with suppress(self.swallowed):
            return self.load_events(session_id)


@loses_transcript
class SwallowsInvalidUtf8(SwallowsInvalidJson):
    swallowed = UnicodeDecodeError


@loses_transcript
class SwallowsIoErrors(SwallowsInvalidJson):
    swallowed = OSError


@loses_transcript
class SwallowsOnlyOnReset(SwallowsInvalidJson):
    def read_for_archive(self, session_id, reason):
        if reason == "reset":
            return super().read_for_archive(session_id, reason)
        return self.load_events(session_id)


@loses_transcript
class LoadsDamageAsEmpty(TranscriptFiles):
    def load_events(self, session_id):
        with suppress(ValueError):
            return super().load_events(session_id)
        return []


@loses_transcript
class ArchivesOnlyUpToTheDamage(TranscriptFiles):
    def read_for_archive(self, session_id, reason):
        events = []
        with suppress(ValueError):
            for line in self.get_path(session_id).read_bytes().splitlines():
                events.append(self.decode(line))
        return events


def damage_transcript(location, key):
    store = TranscriptFiles(location)
    with store.get_path(store.get_record(key)["sessionId"]).open("a") as file:
        file.write("not hex\n")


@fault("lifecycle", caught_by=CAUGHT_BY, damage=damage_transcript, lacks=["local_files"])
class SwallowsDamageThatOnlyItsHookCanDo(SwallowsInvalidJson):
    swallowed = ValueError

    def encode(self, event):
        return json.dumps(event).encode().hex()

    def decode(self, line):
        return json.loads(bytes.fromhex(line))
