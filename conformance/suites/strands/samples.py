"""Messages and states in the shapes that the framework writes. Each call returns new objects."""

from sessiontck.spec.values import JsonObject


def _make_media(media_format: str, data: bytes) -> JsonObject:
    return {"format": media_format, "source": {"bytes": data}}


def make_text_message(text: str, role: str = "user") -> JsonObject:
    return {"role": role, "content": [{"text": text}]}


def make_tool_turn() -> list[JsonObject]:
    tool_use = {"toolUseId": "tooluse_1", "name": "measure", "input": {"depth": 1.5, "unit": None}}
    result = {"toolUseId": "tooluse_1", "status": "error", "content": [{"json": {"tries": [1, 2]}}]}
    reasoning = {"reasoningText": {"text": "Measure first.", "signature": "c2lnbmVk"}}
    return [
        {"role": "user", "content": [{"text": "How deep?"}, {"cachePoint": {"type": "default"}}]},
        {
            "role": "assistant",
            "content": [{"reasoningContent": reasoning}, {"text": ""}, {"toolUse": tool_use}],
        },
        {"role": "user", "content": [{"toolResult": result}]},
        {"role": "assistant", "content": [{"text": "Unknown."}, {"text": "Unknown."}]},
    ]


def make_media_messages() -> list[JsonObject]:
    image = {"image": _make_media("png", b"\x89PNG\r\n" + bytes(range(256)))}
    result = {"toolUseId": "t1", "status": "success", "content": [{"image": image["image"].copy()}]}
    blocks = [
        # These bytes are valid text, and valid base64.
        {"document": {"name": "notes", **_make_media("txt", b"dGV4dA==")}},
        {"video": _make_media("mp4", b"")},
        {"image": _make_media("jpeg", bytes(range(256)) * 400)},
    ]
    return [
        {"role": "user", "content": [image, *blocks]},
        {"role": "assistant", "content": [{"reasoningContent": {"redactedContent": b"\xff\0"}}]},
        {"role": "user", "content": [{"toolResult": result}]},
    ]


def make_annotated_messages() -> list[JsonObject]:
    """A retried prompt is stored twice with one tracking id."""
    usage = {"inputTokens": 12, "outputTokens": 0, "totalTokens": 12, "cacheReadInputTokens": 7}
    metadata = {"usage": usage, "metrics": {"latencyMs": 340}, "custom": {"pinned": False}}
    tracking_id = "3f0c1f0e-5b7a-4c1d-9e2b-6a8d4c7b1a90"
    return [
        *({**make_text_message("Again?"), "tracking_id": tracking_id} for _ in range(2)),
        {**make_text_message("Yes.", "assistant"), "metadata": metadata},
    ]


def make_agent_fields(summary: JsonObject) -> JsonObject:
    """The fields of an agent that was summarized and then interrupted, with `summary` in both."""
    interrupt = {"id": "v1:approve", "name": "approve", "reason": {"cost": 3}, "response": None}
    return {
        "state": {"cart": [{"sku": "007", "count": 2}], "note": None, "done": False, "tags": {}},
        "conversation_manager_state": {
            "__name__": "SummarizingConversationManager",
            "removed_message_count": 4,
            "summary_message": summary,
        },
        "_internal_state": {
            "interrupt_state": {
                "interrupts": {"v1:approve": interrupt},
                "context": {"tool_use_message": summary},
                "activated": True,
            },
            "model_state": {"response_id": "resp_1"},
        },
    }


def make_graph_state() -> JsonObject:
    result = {"type": "agent_result", "message": make_text_message("Done.", "assistant")}
    return {
        "type": "graph",
        "id": "default",
        "status": "interrupted",
        "completed_nodes": ["plan", "draft"],
        "failed_nodes": [],
        "node_results": {"plan": {"result": result, "execution_time": 12}},
        "next_nodes_to_execute": ["review"],
        "current_task": [{"text": "Write it."}],
        "execution_order": ["plan", "draft", "plan"],
        "_internal_state": {"interrupt_state": {"activated": True, "context": {}}},
    }
