"""The arguments of a workload's actions: how each is drawn, and what shape it has."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sessiontck.conformance.fuzz.choices import Choices
from sessiontck.reference.codec import MAX_ID_LENGTH
from sessiontck.spec.validation import Schema
from sessiontck.spec.values import Json


class Argument(NamedTuple):
    """How to draw an argument, and the schema that validates a saved one."""

    draw: Callable[[Choices], Json]
    schema: Schema


def one_of(*options: Json) -> Argument:
    """An option that is given twice is twice as likely. Shrinking prefers the earlier."""
    return Argument(lambda choices: choices.choose_from(options), {"enum": list(options)})


def list_of(item: Argument, sizes: Sequence[int] = (1, 1, 2, 3)) -> Argument:
    draw = item.draw
    return Argument(
        lambda choices: [draw(choices) for _ in range(choices.choose_from(sizes))],
        {"type": "array", "items": item.schema, "minItems": min(sizes)},
    )


def unless_plain(usual: Argument, plain: Argument) -> Argument:
    """`plain` is `usual` without its boundary cases, for a plain program."""
    return Argument(
        lambda choices: (plain if choices.is_plain else usual).draw(choices), usual.schema
    )


def object_of(required: Mapping[str, Argument], /, **optional: Argument) -> Argument:
    """An object, with each optional field one time in four."""

    def draw(choices: Choices) -> Json:
        chosen = {**required, **{key: one for key, one in optional.items() if choices.one_in(4)}}
        return {key: one.draw(choices) for key, one in chosen.items()}

    properties = {key: one.schema for key, one in {**required, **optional}.items()}
    shape = {"properties": properties, "required": list(required), "additionalProperties": False}
    return Argument(draw, {"type": "object", **shape})


NAME: Schema = {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}
ID = Argument(lambda choices: choices.choose_from(choices.ids), NAME)
PORTABLE_ID = Argument(lambda choices: choices.choose_from(choices.portable_ids), NAME)
MESSAGE = Argument(Choices.draw_message, {"type": "object"})
ORDINARY_MESSAGE = Argument(Choices.draw_ordinary_message, {"type": "object"})
FLAG = one_of(False, True)
NUMBER = one_of(*range(6))
# Few, so that there are ties; and they sort otherwise as text, or when cut to 32 bits.
TIME = one_of(9, 10, 10, 200, 2**32 + 1, 1_767_225_600_000, 1_767_225_600_001)
PAGING = object_of(
    {"pageSize": one_of(1, 2, 3)},
    sortBy=one_of("lastActiveAt", "createdAt"),
    order=one_of("desc", "asc"),
)


def list_page_options(options: Json, total: int) -> list[Json]:
    """The options of each page of `total` sessions. With none, there is one empty page."""
    page_count = max(-(-total // options["pageSize"]), 1)
    return [{"page": index, **options} for index in range(page_count)]
