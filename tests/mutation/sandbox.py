"""A copy of the package in which files may be changed, and processes that are safe to run it in."""

import compileall
import importlib
import os
import pickle
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path

MUTATED = ("reference", "adapters/disk", "adapters/file", "adapters/sql", "adapters/sqlite")

_PACKAGE = Path(__file__).parents[2] / "src" / "sessiontck"
_MEMORY_LIMIT_BYTES = 2 << 30


class Sandbox:
    def __init__(self, directory):
        self.directory = directory
        self._package = directory / "code" / "sessiontck"
        self._originals = directory / "originals.pickle"
        if not self._originals.exists():
            self._copy_package()
        self.sources = pickle.loads(self._originals.read_bytes())
        self._write(self.sources)  # An interrupted run leaves a mutant behind.
        compileall.compile_dir(self._package, quiet=1)
        sys.path.insert(0, str(self._package.parent))

    def _copy_package(self):
        shutil.copytree(_PACKAGE, self._package, ignore=shutil.ignore_patterns("__pycache__"))
        # The fuzzer's oracle is the reference. The kit keeps an unchanged one, as it has when it
        # tests a third-party store: a mutant must neither agree with itself nor break the kit.
        shutil.copytree(self._package / "reference", self._package / "oracle")
        for part in ("conformance", "oracle"):
            for path in (self._package / part).rglob("*.py"):
                text = path.read_text("utf-8")
                path.write_text(text.replace("sessiontck.reference", "sessiontck.oracle"), "utf-8")
        paths = sorted(path for part in MUTATED for path in (self._package / part).rglob("*.py"))
        sources = {p.relative_to(self._package).as_posix(): p.read_text("utf-8") for p in paths}
        self._originals.write_bytes(pickle.dumps(sources))

    @contextmanager
    def patch_sources(self, sources):
        """Write `sources` to disk for the block, so that a check's child processes run them too."""
        self._write(sources)
        try:
            yield
        finally:
            self._write({file: self.sources[file] for file in sources})

    def _write(self, sources):
        for file, source in sources.items():
            path = self._package / file
            path.write_text(source, "utf-8")
            Path(cache_from_source(path)).unlink(missing_ok=True)
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                compileall.compile_file(path, quiet=2)

    def preload_imports(self):
        """Import what the mutated files import, but not those, so that a fork starts quickly."""
        for file in self.sources:
            importlib.import_module(get_module_name(file))
        for name in list(sys.modules):
            if name.startswith(("sessiontck.reference", "sessiontck.adapters")):
                del sys.modules[name]

    def run_in_fork(self, job, *arguments):
        return run_in_fork(self.directory, job, *arguments)


def run_in_fork(directory, job, *arguments):
    """Run the generator `job(*arguments)` in a fork, and return what it yields before exit."""
    with tempfile.TemporaryDirectory(dir=directory) as root:
        # Nested, since a mutant may write to or remove a parent of its intended path.
        home = Path(root, "_", "_", "_")
        home.mkdir(parents=True)
        read_fd, write_fd = os.pipe()
        if not (pid := os.fork()):
            _run(job, arguments, home, write_fd)
        os.close(write_fd)
        outputs = []
        try:
            with os.fdopen(read_fd, "rb") as pipe, suppress(EOFError):
                while True:
                    outputs.append(pickle.load(pipe))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        return outputs


def get_module_name(file):
    return f"sessiontck/{file}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _run(job, arguments, home, descriptor):
    try:
        os.setsid()
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_LIMIT_BYTES, _MEMORY_LIMIT_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.chdir(home)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(home)
        pipe = os.fdopen(descriptor, "wb")
        for item in job(*arguments):
            pickle.dump(item, pipe)
            pipe.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
