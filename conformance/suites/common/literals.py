"""String literals from a backend's code, which it may treat as markers or reserved names.

Each is an ordinary value, so a correct store accepts all of them.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

from sessiontck.conformance.kit import Case, get_handle

_MAX_LENGTH = 40
_MAX_MODULES = 6


def list_literals(case: Case, store: object, limit: int) -> list[str]:
    """Return up to `limit` literals from the modules of `store` and of its attributes.

    Those that begin with punctuation come first, then those in the store's own methods.
    """
    unwrapped = get_handle(store).unwrapped
    classes, attributes = type(unwrapped).__mro__, getattr(unwrapped, "__dict__", {}).values()
    owners = [*classes, case.adapter.factories[case.contract], *map(type, attributes)]
    names = dict.fromkeys(str(getattr(owner, "__module__", "builtins")) for owner in owners)
    modules = [name for name in names if name.partition(".")[0] not in sys.stdlib_module_names]
    literals = set(_iter_strings(tuple(map(_get_module_code, modules[:_MAX_MODULES]))))
    methods = (method for owner in classes for method in vars(owner).values())
    in_methods = set(_iter_strings(tuple(getattr(method, "__code__", None) for method in methods)))
    usable = (text for text in literals if len(text) <= _MAX_LENGTH and _is_plain_word(text))
    ordered = sorted(usable, key=lambda text: (text[0].isalnum(), text not in in_methods, text))
    return ordered[:limit]


def _is_plain_word(text: str) -> bool:
    is_ordinary = not any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text)
    return is_ordinary and text.split() == [text] and "<locals>" not in text


def _get_module_code(name: str) -> CodeType | None:
    with suppress(AttributeError, KeyError, ImportError, OSError):
        code: CodeType | None = sys.modules[name].__loader__.get_code(name)  # type: ignore[union-attr]
        return code
    return None


def _iter_strings(constant: object) -> Iterator[str]:
    if isinstance(constant, str):
        yield constant
    elif isinstance(constant, CodeType | tuple | frozenset):
        for inner in constant.co_consts if isinstance(constant, CodeType) else constant:
            yield from _iter_strings(inner)
