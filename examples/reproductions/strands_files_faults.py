"""Strands' FileSessionManager, without the kit. Each test passes while its fault is there."""

import os

os.environ.update(OTEL_SDK_DISABLED="true", AWS_EC2_METADATA_DISABLED="true")

import resource
from types import SimpleNamespace

import pytest
from strands.agent.state import AgentState
from strands.session import FileSessionManager
from strands.types.exceptions import SessionException


def restore_agent(directory):
    """What `Agent(session_manager=...)` does, with no model."""
    agent = SimpleNamespace(agent_id="default", messages=[], state=AgentState(), storage=None)
    manager = FileSessionManager("s", str(directory))
    manager.initialize(agent)
    return manager, agent


def test_of_two_writers_only_the_later_is_kept(tmp_path):
    writers = {
        "first": restore_agent(tmp_path),
        "second": restore_agent(tmp_path),
    }  # As two processes would.
    for text, (manager, agent) in writers.items():
        manager.append_message({"role": "user", "content": [{"text": text}]}, agent)
    assert [message["content"] for message in restore_agent(tmp_path)[1].messages] == [
        [{"text": "second"}]
    ]


def test_an_object_that_looks_like_the_codecs_marker_becomes_bytes(tmp_path):
    manager, agent = restore_agent(tmp_path)
    use = {"toolUseId": "1", "name": "tool", "input": {"__bytes_encoded__": True, "data": "aGk="}}
    manager.append_message({"role": "assistant", "content": [{"toolUse": use}]}, agent)
    assert restore_agent(tmp_path)[1].messages[0]["content"][0]["toolUse"]["input"] == b"hi"


def test_a_failed_first_write_makes_the_id_unusable(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))  # A full disk. A kill does the same.
    try:
        with pytest.raises(OSError, match="too large"):
            restore_agent(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(SessionException, match="already exists"):
        restore_agent(tmp_path)
