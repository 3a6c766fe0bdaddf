"""LangChain's message classes and their fields, and the methods that only its histories have."""

from copy import deepcopy
from typing import Any

from sessiontck.conformance.kit import Case, assert_one_of, check
from sessiontck.conformance.suites.common.chat.client import (
    MODES,
    assert_round_trip,
    build_model,
    get_model_type,
    open_client,
)
from sessiontck.conformance.suites.langchain.client import ID_PREFIX
from sessiontck.spec.contracts.chat_messages import ChatMessage
from sessiontck.spec.contracts.langchain import ChatHistories, import_messages

_Sample = list[tuple[str, dict[str, Any]]]

_BASIC_TYPES = ("SystemMessage", "HumanMessage", "AIMessage")
_CALLS = [
    {"name": "search", "args": {"query": "a", "limit": 0, "tags": [], "from": None}, "id": "c2"},
    {"name": "now", "args": {}, "id": "c1"},
]
_BLOCKS = [
    {"type": "text", "text": "What is this?", "cache_control": {"type": "ephemeral"}},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}},
    "a bare string",
    {"type": "image", "base64": "AAAA" * 600, "mime_type": "image/png"},
    {"type": "thinking", "thinking": "Hm", "signature": "c2ln"},
]
_USAGE = {"input_tokens": 7, "output_tokens": 0, "total_tokens": 7}


def _on_basic_types(**fields: Any) -> _Sample:
    return [(name, fields) for name in _BASIC_TYPES]


# A sample has one field or class that an old release may lack, so that the others are tested.
_SAMPLES: dict[str, _Sample] = {
    "roles": _on_basic_types() * 2,
    "custom-role": [("ChatMessage", {"role": role}) for role in ("critic", "user", "human")],
    "function": [("FunctionMessage", {"name": "search"})],
    "name": _on_basic_types(name="alice"),
    "id": [(name, {"id": f"{ID_PREFIX}{9 - n}"}) for n, name in enumerate(_BASIC_TYPES)],
    "blocks": [
        *_on_basic_types(content=_BLOCKS),
        *(("AIMessage", {"content": blocks}) for blocks in ([], [{"type": "text", "text": "a"}])),
    ],
    "response-metadata": _on_basic_types(
        response_metadata={"model_name": "m", "logprobs": None, "token_usage": {"cost": 0.5}}
    ),
    "tool-result": [("ToolMessage", {"tool_call_id": "answers-no-call", "content": ""})],
    "tool-calls": [
        ("AIMessage", {"content": "", "tool_calls": _CALLS}),
        ("ToolMessage", {"tool_call_id": "c1", "name": "now", "content": _BLOCKS[:2]}),
        ("ToolMessage", {"tool_call_id": "c2", "content": '{"hits": []}'}),
        ("AIMessage", {"tool_calls": _CALLS[:1]}),
    ],
    "invalid-tool-calls": [
        ("AIMessage", {"invalid_tool_calls": [{"name": "f", "args": "{", "id": "c", "error": "e"}]})
    ],
    "artifact": [
        ("ToolMessage", {"tool_call_id": "c1", "artifact": artifact})
        for artifact in ({"rows": [[1, None]]}, "text", 0, [0])
    ],
    "status": [("ToolMessage", {"tool_call_id": "c1", "status": "error"})],
    "usage": [
        ("AIMessage", {"usage_metadata": _USAGE}),
        ("AIMessage", {"usage_metadata": _USAGE | {"input_token_details": {"cache_read": 4}}}),
    ],
}


def _build_message(type_name: str, **fields: Any) -> ChatMessage:
    message_type = get_model_type(import_messages(), type_name)
    return build_model(message_type, **{"content": "text", **deepcopy(fields)})


@check("chat.fields", each=_SAMPLES)
def message_fields_are_kept(case: Case[ChatHistories], sample: _Sample) -> None:
    assert_round_trip(
        open_client(case), lambda: [_build_message(name, **fields) for name, fields in sample]
    )


@check("chat.repeats-kept")
def messages_with_one_id_are_kept(case: Case[ChatHistories]) -> None:
    """A prompt's messages, ids included, may be added to several sessions, and to one twice."""
    assert_round_trip(
        open_client(case),
        lambda: [_build_message("AIMessage", content=text, id=f"{ID_PREFIX}1") for text in "aab"],
    )


@check("langchain.chunks", each=MODES)
def streamed_reply_is_kept(case: Case[ChatHistories], mode: str) -> None:
    client = open_client(case, mode)
    client.add("s", [_build_message("AIMessageChunk", tool_calls=_CALLS)])
    reply = client.reopen().read("s")
    allowed = [
        [_build_message(name, tool_calls=_CALLS)] for name in ("AIMessageChunk", "AIMessage")
    ]
    assert_one_of(client.encode(reply), map(client.encode, allowed))


@check("langchain.sequence", each=MODES)
def batch_may_be_a_tuple(case: Case[ChatHistories], mode: str) -> None:
    client = open_client(case, mode)
    add_batch = client.store.add_messages if mode == "sync" else client.store.aadd_messages
    add_batch("s", tuple(client.make_messages(1, 2)))
    add_batch("s", tuple(client.make_messages(3)))
    client.assert_stored({"s": client.make_messages(1, 2, 3)})


@check("langchain.convenience-methods")
def convenience_methods_add_strings(case: Case[ChatHistories]) -> None:
    client = open_client(case, "sync")
    client.store.add_user_message("s", " question ")
    client.store.add_ai_message("s", "")
    expected = [client.make_message(" question "), client.make_message("", "assistant")]
    client.assert_stored({"s": expected})


@check("langchain.convenience-methods")
def convenience_methods_add_messages(case: Case[ChatHistories]) -> None:
    def make_turn() -> list[ChatMessage]:
        # The releases whose methods took only strings had no `tool_calls` either.
        answer = _build_message("AIMessage", tool_calls=_CALLS)
        return [_build_message("HumanMessage", name="alice"), answer]

    client, (question, answer) = open_client(case, "sync"), make_turn()
    client.store.add_user_message("s", question)
    client.store.add_ai_message("s", answer)
    client.assert_stored({"s": make_turn()})
