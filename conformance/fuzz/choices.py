"""Where programs get their choices: from `random` to search, and from recorded indexes to shrink.

Drawing from Hypothesis costs more than a call to an in-memory store. So every choice is an index
into a short sequence whose first item is the simplest, and a failure's indices are what is shrunk.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import TypeVar

from sessiontck.conformance import sample_values
from sessiontck.reference.codec import MAX_ID_LENGTH
from sessiontck.spec.values import Json, JsonObject, marshal_json

_T = TypeVar("_T")

ChoiceIndexes = list[int]

_MAX_SAMPLE_BYTES = 200
_ORDINARY_DEPTH = 32
_AWKWARD_TEXT = re.compile("[\0\ud800-\udfff]")


def _select_small_samples(classes: Mapping[str, list[JsonObject]]) -> list[list[JsonObject]]:
    """The example checks cover sizes. Large values would only slow every read here."""
    groups = (
        [m for m in group if len(marshal_json(m)) < _MAX_SAMPLE_BYTES] for group in classes.values()
    )
    return list(filter(None, groups))


_ORDINARY = _select_small_samples(sample_values.ORDINARY)
_AWKWARD = [
    *_select_small_samples({"nul": sample_values.NUL, "cut": sample_values.LONE_SURROGATES}),
    [sample_values.make_nested(40)],
]
_PLAIN_IDS = ["s", "t", "u", "v", "w"]
_PORTABLE_IDS = [_PLAIN_IDS, *sample_values.PORTABLE_IDS.values()]
_OTHER_IDS = [
    [id for id in group if 0 < len(id) <= MAX_ID_LENGTH]
    for group in sample_values.OTHER_IDS.values()
]
_PLAIN_KINDS = ("numbered",) * 8 + ("repeated", "tool")
_KINDS = (*_PLAIN_KINDS, "sample", "sample")


class Choices(ABC):
    """The choices of one program. The first few select its small pools, which every step shares.

    A plain program has only ids and values that no store gets wrong by themselves.
    """

    def __init__(self, is_plain: bool) -> None:
        self.is_plain = is_plain
        self.number = 0
        """Of the step being drawn. It makes that step's messages distinct."""
        self.handles = range(self.choose_from((1, 2, 2, 3)))
        count = self.choose_from((2, 2, 3, 4))
        group = _PLAIN_IDS if is_plain else self.choose_from(_PORTABLE_IDS)
        self.portable_ids = self.ids = self._choose_distinct(group, count)
        if not is_plain and self.one_in(4):
            self.ids = self._choose_distinct(self.choose_from(_OTHER_IDS), count)
        self._ordinary = self.choose_from(_ORDINARY)
        self._any = self.choose_from(_AWKWARD) if self.one_in(8) else self._ordinary

    @abstractmethod
    def choose_from(self, options: Sequence[_T]) -> _T:
        """One of no more than 256."""

    def one_in(self, times: int) -> bool:
        return self.choose_from(range(times)) == times - 1

    def draw_message(self) -> JsonObject:
        """Sometimes awkward, in one program out of eight."""
        return self._draw_from_samples(self._any)

    def draw_ordinary_message(self) -> JsonObject:
        return self._draw_from_samples(self._ordinary)

    def _draw_from_samples(self, values: list[JsonObject]) -> JsonObject:
        kind = self.choose_from(_PLAIN_KINDS if self.is_plain else _KINDS)
        if kind == "numbered":
            return {"content": f"m{self.number}"}
        if kind == "repeated":
            return {"content": "again"}
        if kind == "tool":
            mark = "t" if self.is_plain else "\U0001f9ea"
            return {"role": "tool", "content": f"{mark}{self.number}"}
        return {"content": f"m{self.number}", "value": self.choose_from(values)}

    def _choose_distinct(self, group: list[str], count: int) -> list[str]:
        left = list(group)
        return [left.pop(self.choose_from(range(len(left)))) for _ in range(count)]


class RandomChoices(Choices):
    def __init__(self, random: Random, is_plain: bool) -> None:
        self.indexes: ChoiceIndexes = []
        self._random = random.random
        super().__init__(is_plain)

    def choose_from(self, options: Sequence[_T]) -> _T:
        index = int(self._random() * len(options))
        self.indexes.append(index)
        return options[index]


class ReplayedChoices(Choices):
    """Indexes that have run out give the simplest choice."""

    def __init__(self, indexes: ChoiceIndexes, is_plain: bool) -> None:
        self.indexes: Iterator[int] = iter(indexes)
        super().__init__(is_plain)

    def choose_from(self, options: Sequence[_T]) -> _T:
        return options[min(next(self.indexes, 0), len(options) - 1)]


def is_awkward(value: Json, depth: int = 0) -> bool:
    """Whether a store may refuse to write this."""
    if isinstance(value, str):
        return _AWKWARD_TEXT.search(value) is not None
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if not isinstance(value, list | tuple):
        return False
    return depth >= _ORDINARY_DEPTH or any(is_awkward(item, depth + 1) for item in value)
