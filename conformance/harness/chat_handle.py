"""The proxy of a transcript store that lacks `any_json`, and so is sent only chat messages.

Each message of a check has one chat form, from which it is decoded again. So equal messages stay
equal, different ones stay different, and a store that alters a role or a text is still caught.
"""

import json
from typing import Any

from sessiontck.conformance.harness.assertions import assert_json_equal
from sessiontck.conformance.harness.handle import Handle
from sessiontck.spec.contract import Operation
from sessiontck.spec.contracts.transcript import Message

_TEXT_PREFIX, _JSON_PREFIX = "text=", "json="
ENCODING_HINT = (
    f'Without any_json, a check\'s {{"content": "T"}} is sent as the text {_TEXT_PREFIX}T, and '
    f"another object J as {_JSON_PREFIX}J. The expected and actual values are decoded."
)


class ChatHandle(Handle):
    """Records the encoded calls. Where nothing is encoded it copies nothing, so aliasing shows."""

    def _call_method(
        self, name: str, operation: Operation, /, *arguments: Any, **keywords: Any
    ) -> Any:
        if name == "append" and not all(map(is_chat_message, arguments[1])):
            arguments = arguments[0], list(map(_encode_message, arguments[1]))
        reply = super()._call_method(name, operation, *arguments, **keywords)
        if name == "read" and any(map(_has_prefix, reply)):
            return list(map(_decode_message, reply))
        return reply


def is_chat_message(message: Message) -> bool:
    """Whether `message` is sent as it is."""
    return (
        message.keys() == {"role", "content"}
        and message["role"] in ("user", "assistant")
        and isinstance(message["content"], str)
        and not _has_prefix(message)
    )


def _has_prefix(message: Message) -> bool:
    content = message.get("content")
    return isinstance(content, str) and content.startswith((_TEXT_PREFIX, _JSON_PREFIX))


def _encode_message(message: Message) -> Message:
    if is_chat_message(message):
        return message
    if message.keys() == {"content"} and isinstance(message["content"], str):
        # Not as JSON, whose escapes would keep NUL and control characters from the store.
        return {"role": "user", "content": _TEXT_PREFIX + message["content"]}
    return {"role": "assistant", "content": _JSON_PREFIX + json.dumps(message, ensure_ascii=False)}


def _decode_message(reply: Message) -> Message:
    """A text that is no message's chat form is returned as it is, and equals no expected value."""
    if not _has_prefix(reply):
        return reply
    text = reply["content"]
    message = {"content": text.removeprefix(_TEXT_PREFIX)}
    if text.startswith(_JSON_PREFIX):
        try:
            message = json.loads(text.removeprefix(_JSON_PREFIX))
        except ValueError:
            return reply
    if not isinstance(message, dict) or (sent := _encode_message(message))["content"] != text:
        return reply
    assert_json_equal(reply, sent, "a message of the reply")
    return message
