"""Stores that are right until a process dies or a disk fills."""

import json
import os
import sqlite3
import tempfile
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tests.faults import fault
from tests.faults.transcript_bases import JsonLinesStore, SqliteStore, take_last

on_disk = partial(fault, "transcript")
TORN = "write_torn_at_any_byte_is_whole_or_absent"
KILLED = "write_killed_at_any_step_is_whole_or_absent"
FULL = "write_on_a_full_disk_raises_and_loses_nothing"


@on_disk(caught_by=["acknowledged_write_survives_a_kill"], lacks=["shared"])
class FlushesOnClose(JsonLinesStore):
    def write(self, path, data):
        vars(self).setdefault("pending", []).append((path, data))

    def close(self):
        for path, data in vars(self).get("pending", ()):
            super().write(path, data)


@on_disk(caught_by=[TORN, FULL])
class AppendsOntoATornLine(JsonLinesStore):
    def truncate_torn_line(self, path):
        pass


@on_disk(caught_by=[TORN])
class MendsOnlyWhenItOpens(AppendsOntoATornLine):
    def __init__(self, location):
        super().__init__(location)
        with self.hold_lock():
            for path in self.directory.glob("*.jsonl"):
                JsonLinesStore.truncate_torn_line(self, path)


@on_disk(caught_by=[TORN])
class MendsOncePerHandle(JsonLinesStore):
    def truncate_torn_line(self, path):
        if path.name not in vars(self):
            vars(self)[path.name] = super().truncate_torn_line(path)


@on_disk(caught_by=[TORN])
class LooksBackOneBlock(JsonLinesStore):
    def truncate_torn_line(self, path):
        with path.open("a+b") as file:
            start = file.seek(max(file.tell() - 2**16, 0))
            file.truncate(start + file.read().rfind(b"\n") + 1)


@on_disk(caught_by=[TORN])
class TornLineIsDamage(JsonLinesStore):
    def read_batches(self, path):
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [json.loads(line) for line in lines]


@on_disk(caught_by=[TORN])
class DecodesBeforeItCuts(JsonLinesStore):
    def encode(self, session_id, messages):
        return json.dumps([session_id, messages], ensure_ascii=False).encode() + b"\n"

    def read_batches(self, path):
        text = path.read_text("utf-8") if path.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]


@on_disk(caught_by=[TORN])
class ReadsALineThatItWillCut(JsonLinesStore):
    """A line that lacks only its newline is read, and then removed by the next append."""

    def read_batches(self, path):
        batches = super().read_batches(path)
        with suppress(ValueError, OSError):
            batches.append(json.loads(path.read_bytes().split(b"\n")[-1]))
        return batches


@on_disk(caught_by=[TORN, FULL])
class LineForEachMessage(JsonLinesStore):
    def encode(self, session_id, messages):
        return b"".join(JsonLinesStore.encode(self, session_id, [message]) for message in messages)


@on_disk(caught_by=[TORN, KILLED, FULL])
class RewritesInPlace(JsonLinesStore):
    def write(self, path, data):
        path.write_bytes(path.read_bytes() + data)


@on_disk(caught_by=[KILLED])
class RemovesBeforeItRenames(JsonLinesStore):
    def write(self, path, data):
        (draft := path.with_suffix(".draft")).write_bytes(path.read_bytes() + data)
        path.unlink()
        draft.rename(path)


@on_disk(caught_by=[KILLED])
class CommitsEachRow(SqliteStore):
    def append(self, session_id, messages):
        json.dumps(messages)
        with self.connection() as db:
            db.isolation_level = None
            self.insert(db, session_id, messages)


@on_disk(caught_by=[KILLED, TORN])
class LockOutlivesItsHolder(JsonLinesStore):
    @contextmanager
    def hold_lock(self):
        (lock := self.directory / "held").touch(exist_ok=False)
        try:
            yield
        finally:
            lock.unlink()


class Compacting(JsonLinesStore):
    def compacted(self, path):
        batches = self.read_batches(path)
        return self.encode(batches[0][0], [message for _, batch in batches for message in batch])


@on_disk(caught_by=["write_that_does_upkeep_is_as_safe"])
class CompactsInPlace(Compacting):
    def write(self, path, data):
        super().write(path, data)
        if len(self.read_batches(path)) == 50:
            path.write_bytes(self.compacted(path))


@on_disk(caught_by=["closing_and_opening_risk_nothing"])
class CompactsAsItCloses(Compacting):
    def close(self):
        for path in self.directory.glob("*.jsonl"):
            path.write_bytes(self.compacted(path))


@on_disk(caught_by=["killed_delete_is_whole_or_absent"])
class DeletesBatchByBatch(JsonLinesStore):
    def delete(self, session_id):
        path = self.get_path(session_id)
        while self.read_batches(path):
            os.truncate(path, path.read_bytes().rfind(b"\n", 0, -1) + 1)


@on_disk(caught_by=["killed_delete_spares_the_others_and_can_be_repeated"])
class DeletesByRewritingTheRest(JsonLinesStore):
    def delete(self, session_id):
        super().delete(session_id)
        for path in self.directory.glob("*.jsonl"):
            path.write_bytes(path.read_bytes())


@on_disk(caught_by=[FULL])
class SwallowsAFullDisk(JsonLinesStore):
    def write(self, path, data):
        with suppress(OSError):
            super().write(path, data)


@on_disk(caught_by=[FULL])
class IgnoresAShortWrite(JsonLinesStore):
    def write(self, path, data):
        with path.open("ab") as file:
            os.write(file.fileno(), data)


@on_disk(caught_by=[FULL])
class SwitchesItselfOff(JsonLinesStore):
    is_off = False

    def write(self, path, data):
        if not self.is_off:
            self.is_off = True
            super().write(path, data)
            self.is_off = False


@on_disk(caught_by=[FULL], lacks=["shared"])
class RemembersBeforeItWrites(JsonLinesStore):
    def append(self, session_id, messages):
        both = vars(self)[session_id] = self.read(session_id) + messages
        (draft := self.directory / "draft").write_bytes(self.encode(session_id, both))
        draft.replace(self.get_path(session_id))

    def read(self, session_id, last=None):
        return take_last(vars(self).get(session_id) or super().read(session_id), last)


@on_disk(caught_by=["crashes_leave_no_growing_litter"])
class AbandonsItsDrafts(JsonLinesStore):
    def write(self, path, data):
        with tempfile.NamedTemporaryFile(dir=self.directory, delete=False) as draft:
            draft.write(path.read_bytes() + data)
        Path(draft.name).replace(path)


@on_disk(caught_by=["session_outlasts_one_torn_write_after_another"])
class AllowsForOneTornLine(JsonLinesStore):
    def truncate_torn_line(self, path):
        if path.exists() and not path.read_bytes().endswith(b"\n"):
            self.write(path, b"torn\n")

    def read_batches(self, path):
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        torn = [line for line in lines if line.endswith(b"torn")][:1]
        for line in torn:
            lines.remove(line)
        return [json.loads(line) for line in lines]


@on_disk(caught_by=["delete_on_a_full_disk_works_or_raises"])
class HidesAFailedDelete(SqliteStore):
    def delete(self, session_id):
        with suppress(sqlite3.OperationalError):
            super().delete(session_id)
