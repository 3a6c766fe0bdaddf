"""A correct row store for faults to override, one method each."""

from functools import partial

from sessiontck.adapters import builtin, memory
from sessiontck.adapters.memory import delete_location, get_shared
from tests.faults import IN_MEMORY, fault

rows_fault = partial(
    fault,
    "rows",
    lacks=IN_MEMORY,
    cleanup=delete_location,
    damage=builtin.memory.get_damage_hook("rows"),
)


class Rows:
    def __init__(self, location):
        self.inner = memory.open_rows(location)
        self.shared_state = get_shared(location, dict)  # Whatever else a fault stores.

    def __getattr__(self, name):
        return getattr(self.inner, name)
