"""`ChatClient`: the operations that both frameworks' stores have, called sync or async."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from pkgutil import resolve_name
from typing import Any, Generic, Self, TypeVar

from sessiontck.conformance.kit import BackendError, Case, Unsupported, assert_json_equal, check
from sessiontck.spec.contracts.chat_messages import ChatMessage, encode_messages
from sessiontck.spec.values import Json

Store = TypeVar("Store")
Conversations = Mapping[str, list[ChatMessage]]
Write = Callable[[str, list[ChatMessage]], object]

MODES = {"sync": "sync", "async": "async"}
chat_check = partial(check, on=("langchain", "llama_index"))


class ChatClient(ABC, Generic[Store]):
    """It passes messages through uncopied, so that aliasing stays visible."""

    def __init__(self, case: Case[Store], store: Store) -> None:
        self.case, self.store = case, store
        self.modes = [mode for mode in MODES if self._has_mode(mode)]
        if not self.modes:
            raise Unsupported("the store has neither a sync nor an async read")
        self.mode = self.modes[0]

    @abstractmethod
    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Call this mode's method for the operation that LlamaIndex calls `name`.

        `add_messages` adds them one by one where the store has no method for a batch.
        """

    @abstractmethod
    def list_writes(self) -> list[Write]:
        """Return each way in which this mode can put messages in an empty conversation."""

    @abstractmethod
    def make_message(self, text: str, role: str = "user", **additional_kwargs: Any) -> ChatMessage:
        """`role` is user, assistant or system."""

    @property
    def has_batch_add(self) -> bool:
        """Whether the interface adds a batch in one call, which `atomic_batch` then covers."""
        return True

    def read(self, key: str) -> list[ChatMessage]:
        messages: list[ChatMessage] = self.call("get_messages", key)
        return messages

    def add(self, key: str, messages: list[ChatMessage]) -> None:
        self.call("add_messages", key, messages)

    def clear(self, key: str) -> None:
        self.call("delete_messages", key)

    def list_keys(self) -> list[str] | None:
        """None if the store has no listing."""
        return None

    def make_messages(self, *texts: object) -> list[ChatMessage]:
        return [self.make_message(str(text)) for text in texts]

    def encode(self, messages: list[ChatMessage]) -> Json:
        """Return the form in which messages are compared."""
        return encode_messages(messages)

    def with_mode(self, mode: str) -> Self:
        if mode not in self.modes:
            raise Unsupported(f"the store has no {mode} methods")
        other = copy(self)
        other.mode = mode
        return other

    def reopen(self) -> Self:
        other = copy(self)
        other.store = self.case.reopen(self.store)
        return other

    def assert_messages(self, actual: list[ChatMessage], expected: list[ChatMessage]) -> None:
        assert_json_equal(self.encode(actual), self.encode(expected))

    def assert_conversations(self, expected: Conversations) -> None:
        for key, messages in expected.items():
            self.assert_messages(self.read(key), messages)

    def assert_stored(self, expected: Conversations) -> Self:
        """Assert `expected` through this handle and through a reopened one, which is returned."""
        self.assert_conversations(expected)
        if (reopened := self.reopen()).store is not self.store:
            reopened.assert_conversations(expected)
        return reopened

    def _has_mode(self, mode: str) -> bool:
        self.mode = mode
        try:
            self.read("probe")
        except Unsupported:
            return False
        except BackendError:
            # An inherited async method runs the sync one on another thread.
            return mode == "sync" or self.case.has_guarantee("threads")
        return True


def make_client(case: Case, store: Any) -> ChatClient[Any]:
    client: ChatClient[Any] = resolve_name(f"{case.suite.package}.client:CLIENT")(case, store)
    return client


def open_client(case: Case, mode: str | None = None) -> ChatClient[Any]:
    """Return a client on a new handle. Not tested if the store lacks `mode`."""
    client = make_client(case, case.open())
    return client.with_mode(mode or client.mode)


def assert_round_trip(
    client: ChatClient[Any], make_messages: Callable[[], list[ChatMessage]]
) -> None:
    """Store the messages through every write of every mode, and read them in every mode."""
    expected: dict[str, list[ChatMessage]] = {}
    for mode in client.modes:
        writer = client.with_mode(mode)
        for index, write in enumerate(writer.list_writes()):
            key = f"{mode}{index}"
            expected[key] = [*make_messages(), *client.make_messages("after")]
            write(key, make_messages())
            writer.add(key, client.make_messages("after"))
    for mode in client.modes[1:]:
        client.with_mode(mode).assert_conversations(expected)
    client = client.assert_stored(expected)
    for mode in client.modes[1:]:
        client.with_mode(mode).assert_conversations(expected)


def build_model(model_type: Any, **fields: Any) -> ChatMessage:
    """Not tested if the installed release lacks one of `fields`, or rejects its value."""
    known = getattr(model_type, "model_fields", None) or model_type.__fields__
    if all(name in known or name == "content" for name in fields):
        with suppress(ValueError):
            return model_type(**fields)
    raise Unsupported(f"this release has no {model_type.__name__} with such {', '.join(fields)}")


def get_model_type(module: object, name: str) -> Any:
    if not hasattr(module, name):
        raise Unsupported(f"this release has no {name}")
    return getattr(module, name)
