"""A seeded sample of the changes that cosmic-ray's operators can make to some source files."""

import ast
import difflib
from collections import Counter
from random import Random
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import MutationVisitor
from cosmic_ray.plugins import get_operator, operator_names


class Mutant(NamedTuple):
    file: str
    line: int
    column: int
    operator: str
    before: str
    after: str
    source: str
    """The whole file, changed."""

    @property
    def id(self):
        return f"{self.file}:{self.line}:{self.column} {self.operator}"


class _NodeMutator(MutationVisitor):
    """Applies an operator to one known node, where the base class counts through the file."""

    def __init__(self, node, operator, index):
        super().__init__(index, operator)
        self._node = node

    def visit(self, node):
        return super().visit(node) if node is self._node else node


def list_mutations(sources):
    """Every (file, node number, operator name, index), except in type annotations."""
    # The two operators that take arguments need a list of variables, and are off by default.
    kinds = {name: get_operator(name) for name in sorted(operator_names())}
    operators = {name: kind() for name, kind in kinds.items() if not kind.arguments()}
    changes = []
    for file, source in sources.items():
        annotations = _find_annotation_spans(source)
        for number, node in enumerate(ast_nodes(get_ast(source))):
            if node.type in ("name", "string", "newline", "trailer", "atom_expr", "simple_stmt"):
                continue  # No operator applies to these, and they are half of the nodes.
            for name, operator in operators.items():
                for index, (start, _) in enumerate(operator.mutation_positions(node)):
                    if not any(first <= start < last for first, last in annotations):
                        changes.append((file, number, name, index))
    return changes


def iter_shuffled_mutants(sources, changes, seed):
    for file, number, name, index in Random(seed).sample(changes, len(changes)):
        tree, operator = get_ast(sources[file]), get_operator(name)()
        node = list(ast_nodes(tree))[number]
        positions = list(operator.mutation_positions(node))
        line, column = positions[index][0]
        source = _NodeMutator(node, operator, index).walk(tree).get_code()
        label = name.removeprefix("core/")
        if Counter(positions)[positions[index]] > 1:
            label += f"#{index}"
        yield Mutant(file, line, column, label, *_diff_lines(sources[file], source), source)


def _find_annotation_spans(source):
    annotations = (
        getattr(node, field, None)
        for node in ast.walk(ast.parse(source))
        for field in ("annotation", "returns")
    )
    return [((a.lineno, a.col_offset), (a.end_lineno, a.end_col_offset)) for a in annotations if a]


def _diff_lines(before, after):
    """Return the changed lines of each side. A removed decorator includes its context."""
    old, new = before.splitlines(), after.splitlines()
    lines = list(difflib.unified_diff(old, new, n=int(len(old) != len(new))))[2:]
    sides = ([line[1:] for line in lines if line[0] in (" ", sign)] for sign in "-+")
    return [" ".join(" ".join(side).split()) for side in sides]
