"""Ids as file names: different ids get different names, on any file system."""

import hashlib
import re
from urllib.parse import unquote

_MAX_LENGTH = 128  # Leaves room for suffixes within the usual limit of 255.
_HASH_SEPARATOR = "~"
# Capitals are escaped because file systems fold case, and dots so that any suffix may follow.
_UNSAFE = re.compile(r"[^a-z0-9_-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)$).", re.ASCII)


def to_file_name(id: str) -> str:
    """Return at most 128 characters from `a-z0-9_-%~`. A long `id` is truncated and hashed."""
    name = _UNSAFE.sub(lambda match: "%" + _encode_utf8(match[0]).hex("%"), id)
    if len(name) <= _MAX_LENGTH:
        return name
    suffix = _HASH_SEPARATOR + hashlib.sha256(_encode_utf8(id)).hexdigest()
    return name[: _MAX_LENGTH - len(suffix)] + suffix


def from_file_name(name: str) -> str | None:
    """Return the id that `name` encodes, or None if `name` is hashed or not canonical."""
    try:
        id = unquote(name, errors="surrogatepass")
    except UnicodeError:
        return None
    return id if id and _HASH_SEPARATOR not in name and to_file_name(id) == name else None


def _encode_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
