"""How a check ends, other than by passing. These exceptions are pickled between processes."""

import re
import traceback
from pathlib import Path
from typing import Literal, TypedDict

from sessiontck.spec.text import sanitize_line, truncate_text

KIT_DIRECTORY = str(Path(__file__).parent.parent)
_MAX_FRAME_COUNT = 3
# Matched against class names, so that no driver is imported: the built-in ConnectionError and
# TimeoutError, our Unavailable, and those of redis, psycopg, pymongo, httpx, urllib3, botocore.
_CONNECTION_ERROR_NAME = re.compile(
    "Connect|Time[dD]?[oO]ut|Unavailable|Network|Transport|Protocol|gaierror"
    "|(Operational|Interface|HTTP|HTTPClient|URL|SSL)Error"
)


class HistoryEntry(TypedDict):
    """One call of a race. `client` 0 is the check itself; times are in milliseconds."""

    client: int
    call: str
    result: str
    status: Literal["ok", "failed", "indeterminate"]
    start: float
    end: float


class Unsupported(Exception):
    """The check does not apply to this store, or its transport. The argument is the reason."""


class Inconclusive(Unsupported):
    """The adapter claims what the check tests, but it could not be tested: a MUST has no verdict.

    The argument is the reason, and names the option or the change that allows the test.
    """


class Termination(TypedDict):
    """A call that terminated its process. A `timeout` is a hang of an operation that is slow."""

    operation: str
    kind: Literal["hang", "timeout", "crash", "exit"]


class Violation(Exception):
    """The backend broke the check's requirement.

    `cause` is equal for violations that are probably one bug, which reports then show once.
    A `fatal` one fails the run even where the requirement is only a SHOULD.
    """

    def __init__(
        self,
        message: str,
        *,
        expected: str | None = None,
        actual: str | None = None,
        cause: str | None = None,
        hint: str | None = None,
        fatal: bool = False,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.expected = expected
        self.actual = actual
        self.cause = cause
        self.hint = hint
        self.fatal = fatal
        self.frames: list[str] = []
        """Where in the backend it happened, innermost last."""
        self.history: list[HistoryEntry] = []
        """The smallest part of a race that no sequential order explains."""
        self.caller: str | None = None
        """The concurrent client whose calls the report shows, if only one is relevant."""
        self.termination: Termination | None = None
        self.signature: dict[str, str] = {}
        """What identifies the failure in a baseline. If empty, it derives from `message`."""


class BackendError(Violation):
    """A backend's call raised. A check that allows a refusal catches this, and only this."""

    kinds: tuple[str, ...] = ()
    """The names of the exception's class and of its bases."""


def make_backend_error(operation: str, error: BaseException) -> Violation:
    """The violation for an exception that the backend raised."""
    frames = list_backend_frames(error)
    cause = f"{operation} raised {type(error).__name__} at {frames[-1:]}"
    message = f"{operation} raised {describe_error(error)}"
    violation: Violation
    if isinstance(error, Exception):
        violation = BackendError(message, cause=cause)
        violation.kinds = tuple(kind.__name__ for kind in type(error).__mro__)
    else:
        hint = "A store reports an error with an ordinary Exception; it never exits or skips."
        violation = Violation(message, cause=cause, hint=hint, fatal=True)
    violation.frames = frames
    violation.signature = {"operation": operation, "raised": type(error).__name__}
    return violation


def is_connection_error(error: BaseException) -> bool:
    """Whether `error`, or an exception that led to it, suggests an unreachable server."""
    chain = [error]
    for link in chain:
        if any(_CONNECTION_ERROR_NAME.search(kind.__name__) for kind in type(link).__mro__):
            return True
        members = link.exceptions if isinstance(link, BaseExceptionGroup) else ()
        for other in (link.__cause__, link.__context__, *members):
            if other is not None and all(other is not seen for seen in chain):
                chain.append(other)
    return False


def make_assertion_violation(error: AssertionError) -> Violation:
    """The verdict on a failed `assert` in a user's check, which is named by its source line."""
    statement = traceback.extract_tb(error.__traceback__)[-1].line or "an assertion"
    detail = f": {error}" if error.args else ""
    violation = Violation(f"`{statement}` failed{detail}", cause=statement)
    violation.frames = list_backend_frames(error)
    return violation


def describe_error(error: BaseException) -> str:
    # The traceback module copes with an exception whose __str__ itself raises.
    text = "".join(traceback.format_exception_only(error)).strip()
    return sanitize_line(truncate_text(text, 300))


def list_backend_frames(error: BaseException) -> list[str]:
    """The innermost frames that are neither the kit's nor the import system's."""
    frames = (
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
    )
    return format_frames(list(frames))


def format_frames(frames: list[tuple[str, int, str]]) -> list[str]:
    """Each frame as `file:line in function`, except the kit's, pytest's and Python's own."""
    standard_library = str(Path(traceback.__file__).parent)
    backend_frames = [
        f"{file}:{line} in {function}"
        for file, line, function in frames
        if not file.startswith((KIT_DIRECTORY, "<"))
        and (not file.startswith(standard_library) or "site-packages" in file)
        and not {"_pytest", "pluggy", "xdist", "execnet"}.intersection(Path(file).parts)
    ]
    return [sanitize_line(frame) for frame in backend_frames[-_MAX_FRAME_COUNT:]]
