"""Write leases: mutual exclusion between the writers of a session."""

from sessiontck.adapters.leases.manager import LeaseManager
from sessiontck.adapters.leases.noop import NoopLeaseManager

__all__ = ["LeaseManager", "NoopLeaseManager"]
