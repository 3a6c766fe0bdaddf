"""Faults in state, its scopes, and the copying of values."""

import json

from tests.frameworks.google_adk.faults import table_fault
from tests.frameworks.google_adk.services import TableService


@table_fault("delta_replaces_the_whole_value")
class MergesNestedValues(TableService):
    def write_state(self, key, delta):
        old = self.read_state(key)
        mergeable = [k for k in delta if type(old.get(k)) is type(delta[k]) is dict]
        super().write_state(key, delta | {name: old[name] | delta[name] for name in mergeable})


@table_fault("delta_replaces_the_whole_value")
class SkipsEqualValues(TableService):
    def write_state(self, key, delta):
        old = self.read_state(key)
        super().write_state(key, {k: v for k, v in delta.items() if old.get(k, ...) != v})


@table_fault("delta_replaces_the_whole_value")
class NoneRemovesKey(TableService):
    def read_state(self, key):
        return {name: one for name, one in super().read_state(key).items() if one is not None}


@table_fault("state_keeps_ordinary_values")
class ReplacesNonAscii(TableService):
    def encode_delta(self, delta):
        text = json.dumps(delta, ensure_ascii=False).encode("ascii", "replace")
        return super().encode_delta(json.loads(text))


@table_fault("only_the_leading_prefix_selects_the_scope")
class PrefixWithoutColon(TableService):
    def get_scope(self, key, name):
        return key[:1] if name.startswith("app") else super().get_scope(key, name)


@table_fault("shared_state_reaches_exactly_its_scope", "get_user_state_returns_one_users_keys")
class UserStateIgnoresApp(TableService):
    def get_scope(self, key, name):
        return (None, key[1]) if name.startswith("user:") else super().get_scope(key, name)


@table_fault("shared_state_reaches_exactly_its_scope")
class AppStatePerUser(TableService):
    def get_scope(self, key, name):
        return key[:2] if name.startswith("app:") else super().get_scope(key, name)


@table_fault("append_event_writes_only_its_delta")
class WritesTheWholeState(TableService):
    def check_session(self, key, session):
        super().check_session(key, session)
        self.write_state(key, session.state)


@table_fault("temp_state_is_not_stored")
class StoresTempState(TableService):
    def encode_delta(self, delta):
        return {name: json.dumps(value) for name, value in delta.items()}


@table_fault("temp_state_is_not_stored")
class StoresTempDelta(TableService):
    def encode_event(self, event):
        return event.model_dump_json()


@table_fault("temp_state_stays_in_the_session_object")
class TrimsTempFirst(TableService):
    async def append_event(self, session, event):
        return await super().append_event(session, self._trim_temp_delta_state(event))


@table_fault("create_session_copies_its_state", "append_event_copies_its_event")
class KeepsCallersValues(TableService):
    def encode_delta(self, delta):
        return {name: value for name, value in delta.items() if not name.startswith("temp:")}

    def read_state(self, key):
        scopes = (key[:1], key[:2], key)
        return json.loads(json.dumps({k: v for s in scopes for k, v in self.states[s].items()}))


@table_fault("reads_return_copies")
class ReturnsStoredValues(TableService):
    def encode_delta(self, delta):
        return {name: json.loads(text) for name, text in super().encode_delta(delta).items()}

    def read_state(self, key):
        return {k: v for scope in (key[:1], key[:2], key) for k, v in self.states[scope].items()}
