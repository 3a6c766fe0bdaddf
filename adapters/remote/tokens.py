"""A server's bearer tokens, and the workspaces that each may access."""

import hashlib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Literal

from sessiontck.spec import jsonlines
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.http_adapter import check_token

Scope = Container[str] | Literal["*"]


class Tokens:
    def __init__(self, scopes: Mapping[str, Scope]) -> None:
        # Keyed by digest, so that lookup timing leaks nothing about a token.
        self._scopes = {_hash_token(check_token(token)): scope for token, scope in scopes.items()}

    def get_scope(self, authorization: str) -> Scope | None:
        """Return the scope of the token in an `Authorization` header, or None if it is unknown."""
        scheme, _, token = authorization.partition(" ")
        return self._scopes.get(_hash_token(token.strip())) if scheme.lower() == "bearer" else None


def read_scopes(file: Path) -> dict[str, Scope]:
    """Read a JSON object that maps each token to a list of workspaces, or to "*" for all."""
    try:
        scopes = jsonlines.parse_json(file.read_bytes())
    except ValueError as error:
        raise InvalidInput(f"{file} is not JSON: {error}") from None
    if not isinstance(scopes, dict):
        raise InvalidInput(f'{file} must hold an object, as in {{"TOKEN": ["workspace"]}}')
    for number, scope in enumerate(scopes.values(), 1):
        is_list = isinstance(scope, list) and all(isinstance(key, str) for key in scope)
        if not is_list and scope != "*":
            raise InvalidInput(f'{file}: token {number} needs a list of workspaces, or "*"')
    return scopes


def _hash_token(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
