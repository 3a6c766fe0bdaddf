"""LlamaIndex's roles and content blocks."""

from base64 import b64encode
from copy import deepcopy
from pathlib import Path
from typing import Any

from sessiontck.conformance.kit import check
from sessiontck.conformance.suites.common.chat.client import (
    assert_round_trip,
    build_model,
    get_model_type,
    open_client,
)
from sessiontck.conformance.suites.llama_index.client import LlamaIndexCase, import_types
from sessiontck.spec.contracts.chat_messages import ChatMessage

_Blocks = list[tuple[str, dict[str, Any]]]

# Binary fields hold base64. The URLs are never fetched.
_DATA = b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8)
_URL = "https://example.invalid/a%20b?size=1"
_TEXT = {"block_type": "text", "text": "cited"}
_SOURCE = {"title": "Manual", "source": "page 3"}

# A sample has one block class, which an old release may lack, so that the others are tested.
_SAMPLES: dict[str, _Blocks] = {
    "text": [("TextBlock", {"text": text}) for text in ("first", "", "third\n")],
    "image": [
        ("ImageBlock", {"image": _DATA, "image_mimetype": "image/webp", "detail": "low"}),
        ("TextBlock", {"text": "between"}),
        ("ImageBlock", {"url": _URL}),
        ("ImageBlock", {"path": Path(__file__)}),
    ],
    "audio": [("AudioBlock", {"audio": _DATA, "format": "wav"}), ("AudioBlock", {"url": _URL})],
    "video": [("VideoBlock", {"video": _DATA, "video_mimetype": "video/mp4", "fps": 2})],
    "document": [
        ("DocumentBlock", {"data": _DATA, "title": "a", "document_mimetype": "application/pdf"}),
        ("DocumentBlock", {"url": _URL, "title": "b"}),
    ],
    "cache-point": [("CachePoint", {"cache_control": {"type": "ephemeral", "ttl": "1h"}})],
    "citation": [
        ("CitableBlock", {**_SOURCE, "content": [_TEXT]}),
        (
            "CitationBlock",
            {**_SOURCE, "cited_content": _TEXT, "additional_location_info": {"a": 0}},
        ),
    ],
    "thinking": [
        ("ThinkingBlock", {"content": "Hm", "num_tokens": 0}),
        ("ThinkingBlock", {"additional_information": {"signature": "c2ln"}}),
    ],
    "tool-call": [
        ("ToolCallBlock", {"tool_call_id": "c2", "tool_name": "f", "tool_kwargs": {"a": None}}),
        ("ToolCallBlock", {"tool_call_id": "c1", "tool_name": "g", "tool_kwargs": '{ "a":1}'}),
    ],
}


@check("chat.fields", each=_SAMPLES)
def content_blocks_are_kept(case: LlamaIndexCase, sample: _Blocks) -> None:
    def make_messages() -> list[ChatMessage]:
        blocks = [
            build_model(get_model_type(import_types(), name), **deepcopy(fields))
            for name, fields in sample
        ]
        return [
            build_model(import_types().ChatMessage, role="assistant", blocks=blocks),
            client.make_message("result", "tool", tool_call_id="c1"),
        ]

    client = open_client(case)
    assert_round_trip(client, make_messages)


@check("chat.fields")
def roles_are_kept(case: LlamaIndexCase) -> None:
    def make_messages() -> list[ChatMessage]:
        messages = [client.make_message("text", role) for role in import_types().MessageRole]
        return [*messages, import_types().ChatMessage(role="assistant", content=None)]

    client = open_client(case)
    assert_round_trip(client, make_messages)
