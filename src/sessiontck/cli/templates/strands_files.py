# mypy: ignore-errors
"""Strands' FileSessionManager. Needs: pip install strands-agents"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", AWS_EC2_METADATA_DISABLED="true")

from uuid import uuid4

from strands.session.file_session_manager import FileSessionManager

from sessiontck import Adapter
from sessiontck.adapters.frameworks import strands


def open_repository(location):
    # A manager is a repository of every session, but creates one of its own as it opens.
    return FileSessionManager(uuid4().hex, str(location / "sessions"))


adapter = Adapter("strands-files", transcript=strands(open_repository))
