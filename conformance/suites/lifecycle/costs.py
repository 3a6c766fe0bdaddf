"""The cost of reading and writing one record, among few records and among many."""

from collections.abc import Callable
from functools import partial
from itertools import count

from sessiontck.conformance.kit import View, check
from sessiontck.conformance.suites.common.costs import assert_constant_cost
from sessiontck.conformance.suites.common.support import make_random_text
from sessiontck.conformance.suites.lifecycle.fixtures import LifecycleCase
from sessiontck.spec.contracts.lifecycle import LifecycleStore

_RECORDS_PER_STEP = 20


class _ManyRecordsWorkload:
    """A scan may stop early from either end, so old, new and absent keys are all measured."""

    item_name = "records"

    def __init__(self, case: LifecycleCase, view: View[LifecycleStore]) -> None:
        self._case, self._store = case, view.store
        self._put_record("old")

    def add_items(self, step: int) -> int:
        for index in range(_RECORDS_PER_STEP):
            self._put_record(f"other-{step}-{index}")
        return _RECORDS_PER_STEP

    def make_calls(self, stage: str) -> dict[str, Callable[[], object]]:
        indexes = count()
        return {
            "get_record of an old key": partial(self._store.get_record, "old"),
            "put_record of an old key": partial(self._put_record, "old"),
            "get_record of an absent key": partial(self._store.get_record, "unused"),
            "put_record of a new key": lambda: self._put_record(f"new-{stage}-{next(indexes)}"),
            "get_record of a new key": partial(self._store.get_record, f"new-{stage}-0"),
        }

    def _put_record(self, key: str) -> None:
        label = make_random_text(self._case, 400)
        self._store.put_record(key, {"sessionId": f"s-{key}", "updatedAt": 1, "label": label})


@check("lifecycle.record-cost", profile="standard", in_process=True)
def cost_ignores_other_records(case: LifecycleCase) -> None:
    assert_constant_cost(case, _ManyRecordsWorkload)
