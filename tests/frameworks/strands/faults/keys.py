"""Repositories that confuse records, or get their existence wrong."""

from strands.types.session import SessionAgent

from tests.frameworks.strands.faults.bases import Files, Table, file_fault, memory_fault

COLLIDING = "records_with_colliding_ids_stay_apart"
DELETE = "delete_removes_one_whole_session"


class Upserts(Table):
    def insert_record(self, key, record):
        self.put_record(key, record)


@memory_fault("second_create_raises")
class Overwrites(Upserts):
    pass


@memory_fault(COLLIDING)
class MessageKeyOmitsAgent(Upserts):
    def make_key(self, kind, *ids):
        return (kind, ids[0], ids[2]) if kind == "message" else (kind, *ids)


@memory_fault(COLLIDING)
class MultiAgentKeyOmitsSession(Upserts):
    def make_key(self, kind, *ids):
        return (kind, ids[1]) if kind == "multi_agent" else (kind, *ids)


@memory_fault(COLLIDING)
class JoinsIdsWithColon(Upserts):
    def make_key(self, kind, *ids):
        return kind, ":".join(ids[:2]), *ids[2:]


@memory_fault(COLLIDING)
class AgentsAndMultiAgentsShareKeys(Upserts):
    def make_key(self, kind, *ids):
        return kind.removeprefix("multi_"), *ids


@memory_fault("portable_agent_ids_stay_apart")
class LowersAgentIds(Upserts):
    def make_key(self, kind, session_id, *ids):
        return kind, session_id, *(id.lower() for id in ids[:1]), *ids[1:]


@memory_fault("other_agent_ids_are_exact_or_refused")
class StripsAgentIds(Upserts):
    def make_key(self, kind, session_id, *ids):
        return kind, session_id, *(id.strip() for id in ids[:1]), *ids[1:]


@memory_fault("portable_session_ids_keep_their_records_apart")
class LowersSessionIdsOfMultiAgents(Upserts):
    def make_key(self, kind, session_id, *ids):
        return kind, session_id.lower() if kind == "multi_agent" else session_id, *ids


@file_fault("agent_ids_do_not_leave_the_location")
class MultiAgentIdIsAPath(Files):
    def get_path(self, key):
        return (
            self.location / f"{key[2]}.state" if key[0] == "multi_agent" else super().get_path(key)
        )


@memory_fault("writes_spare_the_parent_and_the_children")
class AgentUpdateCascades(Table):
    """As SQLite's INSERT OR REPLACE does under ON DELETE CASCADE."""

    def update_agent(self, session_id, agent):
        super().update_agent(session_id, agent)
        for key in self.list_keys():
            if key[:3] == ("message", session_id, agent.agent_id):
                del self.rows[key]


@memory_fault("session_created_again_keeps_its_records")
class CreateSessionCascades(Table):
    def create_session(self, session):
        self.delete_session(session.session_id)
        return super().create_session(session)


@memory_fault("message_created_again_is_listed_once")
class AppendsRepeatedIds(Table):
    def insert_record(self, key, record):
        self.put_record((*key[:-1], key[-1] + 0.5) if key in self.rows else key, record)


@memory_fault("absent_record_reads_as_none")
class AbsentAgentIsEmpty(Table):
    def read_agent(self, session_id, agent_id):
        return super().read_agent(session_id, agent_id) or SessionAgent(agent_id, {}, {})


@memory_fault("absent_record_reads_as_none")
class AbsentMessageRaises(Table):
    def read_message(self, *ids):
        return self.decode_record(self.rows[("message", *ids)])


@memory_fault("reads_of_absent_records_retain_no_memory")
class RemembersAbsentSessions(Table):
    def read_session(self, session_id):
        self.rows.setdefault(("session", session_id), None)
        return super().read_session(session_id)


@memory_fault("update_of_an_absent_record_raises")
class UpdateCreates(Table):
    def replace_record(self, key, record):
        self.put_record(key, record)


@memory_fault(DELETE)
class DeleteLeavesMultiAgents(Table):
    def is_deleted(self, key, session_id):
        return key[1] == session_id and key[0] != "multi_agent"


@memory_fault(DELETE)
class DeleteLeavesMessages(Table):
    def is_deleted(self, key, session_id):
        return key[1] == session_id and key[0] != "message"


@memory_fault(DELETE)
class DeletesByPrefix(Table):
    def is_deleted(self, key, session_id):
        return key[1].startswith(session_id)
