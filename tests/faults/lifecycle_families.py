"""Stores that archive too little or too much."""

import json

from tests.faults.lifecycle_support import DAMAGED, JsonFileStore, lifecycle_fault, list_family

SHARED = "shared_pre_compaction_goes_with_its_last_holder"
HELD = (SHARED, "compaction_family_leaves_what_is_held", "usage_family_leaves_what_is_held")


@lifecycle_fault("compaction_family_is_archived", "usage_family_is_archived", SHARED)
class ArchivesOnlyTheCurrentTranscript(JsonFileStore):
    def list_family(self, record):
        return [record["sessionId"]]


@lifecycle_fault("compaction_family_is_archived")
class ForgetsPostCompaction(JsonFileStore):
    def list_family(self, record):
        return list_family(record, sides=["preCompaction"])


@lifecycle_fault("compaction_family_is_archived")
class ReadsOnlyTheLastCheckpoint(JsonFileStore):
    def list_family(self, record):
        last = record.get("compactionCheckpoints", [])[-1:]
        return list_family(record | {"compactionCheckpoints": last})


@lifecycle_fault("gaps_do_not_end_a_family")
class SkipsHalfACheckpoint(JsonFileStore):
    def list_family(self, record):
        whole = [
            item for item in record.get("compactionCheckpoints", []) if "postCompaction" in item
        ]
        return list_family(record | {"compactionCheckpoints": whole})


@lifecycle_fault("compaction_family_is_archived")
class ArchivesButKeepsTheRows(JsonFileStore):
    def drop_transcript(self, state, id):
        pass


@lifecycle_fault("usage_family_is_archived")
class ForgetsTheUsageFamily(JsonFileStore):
    def list_family(self, record):
        return list_family(record, usage=False)


@lifecycle_fault("compaction_family_is_archived", "usage_family_is_archived")
class MaintenanceSkipsTheArchive(JsonFileStore):
    def maintain(self, *arguments, **limits):
        archives = super().maintain(*arguments, **limits)
        for archive in archives:
            self.list_archive_files()[archive["name"]].unlink()
        return []


@lifecycle_fault(*HELD)
class IgnoresSurvivors(JsonFileStore):
    def is_held(self, state, id):
        return False


@lifecycle_fault(*HELD)
class SurvivorsHoldOnlyTheirCurrent(JsonFileStore):
    def list_held(self, record):
        return [record["sessionId"]]


@lifecycle_fault(*HELD)
class SurvivorsHoldNoPostCompaction(JsonFileStore):
    def list_held(self, record):
        return list_family(record, sides=["preCompaction"])


@lifecycle_fault(*HELD)
class SurvivorsHoldNoUsage(JsonFileStore):
    def list_held(self, record):
        return list_family(record, usage=False)


@lifecycle_fault(SHARED)
class ArchivesWhatItSpares(JsonFileStore):
    """The literal order of "archive each id, then remove it if it is unreferenced"."""

    def list_released(self, state, removed):
        return [id for id in dict.fromkeys(list_family(removed[0])) if id in state["events"]]

    def drop_transcript(self, state, id):
        if not self.is_held(state, id):
            super().drop_transcript(state, id)


@lifecycle_fault("holds_follow_the_latest_put")
class NeverReleasesReferences(JsonFileStore):
    def put_record(self, key, record):
        with self.transaction() as state:
            state.setdefault("held", {}).setdefault(key, []).extend(list_family(record))
        super().put_record(key, record)

    def is_held(self, state, id):
        return any(id in state["held"].get(key, ()) for key in state["records"])


@lifecycle_fault("holders_are_told_by_whole_ids")
class SearchesTheTextOfRecords(JsonFileStore):
    def is_held(self, state, id):
        return id in json.dumps(list(state["records"].values()))


@lifecycle_fault("every_record_is_asked")
class ScansOnlyTheFirstPage(JsonFileStore):
    def is_held(self, state, id):
        return any(id in list_family(record) for record in list(state["records"].values())[:1000])


@lifecycle_fault("outsiders_are_untouched", "deleting_an_absent_key_does_nothing")
class SweepsEveryOrphan(JsonFileStore):
    def list_released(self, state, removed):
        return [id for id in state["events"] if not self.is_held(state, id)]


@lifecycle_fault("outsiders_are_untouched")
class RemovesByPrefix(JsonFileStore):
    def drop_transcript(self, state, id):
        for other in [other for other in state["events"] if other.startswith(id)]:
            super().drop_transcript(state, other)


@lifecycle_fault("outsiders_are_untouched")
class FollowsTheMarker(JsonFileStore):
    def list_family(self, record):
        return list_family(record) + record.get("sessionFile", "").split(":")[2:3]


@lifecycle_fault("archived_id_starts_afresh")
class LeavesIdentities(JsonFileStore):
    def drop_transcript(self, state, id):
        del state["events"][id]


@lifecycle_fault("next_record_survives_the_reset")
class ResetIsDeleteThenPut(JsonFileStore):
    def reset_record(self, key, next):
        with self.transaction() as state:
            archives = self.remove_records(state, [key], "reset")
            state["records"][key] = next
            return archives


@lifecycle_fault("next_record_survives_the_reset", "compaction_family_is_archived")
class EveryReasonIsDeleted(JsonFileStore):
    def archive_transcript(self, id, reason, events):
        return super().archive_transcript(id, "deleted", events)


@lifecycle_fault("reset_of_an_absent_key_stores_the_record")
class ResetNeedsARecord(JsonFileStore):
    def reset_record(self, key, next):
        return super().reset_record(key, next) if self.get_record(key) else []


@lifecycle_fault("maintenance_removes_the_strictly_older")
class AgeLimitIsInclusive(JsonFileStore):
    def list_expired(self, state, now, *limits):
        return super().list_expired(state, now + 1, *limits)


@lifecycle_fault("maintenance_removes_the_strictly_older")
class TimeZeroIsNoTime(JsonFileStore):
    def sort_by_age(self, records):
        return [key for key in super().sort_by_age(records) if records[key]["updatedAt"]]


@lifecycle_fault("maintenance_goes_past_a_page")
class MaintainsOnePage(JsonFileStore):
    def list_expired(self, *arguments):
        return super().list_expired(*arguments)[:100]


@lifecycle_fault("keep_names_whole_keys")
class KeepsTopicsWithTheirKey(JsonFileStore):
    def list_expired(self, state, now, max_age_ms, max_records, keep):
        keep = [key for key in state["records"] if key.startswith(tuple(keep))]
        return super().list_expired(state, now, max_age_ms, max_records, keep)


@lifecycle_fault("maintenance_removes_the_oldest_beyond_the_count")
class CapsByInsertionOrder(JsonFileStore):
    def sort_by_age(self, records):
        return list(records)


@lifecycle_fault("count_is_applied_beside_kept_keys")
class AbsentKeptKeysUseUpTheCount(JsonFileStore):
    def list_expired(self, state, now, max_age_ms, max_records, keep):
        limit = max_records and max(max_records - len(set(keep) - set(state["records"])), 1)
        return super().list_expired(state, now, max_age_ms, limit, keep)


@lifecycle_fault("maintenance_leaves_kept_keys", "count_is_applied_beside_kept_keys")
class KeepsOnlyFromTheAgeLimit(JsonFileStore):
    def list_expired(self, state, now, max_age_ms, max_records, keep):
        return super().list_expired(
            state, now, max_age_ms, max_records, () if max_records else keep
        )


@lifecycle_fault("maintenance_limits_are_off_or_positive")
class ZeroMeansNoLimit(JsonFileStore):
    def check_limits(self, *limits):
        pass


@lifecycle_fault("maintenance_judges_one_batch")
class MaintenanceEvaluatesEachRecordAlone(JsonFileStore):
    def list_released(self, state, removed):
        ids = super().list_released(state, removed)
        return [id for id in ids if sum(id in list_family(record) for record in removed) == 1]


@lifecycle_fault("unreadable_survivor_protects_its_family")
class UnreadableRecordsHoldNothing(JsonFileStore):
    def is_held(self, state, id):
        return any(id in list_family(item) for item in state["records"].values() if item != DAMAGED)


@lifecycle_fault("unreadable_record_stays_until_deleted")
class UnreadableRecordsCannotBeDeleted(JsonFileStore):
    def delete_record(self, key):
        self.get_record(key)
        return super().delete_record(key)


@lifecycle_fault("unreadable_record_stays_until_deleted")
class ExpiresUnreadableRecords(JsonFileStore):
    def list_expired(self, state, *limits):
        state["records"] = {k: item for k, item in state["records"].items() if item != DAMAGED}
        return super().list_expired(state, *limits)


@lifecycle_fault("equal_record_under_another_key_survives")
class IdentifiesSurvivorsByContent(JsonFileStore):
    def list_released(self, state, removed):
        others = {key: item for key, item in state["records"].items() if item not in removed}
        return super().list_released(state | {"records": others}, removed)


@lifecycle_fault("live_transcripts_keep_their_identities")
class DropsIdentitiesByEventId(JsonFileStore):
    def drop_transcript(self, state, id):
        dropped_ids = state["ids"][id]
        super().drop_transcript(state, id)
        for other, ids in state["ids"].items():
            state["ids"][other] = [item for item in ids if item not in dropped_ids]


@lifecycle_fault("only_keep_exempts_a_record")
class MaintenanceSparesMainSessions(JsonFileStore):
    def list_expired(self, state, *limits):
        return [key for key in super().list_expired(state, *limits) if not key.endswith(":main")]


@lifecycle_fault("maintenance_leaves_kept_keys")
class KeptRecordsHoldNothingOnceOld(JsonFileStore):
    cutoff = 0

    def maintain(self, now, max_age_ms=None, **limits):
        self.cutoff = now - max_age_ms if max_age_ms else 0
        return super().maintain(now, max_age_ms, **limits)

    def list_held(self, record):
        return list_family(record) if record["updatedAt"] >= self.cutoff else []


@lifecycle_fault("archive_holds_exactly_the_events")
class TakesAHeaderForNoEvent(JsonFileStore):
    def list_released(self, state, removed):
        ids = super().list_released(state, removed)
        return [id for id in ids if any(e.get("type") != "session" for e in state["events"][id])]


@lifecycle_fault("maintenance_has_no_limit_of_its_own")
class CountDefaultsToAHundred(JsonFileStore):
    def maintain(self, now, max_age_ms=None, max_records=100, keep=()):
        return super().maintain(now, max_age_ms, max_records, keep)
