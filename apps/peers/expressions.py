"""Expands the expressions of a model file into sums of columns, each multiplied by parameters and draws.

This covers what the benchmark's models use, not the whole language.
"""

import ast
import operator
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np


class Product(NamedTuple):
    """The unknowns that multiply a column, and the parameter that shapes its Box-Cox transform, if it has one."""

    unknowns: frozenset[str] = frozenset()
    shape: str | None = None


Sum = dict[Product, Any]  # the values are columns or scalars
PLAIN = Product()

COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Expander:
    def __init__(
        self,
        column: Callable[[str], Any],
        definitions: Mapping[str, str],
        unknowns: Collection[str],
        bases: Mapping[str, object],
        members: dict[str, list[str]],
    ) -> None:
        self.members = members  # of each family met so far, without its base
        self._column, self._definitions, self._bases = column, definitions, bases
        self._names: dict[str, Sum] = {name: {Product(frozenset([name])): 1.0} for name in unknowns}

    def expand(self, text: object) -> Sum:
        return self._sum(ast.parse(f"({text})", mode="eval").body)

    def value(self, text: object) -> Any:
        """The value of an expression of data alone."""
        return _plain(self.expand(text))

    def _name(self, name: str) -> Sum:
        if name not in self._names:
            definition = self._definitions.get(name)
            self._names[name] = {PLAIN: self._column(name)} if definition is None else self.expand(definition)
        return self._names[name]

    def _family(self, family: str, index: Any) -> Sum:
        """A dummy for each level of the index. The base has none, since its member is 0."""
        dummies = {_member(family, level): index == level for level in np.unique(index).tolist()}
        if family in self._bases:
            dummies.pop(_member(family, self._bases[family]), None)
        known = self.members.setdefault(family, [])
        known += [member for member in dummies if member not in known]
        return {Product(frozenset([member])): dummy for member, dummy in dummies.items()}

    def _sum(self, node: ast.expr) -> Sum:
        match node:
            case ast.Name(name):
                return self._name(name)
            case ast.Attribute():
                return self._name(ast.unparse(node))
            case ast.Subscript(ast.Name(family), index):
                return self._family(family, self._data(index))
            case ast.BinOp(left, ast.Add(), right):
                return _add(self._sum(left), self._sum(right))
            case ast.BinOp(left, ast.Sub(), right):
                return _add(self._sum(left), _multiply({PLAIN: -1.0}, self._sum(right)))
            case ast.BinOp(left, ast.Mult(), right):
                return _multiply(self._sum(left), self._sum(right))
            case ast.BinOp(left, ast.Div(), right):
                return _multiply(self._sum(left), {PLAIN: 1 / self._data(right)})
            case ast.UnaryOp(ast.USub(), operand):
                return _multiply({PLAIN: -1.0}, self._sum(operand))
            case ast.Call(ast.Name("boxcox"), [argument, ast.Name(shape)]):
                return {Product(shape=shape): self._data(argument)}
            case _:
                return {PLAIN: self._function_of_data(node)}

    def _function_of_data(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Call(ast.Name("log" | "exp" | "sqrt" | "abs" as function), [argument]):
                return getattr(np, function)(self._data(argument))
            case ast.Compare(left, [ast.In()], [ast.Tuple(members)]):
                return np.isin(self._data(left), [self._data(member) for member in members])
            case ast.Compare(left, [comparison], [right]):
                return COMPARISONS[type(comparison)](self._data(left), self._data(right))
            case ast.UnaryOp(ast.Not(), operand):
                return np.logical_not(self._data(operand))
            case ast.BoolOp(connective, operands):
                connect = np.logical_and if isinstance(connective, ast.And) else np.logical_or
                return reduce(connect, map(self._data, operands))
        raise NotImplementedError(f"the benchmark cannot read '{ast.unparse(node)}'")

    def _data(self, node: ast.expr) -> Any:
        return _plain(self._sum(node))


def _member(family: str, level: Any) -> str:
    label = level if isinstance(level, str) else np.format_float_positional(float(level), trim="-")
    return f"{family}[{label}]"


def _plain(terms: Sum) -> Any:
    if list(terms) != [PLAIN]:
        raise NotImplementedError("the benchmark takes no functions of parameters, other than boxcox")
    return terms[PLAIN]


def _add(left: Sum, right: Sum) -> Sum:
    return left | {key: np.add(left[key], value, dtype=float) if key in left else value for key, value in right.items()}


def _multiply(left: Sum, right: Sum) -> Sum:
    total: Sum = {}
    for a, x in left.items():
        for b, y in right.items():
            if a.unknowns & b.unknowns or (a.shape and not _is_one(y)) or (b.shape and not _is_one(x)):
                raise NotImplementedError("the benchmark takes no squared parameter and no scaled Box-Cox term")
            column = y if _is_one(x) else x if _is_one(y) else x * y  # dummies stay one byte a row
            total = _add(total, {Product(a.unknowns | b.unknowns, a.shape or b.shape): column})
    return total


def _is_one(value: Any) -> bool:
    return isinstance(value, float) and value == 1
