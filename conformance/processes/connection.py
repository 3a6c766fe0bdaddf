"""The pipes between a child process and its parent. Each message is a pickled tuple."""

import os
import pickle
from contextlib import suppress
from typing import IO, Any, NamedTuple

from sessiontck.conformance.harness.runtime import Runtime


class Connection(NamedTuple):
    reader: IO[bytes]
    writer: IO[bytes]

    def send(self, *message: Any) -> None:
        data = pickle.dumps(message)
        with suppress(OSError):  # EPIPE, or EINVAL on Windows. `receive` reports the closed pipe.
            self.writer.write(data)
            self.writer.flush()

    def receive(self) -> tuple[Any, ...]:
        """The next message, or an empty tuple if either end has closed the pipe."""
        if not self.reader.closed:
            with suppress(EOFError, pickle.UnpicklingError):
                return tuple(pickle.load(self.reader))
        return ()


def ask_parent(runtime: Runtime, *question: Any) -> Any:
    """From within a job: return the result of the `asked` callback given to `Child.call`."""
    parent: Connection = runtime.resources[Connection]
    parent.send("ask", *question)
    return (parent.receive() or os._exit(0))[1]
