"""Forked children that a test runs one step at a time."""

import multiprocessing
import os
import signal
import traceback
from contextlib import contextmanager

import pytest

TIMEOUT_SECONDS = 60
forks_with_threads = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@contextmanager
def fork_child(generator_function):
    """Fork, and yield a function that runs the child's generator to its next `yield`."""
    parent_end, child_end = multiprocessing.Pipe()
    if (pid := os.fork()) == 0:
        try:
            parent_end.close()
            generator = generator_function()
            while child_end.recv():
                child_end.send((next(generator, None), None))
        except BaseException:
            child_end.send((None, traceback.format_exc()))
        finally:
            os._exit(0)
    child_end.close()

    def resume_child():
        parent_end.send(True)
        assert parent_end.poll(TIMEOUT_SECONDS), "the child hangs"
        value, error = parent_end.recv()
        assert error is None, error
        return value

    try:
        yield resume_child
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        parent_end.close()
