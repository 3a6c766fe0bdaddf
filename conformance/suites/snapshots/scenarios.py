"""End-to-end scenarios: saving, loading and restoring a live session preserves its context."""

from collections.abc import Callable
from functools import partial
from itertools import count

from sessiontck.conformance.kit import Violation, assert_json_equal, check, require
from sessiontck.conformance.suites.snapshots.support import (
    SnapshotsCase,
    get_turn_flush,
    load_saved,
    make_message,
)
from sessiontck.reference.session import Session
from sessiontck.spec.contracts.snapshots import SnapshotStore
from sessiontck.spec.errors import StoreError
from sessiontck.spec.values import JsonObject, deep_copy


class Application:
    """Holds one live session. `reopen` returns the store to use after a restart."""

    def __init__(
        self, store: SnapshotStore, reopen: Callable[[SnapshotStore], SnapshotStore]
    ) -> None:
        self._store, self._reopen = store, reopen
        self._ids = (f"e{n}" for n in count())
        self.session = self._make_session("s")

    def append_messages(self, texts: str) -> None:
        for text in texts.split():
            self.session.append(make_message(text))

    def save(self) -> None:
        self._store.save(deep_copy(self.session.to_snapshot()))

    def restart_process(self) -> None:
        self._store = self._reopen(self._store)
        try:
            self._restore_session(self.session.id, load_saved(self._store, self.session.id))
        except StoreError as error:
            raise Violation(f"the loaded snapshot cannot be restored: {error}") from None

    def fork_session(self, id: str) -> None:
        source = self.session.to_snapshot()
        metadata = source["metadata"] | {"parentSessionId": source["id"]}
        self._restore_session(id, {**source, "metadata": metadata})

    def assert_context(self, summary: str | None, texts: str) -> None:
        context: JsonObject = {"messages": [make_message(text) for text in texts.split()]}
        context |= {} if summary is None else {"summary": summary}
        assert_json_equal(self.session.build_context(), context, "the restored context")

    @property
    def is_incremental(self) -> bool:
        return get_turn_flush(self._store) == "incremental"

    def _make_session(self, id: str) -> Session:
        return Session(id, clock=count(100).__next__, new_id=self._ids.__next__)

    def _restore_session(self, id: str, source: JsonObject) -> None:
        self.session = self._make_session(id)
        self.session.restore_entries(source["entries"], source["metadata"], source.get("leafId"))


def _compact_cap_and_resume(app: Application) -> None:
    app.append_messages("m1 m2 m3 m4 m5 m6")
    app.session.record_compaction("first", [make_message("m5"), make_message("m6")])
    app.save()
    app.session.cap_stored_history(1)
    app.append_messages("m7 t1 m8 m9")
    app.session.set_title("Mine", "custom")
    app.save()
    app.restart_process()
    app.assert_context("first", "m5 m6 m7 t1 m8 m9")
    require(not app.session.set_title("Auto", "ai"), "the title has lost its rank of custom")
    app.session.compact("second", 6)
    app.append_messages("m10")
    app.save()
    app.restart_process()
    app.assert_context("second", "m10")
    app.session.clear_context()
    app.save()
    app.session.set_replacement_strip_eligibility(lambda _: app.is_incremental)
    app.session.purge_cleared_history()
    app.append_messages("m11 m12 m13")
    app.save()
    app.restart_process()
    app.assert_context(None, "m11 m12 m13")


def _branch_between_compactions(app: Application) -> None:
    app.session.set_replacement_strip_eligibility(lambda _: app.is_incremental)
    app.append_messages("m1 m2")
    app.session.record_compaction("first", [make_message("m2")])
    app.append_messages("m3")
    between = app.session.leaf_id or ""
    app.save()
    app.session.record_compaction("second", [make_message("m3")])
    app.save()
    app.restart_process()
    app.assert_context("second", "m3")
    try:
        app.session.branch(between)
    except StoreError as error:
        raise Violation(f"branch failed on the restored session: {error}") from None
    app.assert_context("first", "m2 m3")
    app.append_messages("m4")
    app.save()
    app.restart_process()
    app.assert_context("first", "m2 m3 m4")


def _fork_and_append(app: Application) -> None:
    app.append_messages("m1 m2 m3 m4")
    app.session.record_compaction("first", [make_message("m3"), make_message("m4")])
    app.append_messages("m5")
    app.save()
    source = app.session
    app.fork_session("fork")
    app.append_messages("m6")
    app.save()
    app.restart_process()
    app.assert_context("first", "m3 m4 m5 m6")
    ids = [entry["id"] for entry in app.session.entries()]
    assert_json_equal(ids, [f"e{n}" for n in range(7)], "the list of the fork's entry ids")
    app.session = source
    app.restart_process()
    app.assert_context("first", "m3 m4 m5")


Scenario = tuple[Callable[[Application], None], JsonObject]
SCENARIOS: dict[str, Scenario] = {
    "compact-cap-resume": (_compact_cap_and_resume, {}),
    "through-a-window": (_compact_cap_and_resume, {"max_load_entries": 2}),
    "go-back": (_branch_between_compactions, {}),
    "fork": (_fork_and_append, {}),
}


@check("snapshots.context-survives", each=SCENARIOS, name="context_is_what_it_was")
def context_survives_restart(case: SnapshotsCase, scenario: Scenario) -> None:
    run_scenario, options = scenario
    run_scenario(Application(case.open(**options), partial(case.reopen, **options)))
