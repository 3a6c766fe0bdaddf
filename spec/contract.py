"""`Contract`: the description of one interface that a store may implement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from sessiontck.spec.validation import Schema, Validator
from sessiontck.spec.values import Json


@dataclass(frozen=True)
class Operation:
    """How to call one operation, and how to validate its reply."""

    reply: Schema | None = None
    """The JSON Schema of the encoded reply, or None where any reply is valid."""
    writes: bool = False
    optional: bool = False
    form: Literal["method", "attribute", "context"] = "method"
    async_name: str | None = None
    """The method to call where the store does not implement the operation's own name."""
    is_async_variant: bool = False
    """Whether it is the async variant of another operation. It runs in the event loop, while the
    sync operations of the same store stay on their caller's thread."""
    live: "Mapping[str, Operation] | None" = None
    """The operations of the live objects in the reply: itself, its items or a page's items."""
    row: type | None = None
    """The TypedDict of the reply or of its items, if a store may add fields of its own to them."""

    @cached_property
    def validator(self) -> Validator | None:
        return None if self.reply is None else Validator(self.reply)

    @cached_property
    def returns_list(self) -> bool:
        """Whether the reply is a list, where it is not null."""
        schema = self.reply or {}
        schema = schema.get("else", schema)
        return bool(schema.get("type") == "array")


def _has_attribute(store: object, name: str) -> bool:
    return getattr(store, name, None) is not None


@dataclass(frozen=True)
class Contract:
    """Registered in the entry point group `sessiontck.contracts`, under its `name`."""

    name: str
    """The keyword of `Adapter`, and the prefix of its check ids."""
    protocol: type
    """A store that has every operation, optional ones included."""
    operations: Mapping[str, Operation]
    requirements_path: Path
    encode: Callable[[Any], Json] | None = None
    """The codec, for a contract whose values are not JSON. See `sessiontck.spec.codec`."""
    is_implemented: Callable[[Any, str], bool] = _has_attribute
    """Whether a store has the named method, rather than lacking it or inheriting a stub."""
    routes_module: str | None = None
    """The module with its `ROUTES` and `LINKED_OPERATIONS`, if HTTP carries the contract."""
    is_bridged: bool = False
    """Whether it is a framework's own interface, which a `Bridge` adds to an adapter."""
    is_open: bool = False
    """Whether a check may also call whatever else the store has, as a user's own check may."""
