"""Stores that omit data with a future timestamp."""

import json
import time
from datetime import UTC, datetime

from sessiontck.reference.session import Session
from tests.faults import IN_MEMORY, fault, lifecycle_support, session_support
from tests.faults.rows_support import Rows, rows_fault
from tests.faults.snapshots_support import Whole, whole_fault
from tests.faults.transcript_bases import DictStore

timestamp_fault = fault("transcript", caught_by=["future_messages_are_read"], lacks=IN_MEMORY)


def is_future(value, units_per_second=1000, min_seconds=0, max_seconds=86_400):
    is_number = isinstance(value, int | float)
    return is_number and min_seconds < value / units_per_second - time.time() < max_seconds


@timestamp_fault
class HidesMinutesAheadInSeconds(DictStore):
    def is_hidden(self, message):
        return is_future(message.get("ts"), 1, max_seconds=600)

    def select_records(self, records, last):
        return super().select_records(
            [item for item in records if not self.is_hidden(json.loads(item))], last
        )


@timestamp_fault
class HidesHoursAheadInMilliseconds(HidesMinutesAheadInSeconds):
    def is_hidden(self, message):
        return is_future(message.get("metadata", {}).get("createdAt"), min_seconds=6 * 3600)


@timestamp_fault
class HidesLaterIsoText(HidesMinutesAheadInSeconds):
    def is_hidden(self, message):
        text = message.get("created_at")
        return isinstance(text, str) and text > datetime.now(UTC).isoformat()


@timestamp_fault
class ListsOnlyPastSessions(DictStore):
    def list_ids(self):
        first_items = {id: self.read(id)[0] for id in super().list_ids()}
        return [id for id, first in first_items.items() if not is_future(first.get("timestamp"), 1)]


@session_support.session_fault("future_entries_are_restored")
class HidesFutureMessages(Session):
    def visible_messages(self):
        entries = [entry for entry in self.branch_entries() if entry["type"] == "message"]
        return [entry["message"] for entry in entries if not is_future(entry["timestamp"])]


@whole_fault(caught_by=["future_entries_are_loaded"])
class LoadsOnlyPastEntries(Whole):
    def load(self, id):
        if (snapshot := super().load(id)) is not None:
            entries = [item for item in snapshot["entries"] if not is_future(item["timestamp"])]
            return snapshot | {"entries": entries}
        return None


@rows_fault(caught_by=["future_rows_are_loaded"])
class TailHasOnlyPastRows(Rows):
    def load_tail_entries(self, session_id, count):
        rows = self.right.load_tail_entries(session_id, count)
        return [row for row in rows if not is_future(row["createdAt"])]


@lifecycle_support.lifecycle_fault("future_records_are_read")
class ListsOnlyPastRecords(lifecycle_support.JsonFileStore):
    def list_records(self):
        return [
            item for item in super().list_records() if not is_future(item["record"]["updatedAt"])
        ]


@lifecycle_support.lifecycle_fault("future_messages_are_read")
class LoadsOnlyPastEvents(lifecycle_support.JsonFileStore):
    def load_events(self, session_id):
        events = super().load_events(session_id)
        return [event for event in events if not is_future(event.get("timestamp"))]
