"""Mutants of some definitions in an installed module, generated in memory."""

import ast
import inspect
import sys
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from tests.mutation.mutants import iter_shuffled_mutants, list_mutations


class Mutant(NamedTuple):
    module_name: str
    line: int
    operator: str
    change: str
    source: str
    """The whole module, changed."""

    def __str__(self):
        return f"{self.module_name}:{self.line} {self.operator}: {self.change}"

    def install(self):
        """Redefine the module's names, in this process."""
        module = sys.modules[self.module_name]
        exec(compile(self.source, module.__file__, "exec"), vars(module))


def list_mutants(module, definitions):
    """Return each distinct mutant of `definitions`: qualified names of functions or classes."""
    lines = inspect.getsource(module).splitlines(keepends=True)
    return sorted(one for name in definitions for one in _iter_mutants(module, lines, name))


def _iter_mutants(module, module_lines, name):
    """Parse only the definition: parsing a large module again for each mutant takes minutes."""
    body, first_line = inspect.getsourcelines(attrgetter(name)(module))
    header = "class _:\n" if "." in name else ""
    source, offset = header + "".join(body), first_line - 1 - header.count("\n")
    mutants = chain(_iter_cosmic_ray_mutants(source), _iter_ast_mutants(source))
    distinct = {mutant[-1]: mutant for mutant in mutants}
    distinct.pop(ast.unparse(ast.parse(source)), None)
    before, after = module_lines[: first_line - 1], module_lines[first_line - 1 + len(body) :]
    for line, operator, change, changed in distinct.values():
        whole = "".join([*before, changed.removeprefix(header), "\n", *after])
        yield Mutant(module.__name__, line + offset, operator, change, whole)


def _iter_cosmic_ray_mutants(source):
    sources = {"": source}
    for mutant in iter_shuffled_mutants(sources, list_mutations(sources), seed=0):
        try:
            normalized = ast.unparse(ast.parse(mutant.source))
        except SyntaxError:
            continue
        yield mutant.line, mutant.operator, f"{mutant.before} -> {mutant.after}", normalized


def _iter_ast_mutants(source):
    """The operators that cosmic-ray lacks: it changes no statement, string or call."""
    tree = ast.parse(source)
    for node, container, index in list(_iter_nodes(tree)):
        if hasattr(node, "lineno"):
            for operator, replacement in _iter_replacements(node):
                container[index] = replacement
                change = f"{ast.unparse(node)} -> {ast.unparse(replacement)}"
                yield node.lineno, operator, " ".join(change.split()), ast.unparse(tree)
                container[index] = node


def _iter_nodes(parent):
    """Yield (node, container, index), except in annotations and docstrings."""
    for field, value in ast.iter_fields(parent):
        is_list = isinstance(value, list)
        container = value if is_list else vars(parent)
        for index, node in enumerate(value) if is_list else [(field, value)]:
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if isinstance(node, ast.AST) and not (
                is_docstring or field in ("annotation", "returns")
            ):
                yield node, container, index
                yield from _iter_nodes(node)


def _iter_replacements(node):
    match node:
        case ast.Expr() | ast.Assign() | ast.AugAssign() | ast.Delete() | ast.Continue():
            yield "DeleteStatement", ast.Pass()
        case ast.Compare():
            yield from (("ForceCondition", ast.Constant(value)) for value in (True, False))
        case ast.BoolOp(values=operands):
            yield from (("KeepOneOperand", operand) for operand in operands)
        case ast.Constant(value=str()):
            yield "EmptyString", ast.Constant("")
        case ast.Call(args=[ast.expr() as argument, *_]) if not isinstance(argument, ast.Starred):
            yield "ReplaceCallWithArgument", argument
