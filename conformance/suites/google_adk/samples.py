"""Values for each field of an event, as the dictionaries that ADK's models validate."""

from typing import Any

_PNG = b"\x89PNG\r\n\x1a\n\x00\xfb\xff\xfe"  # Not UTF-8, and its two base64 alphabets differ.
_DATA = {"snake_case": [1, 1.0, True, None], "camelCase": {"empty": {}, "none": None}, "s": "0"}
_FLAGS = [True, False]
_ANY = [_DATA, "text", '{"a": 1}', [1], 0, False, "", {}]
_TRANSCRIPTIONS = [{"text": "caf\xe9", "finished": True}]


def _make_content(role: str, *parts: dict[str, Any]) -> dict[str, Any]:
    return {"role": role, "parts": list(parts)}


_CONTENTS = {
    "text": [
        _make_content("user", {"text": " caf\xe9 \U0001f9ea\n"}, {"text": ""}, {"text": "null"}),
        _make_content("model", {"text": "long " * 20_000}),
        _make_content("model"),
    ],
    "tool": [
        _make_content(
            "model",
            {"function_call": {"id": "call-1", "name": "find", "args": _DATA}},
            {"function_call": {"id": "call-2", "name": "ping", "args": {}}},
        ),
        _make_content(
            "user",
            {"function_response": {"id": "call-1", "name": "find", "response": _DATA}},
            {"function_response": {"id": "call-2", "name": "ping", "response": {}}},
        ),
    ],
    "image": [
        _make_content("user", {"inline_data": {"mime_type": "image/png", "data": _PNG}}),
        _make_content("user", {"inline_data": {"mime_type": "text/plain", "data": b"abcd"}}),
        _make_content("user", {"file_data": {"mime_type": "image/png", "file_uri": "file:///a"}}),
    ],
    "thought": [_make_content("model", {"text": "a", "thought": True, "thought_signature": _PNG})],
    "code": [
        _make_content(
            "model",
            {"executable_code": {"language": "PYTHON", "code": "print(1)"}},
            {"code_execution_result": {"outcome": "OUTCOME_OK", "output": "1\n"}},
        )
    ],
}

_EVENT_FIELDS: dict[str, list[Any]] = {
    "author": ["user", "Research_Agent"],
    "avg_logprobs": [-0.123456789012345, 0.0],
    "branch": ["root.Research_Agent.child"],
    "cache_creation_token_count": [2048, 0],
    "cache_metadata": [{"fingerprint": "f1", "contents_count": 2}],
    "citation_metadata": [{"citations": [{"start_index": 0, "end_index": 5, "title": "A"}]}],
    "custom_metadata": [_DATA, {"id": "x", "timestamp": 1, "temp:k": 1}],
    "environment_id": ["environment-1"],
    "error_code": ["SAFETY", "429"],
    "error_message": ["Traceback:\n" + "frame\n" * 400],
    "finish_reason": ["STOP", "MAX_TOKENS"],
    "go_away": [{"time_left": "10s"}],
    "grounding_metadata": [
        {"web_search_queries": ["q"], "grounding_chunks": [{"web": {"title": "A"}}]}
    ],
    "input_transcription": _TRANSCRIPTIONS,
    "interaction_id": ["interaction-1"],
    "interaction_status": ["IDLE"],
    "interrupted": _FLAGS,
    "invocation_id": ["e-123e4567-e89b-42d3-a456-426614174abc", "007"],
    "isolation_scope": ["call-1"],
    "live_session_id": ["live-1"],
    "live_session_resumption_update": [{"new_handle": "handle-1", "resumable": True}],
    "logprobs_result": [{"chosen_candidates": [{"token": "a", "log_probability": -0.5}]}],
    "long_running_tool_ids": [{"call-1", "call,2"}],
    "model_version": ["model-001"],
    "node_info": [{"path": "flow/a@1", "output_for": ["flow/a@1"], "message_as_output": True}],
    "output": _ANY,
    "output_transcription": _TRANSCRIPTIONS,
    "partial": [False],
    "turn_complete": _FLAGS,
    "turn_complete_reason": ["NEED_MORE_INPUT"],
    "usage_metadata": [
        {
            "prompt_token_count": 12,
            "candidates_token_count": 0,
            "total_token_count": 12,
            "prompt_tokens_details": [{"modality": "TEXT", "token_count": 12}],
        }
    ],
    "voice_activity": [{"voice_activity_type": "ACTIVITY_START"}],
}

_ACTION_FIELDS: dict[str, list[Any]] = {
    "agent_state": [_DATA, {}],
    "artifact_delta": [{"report.v2.pdf": 0, "user:photo.png": 3}],
    "compaction": [
        {
            "start_timestamp": 1_700_000_000.123456,
            "end_timestamp": 1_700_000_001.5,
            "compacted_content": _make_content("model", {"text": "summary"}),
        }
    ],
    "end_of_agent": _FLAGS,
    "escalate": _FLAGS,
    "render_ui_widgets": [[{"id": "widget-1", "provider": "mcp", "payload": _DATA}]],
    # A standard scheme would not do: ADK's own `model_dump_json` changes its class.
    "requested_auth_configs": [{"call-1": {"auth_scheme": {"type": "custom"}}}],
    "requested_tool_confirmations": [{"call-1": {"hint": "Sure?", "payload": _DATA}}],
    "rewind_before_invocation_id": ["e-0"],
    "route": ["next", "1", 0, False, ["a", 1, True]],
    "set_model_response": _ANY,
    "skip_summarization": _FLAGS,
    "state_delta": [{"k": _DATA, "user:k": None, "app:k": 1}],
    "transfer_reason": ["billing"],
    "transfer_to_agent": ["Billing_Agent"],
}

SAMPLES: dict[str, list[dict[str, Any]]] = {
    **{f"content.{kind}": [{"content": one} for one in ones] for kind, ones in _CONTENTS.items()},
    **{name: [{name: one} for one in ones] for name, ones in _EVENT_FIELDS.items()},
    **{
        f"actions.{name}": [{"actions": {name: one}} for one in ones]
        for name, ones in _ACTION_FIELDS.items()
    },
}
"""By field, the keyword arguments of the events that set it."""
