"""Loading a target as an `Adapter`. Each process loads it separately."""

import importlib
import importlib.util
import sys
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.verdict import describe_error, list_backend_frames
from sessiontck.spec.adapter import Adapter
from sessiontck.spec.errors import NotInstalled, StoreError
from sessiontck.spec.registry import get_entry_points
from sessiontck.spec.suggestions import format_unknown_name

_TARGET_SYNTAX = (
    "A target is an installed adapter's name, file.py:attribute, module:attribute or a URL."
)


class NoVerdict(Exception):
    """The run cannot start or continue. The message gives the cause, then a hint."""


@dataclass(frozen=True)
class Target:
    spec: str
    """The target as given. Factories may not pickle, so child processes load this again."""
    adapter: Adapter
    runtime: Runtime = field(default_factory=Runtime)
    module: ModuleType | None = None
    """The module that holds the adapter, and so any checks of the user's own."""


def load_target(spec: str, runtime: Runtime | None = None) -> Target:
    """Raises `NoVerdict`, whose `__cause__` is `NotInstalled` if only an extra is missing."""
    try:
        adapter, module = _find_adapter(spec)
    except (NoVerdict, KeyboardInterrupt):
        raise
    except NotInstalled as error:
        raise NoVerdict(str(error)) from error
    except StoreError as error:
        raise NoVerdict(f"{spec}: {error}") from error
    except BaseException as error:
        raise make_load_error(spec, error) from error
    if not isinstance(adapter, Adapter):
        raise NoVerdict(
            f"{spec} is a {type(adapter).__name__}, not an Adapter.\n"
            'Wrap the store: adapter = Adapter("mystore", transcript=Store).'
        )
    return Target(spec, adapter, runtime or Runtime(), module)


def make_load_error(subject: str, error: BaseException) -> NoVerdict:
    frames = "".join(f"\n  at {frame}" for frame in list_backend_frames(error))
    hint = "Fix the error, or run the kit in the environment where the adapter imports."
    return NoVerdict(f"{subject} will not load: {describe_error(error)}{frames}\n{hint}")


def _find_adapter(spec: str) -> tuple[object, ModuleType | None]:
    source, _, attribute = spec.rpartition(":")
    if spec.endswith(".py") and not _find_scheme(spec):
        source, attribute = spec, "adapter"
    elif not source:
        installed = get_entry_points("adapters")
        if spec not in installed:
            raise NoVerdict(f"{format_unknown_name('target', spec, installed)}\n{_TARGET_SYNTAX}")
        return installed[spec].load(), sys.modules[installed[spec].module]
    elif scheme := _find_scheme(spec):
        return get_entry_points("schemes")[scheme].load()(spec), None
    module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    if not hasattr(module, attribute.partition(".")[0]):
        adapters = [name for name, value in vars(module).items() if isinstance(value, Adapter)]
        raise NoVerdict(
            f"{source}: {format_unknown_name('adapter', attribute, adapters)}\n{_TARGET_SYNTAX}"
        )
    return attrgetter(attribute)(module), module


def _find_scheme(spec: str) -> str | None:
    scheme, _, rest = spec.partition(":")
    # An identifier after the colon makes it `module:attribute`, even for a module named http.
    if f"{scheme}_{rest}".replace(".", "_").isidentifier():
        return None
    return scheme if scheme in get_entry_points("schemes") else None


def _import_module(name: str) -> ModuleType:
    _add_project_to_path()
    return importlib.import_module(name)


class _UncachedLoader(SourceFileLoader):
    """Bytecode would hide an edit that keeps the file's size and falls in the same second."""

    def path_stats(self, path: str) -> NoReturn:
        raise OSError


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise NoVerdict(f"there is no file {path}.\n`sessiontck init` writes an adapter.")
    path = path.resolve()
    _add_project_to_path()
    _add_to_path(path.parent)
    name = path.stem
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    module_spec = importlib.util.spec_from_file_location(
        name, path, loader=_UncachedLoader(name, str(path))
    )
    if module_spec is None or module_spec.loader is None:
        raise NoVerdict(f"{path} is not a Python module.\n{_TARGET_SYNTAX}")
    sys.modules[name] = module = importlib.util.module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    return module


def _add_project_to_path() -> None:
    """So that a target in pyproject.toml also loads from a subdirectory."""
    cwd = Path.cwd()
    projects = (f for f in (cwd, *cwd.parents) if (f / "pyproject.toml").is_file())
    _add_to_path(next(projects, cwd))
    _add_to_path(cwd)


def _add_to_path(directory: Path) -> None:
    if str(directory) not in sys.path:
        sys.path.insert(0, str(directory))
