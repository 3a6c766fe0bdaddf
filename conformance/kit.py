"""What a check imports: the kit's own, a user's, or one of another package's suite."""

from sessiontck.conformance.concurrency.run import run_concurrently
from sessiontck.conformance.harness.assertions import (
    assert_json_equal,
    assert_one_of,
    assert_raises,
    assert_same_items,
    is_error_kind,
    require,
    try_call,
)
from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.check import check
from sessiontck.conformance.harness.handle import Handle, get_handle
from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.harness.verdict import (
    BackendError,
    Inconclusive,
    Unsupported,
    Violation,
)
from sessiontck.conformance.harness.view import View

__all__ = [
    "BackendError",
    "Case",
    "Handle",
    "Inconclusive",
    "Suite",
    "Unsupported",
    "View",
    "Violation",
    "assert_json_equal",
    "assert_one_of",
    "assert_raises",
    "assert_same_items",
    "check",
    "get_handle",
    "is_error_kind",
    "require",
    "run_concurrently",
    "try_call",
]
