"""Stores that look before they take the lock, and act on what they saw."""

from tests.faults.lifecycle_support import JsonFileStore, lifecycle_fault, widen_race_window


class Hasty(JsonFileStore):
    """A delete in which one step goes by the state as it was just before the lock."""

    def delete_record(self, key):
        seen = self.load()
        seen["records"].pop(key, None)
        widen_race_window()
        with self.transaction() as state:
            state["seen"] = seen
            made = self.remove_records(state, [key], "deleted")
            del state["seen"]
            return made


@lifecycle_fault("removal_racing_appends_loses_no_event", racy=True)
class ArchivesWhatItReadEarlier(Hasty):
    def list_released(self, state, removed):
        ids = super().list_released(state, removed)
        state["events"] |= {id: state.get("seen", state)["events"][id] for id in ids}
        return ids


@lifecycle_fault(
    "last_two_holders_removed_at_once_archive_once",
    "removal_racing_a_new_holder_spares_its_id",
    racy=True,
)
class AsksSurvivorsBeforeTheLock(Hasty):
    def is_held(self, state, id):
        return super().is_held(state.get("seen", state), id)


@lifecycle_fault("maintenance_racing_a_put_keeps_the_new_record", racy=True)
class PicksTheExpiredBeforeTheLock(JsonFileStore):
    def maintain(self, now, max_age_ms=None, max_records=None, keep=()):
        keys = self.list_expired(self.load(), now, max_age_ms, max_records, keep)
        widen_race_window()
        with self.transaction() as state:
            return self.remove_records(state, keys, "deleted")


@lifecycle_fault("racing_repeats_of_an_event_store_one", racy=True)
class ChecksIdentityBeforeTheLock(JsonFileStore):
    def append_event(self, session_id, event):
        if self.claim_event_id(self.load(), session_id, event):
            widen_race_window()
            with self.transaction() as state:
                self.claim_event_id(state, session_id, event)
                state["events"].setdefault(session_id, []).append(event)


@lifecycle_fault("racing_repeats_of_an_event_store_one", racy=True)
class LeavesARepeatToTheOtherClient(JsonFileStore):
    def append_event(self, session_id, event):
        with self.transaction() as state:
            state.setdefault("arriving", []).append(event)
        widen_race_window()
        with self.transaction() as state:
            if state["arriving"].count(event) == 1 and self.claim_event_id(
                state, session_id, event
            ):
                state["events"].setdefault(session_id, []).append(event)


@lifecycle_fault(
    "removal_racing_a_new_holder_spares_its_id", "removal_racing_appends_loses_no_event", racy=True
)
class LetsGoOfTheLockHalfWay(JsonFileStore):
    def delete_record(self, key):
        with self.transaction() as state:
            ids = self.list_released(state, [state["records"].pop(key)])
        transcripts = state["events"]
        widen_race_window()
        with self.transaction() as state:
            made = [self.archive_transcript(id, "deleted", transcripts[id]) for id in ids]
            for id in ids:
                self.drop_transcript(state, id)
        return made
