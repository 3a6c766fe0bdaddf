"""Stores that get records, routes, events or archives wrong."""

import json
import time
from contextlib import suppress

from sessiontck.reference.lifecycle import MemoryLifecycle
from tests.faults import IN_MEMORY, fault
from tests.faults.lifecycle_support import JsonFileStore, lifecycle_fault


@lifecycle_fault("record_is_replaced_whole")
class MergesRecords(JsonFileStore):
    def put_record(self, key, record):
        super().put_record(key, (self.get_record(key) or {}) | record)


@lifecycle_fault("record_is_replaced_whole")
class DropsNullFields(JsonFileStore):
    def put_record(self, key, record):
        super().put_record(key, {k: value for k, value in record.items() if value is not None})


class NormalisesKeys(JsonFileStore):
    def put_record(self, key, record):
        super().put_record(self.normal(key), record)

    def get_record(self, key):
        return super().get_record(self.normal(key))


@lifecycle_fault("near_keys_stay_apart")
class FoldsCase(NormalisesKeys):
    normal = staticmethod(str.lower)


@lifecycle_fault("near_keys_stay_apart")
class TrimsKeys(NormalisesKeys):
    normal = staticmethod(str.strip)


@lifecycle_fault("records_are_copies")
class StampsTheCallersRecord(JsonFileStore):
    def reset_record(self, key, next):
        archives = super().reset_record(key, next)
        next["resetAt"] = 1
        return archives


@lifecycle_fault("records_are_copies", "records_are_not_cached_by_size_and_time")
class CachesByFileTime(JsonFileStore):
    stamp = None

    def load(self):
        status = self.file.exists() and self.file.stat()
        if (stamp := status and (status.st_size, status.st_mtime_ns)) != self.stamp:
            self.stamp, self.state = stamp, super().load()
        return self.state


@lifecycle_fault("archives_are_copies")
class ReturnsCachedArchives(JsonFileStore):
    def read_archive(self, name):
        return vars(self).setdefault(name, super().read_archive(name))


@lifecycle_fault("route_follows_its_record")
class RoutesOutliveRecords(JsonFileStore):
    def put_record(self, key, record):
        super().put_record(key, record)
        vars(self).setdefault("routes", {})[key] = super().resolve_route(key)

    def resolve_route(self, key):
        return super().resolve_route(key) or vars(self).get("routes", {}).get(key)


@lifecycle_fault("route_follows_its_record")
class TopicFallsBackToItsGroup(JsonFileStore):
    def resolve_route(self, key):
        return super().resolve_route(key) or super().resolve_route(key.partition(":topic:")[0])


@lifecycle_fault("put_removes_no_transcript")
class PutIsAReset(JsonFileStore):
    def put_record(self, key, record):
        self.reset_record(key, record)


@lifecycle_fault("events_keep_append_order")
class SortsByTimestamp(JsonFileStore):
    def load_events(self, session_id):
        return sorted(super().load_events(session_id), key=lambda e: e.get("timestamp", 0))


@lifecycle_fault("repeated_event_id_writes_nothing")
class IdentitiesSpanSessions(JsonFileStore):
    def claim_event_id(self, state, session_id, event):
        return super().claim_event_id(state, "all", event)


@lifecycle_fault("repeated_event_id_writes_nothing", "event_ids_are_known_to_every_handle")
class IdentitiesLiveInTheHandle(JsonFileStore):
    def claim_event_id(self, state, session_id, event):
        return super().claim_event_id(vars(self).setdefault("mine", {"ids": {}}), session_id, event)


@lifecycle_fault("repeated_event_id_writes_nothing")
class IdentitiesAreByType(JsonFileStore):
    def claim_event_id(self, state, session_id, event):
        return super().claim_event_id(state, f"{session_id} {event.get('type')}", event)


@lifecycle_fault("events_whose_id_is_no_identity_are_stored")
class IdentitiesAreText(JsonFileStore):
    def claim_event_id(self, state, session_id, event):
        return isinstance(event.get("id", ""), str) and super().claim_event_id(
            state, session_id, event
        )


@lifecycle_fault("every_id_of_a_long_transcript_is_known")
class RemembersRecentIdentities(JsonFileStore):
    def claim_event_id(self, state, session_id, event):
        del state["ids"].get(session_id, [])[:-256]
        return super().claim_event_id(state, session_id, event)


@lifecycle_fault("archive_time_is_in_milliseconds")
class DatesArchivesInSeconds(JsonFileStore):
    def write_archive(self, path, lines):
        lines[0]["archivedAt"] = int(time.time())
        super().write_archive(path, lines)


@lifecycle_fault("archive_holds_exactly_the_events")
class ArchivesEmptyTranscripts(JsonFileStore):
    def list_released(self, state, removed):
        for id in self.list_family(removed[0]):
            state["events"].setdefault(id, [])
            state["ids"].setdefault(id, [])
        return super().list_released(state, removed)


@lifecycle_fault("archive_holds_exactly_the_events")
class SplitsArchivesAtEveryLineBreak(JsonFileStore):
    def read_archive(self, name):
        text = "\n".join(json.dumps(e, ensure_ascii=False) for e in super().read_archive(name))
        return [json.loads(line) for line in text.splitlines() if line[0] + line[-1] == "{}"]


@lifecycle_fault("long_transcript_is_archived_whole")
class ArchivesOnePage(JsonFileStore):
    def archive_transcript(self, id, reason, events):
        return super().archive_transcript(id, reason, events[:1000])


@lifecycle_fault("archives_are_found_by_any_handle")
class NamesArchivesAfterTheMarker(JsonFileStore):
    def reset_record(self, key, next):
        marker = self.get_record(key).get("sessionFile")
        return [item | {"name": f"{marker}.reset"} for item in super().reset_record(key, next)]


@lifecycle_fault("archives_are_found_by_any_handle")
class ReadsTheIdUpToTheFirstDot(JsonFileStore):
    def list_archives(self):
        return [a | {"sessionId": a["sessionId"].split(".")[0]} for a in super().list_archives()]


@lifecycle_fault("unlisted_name_gives_no_events")
class ReadsAnyPathAsAnArchive(JsonFileStore):
    def read_archive(self, name):
        with suppress(FileNotFoundError):
            text = (self.location / "archive" / name).read_text()
            return super().read_archive(name) or [json.loads(text)]


@fault("lifecycle", caught_by=["many_archives_are_all_listed"], lacks=[*IN_MEMORY, "shared"])
class ListsOnePageOfArchives(MemoryLifecycle):
    def __init__(self, location):
        super().__init__()

    def list_archives(self):
        return super().list_archives()[:1000]


@lifecycle_fault("archives_of_one_id_pile_up")
class ClashesWithinAMillisecond(JsonFileStore):
    def make_archive_name(self, id, reason):
        return f"{id}.{reason}.{time.time_ns() // 10**6}"


@lifecycle_fault("archives_of_one_id_pile_up")
class PutsACounterAfterTheTimeOnAClash(JsonFileStore):
    def write_archive(self, path, lines):
        lines[0]["archivedAt"] = int(
            f"{time.time_ns() // 10**6}{len(self.list_archive_files()) or ''}"
        )
        super().write_archive(path, lines)


@lifecycle_fault(
    "unwritable_archive_folder_removes_nothing", "removal_on_a_full_disk_loses_nothing"
)
class IgnoresArchiveErrors(JsonFileStore):
    def remove_records(self, *arguments):
        return list(filter(None, super().remove_records(*arguments)))

    def archive_transcript(self, *arguments):
        with suppress(OSError):
            return super().archive_transcript(*arguments)


@lifecycle_fault(
    "unwritable_archive_folder_removes_nothing",
    "removal_on_a_full_disk_loses_nothing",
    "removal_torn_by_a_kill_is_whole_or_absent",
    "removal_killed_between_writes_is_whole_or_absent",
)
class RemovesFirst(JsonFileStore):
    def remove_records(self, state, keys, reason, successors={}):  # noqa: B006
        removed = [state["records"].pop(key) for key in keys]
        state["records"].update(successors)
        transcripts = {id: state["events"].pop(id) for id in self.list_released(state, removed)}
        self.save(state)
        return [self.archive_transcript(id, reason, events) for id, events in transcripts.items()]


@lifecycle_fault(
    "removal_torn_by_a_kill_is_whole_or_absent", "removal_on_a_full_disk_loses_nothing"
)
class WritesArchivesInPlace(JsonFileStore):
    def write_archive(self, path, lines):
        path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@lifecycle_fault("removal_killed_between_writes_is_whole_or_absent")
class CommitsEachTranscriptAlone(JsonFileStore):
    def drop_transcript(self, state, id):
        super().drop_transcript(state, id)
        self.save(state)
