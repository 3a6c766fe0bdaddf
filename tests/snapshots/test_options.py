"""The options `default_page_size` and `logger` of the incremental stores."""

import logging

import pytest

from sessiontck.adapters import builtin
from sessiontck.adapters.sqlite.stores import SqliteSnapshots
from sessiontck.conformance.suites.snapshots.support import make_snapshot
from sessiontck.spec.errors import InvalidInput


def test_default_page_size_applies_without_page_size(tmp_path):
    with SqliteSnapshots(tmp_path, default_page_size=2) as store:
        for session_id in "abc":
            store.save(make_snapshot("m1", id=session_id))
        page = store.list_paginated({"page": 1})
        assert (page["items"], page["pageSize"], page["totalPages"]) == (["c"], 2, 2)
        assert store.list_paginated({"page": 0, "pageSize": 3})["items"] == ["a", "b", "c"]


@pytest.mark.parametrize("size", [0, 1.5, True, "2"])
def test_invalid_default_page_size_is_refused(tmp_path, size):
    with pytest.raises(InvalidInput, match="default_page_size"):
        SqliteSnapshots(tmp_path, default_page_size=size)


@pytest.mark.parametrize("logger", [logging.getLogger("application"), None])
def test_logger_warns_of_foreign_loads_and_unknown_leaves(tmp_path, caplog, logger):
    with SqliteSnapshots(tmp_path) as owner:
        owner.save(make_snapshot([], id="foreign"))
        owner.save(make_snapshot([], id="damaged"))
    builtin.sqlite.get_damage_hook("snapshots")(tmp_path, "damaged")
    with SqliteSnapshots(tmp_path, workspace="w", logger=logger) as store:
        assert [store.load(id) for id in ("absent", "foreign", "damaged")] == [None] * 3
        store.save(make_snapshot("m1"))
        store.save(make_snapshot("m2", leaf="m1"))
        store.save(make_snapshot("m2", leaf="m9"))
    expected = [
        "session 'foreign' is outside workspace 'w'",
        "session 'damaged' is outside workspace 'w'",
        "session 's': ignored unknown leaf 'm9'",
    ]
    assert caplog.messages == (expected if logger else [])
