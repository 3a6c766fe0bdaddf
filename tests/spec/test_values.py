import io

import pytest

from sessiontck import Adapter
from sessiontck.spec.jsonlines import Line, read_lines
from sessiontck.spec.values import ABSENT, find_difference, same


@pytest.mark.parametrize(
    ("actual", "expected"),
    [({"a": 1, "b": 2}, {"b": 2, "a": 1}), (1, 1.0), (1.0, 1), (10**23, 1e23), (0, -0.0)],
)
def test_same(actual, expected):
    assert same(actual, expected)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (1, True),
        ([False], [0]),
        ({}, {"a": None}),
        ("caf\xe9", "cafe\u0301"),
        (float(2**53), 2**53 + 1),
        (10**400, 1e300),
        ((1,), [1]),
        ({1: "a"}, {"1": "a"}),
        (b"a", "a"),
    ],
)
def test_not_same(actual, expected):
    assert not same(actual, expected)


def test_first_difference_is_in_document_order_at_any_depth():
    actual, expected = {"a": [1], "b": 1}, {"a": [1, 2], "b": 2}
    for _ in range(5000):
        actual, expected = [actual], [expected]
    assert find_difference(actual, expected) == ((*[0] * 5000, "a", 1), ABSENT, 2)


def test_read_lines_accepts_bom_crlf_and_blank_lines():
    data = b'\xef\xbb\xbf{"a": 1}\r\n\r\n  \n{"a": "\xe2\x80\xa8"}'
    assert list(read_lines(io.BytesIO(data))) == [Line(1, {"a": 1}), Line(4, {"a": "\u2028"})]


@pytest.mark.parametrize(
    ("bad", "words"),
    [(b"{", "not JSON"), (b"NaN", "finite"), (b"1e999", "finite"), (b'"\xff"', "UTF-8")],
)
def test_a_bad_line_is_named_and_the_next_is_read(bad, words):
    first, second = read_lines(io.BytesIO(bad + b"\n2\n"))
    assert words in first.problem
    assert second == Line(2, 2)


def test_a_guarantee_may_be_lacked_in_one_contract():
    adapter = Adapter("a", transcript=dict, rows=dict, lacks=["rows.threads"])
    assert adapter.has_guarantee("transcript", "threads")
    assert not adapter.has_guarantee("rows", "threads")
