"""Draws one-line mutations: draw.py PACKAGES LINES SEED COUNT prints them as JSON.

LINES is a file of FILE:LINE. Each of those lines that is in a function, and that an operator fits, is as likely as
any other; so is each operator that fits it. All chance comes from hashes of the seed and the place, so two traces
that differ in a few lines give nearly the same draw.
"""

import ast
import collections
import copy
import hashlib
import json
import os
import sys
from typing import Any, Iterator, NamedTuple

OTHER_COMPARISON: dict[type, type] = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.LtE,
    ast.Gt: ast.GtE,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
}
OTHER_COMPARISON.update({other: one for one, other in OTHER_COMPARISON.items()})
DROPPABLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.Delete, ast.Raise, ast.Break, ast.Continue)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Mutation(NamedTuple):
    function: str
    old: Any
    new: ast.AST


def changed(node: ast.AST, **fields: object) -> ast.AST:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def other_constant(constant: object) -> Any:
    if isinstance(constant, bool):
        return not constant
    if isinstance(constant, (int, float)):
        return constant + 1
    return constant + "_" if isinstance(constant, str) else None


def mutations_of(node: ast.AST) -> Iterator[tuple[str, Any, ast.AST]]:
    """Yield the operators that fit a node, each with what it replaces and the replacement."""
    if isinstance(node, (ast.If, ast.While, ast.IfExp)):
        yield "negate-condition", node.test, ast.UnaryOp(ast.Not(), node.test)
    if isinstance(node, DROPPABLE):
        yield "drop-statement", node, ast.Pass()
    if isinstance(node, ast.Compare):
        yield "change-comparison", node, changed(node, ops=[OTHER_COMPARISON[type(node.ops[0])](), *node.ops[1:]])
    if isinstance(node, ast.Constant) and other_constant(node.value) is not None:
        yield "change-constant", node, ast.Constant(other_constant(node.value))
    if isinstance(node, ast.BoolOp):
        yield "change-boolean-operator", node, changed(node, op=ast.Or() if isinstance(node.op, ast.And) else ast.And())
    if isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
        yield "return-none", node, ast.Return(ast.Constant(None))
    if isinstance(node, ast.Call) and len({ast.unparse(argument) for argument in node.args[:2]}) == 2:
        yield "swap-arguments", node, changed(node, args=[node.args[1], node.args[0], *node.args[2:]])


def in_functions(node: ast.AST, scope: str = "", inside: bool = False) -> Iterator[tuple[str, ast.AST]]:
    """Yield the nodes in the bodies of functions, but for docstrings and the parts of f-strings and patterns."""
    if isinstance(node, (ast.JoinedStr, ast.pattern)):
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if inside:
        yield scope, node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        scope, children = f"{scope}.{node.name}".lstrip("."), list(node.body)
    for child in children:
        yield from in_functions(child, scope, inside or isinstance(node, FUNCTIONS))


def edit(source: bytes, mutation: Mutation) -> dict[str, object]:
    """Say which bytes to replace, and with what. The lines that follow keep their numbers."""
    old, lines = mutation.old, source.splitlines(keepends=True)
    start = sum(map(len, lines[: old.lineno - 1])) + old.col_offset
    end = sum(map(len, lines[: old.end_lineno - 1])) + old.end_col_offset
    text, padding = ast.unparse(mutation.new), "\n" * (old.end_lineno - old.lineno)
    return {"start": start, "end": end, "text": text + padding if isinstance(old, ast.stmt) else f"({text}{padding})"}


def draw(packages: str, executed: set[str], seed: str, count: int) -> list[dict[str, object]]:
    def chance(*key: object) -> bytes:
        return hashlib.sha256(repr((seed, *key)).encode()).digest()

    sources: dict[str, bytes] = {}
    places: dict[tuple[str, int], dict[str, list[Mutation]]] = collections.defaultdict(dict)
    for file in {place.rpartition(":")[0] for place in executed}:
        with open(os.path.join(packages, file), "rb") as opened:
            sources[file] = opened.read()
        for function, node in in_functions(ast.parse(sources[file])):
            for operator, old, new in mutations_of(node):
                if f"{file}:{old.lineno}" in executed:
                    places[file, old.lineno].setdefault(operator, []).append(Mutation(function, old, new))
    if count > len(places):
        sys.exit(f"only {len(places)} executed lines can be mutated, and {count} were asked for")
    drawn = []
    for file, line in sorted(places, key=chance)[:count]:
        operator = min(places[file, line], key=lambda name: chance(file, line, name))
        _, mutation = min(enumerate(places[file, line][operator]), key=lambda site: chance(file, line, site[0]))
        place = {"file": file, "line": line, "function": mutation.function, "operator": operator}
        drawn.append({**place, **edit(sources[file], mutation)})
    return drawn


if __name__ == "__main__":
    with open(sys.argv[2], encoding="utf-8") as traced:
        json.dump(draw(sys.argv[1], set(traced.read().split()), sys.argv[3], int(sys.argv[4])), sys.stdout)
