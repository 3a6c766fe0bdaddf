# mypy: ignore-errors
"""Google ADK's InMemorySessionService. Needs: pip install google-adk"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")  # No telemetry or cloud look-up.

from google.adk.sessions import InMemorySessionService

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk

adapter = Adapter(
    "adk-memory",
    transcript=google_adk(lambda location: InMemorySessionService()),
    lacks=["shared", "durable", "crash_safe", "processes", "conflicts", "local_files"],
)
