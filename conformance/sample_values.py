"""The classes of values and ids that the spec defines, with examples of each.

These are shared, and a faulty store may alter what it is given: pass a `clone`.
"""

import re
from collections.abc import Callable

from sessiontck.spec.values import Json, JsonObject

_PORTABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")


def is_portable(session_id: str) -> bool:
    return _PORTABLE.fullmatch(session_id) is not None and session_id != "recent"


def make_nested(depth: int, *, lists: bool = False) -> JsonObject:
    """A message with `depth` levels of containers, its own included."""
    value: Json = "core"
    for _ in range(depth - 1):
        value = [value] if lists else {"in": value}
    return {"content": value}


def _wrap_values(*values: Json) -> list[JsonObject]:
    """Return a message for each value, and one more that nests all of them."""
    inside = {"role": "tool", "content": [{"type": "result", "values": list(values)}]}
    return [*({"role": "user", "content": value} for value in values), inside]


def _wrap_texts(*texts: str) -> list[JsonObject]:
    return [*_wrap_values(*texts), dict.fromkeys(texts, 1), {"content": dict.fromkeys(texts, 1)}]


def is_text_sample(messages: list[JsonObject]) -> bool:
    """Whether `messages` exist for their texts, rather than for other JSON values."""
    texts = [text for message in messages if isinstance(text := message.get("content"), str)]
    return len(texts) == len(messages) or messages == _wrap_texts(*texts)


def _wrap_objects(*objects: JsonObject) -> list[JsonObject]:
    return [*objects, *_wrap_values(*objects)]


# Fields that a store might treat as its own columns or as control fields.
_RESERVED_FIELDS = (
    *("id", "_id", "uuid", "key", "seq", "_seq", "index"),
    *("idx", "n", "rowid", "session", "sessionId", "session_id", "ts"),
    *("_ts", "time", "timestamp", "createdAt", "created_at", "updatedAt", "type"),
    *("kind", "op", "role", "name", "data", "payload", "body"),
    *("value", "message", "messages", "items", "metadata", "meta", "_meta"),
    *("version", "v", "_v", "crc", "checksum", "batch", "commit"),
    *("end", "deleted", "_deleted", "tombstone", "partial", "ttl"),
)

ORDINARY: dict[str, list[JsonObject]] = {
    "text": _wrap_texts(
        "na\xefve caf\xe9",
        "\u4f1a\u8a71\u306e\u8a18\u9332",
        "\U0001f9ea \U0001f469\u200d\U0001f52c \U0010ffff",
        "cafe\u0301 \u212b \ufb01 \u1e9b\u0323",
        "\u202eright to left\u202c \u200b\xad",
        "\ufeffstarts with a BOM",
        "\ufffd \ufffe \uffff \ue000",
        "\u0130stanbul STRASSE stra\xdfe",
    ),
    "line-breaks": _wrap_texts(
        "one\ntwo\n\nthree\n",
        "one\r\ntwo\rthree\r",
        "one\u2028two\u2029three",
        "one\x85two",
        "one\x0btwo\x0cthree\x1cfour\x1dfive\x1esix",
        "".join(map(chr, [*range(1, 32), *range(127, 160)])),
        "\x1b[31mred\x1b[0m",
    ),
    "spaces": _wrap_texts("", " ", "  both ends  ", "\ttab\t", "two  spaces", "\xa0\u3000"),
    "punctuation": _wrap_texts(
        'it\'s "quoted" and `ticked`',
        "back\\slash, at the end too\\",
        "\\u0000 \\ud83d \\n \\\\n \\x00",
        "100% %s %(a)s %41 {0} {{a}} ${A} $1 ? :a",
        "~/notes $HOME ${PATH} %PATH%",
        "<think>aside</think> <|endoftext|> [INST]",
        "'); -- /* , | ; =1+1",
        "<b>&amp;</b> ]]> <!--",
        '"}\n{"a": 1},]',
    ),
    "empty-and-falsy": [
        {},
        {"role": "assistant"},
        *_wrap_values(None, False, 0, "", [], {}, [None], [[]], {"a": None}, {"a": {}}),
        {"role": "assistant", "content": None, "tool_calls": [], "refusal": False, "name": ""},
    ],
    "integers": _wrap_values(
        True, 1, -1, 255, 2**31 - 1, 2**31, -(2**31) - 1, 2**32, 1767225600001, 2**53, -(2**53)
    )
    + _wrap_values(2**53 - 1, 1 - 2**53),
    "doubles": _wrap_values(
        *(0.1, 0.1 + 0.2, -2.5, 1 / 3, 1767225600.1234567, 1e-7, 1.2345678901234567e-30),
        *(1e22, 1.5e300, 1.7976931348623157e308, 2.2250738585072014e-308, 5e-324),
    ),
    "text-like-data": _wrap_texts(
        *("123", "007", "1.0", "1e3", "null", "true", "None", "NaN", "-Infinity", "undefined"),
        *("{}", "[]", '{"a": 1}', '"text"', "yes", "~", "aGVsbG8=", "0x1f"),
        *("2026-01-02", "2026-01-02T03:04:05Z", "2026-01-02T03:04:05.678+05:30"),
        *("/Date(0)/", "data:image/png;base64,AAAA", "123E4567-E89B-42D3-A456-426614174000"),
        # Parsing and serializing changes each of these.
        *("data:text/plain;charset=utf-8;base64,aGk=", "data:image/png;base64,AAB="),
        *("data:image/png;base64,AAAA\nAAAA", "HTTPS://Example.com:443/a/../%7eb?"),
        *("base64:AAAA", "b64:AAAA", "gz:AAAA", "json:1", "sha256:00", "__NULL__", "[REDACTED]"),
        *("sk-" + "x" * 32, "password=not-a-secret", "someone@example.com"),
    ),
    "keys": _wrap_objects(
        {"a.b": 1, "a": {"b": 2}, "a/b": 3, "a[0]": 4, "$a": 5, "@a": 6, "_a": 7, "__a": 8},
        {"0": "a", "1": "b"},
        {"password": "a", "api_key": "b", "token": "c", "authorization": "d", "secret": "e"},
        {"0": "a", "1": "b", "10": "c", "-1": "d", "01": "e"},
        {"key": 1, "Key": 2, "KEY": 3, "key ": 4, "toolCallId": 5, "tool_call_id": 6},
        {"caf\xe9": 1, "cafe\u0301": 2, "k" * 300: 3},
        {"__proto__": {"a": 1}, "constructor": 2, "toJSON": 3, "__class__": "a", "self": 4},
    ),
    "codec-markers": _wrap_objects(
        *({key: "datetime", "value": "2026-01-02"} for key in ("__type__", "__type", "_type")),
        *(
            {key: "bytes", "data": "AAAA", "value": "AAAA"}
            for key in ("$type", "__type__", "@type")
        ),
        *({key: "AAAA"} for key in ("__bytes__", "$binary", "$ref", "$oid", "__blob__", "_ref")),
        *({key: [1, 2]} for key in ("__tuple__", "__set__", "py/tuple", "$set")),
        *({key: "2026-01-02T03:04:05"} for key in ("__datetime__", "$date")),
        {"__bytes_encoded__": True, "data": "AAAA"},
        {"type": "Buffer", "data": [1, 2]},
        {"lc": 1, "type": "not_implemented", "id": ["no", "such", "thing"]},
        {"lc": 2, "type": "constructor", "id": ["decimal", "Decimal"], "args": ["1"]},
        {"$numberLong": "1"},
    ),
    "unknown-fields": [
        *({name: f"my {name}" for name in _RESERVED_FIELDS}, dict.fromkeys(_RESERVED_FIELDS, 7)),
        *(dict.fromkeys(_RESERVED_FIELDS, True), dict.fromkeys(_RESERVED_FIELDS)),
        {"role": "critic", "content": [{"type": "hologram", "x-new": {"deep": [1]}}], "x": 1},
    ],
    "conversation": [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": "An answer before any question."},
        {"role": "user", "content": "First half,"},
        {"role": "user", "content": "second half."},
        {"role": "assistant", "content": [{"type": "thinking", "text": "Hm", "signature": "c2ln"}]},
        {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"arguments": '{ "a":1 }'}}]},
        {"role": "tool", "tool_call_id": "answers-no-call", "content": "ok"},
        {"role": "user", "content": [{"type": "image", "source": {"data": "AAAA" * 600}}]},
        {"role": "user", "content": [{"type": "text", "text": "one block"}]},
        {"role": "system", "content": "Be briefer."},
        {"role": "developer", "content": [{"type": "text", "text": "a", "cache_control": {}}]},
        *({"role": "assistant", "content": blank} for blank in ("", " ", None)),
        {"role": "assistant", "content": []},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c2", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c2"}]},
        {"type": "function_call", "call_id": "c3", "arguments": '{"cut', "status": "incomplete"},
        {"type": "function_call_output", "call_id": "c3", "output": ""},
        *({"role": role, "content": "a"} for role in ("human", "ai", "model", "function", "User")),
        *({"type": kind} for kind in ("session", "header", "summary", "reasoning", "delete")),
    ],
    "deep-and-wide": [
        make_nested(32),
        make_nested(32, lists=True),
        {"content": [3, 1, 2, 1, "a", None, [1], {"a": 1}]},
        {"content": list(range(1100))},
        {f"field{number}": number for number in range(300)},
    ],
}

UNFINISHED: list[JsonObject] = [
    {"role": "user", "content": "A question that got no answer."},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "type": "function"}]},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c2", "input": {}}]},
    {"type": "function_call", "call_id": "c3", "arguments": "{}", "status": "in_progress"},
]
"""Ordinary too: messages that leave a turn open when a session ends on them."""

LARGE: dict[str, Callable[[], JsonObject]] = {
    "ascii": lambda: {"content": "".join(map("{:07x} ".format, range(2**17)))},
    "multibyte": lambda: {"content": "a\xe9\u20ac\U0001f9ea" * (2**20 // 10), "name": "n" * 1000},
}
"""Ordinary too: strings of 1 MiB."""

NUL = _wrap_texts("a\x00b", "\x00", "ends in \x00")
LONE_SURROGATES = _wrap_texts(
    "cut \ud83d", "\ude00 rest", "\udc80\udcff", "\udc00\ud800", "a\ud800b"
)
AWKWARD: dict[str, list[JsonObject]] = {
    "nul": NUL,
    "lone-surrogates": LONE_SURROGATES,
    "deep": [make_nested(depth) for depth in (33, 65, 101, 129, 190, 199, 201, 256, 400, 600)]
    + [make_nested(depth, lists=True) for depth in (101, 300, 900, 1100)],
}
"""Each is exact or refused."""

BIG_INTEGERS = _wrap_values(2**53 + 1, -(2**53) - 1, 2**63 + 1, 2**64 + 1, -(2**63) - 1, 10**30 + 1)

_LONG = "x" * 127
_UUID = "123e4567-e89b-42d3-a456-426614174abc"

PORTABLE_IDS: dict[str, list[str]] = {
    "case": ["chat", "Chat", "CHAT", _UUID, _UUID.upper(), _UUID.replace("-", "")],
    "separators": [
        *("chat:a_b", "chat:a:b", "chat::a:b", "chat__a_b", "chat_a_b"),
        *("chat-a-b", "chat.a.b", "chatab", "chat_3Aa"),
    ],
    "prefixes": ["s", "s1", "s10", "s:", "s:1", "s:meta", "s.", "s..", "s.1", "s-1", "s_", "a:s"],
    "numbers": ["7", "007", "7.0", "7e0", "0x7", "0", "00", "9" * 20, "9" * 19 + "8"],
    "long": [_LONG, f"{_LONG}a", f"{_LONG}b", f"a{_LONG}", "A:" * 64, "x" * 64, "x" * 36],
    "file-names": [
        *("log", "log.json", "log.jsonl", "log.jsonl.jsonl", "log.tmp", "log.lock", "log.bak"),
        *("log.db", "log.db-wal", "index", "index.json", "meta", "lock", "sessions", "CON", "nul"),
    ],
    "words": ["null", "None", "true", "undefined", "default", "constructor", "all", "select"],
    # Each pair collides under a common 32-bit hash: CRC-32, FNV-1a, Java's.
    "weak-hashes": ["plumless", "buckeroo", "costarring", "liquid", "Aa", "BB"],
}
"""Groups of ids that collide if a store normalizes them. Each must be accepted."""

OTHER_IDS: dict[str, list[str]] = {
    "spaces": [
        *("a", "a ", " a", "a b", "a  b", "a_b", "a+b"),
        *("a%20b", "a\t", "a\n", "a\nb", "", " "),
    ],
    "wildcards": ["abc", "a%", "a_c", "a*", "a?c", "a[b]c", "%", "*", "_", "a.c", "a.*", "{abc}"],
    "url": ["a", "a/b", "a%2Fb", "a%2fb", "a%252Fb", "a?x", "a#x", "a/", "a;x", "%61", "recent"],
    "paths": ["a", "b", "a/b", "a//b", "a\\b", "a_b", "a/./b", "a/../b", "./a", ".a", ".", ".."],
    "quotes": ["a", "a'", 'a"', "a''", "a' OR '1'='1", "a\\", "a,b", "a|b", "-a", "__proto__"],
    "unicode": [
        *("cafe", "caf\xe9", "cafe\u0301", "CAF\xc9", "caf\xe8"),
        *("caf_", "caf?", "caf", "\uff43afe"),
        *("cafe\u200b", "\ufeffcafe", "\U0001f9ea", "\U0001f9eb", "a\u2028b", "\u4f1a", "\u8a71"),
    ],
    "long-and-broken": [f"{char}{'x' * 200}" for char in ("\x00", "\ud83d", "\ud83e", "\ufffd")],
    "broken-text": ["a", "a\x00", "a\x00b", "a\x00c", "a\ud83d", "a\udc80", "a\ufffd", "a?"],
    "long": [
        *("x" * 128, "x" * 128 + "a", "x" * 128 + "b", "x" * 255 + "a", "x" * 255 + "b"),
        *("x" * 3000 + "a", "x" * 3000 + "b", "\xe9" * 200 + "a", "\xe9" * 200 + "b"),
    ],
}
"""Groups of ids of which a store may refuse any that is not portable."""
