"""Wrong appends, tails, deletes and listings."""

import json
from functools import partial

from tests.faults import IN_MEMORY, fault
from tests.faults.transcript_bases import (
    DictStore,
    JsonLinesStore,
    SqliteStore,
    corrupt_second_line,
    take_last,
)

in_memory = partial(fault, "transcript", lacks=IN_MEMORY)
on_disk = partial(fault, "transcript")


@in_memory(caught_by=["append_adds_at_the_end"])
class ReplacesTheSession(DictStore):
    def add_records(self, stored, records):
        stored[:] = records


@in_memory(caught_by=["append_adds_at_the_end", "order_ignores_what_messages_hold"])
class ReversesEachBatch(DictStore):
    def add_records(self, stored, records):
        stored.extend(reversed(records))


@in_memory(caught_by=["sessions_are_separate"])
class OneSessionForAll(DictStore):
    def make_key(self, session_id):
        return "s"


@in_memory(caught_by=["many_sessions_are_all_kept"])
class EvictsOldSessions(DictStore):
    def add_records(self, stored, records):
        stored.extend(records)
        if len(self.sessions) > 64:
            del self.sessions[next(iter(self.sessions))]


@in_memory(caught_by=["order_ignores_what_messages_hold"])
class SortsByTimestamp(DictStore):
    def read(self, session_id, last=None):
        return take_last(
            sorted(super().read(session_id), key=lambda m: m.get("timestamp", 0)), last
        )


@in_memory(caught_by=["order_ignores_what_messages_hold"])
class SystemPromptFirst(DictStore):
    def read(self, session_id, last=None):
        return sorted(super().read(session_id, last), key=lambda m: m.get("role") != "system")


@in_memory(caught_by=["order_holds_over_many_appends"])
class SortsNumbersAsText(DictStore):
    def select_records(self, records, last):
        order = sorted(range(len(records)), key="{:02}".format)
        return take_last([records[number] for number in order], last)


@in_memory(caught_by=["equal_messages_are_all_kept"])
class DeduplicatesRepeatedBatch(DictStore):
    def add_records(self, stored, records):
        if stored[-len(records) :] != records:
            stored.extend(records)


@in_memory(caught_by=["equal_messages_are_all_kept"])
class SkipsAResentHistory(DictStore):
    def add_records(self, stored, records):
        is_resent = len(records) > len(stored) and records[: len(stored)] == stored
        stored.extend(records[len(stored) :] if is_resent else records)


@in_memory(caught_by=["messages_with_one_id_are_all_kept"])
class UpsertsById(DictStore):
    def read(self, session_id, last=None):
        messages = super().read(session_id)
        return take_last(list({m.get("id", id(m)): m for m in messages}.values()), last)


@in_memory(caught_by=["empty_append_changes_nothing"])
class EmptyAppendCreates(DictStore):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        self.sessions.setdefault(session_id, [])


@in_memory(caught_by=["tail_is_the_newest_oldest_first"])
class TailIsTheOldest(DictStore):
    def select_records(self, records, last):
        return records[:last]


@in_memory(caught_by=["tail_is_the_newest_oldest_first"])
class ZeroMeansAll(DictStore):
    def select_records(self, records, last):
        return records[-last:] if last else records


@in_memory(caught_by=["tail_is_the_newest_oldest_first"])
class LongTailWrapsAround(DictStore):
    def select_records(self, records, last):
        return records if last is None else records[len(records) - last :]


@in_memory(caught_by=["tail_follows_appends"])
class CachesTails(DictStore):
    def read(self, session_id, last=None):
        if last is None:
            return super().read(session_id)
        return vars(self).setdefault(f"{session_id} {last}", super().read(session_id, last))


@in_memory(caught_by=["tail_crosses_pages"])
class TailIsOnePage(DictStore):
    def select_records(self, records, last):
        return take_last(records, last and min(last, 1000))


@in_memory(caught_by=["tail_crosses_blocks"])
class TailIsOneBlock(DictStore):
    def select_records(self, records, last):
        if last is not None and len(text := "\n".join(records)) > 2**16:
            records = text[-(2**16) :].split("\n")[1:]
        return take_last(records, last)


@in_memory(caught_by=["tail_may_begin_on_the_edge_of_a_block"])
class JoinsLinesAtABlocksEdge(DictStore):
    """It reads backwards in blocks, and overlooks a newline that begins one."""

    def select_records(self, records, last):
        if not last:
            return take_last(records, last)
        text, lines = "\n".join(records), []
        while text and len(lines) <= last:
            text, block = text[:-4096], text[-4096:] + (lines.pop(0) if lines else "")
            lines[:0] = filter(None, block.split("\n"))
        return take_last(lines, last)


@in_memory(caught_by=["delete_removes_that_session_only", "portable_ids_stay_apart"])
class DeletesByPrefix(DictStore):
    def delete(self, session_id):
        for key in [key for key in self.sessions if key.startswith(session_id)]:
            del self.sessions[key]


@on_disk(caught_by=["portable_ids_stay_apart", "other_ids_are_exact_or_refused"])
class DeletesWithLike(SqliteStore):
    def delete(self, session_id):
        with self.connection() as db:
            db.execute("DELETE FROM messages WHERE session LIKE ?", (session_id,))


@in_memory(caught_by=["delete_spares_a_large_message_that_another_session_has"])
class DeletesSharedAttachments(DictStore):
    def delete(self, session_id):
        attachments = {record for record in self.sessions.get(session_id, []) if len(record) > 8192}
        super().delete(session_id)
        for records in self.sessions.values():
            records[:] = ["{}" if record in attachments else record for record in records]


@in_memory(caught_by=["delete_removes_a_long_session_whole"])
class DeletesOnePage(DictStore):
    def delete(self, session_id):
        if rest := self.sessions.pop(session_id, [])[1000:]:
            self.sessions[session_id] = rest


@in_memory(caught_by=["deleting_what_is_absent_is_no_error"])
class DeleteNeedsTheSession(DictStore):
    def delete(self, session_id):
        del self.sessions[session_id]


@in_memory(caught_by=["deleted_id_starts_afresh"])
class TombstoneStays(DictStore):
    def delete(self, session_id):
        self.sessions[session_id] = ["tombstone"]

    def select_records(self, records, last):
        return [] if "tombstone" in records else take_last(records, last)


@in_memory(caught_by=["new_session_inherits_nothing_from_a_deleted_one"])
class ReusesRowNumbers(DictStore):
    """A delete drops the session's row and not its messages, as without ON DELETE CASCADE."""

    def make_key(self, session_id):
        return self.sessions.setdefault("numbers", {}).get(session_id)

    def append(self, session_id, messages):
        numbers = self.sessions.setdefault("numbers", {})
        numbers.setdefault(session_id, max(numbers.values(), default=0) + 1)
        super().append(session_id, messages)

    def delete(self, session_id):
        self.sessions.get("numbers", {}).pop(session_id, None)


@on_disk(caught_by=["old_handle_starts_afresh_too"])
class KeepsItsFileOpen(JsonLinesStore):
    def write(self, path, data):
        files = vars(self).setdefault("files", {})
        if path not in files:
            files[path] = path.open("ab", buffering=0)
        files[path].write(data)

    def close(self):
        for file in vars(self).get("files", {}).values():
            file.close()


@in_memory(caught_by=["each_session_is_listed_once"])
class ListsEachMessage(DictStore):
    def list_ids(self):
        return [key for key, records in self.sessions.items() for _ in records]


@in_memory(caught_by=["each_session_is_listed_once", "portable_ids_stay_apart"])
class ListsStems(DictStore):
    def list_ids(self):
        return [key.split(".")[0] for key in self.sessions]


@in_memory(caught_by=["listing_follows_deletes"])
class DeleteOnlyEmpties(DictStore):
    def delete(self, session_id):
        self.sessions.get(session_id, []).clear()


@in_memory(caught_by=["listing_crosses_pages"])
class ListsOnePage(DictStore):
    def list_ids(self):
        return super().list_ids()[:100]


@on_disk(caught_by=["damage_stays_until_it_is_deleted"], damage=corrupt_second_line)
class SkipsBadLines(JsonLinesStore):
    def read_batches(self, path):
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [json.loads(line) for line in lines if line.startswith(b"[")]


@on_disk(caught_by=["damage_stays_until_it_is_deleted"], damage=corrupt_second_line)
class DeletesCorruptFile(JsonLinesStore):
    def truncate_torn_line(self, path):
        try:
            self.read_batches(path)
        except ValueError:
            path.unlink()


@on_disk(caught_by=["damage_spares_the_other_sessions"], damage=corrupt_second_line)
class CorruptionBreaksListing(JsonLinesStore):
    """The base class already has this fault."""


@in_memory(caught_by=["any_message_may_begin_or_end_a_read"])
class HidesAnUnansweredCall(DictStore):
    def read(self, session_id, last=None):
        messages = super().read(session_id, last)
        return messages[:-1] if messages and messages[-1].get("tool_calls") else messages


@in_memory(caught_by=["any_message_may_begin_or_end_a_read"])
class TailNeverBeginsWithAResult(DictStore):
    def select_records(self, records, last):
        tail = take_last(records, last)
        return tail[1:] if last and tail and "function_call_output" in tail[0] else tail
