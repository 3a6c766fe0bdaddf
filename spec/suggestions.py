"""The error message for an unknown name."""

from collections.abc import Iterable

_MAX_LISTED = 12


def format_unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Report `name` as an unknown `kind`, with the closest match in `known` or all of them."""
    import difflib  # Only the error path needs it, and `import sessiontck` must stay fast.

    choices = sorted(known)
    message = f"unknown {kind} {name!r}."
    if close := difflib.get_close_matches(name, choices, n=1):
        return f"{message} Did you mean {close[0]!r}?"
    if 0 < len(choices) <= _MAX_LISTED:
        return f"{message} Choose from: {', '.join(choices)}."
    return message
