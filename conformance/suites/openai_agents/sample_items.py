"""Input items of the Responses API, as the SDK's runner stores them."""

from sessiontck.spec.contracts.openai_agents import Item

_IMAGE_URL = "data:image/png;base64," + "iVBORw0KGgo+/A==" * 40
_TEXT = {"type": "input_text", "text": "Which platform? \u99c5 \U0001f686\n"}
_IMAGE = {"type": "input_image", "image_url": _IMAGE_URL, "detail": "low"}
_FILE = {"type": "input_file", "filename": "fares.pdf", "file_data": "JVBERi0xLjQK"}
_CITATION = {
    "type": "url_citation",
    "url": "https://example.com/?line=7&day=1",
    "title": "Timetable",
    "start_index": 0,
    "end_index": 8,
}
_LOGPROB = {"token": "P", "bytes": [80], "logprob": -0.000123456789, "top_logprobs": []}
_COMPLETED = {"status": "completed"}
_PLACEHOLDER_ID = "__fake_id__"
"""The SDK's id for every output item of a Chat Completions model."""


def _make_reply(item_id: str, text: str, **part_fields: object) -> Item:
    part = {"type": "output_text", "text": text, "annotations": [], **part_fields}
    return {"type": "message", "id": item_id, "role": "assistant", "content": [part], **_COMPLETED}


def _make_call(call_id: str, arguments: str, **fields: object) -> Item:
    call = {"type": "function_call", "name": "find_train", "call_id": call_id}
    return {**call, "arguments": arguments, **fields}


def _make_output(call_id: str, output: object) -> Item:
    return {"type": "function_call_output", "call_id": call_id, "output": output}


CONVERSATIONS: dict[str, list[Item]] = {
    "messages": [
        {"role": "system", "content": "Answer briefly."},
        {"role": "developer", "type": "message", "content": [_TEXT]},
        {"role": "user", "content": ""},
        {"role": "user", "content": [_TEXT, _IMAGE, _FILE]},
        _make_reply("msg_9", "Platform 4", annotations=[_CITATION], logprobs=[_LOGPROB]),
        _make_reply("msg_3", "") | {"status": "incomplete", "phase": "commentary"},
        _make_reply("msg_1", "") | {"content": [{"type": "refusal", "refusal": "I cannot."}]},
        {"role": "assistant", "content": '{"platform": 4}'},
    ],
    "function-calls": [
        {"role": "user", "content": "When is the next train?"},
        _make_call("call_b", '{ "to":"Gen\\u00e8ve",  "after": 9.50 }', id="fc_2", **_COMPLETED),
        _make_call("call_a", "{}", id="fc_1", namespace="rail"),
        _make_call("call_c", '{"to": "Be'),
        _make_output("call_a", "null"),
        _make_output("call_b", [_TEXT, _IMAGE]) | {"id": None, "status": None},
        _make_output("call_c", ""),
        _make_call("call_unanswered", ""),
    ],
    "reasoning": [
        _make_output("call_before_compaction", "42"),
        {"type": "compaction", "id": "cmp_1", "encrypted_content": "gAAAAAB-compacted_=="},
        {"type": "reasoning", "id": "rs_2", "summary": [], "encrypted_content": "gAAAAAB-one_=="},
        {
            "type": "reasoning",
            "id": "rs_1",
            "summary": [{"type": "summary_text", "text": "**Comparing routes**"}],
            "content": [{"type": "reasoning_text", "text": "The direct one is faster."}],
            "encrypted_content": None,
        },
        {"type": "item_reference", "id": "msg_1"},
    ],
    "hosted-tools": [
        {"type": "web_search_call", "id": "ws_1", **_COMPLETED}
        | {"action": {"type": "search", "query": "rail strike"}},
        {"type": "file_search_call", "id": "fs_1", "queries": ["fares"], **_COMPLETED}
        | {"results": [{"file_id": "file_1", "score": 1.0, "attributes": {"public": False}}]},
        {"type": "computer_call", "id": "cu_1", "call_id": "call_1", "pending_safety_checks": []}
        | {"action": {"type": "click", "button": "left", "x": 0, "y": 480}, **_COMPLETED},
        {"type": "computer_call_output", "call_id": "call_1"}
        | {"output": {"type": "computer_screenshot", "image_url": _IMAGE_URL}},
        {"type": "image_generation_call", "id": "ig_1", "result": None, "status": "failed"},
        {"type": "mcp_approval_request", "id": "mcpr_1", "server_label": "rail"}
        | {"name": "book", "arguments": "{}"},
        {"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": False},
        {"type": "custom_tool_call", "call_id": "call_2", "name": "sql", "input": "SELECT '%s'"},
        {"type": "custom_tool_call_output", "call_id": "call_2", "output": "0"},
    ],
    "chat-completions": [
        {"role": "user", "content": "Again"},
        _make_call("call_0", "{}", id=_PLACEHOLDER_ID, provider_data={"thought_signature": "c2ln"}),
        _make_output("call_0", "late"),
        _make_reply(_PLACEHOLDER_ID, "It is late.")
        | {"provider_data": {"model": "m", "usage": {"input_tokens": 31, "cached_tokens": 0}}},
        {"role": "user", "content": "Again"},
        {"role": "user", "content": "Again"},
        _make_call("call_0", "{}", id=_PLACEHOLDER_ID),
        _make_output("call_0", "late"),
    ],
}

ALL_ITEMS = [item for conversation in CONVERSATIONS.values() for item in conversation]
