"""Stores in which one record costs as much as all of them."""

from sessiontck.adapters import builtin, memory
from tests.faults import IN_MEMORY, fault

CAUGHT_BY = ["cost_ignores_other_records"]


@fault("lifecycle", caught_by=CAUGHT_BY, lacks=IN_MEMORY, cleanup=memory.delete_location)
class GetScansFromTheNewest:
    def __init__(self, location):
        self.store = builtin.memory.lifecycle(location)
        self.keys = {}

    def __getattr__(self, name):
        return getattr(self.store, name)

    def put_record(self, key, record):
        self.keys[key] = True
        self.store.put_record(key, record)

    def get_record(self, key):
        is_known = any(item == key for item in reversed(self.keys))
        return self.store.get_record(key) if is_known else None


@fault("lifecycle", caught_by=CAUGHT_BY, lacks=IN_MEMORY, cleanup=memory.delete_location)
class PutCopiesTheIndex(GetScansFromTheNewest):
    def put_record(self, key, record):
        self.keys = self.keys | {key: True}
        self.store.put_record(key, record)

    def get_record(self, key):
        return self.store.get_record(key)


@fault("lifecycle", caught_by=CAUGHT_BY)
def get_scans_the_table(location):
    store = builtin.sqlite.lifecycle(location)
    get_record = store.get_record

    def scan_and_get(key):
        query = "SELECT count(*) FROM session_entries WHERE lower(session_key) = ?"
        store.database.value(query, [key])
        return get_record(key)

    store.get_record = scan_and_get
    return store
