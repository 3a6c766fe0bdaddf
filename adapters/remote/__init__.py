"""Stores over HTTP: a client, a server, and the targets that connect them to the kit."""

from importlib.util import find_spec

from sessiontck.spec.errors import NotInstalled

if not all(map(find_spec, ("schemathesis", "starlette", "urllib3", "uvicorn"))):
    raise NotInstalled("HTTP needs an extra: pip install 'sessiontck[http]'")
