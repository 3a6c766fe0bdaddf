import json
from collections import OrderedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessiontck.reference import codec
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.values import marshal_json

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
tricky_text = st.text(st.sampled_from("\x00\x01\x020ad\\\ud7ff\ud800\udfff\ue000\n"), max_size=6)


@pytest.mark.parametrize(
    "value",
    [
        {"a\0": "\0", "line": "\n\r\u2028\x85\ufeff"},
        {"\ud83d": ["\udc00", "\udc00\ud800", "\\\ud800\\ud800", "é😀"]},
        [2**53 + 1, 2**63, 2**64 - 1, 2**64, 2 * 10**19 + 1, -(2**63) - 1, 10**400],
        [1e22, -0.0, 5e-324, 1.7976931348623157e308, 0.1, 1.0, True, None],
        ["\ud800", 2**64, 1e22, -0.0, 5e-324],
    ],
    ids=["controls", "surrogates", "integers", "doubles", "numbers beside a surrogate"],
)
def test_value_round_trips_through_one_line_of_utf8_json(value):
    data = codec.encode(value)
    assert marshal_json(codec.decode(data)) == marshal_json(value)
    assert json.loads(data.decode()) == value
    assert len(data.splitlines()) == 1


def test_a_subclass_of_dict_is_a_json_object():
    assert codec.encode(OrderedDict(a=[1])) == b'{"a":[1]}'


@pytest.mark.parametrize("text", ["abc", "é", "\n", "\ud800"], ids=ascii)
def test_the_size_limit_is_on_the_encoded_bytes(text):
    size = len(codec.encode([text]))
    assert codec.decode(codec.encode([text], max_bytes=size)) == [text]
    with pytest.raises(InvalidInput, match="larger"):
        codec.encode([text], max_bytes=size - 1)


def test_an_envelope_may_raise_the_depth_limit():
    value = json.loads("[" * 203 + "]" * 203)
    assert codec.decode(codec.encode(value, max_depth=203)) == value
    with pytest.raises(InvalidInput, match="202"):
        codec.encode(value, max_depth=202)


def test_repeated_reference_is_rejected_before_serialisation():
    value = ["x" * 2**20]
    for _ in range(100):
        value = [value, value]
    with pytest.raises(InvalidInput, match="64 MiB"):
        codec.encode(value)


@pytest.mark.parametrize(
    "data",
    [b"", b'{"a":', b'"\xff"', b"NaN", b"1e999", b"{}{}", b"[" * 10**5, "text", None, 7],
    ids=lambda data: repr(data)[:12],
)
def test_invalid_json_is_corrupt(data):
    with pytest.raises(Corrupt):
        codec.decode(data)


@seeded
@given(tricky_text, tricky_text)
def test_keys_are_reversible_storable_and_sort_as_their_strings(text, other_text):
    key = codec.to_key(text)
    assert codec.from_key(key) == text
    assert b"\0" not in key.encode()
    assert (key.encode() < codec.to_key(other_text).encode()) == (text < other_text)


def test_ordinary_text_is_its_own_key():
    assert codec.to_key("agent:main/é 100%\\\n") == "agent:main/é 100%\\\n"
