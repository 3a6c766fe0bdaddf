from sessiontck.adapters.frameworks import langgraph
from tests.faults import fault
from tests.frameworks.langgraph.savers import IN_TABLES


def table_fault(*caught_by, **options):
    """Register a wrong subclass of `TableSaver`."""
    return fault("langgraph", bridge=langgraph, caught_by=caught_by, **IN_TABLES, **options)


def log_fault(*caught_by):
    """Register a wrong subclass of `LogSaver`."""
    return fault("langgraph", bridge=langgraph, caught_by=caught_by)
