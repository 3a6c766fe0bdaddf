# mypy: ignore-errors
"""Google ADK's DatabaseSessionService on PostgreSQL. POSTGRES_DSN is a postgresql:// URL.

Needs: pip install 'google-adk[db]' 'psycopg[binary]'
"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")  # No telemetry or cloud look-up.

import psycopg
from google.adk.sessions import DatabaseSessionService

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk


def execute_ddl(statement):
    with psycopg.connect(os.environ["POSTGRES_DSN"]) as connection:
        connection.execute("SELECT pg_advisory_xact_lock(1)")  # IF NOT EXISTS is not race-free.
        connection.execute(statement)


def open_service(location):
    execute_ddl(f"CREATE SCHEMA IF NOT EXISTS {location.name}")
    url = os.environ["POSTGRES_DSN"].replace("postgresql:", "postgresql+psycopg:", 1)
    return DatabaseSessionService(url, connect_args={"options": f"-c search_path={location.name}"})


adapter = Adapter(
    "adk-database-postgres",
    transcript=google_adk(open_service),
    cleanup=lambda location: execute_ddl(f"DROP SCHEMA IF EXISTS {location.name} CASCADE"),
    lacks=["local_files"],
)
