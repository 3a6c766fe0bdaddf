"""The scope of one command: no process or temporary file outlives it, even after a signal."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from sessiontck.conformance.processes.orphan_cleanup import clean_up_orphaned_locations
from sessiontck.supervisor import ProcessSupervisor

_IGNORE_PYTEST_CONFIG = {
    "PYTEST_ADDOPTS": "",
    "PYTEST_PLUGINS": "",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
}


@contextmanager
def supervise_processes() -> Iterator[ProcessSupervisor]:
    """Every process started in the block ignores pytest's variables, and is killed at its end."""
    with closing(ProcessSupervisor()) as supervisor, ExitStack() as stack:
        stack.callback(os.environ.update, dict(os.environ))
        stack.callback(os.environ.clear)
        os.environ.update(supervisor.environment, TMPDIR=str(supervisor.directory))
        os.environ.update(_IGNORE_PYTEST_CONFIG)
        stack.callback(clean_up_orphaned_locations, supervisor)
        yield supervisor


@contextmanager
def handle_interrupts() -> Iterator[None]:
    """The first signal raises KeyboardInterrupt. Later ones are ignored, so that cleanup ends."""
    is_interrupted = False

    def handle_signal(_signal: int, _frame: object) -> None:
        nonlocal is_interrupted
        if not is_interrupted:
            is_interrupted = True
            raise KeyboardInterrupt

    with ExitStack() as stack:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                with suppress(ValueError):  # Only the main thread has signals.
                    stack.callback(signal.signal, number, signal.signal(number, handle_signal))
        yield
