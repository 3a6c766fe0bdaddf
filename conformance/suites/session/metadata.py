"""Checks of a session's metadata and panels."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple, get_args

from sessiontck.conformance.kit import (
    assert_json_equal,
    assert_one_of,
    assert_same_items,
    check,
    require,
)
from sessiontck.conformance.suites.session.support import (
    SessionCase,
    assert_fields,
    create_session,
    make_message,
    make_metadata,
    pick_keys,
    require_session,
)
from sessiontck.spec.contracts.session import TitleSource
from sessiontck.spec.values import Json, JsonObject, deep_copy

_OUTRANKED = {("custom", "ai"), ("custom", "derived"), ("ai", "derived")}
_ABSENT: list[Json] = [None, []]


@check("session.title", name="a_lower_rank_keeps_off_the_title")
def title_respects_source_rank(case: SessionCase) -> None:
    store = case.open()
    for first, second in product(get_args(TitleSource), repeat=2):
        session = require_session(store.create_session(f"{first}-{second}"))
        assert_json_equal(session.set_title("", first), True)
        is_accepted = (first, second) not in _OUTRANKED
        assert_json_equal(session.set_title("Second", second), is_accepted)
        title, source = ("Second", second) if is_accepted else ("", first)
        assert_fields(session.metadata(), title=title, titleSource=source)


@check("session.title")
def the_same_title_can_rise_in_rank(case: SessionCase) -> None:
    session = create_session(case)
    session.set_title("Suggested", "ai")
    assert_json_equal(session.set_title("Suggested", "custom"), True)
    assert_json_equal(session.set_title("Auto", "ai"), False)


@check("session.title")
def the_rank_of_a_title_survives_a_restore(case: SessionCase) -> None:
    session = create_session(case)
    session.restore_entries([], make_metadata([], title="Mine", titleSource="custom"))
    assert_json_equal(session.set_title("Auto", "ai"), False)
    assert_json_equal(session.metadata().get("title"), "Mine", "the title")
    session.restore_entries([], make_metadata([], title="No source"))
    assert_json_equal(session.set_title("Auto", "derived"), True)


@check("session.flags")
def flags_can_be_undone(case: SessionCase) -> None:
    session = create_session(case)
    flags = ["archived", "pinned", "pinGroup"]
    session.set_pinned(True)
    assert_json_equal(pick_keys(session.metadata(), ["pinned", "pinGroup"]), {"pinned": True})
    session.set_archived(True)
    for group_on_unpinning in ([], ["ignored"]):
        session.set_pinned(True, "work")
        assert_fields(session.metadata(), archived=True, pinned=True, pinGroup="work")
        session.set_pinned(False, *group_on_unpinning)
        assert_json_equal(pick_keys(session.metadata(), flags), {"archived": True, "pinned": False})
    session.set_archived(False)
    assert_json_equal(pick_keys(session.metadata(), flags), {"archived": False, "pinned": False})


@check("session.tags")
def tags_do_not_repeat(case: SessionCase) -> None:
    session = create_session(case)
    session.add_tag("old")
    session.set_tags(["b", "a", "b", "B"])
    assert_same_items(session.metadata()["tags"], ["b", "a", "B"], "the tags")
    session.add_tag("a")
    session.add_tag("c")
    assert_same_items(session.metadata()["tags"], ["b", "a", "B", "c"], "the tags")
    session.set_tags([])
    assert_json_equal(session.metadata()["tags"], [], "the tags")


@check("session.settings")
def each_setting_keeps_the_others(case: SessionCase) -> None:
    session = create_session(case)
    assert_json_equal(session.get_turn_count(), None)
    assert_one_of(session.get_input_history(), _ABSENT)
    session.restore_entries([], make_metadata([], config={"modelId": "m", "turnCount": 7}))
    assert_json_equal(session.get_turn_count(), 7)
    session.set_sdk_version("1.2.3")
    session.set_input_history(["again", "again"])
    session.set_turn_count(0)
    assert_json_equal(session.get_turn_count(), 0)
    config = {"modelId": "m", "turnCount": 0, "inputHistory": ["again", "again"]}
    assert_fields(session.metadata(), sdkVersion="1.2.3", config=config)


@check("session.settings")
def input_history_is_the_last_hundred(case: SessionCase) -> None:
    session = create_session(case)
    prompts = [f"prompt {number}" for number in range(101)]
    session.set_input_history(list(prompts))
    assert_json_equal(session.get_input_history(), prompts[1:])
    session.set_turn_count(3)
    session.set_input_history([])
    assert_one_of(session.get_input_history(), _ABSENT)
    assert_json_equal(session.metadata().get("config"), {"turnCount": 3}, "the config")


@check("session.metadata-copy", each={"metadata": False, "to_snapshot": True})
def metadata_is_a_deep_copy(case: SessionCase, from_snapshot: bool) -> None:
    session = create_session(case)
    session.set_tags(["a"])
    session.set_input_history(["a"])
    expected = deep_copy(session.metadata())
    copy = session.to_snapshot()["metadata"] if from_snapshot else session.metadata()
    case.add_note("the caller mutates the title, the tags and the input history in that reply")
    copy["title"] = "changed"
    for nested in (copy["tags"], copy.get("config", {}).get("inputHistory")):
        if isinstance(nested, list):
            nested.append("changed")
    assert_json_equal(session.metadata(), expected)


class _Panel(NamedTuple):
    name: str
    make_item: Callable[[int], JsonObject]
    item_count: int
    kept_indexes: range


_EDIT = {"operation": "edit", "addedLines": 0, "removedLines": 0}
_AGENT = {"name": "panel", "status": "done"}
_DRAFT = {"name": "panel", "text": ""}
_TURN = {"model": "panel", "status": "done", "toolCount": 0, "elapsedMs": 0}
_PANELS = [
    _Panel("todo_list", lambda n: {"title": f"panel {n}", "turn": n}, 250, range(250)),
    _Panel(
        "edited_files", lambda n: _EDIT | {"path": f"panel {n}", "timestamp": 60 - n}, 52, range(50)
    ),
    _Panel("subagents", lambda n: _AGENT | {"id": str(n), "startedAt": n}, 102, range(2, 102)),
    _Panel("drafts", lambda n: _DRAFT | {"id": str(n), "savedAt": 60 - n}, 52, range(50)),
    _Panel("turn_summaries", lambda n: _TURN | {"turn": n, "completedAt": n}, 202, range(2, 202)),
]


@check("session.panels", each={panel.name: panel for panel in _PANELS})
def a_panel_keeps_its_newest_items(case: SessionCase, panel: _Panel) -> None:
    session = create_session(case)
    for other in _PANELS:
        if other is not panel:
            getattr(session, f"set_{other.name}")([other.make_item(0)])
    read, write = getattr(session, f"get_{panel.name}"), getattr(session, f"set_{panel.name}")
    assert_one_of(read(), _ABSENT)
    write([panel.make_item(number) for number in range(panel.item_count)])
    assert_json_equal(read(), [panel.make_item(number) for number in panel.kept_indexes])
    write([panel.make_item(0)])
    session.append(make_message("a"))
    session.record_compaction("a", [])
    session.clear_context(purge=True)
    assert_json_equal(read(), [panel.make_item(0)])
    write([])
    assert_json_equal(read(), [])


@check("session.panels-apart")
def panels_stay_out_of_the_snapshot(case: SessionCase) -> None:
    store = case.open()
    session, other = (require_session(store.create_session(id)) for id in ("s", "other"))
    session.append(make_message("a"))
    for panel in _PANELS:
        getattr(session, f"set_{panel.name}")([panel.make_item(0)])
        require("panel" not in repr(session.to_snapshot()), f"the snapshot has {panel.name}")
        assert_one_of(getattr(other, f"get_{panel.name}")(), _ABSENT)
