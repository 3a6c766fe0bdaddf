"""A kill straight after a write."""

from sessiontck.conformance.kit import Case
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.chat.client import MODES, chat_check, open_client


@chat_check(
    "crashes.acknowledged",
    each=MODES,
    needs=["crash_safe", "durable"],
    profile="standard",
    in_process=True,
)
def every_acknowledged_write_survives_a_kill(case: Case, mode: str) -> None:
    with case.start_trial() as trial:
        write_count = len(open_client(trial, mode).list_writes())
    # Each write is the last of its process, since a later one might commit it.
    for index in range(write_count + 1):
        with start_child(case, disposable=True) as child:
            child.call(_write_without_closing, mode, index)
        case.add_note("the child is killed, with its handle open")
        client = open_client(case, mode)
        expected = client.make_messages(1, 2) if index < write_count else []
        client.assert_conversations({f"s{index}": expected})
        case.close(client.store)


def _write_without_closing(case: Case, mode: str, index: int) -> None:
    client = open_client(case, mode)
    writes = client.list_writes()
    writes[index % len(writes)](f"s{index}", client.make_messages(1, 2))
    if index == len(writes):
        client.clear(f"s{index}")
