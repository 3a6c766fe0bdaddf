"""A real `Agent` is saved and restored by the framework's own session manager."""

import warnings
from pkgutil import resolve_name
from typing import Any

from sessiontck.conformance.harness.verdict import describe_error
from sessiontck.conformance.kit import Violation, check
from sessiontck.conformance.suites.strands import samples
from sessiontck.conformance.suites.strands.records import StrandsCase
from sessiontck.spec.values import JsonObject


def _restore_agent(store: object, agent_id: str) -> tuple[Any, Any]:
    """Return a session manager, and an agent whose model is never called."""
    model_base = resolve_name("strands.models.model:Model")
    methods: dict[str, Any] = dict.fromkeys(model_base.__abstractmethods__, lambda *_: {})
    model = type("UnusedModel", (model_base,), methods)()
    module = "strands.session.repository_session_manager"
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        manager = resolve_name(f"{module}:RepositorySessionManager")("s", store)
    try:
        agent = resolve_name("strands:Agent")(model, agent_id=agent_id, session_manager=manager)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Violation(f"restoring the agent raised {describe_error(error)}") from error
    return manager, agent


def _make_conversation() -> list[JsonObject]:
    question, answer = samples.make_media_messages()[:2]
    return [*samples.make_tool_turn(), question, answer, *samples.make_tool_turn()]


@check("strands.restore", in_process=True)
def agent_is_restored_as_it_was_saved(case: StrandsCase) -> None:
    store = case.open()
    manager, agent = _restore_agent(store, "default")
    for message in _make_conversation():
        manager.append_message(message, agent)
    agent.state.set("cart", [{"sku": "007"}])
    agent.conversation_manager.removed_message_count = 4
    manager.sync_agent(agent)

    store = case.reopen(store)
    case.assert_equal(_restore_agent(store, "other")[1].messages, [], "another agent's messages")
    manager, agent = _restore_agent(store, "default")
    case.assert_equal(agent.state.get(), {"cart": [{"sku": "007"}]}, "the restored state")
    case.assert_equal(agent.messages, _make_conversation()[4:], "the restored messages")
    manager.append_message(samples.make_text_message("a secret"), agent)
    manager.redact_latest_message(samples.make_text_message("[redacted]"), agent)
    agent.state.delete("cart")
    manager.sync_agent(agent)

    _, agent = _restore_agent(case.reopen(store), "default")
    case.assert_equal(agent.state.get(), {}, "the restored state")
    expected = [*_make_conversation()[4:], samples.make_text_message("[redacted]")]
    case.assert_equal(agent.messages, expected, "the restored messages")
