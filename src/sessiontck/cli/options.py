"""Options that several commands take."""

import os
from collections.abc import Callable
from typing import Any

import click

from sessiontck.conformance.harness.settings import Settings

_MAX_WORKERS = 256
_MAX_TIMEOUT_SECONDS = 86_400


def make_seconds_parser(maximum: int) -> Callable[[Any], float]:
    """Return a parser of seconds up to `maximum`. `click.FloatRange` would accept `nan`."""

    def parse_seconds(text: Any) -> float:
        if not 0 < float(text) <= maximum:
            raise ValueError(f"{text} is not above 0 and at most {maximum:,}.")
        return float(text)

    return parse_seconds


def parse_worker_count(text: Any) -> int:
    if text == "auto":
        return os.cpu_count() or 1
    if not str(text).isdecimal() or int(text) > _MAX_WORKERS:
        raise ValueError(f"{text!r} is neither auto nor a number up to {_MAX_WORKERS}.")
    # Even -n 0 gets a worker: only another process can survive a backend's crash.
    return max(1, int(text))


timeout_option = click.option(
    "--timeout",
    type=make_seconds_parser(_MAX_TIMEOUT_SECONDS),
    default=Settings.timeout,
    show_default=True,
    metavar="SECONDS",
    help="The timeout for one call, after which it counts as a hang.",
)
