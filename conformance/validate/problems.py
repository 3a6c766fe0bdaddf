"""Finds every problem of one file in a single pass."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from sessiontck.conformance.validate.error_messages import format_errors, format_value
from sessiontck.conformance.validate.items import Item, Position, UnusableInput, read_items
from sessiontck.conformance.validate.kinds import infer_kind, is_legacy_header
from sessiontck.reference.session.tree import find_errors
from sessiontck.spec.jsonlines import describe_duplicate_key
from sessiontck.spec.validation import get_validator
from sessiontck.spec.values import Json

_SNIFF_ITEM_COUNT = 100
_LEGACY_HINT = (
    "this looks like a legacy transcript: give its directory to `sessiontck import-legacy`"
)

_ENTRY_KIND_OF_SNAPSHOT = {"snapshot": "entry", "live-snapshot": "live-entry"}
_ID_FIELD_OF_ENTRY = {
    "entry": "id",
    "live-entry": "id",
    "entry-input": "entryId",
    "entry-row": "entryId",
}
_UNIQUE_FIELDS = {
    "entry-row": ("sessionId", "seq"),
    "session-row": ("id",),
    "workspace-row": ("id",),
    "keyed-record": ("key",),
}


class Problem(NamedTuple):
    position: Position
    text: str
    is_error: bool = True


class Validation:
    """The problems of a file of one kind. Iterate once; `count` is the items seen so far.

    `hint` is a message to print if the file is invalid.
    """

    def __init__(self, stream: IO[bytes], kind: str | None = None) -> None:
        items = read_items(stream, kind)
        first = list(islice(items, _SNIFF_ITEM_COUNT))
        kind = kind or next(filter(None, (infer_kind(item.value) for item in first)), None)
        self.hint = _LEGACY_HINT if first and is_legacy_header(first[0].value) else None
        if kind is None:
            raise UnusableInput(self.hint or "cannot infer the schema; name the kind with --as")
        self.kind = kind
        self.count = 0
        self._items = chain(first, items)

    def __iter__(self) -> Iterator[Problem]:
        return _check_items(self.kind, map(self._count_item, self._items))

    def _count_item(self, item: Item) -> Item:
        self.count += 1
        return item


class _ParentLinks:
    """The (id, parent id) pairs of one session. The rest of its entries is discarded."""

    def __init__(self) -> None:
        self.pairs: list[tuple[str, str | None]] = []
        self.positions: list[Position] = []

    def add_entry(self, position: Position, entry_id: Json, parent_id: Json) -> None:
        if isinstance(entry_id, str):
            self.pairs.append((entry_id, parent_id if isinstance(parent_id, str) else None))
            self.positions.append(position)

    def find_problems(self) -> Iterator[Problem]:
        for error in find_errors(self.pairs):
            is_error = error.kind != "missing parent"
            yield Problem(self.positions[error.position], error.text, is_error)


def _check_items(kind: str, items: Iterable[Item]) -> Iterator[Problem]:
    id_field, unique_fields = _ID_FIELD_OF_ENTRY.get(kind), _UNIQUE_FIELDS.get(kind)
    trees: defaultdict[str, _ParentLinks] = defaultdict(_ParentLinks)
    seen: set[tuple[Json, ...]] = set()
    for position, value, parse_error, duplicate_keys in items:
        for path in duplicate_keys:
            key_position = position.joinpath(*path)
            yield Problem(key_position, describe_duplicate_key(key_position.path[-1]))
        if parse_error:
            yield Problem(position, parse_error)
        elif not isinstance(value, dict):
            yield from _check_schema(kind, position, value)
        elif kind in _ENTRY_KIND_OF_SNAPSHOT and isinstance(value.get("entries"), list):
            yield from _check_snapshot(kind, position, value)
        else:
            yield from _check_schema(kind, position, value)
            if id_field:
                session = str(value.get("sessionId")) if kind == "entry-row" else ""
                trees[session].add_entry(position, value.get(id_field), value.get("parentId"))
            if unique_fields:
                key = {name: value.get(name) for name in unique_fields}
                yield from _check_unique(position, key, seen)
    for links in trees.values():
        yield from links.find_problems()


def _check_snapshot(kind: str, position: Position, snapshot: Json) -> Iterator[Problem]:
    # Validate each entry separately, so that the slow validator runs only on invalid ones.
    yield from _check_schema(kind, position, {**snapshot, "entries": []})
    entries = snapshot["entries"]
    items = (Item(position.joinpath("entries", n), entry) for n, entry in enumerate(entries))
    yield from _check_items(_ENTRY_KIND_OF_SNAPSHOT[kind], items)
    leaf = snapshot.get("leafId")
    ids = (entry.get("id") for entry in reversed(entries) if isinstance(entry, dict))
    if leaf and isinstance(leaf, str) and leaf not in ids:
        message = f"the leaf {format_value(leaf)} is not an entry here"
        yield Problem(position.joinpath("leafId"), message)


def _check_schema(kind: str, position: Position, value: Json) -> Iterator[Problem]:
    reported = set()  # Two schema keywords may produce the same message.
    try:
        for error in get_validator(kind).iter_errors(value):
            for text in format_errors(error):
                problem = Problem(position.joinpath(*error.absolute_path), text)
                if problem not in reported:
                    reported.add(problem)
                    yield problem
    except RecursionError:  # jsonschema needs more of the stack than the parser did.
        yield Problem(position, "nested too deeply to check")


def _check_unique(position: Position, key: dict[str, Json], seen: set[Json]) -> Iterator[Problem]:
    values = tuple(key.values())
    if all(isinstance(value, str | int | float) for value in values):
        if values in seen:
            fields = " and ".join(f"{name} {format_value(value)}" for name, value in key.items())
            yield Problem(position, f"an earlier item also has {fields}")
        seen.add(values)
