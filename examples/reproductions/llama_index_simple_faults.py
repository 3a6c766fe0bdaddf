"""LlamaIndex's SimpleChatStore, without the kit. Each test passes while its fault is there."""

import os
import resource
import signal

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store import SimpleChatStore


@pytest.fixture
def path(tmp_path):
    """A file that holds an earlier conversation."""
    path = tmp_path / "chat_store.json"
    SimpleChatStore(store={"earlier": [ChatMessage("keep me")]}).persist(str(path))
    return path


def test_a_refused_write_empties_the_file(path):
    store = SimpleChatStore.from_persist_path(str(path))
    store.add_message("s", ChatMessage("cut \ud83d"))
    with pytest.raises(ValueError, match="surrogates"):
        store.persist(str(path))
    assert path.read_bytes() == b""


def test_a_kill_in_mid_write_empties_the_file(path):
    store = SimpleChatStore.from_persist_path(str(path))
    if (pid := os.fork()) == 0:  # The child dies at its first byte. A full disk does the same.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        store.persist(str(path))
        os._exit(0)
    assert os.WTERMSIG(os.waitpid(pid, 0)[1]) == signal.SIGXFSZ
    assert path.read_bytes() == b""


def test_of_two_writers_only_the_later_is_kept(path):
    stores = {text: SimpleChatStore.from_persist_path(str(path)) for text in ("first", "second")}
    for text, store in stores.items():  # As two processes would.
        store.add_message("s", ChatMessage(text))
        store.persist(str(path))
    kept = SimpleChatStore.from_persist_path(str(path)).get_messages("s")
    assert [message.content for message in kept] == ["second"]


def test_an_id_with_a_lone_surrogate_is_saved_as_another(path):
    store = SimpleChatStore.from_persist_path(str(path))
    store.add_message("a\ud83d", ChatMessage("hello"))
    store.persist(str(path))
    assert SimpleChatStore.from_persist_path(str(path)).get_messages("a\ud83d") == []


def test_deleting_from_an_emptied_conversation_raises():
    with pytest.raises(IndexError):
        SimpleChatStore(store={"s": []}).delete_last_message("s")
