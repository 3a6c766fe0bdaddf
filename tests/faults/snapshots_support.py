"""Correct snapshot stores of both kinds, for faults to override."""

from functools import partial

from sessiontck.adapters import builtin, memory
from sessiontck.adapters.memory import delete_location, get_shared
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots, MemoryArchives
from sessiontck.reference.snapshots.whole import MemoryStorage, Shelf, WholeSnapshots
from tests.faults import IN_MEMORY, fault

_in_memory = partial(fault, "snapshots", lacks=IN_MEMORY, cleanup=delete_location)
whole_fault = partial(_in_memory, damage=builtin.memory.get_damage_hook("snapshots"))
incremental_fault = partial(_in_memory, damage=builtin.memory.get_damage_hook("rows"))


class Whole(WholeSnapshots):
    def __init__(self, location, **options):
        self.shelf = Shelf(get_shared(location, MemoryStorage))
        self.shared_state = get_shared(location, dict)  # Whatever else a fault stores.
        super().__init__(self.shelf, **options)

    def peek_snapshot(self, id):
        """The snapshot, without the handle taking note of its revision."""
        record = self.shelf.get(self._workspace(), id)
        return record and record.snapshot


class Incremental(IncrementalSnapshots):
    open_rows = staticmethod(memory.open_rows)

    def __init__(self, location, **options):
        archives = get_shared(location, MemoryArchives)
        super().__init__(self.open_rows(location), archives=archives, **options)


def merge_metadata(snapshot, **fields):
    return snapshot | {"metadata": snapshot["metadata"] | fields}
