"""Connecting to PostgreSQL, with errors that hold no part of a password."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Identifier

from sessiontck.adapters.sql.database import BUSY_SECONDS
from sessiontck.spec.errors import InvalidInput, Unavailable

DSN_VARIABLE = "SESSIONTCK_POSTGRES_DSN"
_CONNECT_TIMEOUT_SECONDS = 10
_SYNTAX_HINT = (
    "Write it as postgresql://user:password@host:port/database, "
    "with any of / @ ? % in the password percent-encoded"
)
# libpq ends the credentials at the first `@` or `/`, and reads the rest as other parameters.
_AMBIGUOUS_URL = re.compile(r"postgres(ql)?://.*[@/?].*@", re.DOTALL)
_EMBEDDED_PASSWORD = re.compile(r"(password|pwd)\s*=|:.*@", re.IGNORECASE | re.DOTALL)
_VALID_ADDRESS = {"host": re.compile(r"[@/].*|[^@]*"), "port": re.compile(r"[\d\s,+]*")}


def get_default_dsn() -> str:
    if not (dsn := os.environ.get(DSN_VARIABLE)):
        raise Unavailable(
            f"no PostgreSQL server is named. Set {DSN_VARIABLE}, "
            "for example to postgresql://user@localhost/database"
        )
    return dsn


def connect(dsn: str, schema: str) -> psycopg.Connection[Any]:
    """Return a connection whose `search_path` is `schema`."""
    parameters = _parse_dsn(dsn)
    try:
        connection = psycopg.connect(
            dsn,
            autocommit=True,
            client_encoding="UTF8",
            connect_timeout=parameters.get("connect_timeout", _CONNECT_TIMEOUT_SECONDS),
        )
        settings = SQL(f"SET search_path = {{}}; SET lock_timeout = '{BUSY_SECONDS}s'")
        connection.execute(settings.format(Identifier(schema)))
    except (psycopg.Error, UnicodeError) as error:
        reason = _redact_passwords(str(error), dsn, parameters)
    else:
        return connection
    # Outside the handler, since `from None` would still keep the driver's error as `__context__`.
    raise Unavailable(f"cannot connect to PostgreSQL: {reason}")


def _parse_dsn(dsn: str) -> dict[str, str]:
    with suppress(psycopg.Error, UnicodeError):  # Their messages quote the DSN.
        parameters = {name: str(value) for name, value in conninfo_to_dict(dsn).items()}
        # Checked before connecting, or a part of the password could go to a name server.
        if all(valid.fullmatch(parameters.get(name, "")) for name, valid in _VALID_ADDRESS.items()):
            return parameters
    raise InvalidInput(f"the PostgreSQL DSN is malformed. {_SYNTAX_HINT}")


def _redact_passwords(message: str, dsn: str, parameters: Mapping[str, str]) -> str:
    others = dict(parameters)
    passwords = [others.pop("password", ""), others.pop("sslpassword", "")]
    if _AMBIGUOUS_URL.match(dsn) or any(map(_EMBEDDED_PASSWORD.search, others.values())):
        return f"the DSN is ambiguous, so the reason may quote its password. {_SYNTAX_HINT}"
    for password in filter(None, passwords):
        message = message.replace(password, "***")
    return message
