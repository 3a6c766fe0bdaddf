"""Repositories that lose or alter a field, or get an update wrong."""

import json
from dataclasses import replace

from strands.types.session import SessionAgent, SessionMessage

from tests.frameworks.strands.faults.bases import Table, memory_fault

AGENT_FIELDS = "agent_has_the_fields_of_its_latest_write"
MESSAGE_FIELDS = "message_has_the_fields_of_its_latest_write"
MULTI_AGENT_STATE = "multi_agent_has_the_state_of_its_latest_write"
RESTORE = "agent_is_restored_as_it_was_saved"


def map_leaves(function, value):
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(function, item) for item in value]
    return function(value)


class AltersLeaves(Table):
    record_types = (SessionAgent, SessionMessage)

    def decode_record(self, data):
        record = super().decode_record(data)
        if isinstance(record, self.record_types):
            return type(record)(**map_leaves(self.alter_leaf, vars(record)))
        return record


@memory_fault("created_session_is_returned_and_read")
class CreateSessionReturnsNothing(Table):
    def create_session(self, session):
        super().create_session(session)


@memory_fault("created_session_is_returned_and_read")
class ReturnsSessionAsDict(Table):
    def read_session(self, session_id):
        return (session := super().read_session(session_id)) and session.to_dict()


@memory_fault(AGENT_FIELDS)
class DropsInternalState(Table):
    def read_agent(self, *ids):
        return (agent := super().read_agent(*ids)) and replace(agent, _internal_state={})


@memory_fault(AGENT_FIELDS, RESTORE)
class DropsManagerState(Table):
    def read_agent(self, *ids):
        return (agent := super().read_agent(*ids)) and replace(agent, conversation_manager_state={})


@memory_fault(AGENT_FIELDS, RESTORE)
class MergesState(Table):
    def merge_records(self, previous, record):
        if isinstance(record, SessionAgent):
            return replace(record, state=previous.state | record.state)
        return record


@memory_fault(AGENT_FIELDS)
class SkipsUpdateOfEqualState(Table):
    def merge_records(self, previous, record):
        is_equal = isinstance(record, SessionAgent) and record.state == previous.state
        return previous if is_equal else record


@memory_fault(AGENT_FIELDS)
class AgentBytesBecomeText(AltersLeaves):
    record_types = SessionAgent

    def alter_leaf(self, value):
        return value.hex() if isinstance(value, bytes) else value


@memory_fault("messages_round_trip", RESTORE)
class MessageBytesBecomeText(AgentBytesBecomeText):
    record_types = SessionMessage


@memory_fault("messages_round_trip")
class KeepsOnlyRoleAndContent(Table):
    def create_message(self, session_id, agent_id, message):
        kept = {name: message.message[name] for name in ("role", "content")}
        super().create_message(session_id, agent_id, replace(message, message=kept))


@memory_fault("messages_round_trip", "updated_message_keeps_its_position", RESTORE)
class ListingOmitsRedactions(Table):
    def list_messages(self, *ids, **paging):
        return [replace(one, redact_message=None) for one in super().list_messages(*ids, **paging)]


@memory_fault(MESSAGE_FIELDS)
class UpdatesOnlyTheRedaction(Table):
    def merge_records(self, previous, record):
        is_message = isinstance(record, SessionMessage)
        return replace(record, message=previous.message) if is_message else record


@memory_fault(MULTI_AGENT_STATE)
class MergesMultiAgentState(Table):
    def merge_records(self, previous, record):
        return previous | record if isinstance(record, dict) else record


@memory_fault(MULTI_AGENT_STATE)
class EmptyStateReadsAsAbsent(Table):
    def read_multi_agent(self, *ids):
        return super().read_multi_agent(*ids) or None


@memory_fault("created_at_never_changes")
class UpdateResetsCreatedAt(Table):
    def replace_record(self, key, record):
        self.put_record(key, record)


@memory_fault("timestamps_are_those_given")
class KeepsFirstUpdatedAt(Table):
    def merge_records(self, previous, record):
        return replace(record, updated_at=previous.updated_at)


@memory_fault("ordinary_states_round_trip")
class RoundsDoubles(AltersLeaves):
    def alter_leaf(self, value):
        return round(value, 6) if isinstance(value, float) else value


@memory_fault("large_state_round_trips")
class TruncatesText(AltersLeaves):
    def alter_leaf(self, value):
        return value[:65_535] if isinstance(value, str) else value


@memory_fault("awkward_update_is_exact_or_refused")
class StripsNul(AltersLeaves):
    def alter_leaf(self, value):
        return value.replace("\0", "") if isinstance(value, str) else value


@memory_fault("refused_write_keeps_the_record")
class DeletesBeforeEncoding(Table):
    def put_record(self, key, record):
        self.rows.pop(key, None)
        super().put_record(key, record)


@memory_fault("written_record_is_not_shared")
class KeepsArguments(Table):
    def encode_record(self, record):
        return record

    def decode_record(self, data):
        return super().decode_record(super().encode_record(data))


@memory_fault("read_record_is_not_shared")
class ReturnsCachedRecords(Table):
    def __init__(self, location):
        super().__init__(location)
        self.decoded = {}

    def decode_record(self, data):
        return self.decoded.setdefault(data, super().decode_record(data))


@memory_fault("each_handle_sees_the_others_writes", "plain_programs")
class CachesAgentsInTheHandle(Table):
    def __init__(self, location):
        super().__init__(location)
        self.agents = {}

    def read_agent(self, *ids):
        if ids not in self.agents and (agent := super().read_agent(*ids)):
            self.agents[ids] = json.dumps(agent.to_dict())
        return SessionAgent.from_dict(json.loads(self.agents[ids])) if ids in self.agents else None

    def update_agent(self, session_id, agent):
        self.agents.pop((session_id, agent.agent_id), None)
        super().update_agent(session_id, agent)
