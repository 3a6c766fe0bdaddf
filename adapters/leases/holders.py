"""The identity of a lease holder, and the liveness of its process."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self
from uuid import uuid4

import msgspec


class Holder(msgspec.Struct, frozen=True, rename="camel"):
    """The identity of one manager, as stored in its lock files."""

    token: str
    pid: Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
    hostname: str
    pid_space: str = ""

    @classmethod
    def create_local(cls) -> Self:
        return cls(uuid4().hex, os.getpid(), socket.gethostname(), _get_pid_space())

    def is_alive(self, observer: "Holder") -> bool | None:
        """Whether the process is alive, or None if `observer` cannot resolve its pid."""
        if (self.hostname, self.pid_space) != (observer.hostname, observer.pid_space):
            return None
        if self.pid == observer.pid:
            return True
        import psutil

        try:
            return psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            # /proc may hide the processes of other users, which a signal still finds.
            return None if psutil.pid_exists(self.pid) else False
        except psutil.AccessDenied:
            return True


def _get_pid_space() -> str:
    """On Linux, return the boot id and pid namespace, which distinguish hosts that share a name."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()
        return f"{boot}/{Path('/proc/self/ns/pid').readlink()}"
    return ""
