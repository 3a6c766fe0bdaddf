"""Statement coverage of each check.

Each statement first sets a byte in a shared file. Unlike a tracer, that costs little, and counts
threads, child processes, and children that are killed.
"""

import ast
import mmap

_PREAMBLE = """
import mmap as _mmap
with open({path!r}, "r+b") as _file:
    _reached = _mmap.mmap(_file.fileno(), 0)
"""


class Probes:
    def __init__(self, sources, path):
        self._path = path
        self._spans = []
        self._sources = {file: self._add_probes(file, text) for file, text in sources.items()}

    def install_probes(self):
        """Create the shared file, and return the instrumented sources."""
        self._path.write_bytes(bytes(len(self._spans)))
        with self._path.open("r+b") as file:
            self._bytes = mmap.mmap(file.fileno(), 0)
        return self._sources

    def collect_hits(self):
        """Return the probes that were hit since the last call."""
        hit_probes = {number for number, byte in enumerate(self._bytes[:]) if byte}
        self._bytes[:] = bytes(len(self._spans))
        return hit_probes

    def find_probes(self, file, line):
        """Return the probes of which a check must hit one to be affected by a change to `line`."""
        spans = {n: lines for n, (name, lines) in enumerate(self._spans) if name == file}
        if enclosing := [number for number, lines in spans.items() if line in lines]:
            innermost = min((spans[number] for number in enclosing), key=len)
            return {number for number in enclosing if spans[number] == innermost}
        # A constant or a class: it is run on import, and may be used from any other file.
        return set(spans) | {
            n for n, (name, _) in enumerate(self._spans) if self._imports_file(name, file)
        }

    def _imports_file(self, user, file):
        return file.removesuffix(".py").replace("/", ".") in self._sources[user]

    def _add_probes(self, file, source):
        tree = ast.parse(source)
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        blocks = {node: None for function in functions for node in ast.walk(function)}
        for node in blocks:
            for field in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, field, None), list):
                    block[:] = [new for old in block for new in (self._make_probe(file, old), old)]
        for function in functions:  # For its decorators and defaults.
            function.body.insert(0, self._make_probe(file, function))
        return _PREAMBLE.format(path=str(self._path)) + ast.unparse(tree)

    def _make_probe(self, file, node):
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        self._spans.append((file, range(first, node.end_lineno + 1)))
        return ast.parse(f"_reached[{len(self._spans) - 1}] = 1").body[0]
