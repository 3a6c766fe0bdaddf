"""Removes secrets from text. `sanitize_line` and `truncate_text` apply it first."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
MAX_SECRET_LENGTH = 4096

_MIN_SECRET_LENGTH = 6
_COMMON_WORDS = "assistant content mariadb mongodb password postgres postgresql secret sessiontck"
_SECRET_VARIABLE = re.compile(
    r"(?i)(PASSW(OR)?D|PASSPHRASE|SECRET|TOKEN(?!IZER)|CREDENTIAL|_PWD|(KEYS?|PASS)(?![A-Z]))"
    r"(?!.*_(FILE|PATH|DIR)$)"
)
_KEY = r"(?:passw(?:or)?d|passphrase|pwd|secret|(?:api|access|account|secret)[-_]?key)"
_QUOTED = r"""(?P<quote>\\?['"])(?P<secret>(?:\\.|''(?=[^']*')|.)*?)(?=(?P=quote)(?!['\w])|$)"""
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        # A URL's password may hold `/` and `@`, so it extends to the last `@`.
        rf"://[^\s:/\[]{{0,256}}:(?P<secret>\S{{1,{MAX_SECRET_LENGTH}}})(?=@)",
        r"://(?P<secret>[^\s:/@]{20,256})(?=@)",
        rf"[?&][\w.-]{{0,40}}(?:{_KEY}|pass|token|key|sig|signature)=(?P<secret>[^\s&]+)",
        rf"{_KEY} ?= ?{_QUOTED}",
        rf"{_KEY}=\{{(?P<secret>(?:\}}\}}|[^}}\n]){{1,256}})\}}",
        rf"""(?<![?&]){_KEY}(?:=| = )(?!\\?['"]|\{{[^}}]*\}}(?:;|$))(?P<secret>(?:\\ |\S)+)""",
        rf"""{_KEY}\\?['"]: ?{_QUOTED}""",
        rf"--[\w-]{{0,40}}(?:{_KEY}|pass|token)[ =]{_QUOTED}",
        rf"""--[\w-]{{0,40}}(?:{_KEY}|pass|token)[ =](?P<secret>[^\s'"-]\S*)""",
    )
]
_PREFILTER = re.compile("://|pass|pwd|secret|key|token|sig")
# An adapter may remove a variable after reading it.
_INITIAL_ENVIRONMENT = tuple(os.environ.items())


def redact(text: str, *secrets: str | None) -> str:
    """Mask passwords in URLs and DSNs, secret environment variables' values, and `secrets`."""
    if len(text) < _MIN_SECRET_LENGTH and not secrets:
        return text
    # Only a cache key: decoding `os.environ` takes 100 us, and every recorded error comes here.
    raw_environment = tuple(vars(os.environ)["_data"].items())
    values = {*_list_environment_secrets(raw_environment), *filter(None, secrets)}
    spans = list(_find_passwords(text))
    # A message may quote a password alone as well as in its URL.
    values.update(text[start:end] for start, end in spans[:16] if _is_nontrivial(text[start:end]))
    for value in values:
        if value in text:
            spans += (match.span() for match in re.finditer(re.escape(value), text))
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            parts += text[position:start], MASK
        position = max(position, end)
    return "".join(parts) + text[position:]


def _find_passwords(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _PATTERNS if _PREFILTER.search(text.lower()) else ():
        for match in pattern.finditer(text):
            secret = match["secret"]
            if "quote" not in pattern.groupindex:  # Keep the punctuation of the enclosing text.
                secret = secret.rstrip("'\",)]") or secret
            if secret and not secret.startswith(MASK):
                yield match.start("secret"), match.start("secret") + len(secret)


@lru_cache(maxsize=1)
def _list_environment_secrets(_cache_key: object) -> set[str]:
    """Each secret in the environment, in every encoding in which a message may quote it."""
    secrets = set()
    for name, value in {*_INITIAL_ENVIRONMENT, *os.environ.items()}:
        secrets |= {value[start:end] for start, end in _find_passwords(value)}
        if url := re.fullmatch(r"[\w+.-]+://[^:/]*:(.+)@[^@]*", value):  # It may hold a space.
            secrets.add(url[1])
        if _SECRET_VARIABLE.search(name):
            secrets |= {value, *map(str.strip, value.splitlines())}
    encoded = (
        form for secret in filter(_is_nontrivial, secrets) for form in _list_encodings(secret)
    )
    return set(filter(_is_nontrivial, encoded))


def _list_encodings(secret: str) -> Iterator[str]:
    data = secret.encode(errors="surrogateescape")
    yield from (secret, unquote(secret), quote(data), quote(data, safe=""), quote_plus(data))
    yield from (repr(secret)[1:-1], repr(data)[2:-1], json.dumps(secret)[1:-1])


def _is_nontrivial(value: str) -> bool:
    """Masking a short value, a number or a common word would corrupt ids and messages."""
    if len(value) < _MIN_SECRET_LENGTH or re.fullmatch(r"[\d.]{,9}|(.)\1*", value):
        return False
    return not re.fullmatch("[A-Za-z_.-]+", value) or value.lower() not in _load_common_words()


@cache
def _load_common_words() -> set[str]:
    files = Path(__file__).with_name("requirements").glob("*.md")
    text = " ".join([_COMMON_WORDS, *(file.read_text("utf-8").lower() for file in files)])
    return {*re.findall(r"[a-z]+", text), *re.findall(r"[a-z_.-]+", text)}
