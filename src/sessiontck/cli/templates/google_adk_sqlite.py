# mypy: ignore-errors
"""Google ADK's SqliteSessionService. Needs: pip install google-adk"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")  # No telemetry or cloud look-up.

from google.adk.sessions.sqlite_session_service import SqliteSessionService

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk

# To test your own session service, return it here. Keep its data under, or named after, `location`.
adapter = Adapter(
    "adk-sqlite",
    transcript=google_adk(lambda location: SqliteSessionService(str(location / "adk.db"))),
)
