"""Running programs on a target in this process."""

from contextlib import contextmanager

from sessiontck.conformance.harness.case import create_case, create_scratch_directory
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.harness.trace import Trace
from tests.timeouts import make_settings


@contextmanager
def open_case(adapter, contract=None):
    target, contract = Target(adapter.name, adapter), contract or adapter.contracts[0]
    with (
        create_scratch_directory() as directory,
        create_case(target, contract, make_settings(), directory, Trace()) as case,
    ):
        yield case
