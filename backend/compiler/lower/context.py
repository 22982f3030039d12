"""What lowering keeps as it goes: for the whole program, and for the function at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from oclfpga.backend.kernel_info import Known
from oclfpga.frontend import tree
from oclfpga.frontend.diagnostics import Position

from .. import ir
from ..ir.naming import name_for
from .constants import Constants
from .layout import Memory

Components = list[ir.Expr]  # a value: one expression for a scalar, and one for each component of a vector


@dataclass
class Lowering:
    """What the functions of a program share."""

    checks: bool  # the program is built for `run --check`
    asks_for_spaces: bool = False  # so it could tell if a private table were made constant data
    # Each comes after those that it calls.
    functions: dict[tuple[tree.Function, Known], ir.Function] = field(default_factory=dict)
    versions: dict[tree.Function, set[Known]] = field(default_factory=dict)
    constants: Constants = field(default_factory=Constants)
    locals: dict[tree.Variable, Memory] = field(default_factory=dict)
    may_misalign: bool = False  # some pointer's type promises more alignment than its origin does


class Frame:
    """One function as it is lowered: where its variables are, where its jumps go, and its statements so far."""

    def __init__(
        self, program: Lowering, position: Position, results: list[ir.Var], addressed: set[tree.Variable]
    ) -> None:
        self.program = program
        self.position = position
        self.results = results
        self.addressed = addressed  # the variables that must be in memory
        self.body: ir.Body = []
        self.homes: dict[tree.Variable, list[ir.Var] | Memory] = {}
        self.opaque: dict[tree.Variable, Components] = {}  # the values of images and samplers, which never change
        self.is_builtin = False
        self.previous: Components = []  # what the innermost assignment is about to replace
        self.end = self.break_to = self.continue_to = ir.Label("end")
        self.labels: dict[str, ir.Label] = {}
        self.switches: list[ir.Switch] = []

    def emit(self, statement: ir.Stmt) -> None:
        statement.position = self.position
        self.body.append(statement)

    @contextmanager
    def nested(self) -> Iterator[ir.Body]:
        """Collects what is emitted meanwhile into a body of its own."""
        outer, position = self.body, self.position
        self.body = []
        yield self.body
        self.body, self.position = outer, position

    def snapshot(self, value: ir.Expr, name: str = "") -> ir.Expr:
        """Returns the value as it is now, copied to a variable if a later assignment could change it."""
        if not value.loads and not any(isinstance(leaf, ir.Var) for leaf in value.leaves) and value.weight < 4:
            return value
        var = ir.Var(value.type, name or name_for(value))
        self.emit(ir.Set(var, value))
        return var

    def share(self, value: ir.Expr, name: str = "") -> ir.Expr:
        """Returns the value in a form that costs nothing to repeat."""
        return self.snapshot(value, name) if value.args else value
