from toy_contract import CONTRACT, Counters, Reading

from sessiontck.conformance.kit import Case, Suite, check

SUITE = Suite(CONTRACT, __name__)


@check("counters.increment")
def increments_add_up(case: Case[Counters]) -> None:
    store = case.open()
    store.increment("a", 2)
    store.increment("a", 3)
    case.assert_equal(store.get_reading("a"), Reading("a", 5))
