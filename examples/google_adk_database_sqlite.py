# mypy: ignore-errors
"""Google ADK's DatabaseSessionService on SQLite. Needs: pip install 'google-adk[db]'"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")  # No telemetry or cloud look-up.

from google.adk.sessions import DatabaseSessionService

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk


def open_service(location):
    return DatabaseSessionService(f"sqlite+aiosqlite:///{location / 'adk.db'}")


adapter = Adapter("adk-database-sqlite", transcript=google_adk(open_service))
