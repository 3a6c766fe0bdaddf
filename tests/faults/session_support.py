"""Turning a wrong session or store, each a subclass of the reference, into a fault."""

from sessiontck.reference.session import Session, SessionStore
from tests.faults import IN_MEMORY, fault


def make_store_class(session_class):
    class Store(SessionStore):
        def _make_session(self, session_id):
            id = self._new_id() if session_id is None else session_id
            return session_class(id, clock=self._clock, new_id=self._new_id)

    return Store


def session_fault(*caught_by):
    def register_fault(cls):
        store_class = make_store_class(cls) if issubclass(cls, Session) else cls

        def open_store(location, **options):
            return store_class(**options)

        open_store.__module__, open_store.__name__ = cls.__module__, cls.__name__
        return fault("session", caught_by=caught_by, lacks=IN_MEMORY)(open_store)

    return register_fault
