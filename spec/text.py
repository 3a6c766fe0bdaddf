"""Prepares untrusted text for output: secrets are masked first, so that no fragment survives."""

from sessiontck.spec.redaction import MAX_SECRET_LENGTH, redact


def sanitize_line(text: str) -> str:
    """`text` on one line, with controls, lone surrogates and invisible characters escaped."""
    return escape_text(redact(text))


def truncate_text(text: str, width: int) -> str:
    head = redact(text[: width + MAX_SECRET_LENGTH])
    is_whole = len(head) <= width and len(text) <= width + MAX_SECRET_LENGTH
    return head if is_whole else f"{head[: width - 3]}..."


def escape_text(text: str) -> str:
    """Like `sanitize_line`, for text that is already redacted."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape_code_point(ord(char)) for char in text)


def _escape_code_point(code: int) -> str:
    if short := {9: r"\t", 10: r"\n", 13: r"\r"}.get(code):
        return short
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
