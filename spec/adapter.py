"""`Adapter`: how a backend is described to the kit."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sessiontck.spec.redaction import redact
from sessiontck.spec.registry import list_contract_names
from sessiontck.spec.suggestions import format_unknown_name

Factory = Callable[..., Any]
Damage = Callable[[Path, str], object]

GUARANTEES = (
    "shared",
    "durable",
    "crash_safe",
    "threads",
    "processes",
    "atomic_batch",
    "conflicts",
    "local_files",
    "any_json",
)


@dataclass(frozen=True)
class Bridge:
    """A transcript factory that brings a second contract with it: a framework's own interface."""

    open_transcripts: Factory
    contract: str
    open_store: Factory
    """The factory of `contract`."""
    probes: Mapping[str, Callable[[Any], str | None]] = field(default_factory=dict, compare=False)
    """By guarantee, a function of an open store of `contract`: why it lacks that one, or None."""
    transcript_lacks: tuple[str, ...] = ()
    """The guarantees that the framework's interface cannot give to a transcript."""

    def __call__(self, location: Path) -> Any:
        return self.open_transcripts(location)


class Adapter:
    """A named backend: a factory for each contract it implements, and the guarantees it lacks.

    Each other keyword is a contract. Its factory is called as `factory(location)`. Called again
    with the same location, in any process, it opens another handle on the same storage.

    `lacks` names guarantees, for every contract (`"durable"`) or for one (`"rows.threads"`).
    `cleanup(location)` drops state stored outside the location. `damage(location, id)` corrupts
    one complete stored record; with several contracts it is a mapping from contract to function.
    """

    in_process = True
    """False where the factories return the kit's own client, and the store runs in a server."""
    notes: Collection[str] = ()
    """What the report should say about this target."""

    def __init__(
        self,
        name: str,
        *,
        lacks: Iterable[str] = (),
        cleanup: Callable[[Path], object] | None = None,
        damage: Damage | Mapping[str, Damage] | None = None,
        **factories: Factory | None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"an adapter's first argument is its name, not {name!r}")
        self.name = redact(name)
        self.factories = {key: value for key, value in factories.items() if value is not None}
        self.lacks = frozenset([lacks] if isinstance(lacks, str) else lacks)
        self.cleanup = cleanup
        self.damage = damage
        self._check_factories()
        self._check_lacks()
        self._check_damage()
        self._keywords: dict[str, str] = {}
        """For a bridge's contract, the keyword whose `lacks` and `damage` it shares."""
        for keyword, factory in factories.items():
            if isinstance(factory, Bridge):
                self.factories[factory.contract] = factory.open_store
                self._keywords[factory.contract] = keyword

    def __getattr__(self, contract: str) -> Any:
        """Each contract's keyword is an attribute too, as the other keywords are."""
        if contract not in list_contract_names():
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {contract!r}")
        return self.factories.get(contract)

    def __repr__(self) -> str:
        return f"<Adapter {self.name!r}: {', '.join(self.contracts)}>"

    @property
    def contracts(self) -> tuple[str, ...]:
        """The contracts that have a factory."""
        return tuple(self.factories)

    def has_guarantee(self, contract: str, guarantee: str) -> bool:
        """Whether the backend declares `guarantee` for `contract`."""
        if guarantee not in GUARANTEES:
            raise ValueError(format_unknown_name("guarantee", guarantee, GUARANTEES))
        if guarantee == "any_json" and contract != "transcript":
            return True  # Only a transcript store can be sent chat messages instead.
        factory = self.factories.get(contract)
        if isinstance(factory, Bridge) and guarantee in factory.transcript_lacks:
            return False
        keyword = self._keywords.get(contract, contract)
        return self.lacks.isdisjoint(
            {guarantee, f"{contract}.{guarantee}", f"{keyword}.{guarantee}"}
        )

    def get_bridge(self, contract: str) -> Bridge | None:
        """Return the bridge that provides `contract`, as its transcripts or its own interface."""
        factory = self.factories.get(self._keywords.get(contract, contract))
        return factory if isinstance(factory, Bridge) else None

    def get_damage_hook(self, contract: str) -> Damage | None:
        """Return the hook that corrupts a record of `contract`, or None."""
        if not isinstance(self.damage, Mapping):
            return self.damage
        return self.damage.get(contract) or self.damage.get(self._keywords.get(contract, contract))

    def _check_factories(self) -> None:
        if not self.contracts:
            raise ValueError(
                f"adapter {self.name!r} offers no contract. Give it a factory, "
                f"as in Adapter({self.name!r}, transcript=MyStore)."
            )
        for contract, factory in self.factories.items():
            _check_contract_name("Adapter", contract)
            if not callable(factory):
                raise TypeError(
                    f"{contract}= needs a factory, not a {type(factory).__name__} object. "
                    "Pass the class itself, or a function of the location."
                )

    def _check_lacks(self) -> None:
        for entry in sorted(self.lacks):
            contract, dot, guarantee = entry.rpartition(".")
            if dot:
                _check_contract_name("lacks", contract)
            if guarantee not in GUARANTEES:
                message = format_unknown_name("guarantee", guarantee, GUARANTEES)
                raise ValueError(f"lacks: {message}")
            if guarantee == "any_json" and contract not in ("", "transcript"):
                raise ValueError(f"lacks: any_json applies only to transcript, not to {contract}")

    def _check_damage(self) -> None:
        if isinstance(self.damage, Mapping):
            for contract in self.damage:
                _check_contract_name("damage", contract)
        elif self.damage is not None and len(self.contracts) > 1:
            raise ValueError(
                "damage: an adapter with several contracts gives a mapping, "
                f"as in damage={{{self.contracts[0]!r}: corrupt}}."
            )


def _check_contract_name(parameter: str, name: str) -> None:
    if name not in (known := list_contract_names()):
        raise ValueError(f"{parameter}: {format_unknown_name('contract', name, known)}")
