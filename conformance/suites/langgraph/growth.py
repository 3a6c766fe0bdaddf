"""Memory that reads retain."""

from sessiontck.conformance.kit import check
from sessiontck.conformance.suites.common.retained_memory import assert_reads_retain_no_memory
from sessiontck.conformance.suites.langgraph.client import SaverCase
from sessiontck.conformance.suites.langgraph.records import make_config


@check("langgraph.read-memory", profile="standard", in_process=True)
def reads_of_absent_threads_retain_no_memory(case: SaverCase) -> None:
    saver = case.open()

    def read_thread(thread_id: str) -> None:
        read = saver.list if int(thread_id[-1]) % 2 else saver.get_tuple
        read(make_config(thread_id))

    assert_reads_retain_no_memory(case, read_thread)
