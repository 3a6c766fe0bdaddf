"""Stores of sessions that create, list, delete or fork wrongly."""

from itertools import count

from sessiontck.reference.session import SessionStore, tree
from tests.faults.session_support import session_fault


@session_fault("a_new_session_is_empty_and_its_own")
class FoldsCase(SessionStore):
    def get_session(self, session_id):
        return super().get_session(session_id) or super().get_session(session_id.lower())


@session_fault("unnamed_sessions_get_new_ids")
class NamesSessionsByCount(SessionStore):
    def create_session(self, session_id=None):
        return super().create_session(session_id or f"s{len(self._sessions)}")


@session_fault("a_thousand_sessions_are_all_listed")
class ListsAThousand(SessionStore):
    def list_sessions(self):
        return super().list_sessions()[:1000]


@session_fault("an_id_in_use_is_a_conflict")
class CreateReplaces(SessionStore):
    def create_session(self, session_id=None):
        self.delete_session(session_id)
        return super().create_session(session_id)


@session_fault("an_id_in_use_is_a_conflict")
class ForkReplaces(SessionStore):
    def fork_session(self, source_id, new_id=None):
        self.delete_session(new_id)
        return super().fork_session(source_id, new_id)


@session_fault("delete_removes_one_session")
class DeletesByPrefix(SessionStore):
    def delete_session(self, session_id):
        matching_ids = [id for id in self._sessions if id.startswith(session_id)]
        for id in matching_ids:
            del self._sessions[id]
        return bool(matching_ids)


@session_fault("pages_follow_their_options")
class IgnoresTheSortField(SessionStore):
    def list_sessions_paginated(self, options):
        return super().list_sessions_paginated({**options, "sortBy": "lastActiveAt"})


@session_fault("pages_follow_their_options")
class FullPageHasANext(SessionStore):
    def list_sessions_paginated(self, options):
        page = super().list_sessions_paginated(options)
        return {**page, "hasNext": len(page["items"]) == page["pageSize"]}


@session_fault("tied_sessions_are_each_on_one_page")
class UnstableTieOrder(SessionStore):
    calls = count()

    def list_sessions_paginated(self, options):
        sessions = self.list_sessions()[:: -1 if next(self.calls) % 2 else 1]
        sessions.sort(key=lambda session: -session.metadata()["lastActiveAt"])
        page = super().list_sessions_paginated(options)
        return {**page, "items": sessions[page["page"] * page["pageSize"] :][: page["pageSize"]]}


@session_fault("a_fork_has_the_whole_tree")
class ForkLosesTheReplacement(SessionStore):
    def fork_session(self, source_id, new_id=None):
        fork = super().fork_session(source_id, new_id)
        for entry in fork.entries():
            entry.pop("replacement", None)
        return fork


@session_fault("a_fork_has_the_whole_tree")
class ForkPointCountsMessages(SessionStore):
    def fork_session(self, source_id, new_id=None):
        fork = super().fork_session(source_id, new_id)
        fork._update_metadata(forkPoint=fork.message_count)
        return fork


@session_fault("an_empty_source_forks_and_an_unknown_one_does_not")
class ForksAnUnknownSource(SessionStore):
    def fork_session(self, source_id, new_id=None):
        return super().fork_session(source_id, new_id) or self.create_session(new_id)


@session_fault("a_fork_and_its_source_part_ways")
class ForkSharesItsEntries(SessionStore):
    def fork_session(self, source_id, new_id=None):
        fork = super().fork_session(source_id, new_id)
        fork._entries = self.get_session(source_id)._entries
        return fork


@session_fault("a_stripped_session_is_not_forked")
class ForkDropsStrippedEntries(SessionStore):
    def fork_session(self, source_id, new_id=None):
        source, fork = self.get_session(source_id), self.create_session(new_id)
        unstripped = [entry for entry in source.entries() if not tree.is_stripped(entry)]
        fork.restore_entries(unstripped, source.metadata(), source.leaf_id)
        return fork


@session_fault("an_idle_session_stays")
class EvictsIdleSessions(SessionStore):
    def get_session(self, session_id):
        session = super().get_session(session_id)
        is_idle = session and self._clock() - session.metadata()["lastActiveAt"] > 30 * 60_000
        return None if is_idle else session
