"""The PostgreSQL backend: the SQL stores, in a schema for each location."""

from sessiontck.spec.errors import NotInstalled

try:
    import psycopg  # noqa: F401
except ImportError as error:
    raise NotInstalled(
        "the PostgreSQL backend needs psycopg 3. Install it: pip install 'sessiontck[postgres]'"
    ) from error

from sessiontck.adapters.builtin import make_adapter
from sessiontck.adapters.postgres import stores
from sessiontck.adapters.postgres.connection import connect, get_default_dsn
from sessiontck.spec.adapter import Adapter


def __getattr__(name: str) -> Adapter:
    """Create `adapter` lazily, so that a missing server gives no verdict rather than a failure."""
    if name != "adapter":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    connect(get_default_dsn(), "public").close()
    return make_adapter(
        "postgres",
        transcript=stores.PostgresTranscripts,
        snapshots=stores.PostgresSnapshots,
        rows=stores.PostgresRows,
        lifecycle=stores.PostgresLifecycle,
        lacks=["local_files"],
        cleanup=stores.drop,
    )
