"""Backends that are wrong on purpose. A check counts once one of them has failed it.

    @fault("transcript", caught_by=["tail_is_the_newest"], lacks=IN_MEMORY)
    class OldestTail(Plain): ...

The class, or any other factory, gains an `adapter`, so that it can be run manually:

    sessiontck run tests.faults.MODULE:OldestTail.adapter
"""

import pkgutil
from importlib import import_module
from typing import NamedTuple

from sessiontck import Adapter

IN_MEMORY = ("durable", "crash_safe", "processes", "local_files")


class Fault(NamedTuple):
    target: str
    contract: str
    caught_by: tuple[str, ...]
    """Names of check functions. Each must fail, in one variant at least."""
    racy: bool


_FAULTS = []


def fault(contract, *, caught_by, racy=False, bridge=None, **adapter_options):
    """Register a wrong factory of `contract`. Other keywords go to its `Adapter`.

    With `bridge`, the factory is one of that framework's stores.
    """

    def register_factory(factory):
        factories = {"transcript": bridge(factory)} if bridge else {contract: factory}
        factory.adapter = Adapter(factory.__name__, **factories, **adapter_options)
        target = f"{factory.__module__}:{factory.__name__}.adapter"
        _FAULTS.append(Fault(target, contract, tuple(caught_by), racy))
        return factory

    return register_factory


def list_faults(package=__name__):
    """Return the faults of every module of `package`."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
    return [fault for fault in _FAULTS if fault.target.startswith(f"{package}.")]
