"""Session services that are wrong on purpose."""

from sessiontck.adapters.frameworks import google_adk
from tests.faults import fault
from tests.frameworks.google_adk.services import TABLE_OPTIONS


def table_fault(*caught_by, racy=False):
    return fault("google_adk", bridge=google_adk, caught_by=caught_by, racy=racy, **TABLE_OPTIONS)


def file_fault(*caught_by):
    return fault("google_adk", bridge=google_adk, caught_by=caught_by)
