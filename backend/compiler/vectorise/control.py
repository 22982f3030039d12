"""Statements on the lanes: the mask of active work-items, and the jumps that skip what none of them would run."""

from itertools import takewhile

from oclfpga.frontend.types import BOOL, Space

from .. import ir
from ..ir import Body, Expr, Stmt, build
from ..ir.operations import LOADS, AtomicOp, Op
from ..ir.rewrite import copy_statement
from ..ir.tally import tally
from ..optimise.prune import remove_unreachable, remove_unused
from . import arithmetic, instructions
from .divergence import Divergence
from .guesses import retry_unless
from .instructions import ALL, MASK, NONE, spread
from .values import Values

LONGEST_IDLE_RUN = 12  # operations that may run for no work-item, sooner than have the core wait for the mask


def vectorise(region: Body, guesses: bool, trace: bool) -> Body:
    """Translates a region for a vector of `COUNT` work-items from `LOCAL_ID[0]` on, or raises `Unsuited`.

    With `guesses`, it may leave for the region `ir.RETRY`.
    """
    body = _Control(Divergence(region, guesses), trace).translate()
    remove_unused(body, [])
    remove_unreachable(body)  # last, since it also removes the branches that are left empty
    return body


class _Control:
    def __init__(self, divergence: Divergence, trace: bool) -> None:
        self.divergence, self.trace = divergence, trace
        self.values = Values(divergence)
        self.active = ir.Var(MASK, "active")
        jumps = [each for each in ir.walk(divergence.body) if isinstance(each, ir.Goto)]
        self.waiting_at = {
            each.label: ir.Var(MASK, f"at_{each.label.name}") for each in jumps if each in divergence.masked
        }
        # Asking the lanes whether a mask is empty stalls the core. Where only ids decide, the core can follow the
        # middle work-item by itself, which is nearly always active. These flags are true only if a mask has that one.
        self.has_middle = {mask: ir.Var(BOOL, f"{mask.name}_has_middle") for mask in self._masks()}
        self.follows_middle = {self.active}  # the masks whose flag is worth a test here
        self.jumped_to = {each.label for each in jumps if each not in divergence.masked}
        self.in_loop = False
        self.may_be_empty = False  # there may be no active work-item here
        self.is_empty = False  # there surely is none

    def translate(self) -> Body:
        for mask in self._masks():
            self._set(mask, *((ALL, build.TRUE) if mask is self.active else (NONE, build.FALSE)))
        return self.values.out + self._block(self.divergence.body)

    def _masks(self) -> list[ir.Var]:
        return [self.active, *self.waiting_at.values()]

    def _set(self, mask: ir.Var, value: Expr, has_middle: Expr) -> None:
        self.values.emit(ir.Set(mask, value))
        self.values.emit(ir.Set(self.has_middle[mask], has_middle))
        (self.follows_middle.discard if has_middle is build.FALSE else self.follows_middle.add)(mask)

    def _middle_in(self, mask: Expr) -> Expr:
        if isinstance(mask, ir.Var) and mask in self.follows_middle:
            return self.has_middle[mask]
        return build.TRUE if mask is ALL else build.FALSE

    def _block(self, body: Body, ends_with_someone: Stmt | None = None) -> Body:
        values = self.values
        outer, values.out = values.out, []
        values.offsets.forget()
        at = 0
        while at < len(body):
            statement = body[at]
            values.statement, values.active = statement, self._mask(statement)
            if self.may_be_empty and not isinstance(statement, ir.Label) and not self._may_run_idle(body[at:]):
                self._skip_if_empty(statement)
            self._statement(statement)
            at += 1
            if label := self.divergence.rare.get(statement):
                start, at = at, body.index(label, at)
                self._rarely(body[start:at])
        if ends_with_someone and self.may_be_empty:
            self._skip_if_empty(ends_with_someone)
        values.offsets.forget()
        inner, values.out = values.out, outer
        return inner

    def _rarely(self, run: Body) -> None:
        """Keeps a slow path out of the usual one's way, with the registers that it spills."""
        self.may_be_empty = False
        self.values.emit(ir.If(instructions.any_of(self.active), self._block(run), rare=True))
        self.may_be_empty, self.is_empty = True, False

    def _mask(self, statement: Stmt) -> Expr:
        return self.active if self.divergence.waiting[statement] else ALL

    def _skip_if_empty(self, statement: Stmt) -> None:
        """With no active work-item, the vector goes on from the next label that some may be waiting at."""
        for label in self.divergence.waiting[statement][:1]:
            skip = ir.If(build.opposite(instructions.any_of(self.active)), [ir.Goto(label)])
            if self.active in self.follows_middle:
                skip = ir.If(build.opposite(self.has_middle[self.active]), [skip], rare=True)
            self.values.emit(skip)
        self.may_be_empty = False

    def _may_run_idle(self, rest: Body) -> bool:
        """Whether all up to the next meeting is short, and does nothing with an empty mask."""
        if ir.is_jump(rest[0]) and self._is_all_masked(rest[0]):  # it needs a test of its own afterwards anyway
            return True
        run = list(takewhile(lambda each: each not in self.waiting_at, rest))
        return ir.weight(run) <= LONGEST_IDLE_RUN and all(map(self._is_all_masked, run))

    def _is_all_masked(self, statement: Stmt) -> bool:
        stride = self.divergence.stride
        for expr in ir.expressions([statement]):
            if isinstance(expr, ir.Operation) and (
                expr.op in LOADS if stride(expr) == 0 else not arithmetic.has_vector_form(expr)
            ):
                return False
        if isinstance(statement, ir.Store):
            return stride(statement.address) != 0
        return isinstance(statement, ir.Set | ir.Label) or self._masked_jump(statement) is not None

    def _masked_jump(self, statement: Stmt) -> Stmt | None:
        jump = statement.bodies[0][0] if ir.is_jump(statement) else statement
        return jump if jump in self.divergence.masked else None

    def _statement(self, statement: Stmt) -> None:
        values, mask = self.values, self.values.active
        if isinstance(statement, ir.Label):
            return self._meet(statement)
        self.is_empty = False
        for test in retry_unless(self.divergence.strides.test(statement.operands)):
            values.emit(test)
        if jump := self._masked_jump(statement):
            return self._part(statement, jump)
        match statement:
            case ir.Set() if statement.var in values.pitches.variables:
                step = values.pitches.of(statement.value)
                assert step
                values.emit(ir.Set(values.pitches.variables[statement.var], step))
                values.emit(copy_statement(statement))
            case ir.Set() if self.divergence.stride(statement.var) is None:
                values.variable(statement.var)  # which refuses a type that the lanes cannot hold
                self._assign(statement, statement.var, values.value(statement.value, mask))
            case ir.Store():
                self._store(statement, mask)
            case ir.Atomic(op=AtomicOp.ADD, results=()) if build.space(statement.address) is Space.LOCAL:
                start, offsets = values.scattered(statement.address, mask)
                values.emit(instructions.add_to_local(mask, start, offsets, values.wide(statement.values[0], mask)))
            case ir.Call() | ir.Atomic():
                for var, value in zip(statement.assigned, values.one_by_one(statement, mask), strict=True):
                    self._assign(statement, var, value)
            case ir.If():
                self._branch(statement)
            case ir.Loop():
                was_in_loop, self.in_loop = self.in_loop, True
                values.emit(copy_statement(statement, inner=lambda body: self._block(body, statement)))
                self.in_loop, self.is_empty = was_in_loop, False
            case _:
                values.emit(copy_statement(statement))
        values.offsets.follow(statement)
        for each in values.hopes.follow(statement):
            values.emit(each)

    def _assign(self, statement: Stmt, var: ir.Var, value: Expr) -> None:
        wide = self.values.variable(var)
        merges = (statement, var) in self.divergence.merges
        self.values.emit(ir.Set(wide, instructions.merge(self.active, value, wide) if merges else spread(value)))

    def _store(self, store: ir.Store, mask: Expr) -> None:
        values = self.values
        if all(self.divergence.stride(operand) == 0 for operand in store.operands):
            values.emit(copy_statement(store))
        elif not store.aligned or store.value.type.size == 8:
            values.one_by_one(store, mask)
        else:
            start, apart = values.place(store.address, mask)
            values.emit(instructions.store(mask, start, values.wide(_unnarrowed(store.value), mask), apart))

    def _branch(self, branch: ir.If) -> None:
        """Translates a branch on which all the active work-items take the same side."""
        then = self._block(branch.then)
        after_then, self.may_be_empty, self.is_empty = self.may_be_empty, False, False
        otherwise = self._block(branch.otherwise)
        self.may_be_empty, self.is_empty = self.may_be_empty or after_then, False
        self.values.emit(ir.If(branch.condition, then, otherwise, branch.rare, position=branch.position))

    def _part(self, statement: Stmt, jump: Stmt) -> None:
        """The work-items that take a jump begin to wait."""
        values, mask, (label,) = self.values, self.values.active, jump.targets
        waiting = self.waiting_at[label]
        earlier = waiting if label in self.divergence.waiting[statement] else NONE
        if isinstance(statement, ir.If):
            staying = values.share(values.those_with(build.opposite(statement.condition), mask), "staying")
            leaving = instructions.without(mask, staying)
            values.out += tally(
                "parted", self.trace, build.logical(Op.BOTH, *map(instructions.any_of, (leaving, staying)))
            )
            taken = values.at_middle(statement.condition)
            middle_leaves, middle_stays = (
                build.logical(Op.BOTH, self._middle_in(mask), side)
                for side in ((taken, build.opposite(taken)) if taken else (build.FALSE, build.FALSE))
            )
            self._join(waiting, earlier, leaving, middle_leaves)
            self._set(self.active, staying, middle_stays)
        else:
            self._join(waiting, earlier, mask, self._middle_in(mask))
            self._set(self.active, NONE, build.FALSE)
            values.emit(ir.Goto(self.divergence.waiting[jump][0]))
            self.is_empty = True
        self.may_be_empty = True

    def _join(self, mask: ir.Var, some: Expr, others: Expr, others_have_middle: Expr) -> None:
        has_middle = build.logical(Op.EITHER, self._middle_in(some), others_have_middle)
        self._set(mask, instructions.either(some, others), has_middle)

    def _meet(self, label: ir.Label) -> None:
        """The work-items that wait at a label join the active ones."""
        values = self.values
        values.out.append(label)
        values.offsets.forget()
        if label in self.waiting_at:
            waiting = self.waiting_at[label]
            arriving = NONE if self.is_empty and label not in self.jumped_to else self.active
            self.may_be_empty = bool(self.divergence.waiting[label])
            if self.may_be_empty:
                self._join(self.active, arriving, waiting, self._middle_in(waiting))
            else:
                self._set(self.active, ALL, build.TRUE)
            if self.in_loop:
                self._set(waiting, NONE, build.FALSE)
        self.is_empty = False


def _unnarrowed(value: Expr) -> Expr:
    """A store of bytes or halves drops the upper bits by itself."""
    is_narrowing = build.is_op(value, Op.CAST) and value.type.size < value.args[0].type.size == ir.WORD_BYTES
    return value.args[0] if is_narrowing else value
