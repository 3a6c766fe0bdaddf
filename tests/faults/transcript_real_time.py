"""Stores that lose nothing and keep each caller's order, but break real-time order."""

import itertools
import threading
import time

from tests.faults import IN_MEMORY, fault
from tests.faults.transcript_bases import DictStore, take_last

_THREAD = threading.local()
_BLOCKS = itertools.count(step=1000)


class Numbered(DictStore):
    """Messages are read in the order of the number that their batch drew."""

    def add_records(self, stored, records):
        number = self.draw_number()
        stored += [(number, record) for record in records]

    def select_records(self, records, last):
        return take_last([record for _, record in sorted(records, key=lambda row: row[0])], last)


@fault(
    "transcript",
    caught_by=["callers_race_through_a_long_session", "handles_race_on_threads"],
    lacks=IN_MEMORY,
    racy=True,
)
class CachesSequenceBlocks(Numbered):
    """As a PostgreSQL sequence with CACHE 1000 does for each connection."""

    def draw_number(self):
        if not getattr(_THREAD, "unused", None):
            start = next(_BLOCKS)
            _THREAD.unused = list(reversed(range(start, start + 1000)))
        return _THREAD.unused.pop()


@fault("transcript", caught_by=["callers_race_on_one_handle"], lacks=IN_MEMORY, racy=True)
class OrdersBySkewedClocks(Numbered):
    """The clock of each thread but the main one is behind, by less than 50 milliseconds."""

    def draw_number(self):
        is_main = threading.current_thread() is threading.main_thread()
        return time.monotonic() - (0 if is_main else threading.get_native_id() % 50 * 0.001)


@fault("transcript", caught_by=["handles_race_on_threads"], lacks=IN_MEMORY, racy=True)
class RepeatsARecentRead(DictStore):
    """A thread that polls a session gets its previous result every other time."""

    def read(self, session_id, last=None):
        if last is not None or threading.current_thread() is threading.main_thread():
            return super().read(session_id, last)
        key, records = vars(_THREAD).pop("cached", (None, None))
        if key != (self, session_id):
            with self.lock:
                records = list(self.sessions.get(session_id, ()))
            _THREAD.cached = (self, session_id), records
        return list(map(self.decode, records))

    def append(self, session_id, messages):
        vars(_THREAD).pop("cached", None)
        super().append(session_id, messages)
