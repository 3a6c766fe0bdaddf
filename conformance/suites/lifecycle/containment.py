"""A transcript id is not a path."""

from functools import partial

from sessiontck.conformance.kit import Case, assert_json_equal, check
from sessiontck.conformance.suites.common.containment import CallFactory, assert_contained
from sessiontck.spec.contracts.lifecycle import LifecycleStore


@check("ids.contained", needs=["local_files"])
def transcript_ids_do_not_leave_the_location(case: Case[LifecycleStore]) -> None:
    """The view uses an id as the key too, so a guard on keys would shield the transcripts."""

    def open_store(inner: Case[LifecycleStore]) -> CallFactory:
        store = inner.open()
        store.append_event("s", {"text": "one"})
        return lambda id: [
            lambda: assert_json_equal(store.load_events(id), []),
            partial(store.append_event, id, {"text": "out"}),
            partial(store.put_record, "k", {"sessionId": id, "updatedAt": 1}),
            partial(store.delete_record, "k"),
        ]

    assert_contained(case, open_store)
