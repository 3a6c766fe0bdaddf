"""Real graphs on the saver. Not tested unless the `langgraph` package is installed."""

import operator
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from sessiontck.conformance.kit import BackendError, check, require
from sessiontck.conformance.suites.langgraph.client import APIS, Client, SaverCase
from sessiontck.conformance.suites.langgraph.records import import_name, make_config
from sessiontck.spec.contract import Operation
from sessiontck.spec.validation import make_array

_GRAPH_OPERATIONS = {
    "invoke": Operation(writes=True, async_name="ainvoke"),
    "update_state": Operation(writes=True, async_name="aupdate_state"),
    "get_state": Operation(async_name="aget_state"),
    "get_state_history": Operation(make_array({}), async_name="aget_state_history"),
}
_THREAD = make_config("t", None)


class _Answers(TypedDict, total=False):
    answers: list[Any]


class _State(_Answers, total=False):
    log: Annotated[list[Any], operator.add]


def _create_builder(case: SaverCase, state_type: Any, **nodes: Callable[[Any], Any]) -> Any:
    builder = import_name("langgraph.graph:StateGraph")(state_type)
    # Otherwise the user's environment could send the kit's runs to a tracing service.
    case.exits.enter_context(import_name("langsmith:tracing_context")(enabled=False))
    for name, node in nodes.items():
        builder.add_node(name, node)
    return builder


def _compile_graph(client: Client, builder: Any) -> Any:
    return client.wrap(builder.compile(client.native_saver), _GRAPH_OPERATIONS, "graph")


@check("langgraph.resume", each=APIS, needs=["threads"], profile="standard")
def graph_resumes_after_interrupts(case: SaverCase, api: str) -> None:
    """A subgraph asks two questions, beside two parallel tasks that must run only once."""
    interrupt, command, send = (
        import_name(f"langgraph.types:{name}") for name in ("interrupt", "Command", "Send")
    )
    message = import_name("langchain_core.messages:AIMessage")(content="planned", id="m1")
    client, runs = Client(case, api), list[str]()

    def run_node(name: str, entry: Any) -> _State:
        runs.append(name)
        return {"log": [entry]}

    inner = _create_builder(
        case,
        _Answers,
        prepare=lambda _: run_node("prepare", None) and {"answers": [b"prepared"]},
        ask=lambda state: {"answers": [*state["answers"], interrupt("1?"), interrupt("2?")]},
    )
    inner.set_entry_point("prepare").add_edge("prepare", "ask")
    builder = _create_builder(
        case,
        _State,
        plan=lambda _: run_node("plan", message),
        work=lambda number: run_node(f"work {number}", number),
        review=inner.compile(),
    )
    builder.set_entry_point("plan").add_edge("plan", "review")
    builder.add_conditional_edges("plan", lambda _: [send("work", 1), send("work", 2)])

    graph = _compile_graph(client, builder)
    graph.invoke({"log": ["input"]}, _THREAD)
    for question, answer in (("1?", "yes"), ("2?", "no")):
        client.reopen()
        graph = _compile_graph(client, builder)
        questions = [
            item.value for task in graph.get_state(_THREAD).tasks for item in task.interrupts
        ]
        case.assert_equal(questions, [question], "the pending interrupts")
        graph.invoke(command(resume=answer), _THREAD)
    state = graph.get_state(_THREAD)
    expected = {"log": ["input", message, 1, 2], "answers": [b"prepared", "yes", "no"]}
    case.assert_equal([state.values, list(state.next)], [expected, []], "the state and next nodes")
    case.assert_equal(sorted(runs), ["plan", "prepare", "work 1", "work 2"], "the nodes that ran")


@check("langgraph.resume", each=APIS, needs=["threads"], profile="standard")
def graph_resumes_after_an_error_and_forks(case: SaverCase, api: str) -> None:
    client, run_counts = Client(case, api), Counter[str]()

    def fail_once(_: _State) -> _State:
        run_counts["second"] += 1
        if run_counts["second"] == 1:
            raise ValueError("the node fails on purpose")
        return {"log": ["second"]}

    builder = _create_builder(case, _State, first=lambda _: {"log": ["first"]}, second=fail_once)
    builder.set_entry_point("first").add_edge("first", "second")
    try:
        _compile_graph(client, builder).invoke({"log": ["input"]}, _THREAD)
    except BackendError:
        if not run_counts:
            raise
    client.reopen()
    graph = _compile_graph(client, builder)
    require(any(task.error for task in graph.get_state(_THREAD).tasks), "the node's error is lost")
    logs = [["input", "first", "second"], ["input", "first"], ["input"], []]
    case.assert_equal(graph.invoke(None, _THREAD), {"log": logs[0]})
    history = graph.get_state_history(_THREAD)
    case.assert_equal([state.values.get("log", []) for state in history], logs, "the history")
    fork = graph.update_state(history[1].config, {"log": ["edited"]}, "first")
    case.assert_equal(graph.invoke(None, fork), {"log": ["input", "first", "edited", "second"]})
    case.assert_equal(graph.get_state(history[0].config).values, {"log": logs[0]})


@check("langgraph.delta-channels", each=APIS, needs=["threads"], profile="standard")
def delta_channel_survives_copying_and_pruning(case: SaverCase, api: str) -> None:
    def concatenate(log: list[int] | None, batches: list[list[int]]) -> list[int]:
        return [*(log or ()), *(number for batch in batches for number in batch)]

    channel = import_name("langgraph.channels:DeltaChannel")(concatenate, snapshot_frequency=4)

    class State(TypedDict):
        log: Annotated[list[int], channel]

    builder = _create_builder(case, State, count=lambda state: {"log": [len(state["log"])]})
    client = Client(case, api)
    graph = _compile_graph(client, builder.set_entry_point("count"))
    for number in (0, 2, 4):
        graph.invoke({"log": [number]}, _THREAD)
    thread_ids = ["t", "u"] if client.try_optional("copy_thread", "t", "u") else ["t"]
    client.try_optional("prune", ["t"])
    client.reopen()
    graph = _compile_graph(client, builder)
    for thread_id in thread_ids:
        reply = graph.invoke({"log": [6]}, make_config(thread_id, None))
        case.assert_equal(reply, {"log": list(range(8))})
