"""The whole snapshots in SQLite, which the built-in backends reach only through the server."""

from sessiontck import Adapter
from sessiontck.adapters import damage
from sessiontck.adapters.sqlite.stores import SqliteShelf
from sessiontck.reference.snapshots.whole import WholeSnapshots


def open_snapshots(location, *, workspace=None):
    return WholeSnapshots(SqliteShelf(location), workspace=workspace)


adapter = Adapter(
    "whole_snapshots", snapshots=open_snapshots, damage=damage.make_hook(open_snapshots)
)
