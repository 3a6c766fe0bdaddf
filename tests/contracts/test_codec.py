from dataclasses import dataclass
from datetime import date
from itertools import combinations
from typing import NamedTuple

import pydantic

from sessiontck.spec.codec import encode_object
from sessiontck.spec.values import deep_copy, same


class Pair(NamedTuple):
    value: object


@dataclass
class Box:
    value: object


class Model(pydantic.BaseModel):
    value: object


def make_values():
    scalars = ["a", b"a", 1, True, None, date(2026, 1, 1), {1: "a"}, {"1": "a"}, {1}, (1,), [1]]
    records = [Pair(1), Box(1), Model(value=1), {"value": 1}]
    return [*scalars, *records, *(Model(value=record) for record in records)]


def test_equal_values_encode_to_equal_plain_data():
    assert same(deep_copy(encode_object(make_values())), encode_object(make_values()))


def test_different_values_stay_different():
    pairs = combinations(map(encode_object, make_values()), 2)
    assert [pair for pair in pairs if same(*pair)] == []
