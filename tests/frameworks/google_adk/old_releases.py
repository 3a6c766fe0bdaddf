"""Targets for `released_bugs.toml`.

Old releases import their Vertex AI and Cloud Storage modules eagerly. Empty modules take their
place, so that no cloud client is loaded.
"""

import re
import sys
from importlib.machinery import ModuleSpec

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk
from tests.faults import IN_MEMORY

_CLOUD_MODULE = re.compile(r"vertexai|google\.cloud|google\.adk\..*(vertex|gcs_)")


class CloudModuleStubs:
    """An import finder and loader. Each attribute of its modules is an empty class."""

    def find_spec(self, name, *_):
        return ModuleSpec(name, self, is_package=True) if _CLOUD_MODULE.match(name) else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        def make_class(name):
            if name.startswith("__"):
                raise AttributeError(name)
            return type(name, (), {})

        module.__getattr__ = make_class


sys.meta_path.insert(0, CloudModuleStubs())

from google.adk import sessions  # noqa: E402

memory = Adapter(
    "adk-memory",
    transcript=google_adk(lambda location: sessions.InMemorySessionService()),
    lacks=[*IN_MEMORY, "shared", "conflicts"],
)
database = Adapter(
    "adk-database-sqlite",
    transcript=google_adk(
        lambda location: sessions.DatabaseSessionService(f"sqlite+aiosqlite:///{location}/adk.db")
    ),
)
