"""Random programs for the lanes, among the scalar instructions of `RiscvProgram`.

The lanes keep an element in one slot whatever its width, and QEMU packs them, so a program may not read a register at
another width than it wrote. Each register therefore has a width, and items that borrow one put it right afterwards.
Between items the vtype is for words, and `length` holds the length that was last asked for.

A trace has no vectors, so the program stores its results to a log. A program that is `dense` only adds those that are
left after a few runs of items to a checksum, and logs that now and then, which leaves its hazards close together.
"""

import re

from oclfpga.hw.soc import KIB, MIB
from oclfpga.hw.vector_instructions import BYTES, HALVES, INSTRUCTIONS, SETS_VTYPE, VTYPES, WORDS
from testkit.hardware.assembler import VECTORS
from testkit.hardware.bare import RAM
from testkit.hardware.random_program import DATA, DATA_BYTES, REACH
from testkit.hardware.random_riscv import RiscvProgram

ELEMENTS, VECTOR_BYTES = 32, 128
LOG_BYTES = 16 * MIB  # of each core
NEAR = 2 * KIB  # how far an access may be from a pointer
SCRATCH_BYTES = 2 * NEAR + 2 * VECTOR_BYTES  # which vectors reach; scalar accesses keep to its start
SPILLS = DATA + DATA_BYTES  # in a slot, for whole registers whose layout is each machine's own

SIZES = {"w": 4, "h": 2, "b": 1}
WIDTHS = {WORDS: "w", HALVES: "h", BYTES: "b"}
DOUBLES = {HALVES: "w", BYTES: "h"}

KNOWN_TO_QEMU = {name: each for name, each in INSTRUCTIONS.items() if not name.startswith(("vqdot", "vamo"))}

_ACCESSES = [each for each in KNOWN_TO_QEMU.values() if "(" in each.operands]
_OPERATIONS = [each for each in KNOWN_TO_QEMU.values() if each not in _ACCESSES and each.name not in SETS_VTYPE]
_FLOAT_OPERATIONS = [each for each in _OPERATIONS if each.name.startswith(("vf", "vmf"))]
_MASK_OPERATIONS = [each for each in _OPERATIONS if "{m}" in each.operands]


class VectorProgram(RiscvProgram):
    def __init__(self, seed, core, passes, reservations):
        self.log_start = RAM + (core + 1) * LOG_BYTES
        self.dense = seed % 3 != 0
        super().__init__(seed, core, passes, reservations)

    def choose_registers(self):
        super().choose_registers()
        self.log, self.length, self.stride = self.take(3)
        self.address_registers.append(int(self.stride[1:]))
        # The first few are numbered like the scalar registers in use, in case the files are confused.
        numbers = [int(name[1:]) for name in self.integers[:3]] + self.random.sample(range(1, 32), 31)
        free = (f"v{number}" for number in dict.fromkeys(numbers))
        counts = {"w": self.random.randint(3, 7), "h": 2, "b": 2, "m": 2}
        self.vectors = {width: [next(free) for _ in range(count)] for width, count in counts.items()}
        self.vectors["m"].append("v0")
        self.offsets, self.checksum, self.mask_checksum, self.widened, self.kept_mask = (next(free) for _ in range(5))
        self.vtype = WORDS
        self._masked_share = self.pick(0.1, 0.3, 0.6)
        self._unseen = {}  # the line that wrote each register, until its value is observed
        self.emit(VECTORS, "li x1, 0x600", "csrs mstatus, x1")

    def items(self):
        # The lanes have one rounding mode and no flags.
        scalar = {item: weight / 3 for item, weight in super().items().items() if item != self._float_status}
        return scalar | {
            self._operation: 35,
            self._float_operation: 15,
            self._mask_operation: 8,
            self._vector_access: 25,
            self._one_place: 4,
            self._new_length: 5,
            self._new_mask: 2,
            self._narrow: 5,
            self._spill: 1.5,
            self._change_width: 1,
            self._accumulate: 1,
            self._stores_that_meet: 0.5,
        }

    def straight(self, most):
        super().straight(most)
        if not self.dense or self.random.random() < 0.25:
            self._observe()

    # Operands

    def _fill_operands(self, instruction, **given):
        """Emit it with random operands, masked or not. A list in `given` has the operands for that letter, in order."""
        masked = instruction.can_be_masked and self.random.random() < self._masked_share
        widths = {"n": WIDTHS.get(self.vtype), "d": DOUBLES.get(self.vtype), "r": self.pick(*self.vectors)}

        def operand(match):
            letter = match[1]
            if given.get(letter):
                return given[letter].pop(0)
            if letter in "xfiu":
                constants = {"i": self.value(5), "u": self.value(5) % 32}
                return str({"x": self.integer(), "f": self.pick(*self.floats), **constants}[letter])
            return self._vector(widths.get(letter, letter))

        operands = re.sub(r"\{(.)\}", operand, instruction.operands)
        self._write(f"{instruction.name} {operands}{', v0.t' * masked}")

    def _vector(self, width):
        return self.pick(*self.vectors[width])

    def _write(self, line):
        """Emit a vector instruction, and see that its result is observed."""
        name, destination = line.replace(",", "").split()[:2]
        is_result = destination.startswith("v") and not (name.startswith("vs") and "(" in line)
        if is_result and destination in self._unseen and not self.dense:
            self._observe()
        self.emit(line)
        if is_result:
            self._unseen[destination] = len(self.lines) - 1

    def _set(self, rd, length, vtype):
        name = "vsetivli" if isinstance(length, int) else "vsetvli"
        self.fill(f"{name} {rd}, {length}, {vtype}, {{ta|tu}}, {{ma|mu}}")

    def _switch(self, vtype):
        """The length stays as it is."""
        self.vtype = vtype
        self._set(*self.pick(("x0", "x0"), ("x0", "x0"), (self.integer(), self.length)), vtype)

    # Observing

    def _observe(self):
        """Tails and all. It leaves the length, the vtype and every register of the program as they were."""
        unseen, self._unseen = self._unseen, {}
        needs_words = any(self.dense or register not in self.vectors["w"] for register in unseen)
        if needs_words:
            self._set("x0", self.io, WORDS)  # any address is longer than a vector
        for register, line in unseen.items():
            if not self.dense:
                self._store_to_log(self._as_words(register), f"the result of line {line}")
            elif register in self.vectors["m"]:
                self.emit(f"vmxor.mm {self.mask_checksum}, {self.mask_checksum}, {register}")
            else:
                self.emit(f"vadd.vv {self.checksum}, {self.checksum}, {self._as_words(register)}")
        if self.dense and unseen and self.random.random() < 0.3:
            self._log_checksums()
        if needs_words:
            self._set("x0", self.length, self.vtype)

    def _log_checksums(self):
        self._store_to_log(self.checksum, "the checksum")
        self._store_to_log(self._as_words(self.mask_checksum), "the checksum of the masks")

    def _as_words(self, register):
        if register in self.vectors["w"]:
            return register
        if register in self.vectors["h"] + self.vectors["b"]:
            self.emit(f"vzext.vf{2 if register in self.vectors['h'] else 4} {self.widened}, {register}")
            return self.widened
        lines = [f"vmv.v.i {self.widened}, 0", f"vmerge.vim {self.widened}, {self.widened}, 1, v0"]
        if register != "v0":
            lines = [f"vmv1r.v {self.kept_mask}, v0", f"vmv1r.v v0, {register}", *lines]
            lines.append(f"vmv1r.v v0, {self.kept_mask}")
        self.emit(*lines)
        return self.widened

    def _store_to_log(self, register, what):
        self.emit(f"vs1r.v {register}, ({self.log})  # logs {what}")
        self.add_constant(self.log, self.log, VECTOR_BYTES)

    # Items

    def _one_that_runs(self, instructions):
        return self.pick(*(each for each in instructions if self.vtype in each.vtypes))

    def _operation(self):
        self._fill_operands(self._one_that_runs(_OPERATIONS))

    def _float_operation(self):
        self._fill_operands(self._one_that_runs(_FLOAT_OPERATIONS))

    def _mask_operation(self):
        self._fill_operands(self._one_that_runs(_MASK_OPERATIONS))

    def _new_mask(self):
        """Random data seldom gives the masks that kernels have: all, none, or the first few."""
        self._write(f"vid.v {(ids := self._vector('w'))}")
        self.constant(self.temporary, self.pick(0, ELEMENTS, self.random.randrange(ELEMENTS)))
        self._write(f"{self.pick('vmsltu', 'vmsltu', 'vmsgtu', 'vmseq')}.vx v0, {ids}, {self.temporary}")

    def _new_length(self):
        kind, rd = self.random.random(), self.pick("x0", self.integer())
        if kind < 0.3:
            self._set(self.length, "x0", self.vtype)
        elif kind < 0.55:
            self.constant(self.length, length := self.random.randrange(ELEMENTS))
            self._set(rd, length, self.vtype)
        else:
            self.fill(
                self.pick("mv {n}, {x}", "andi {n}, {x}, {31|63}", "lbu {n}, {0|1|2|3}({p})", "vcpop.m {n}, {m}"),
                n=lambda: self.length,
                x=self.integer,
                p=lambda: self.pick(*self.pointers),
                m=lambda: self._vector("m"),
            )
            self._set(rd, self.length, self.vtype)

    def _narrow(self):
        for _ in range(self.pick(1, 1, 2)):
            self._switch(self.pick(HALVES, BYTES))
            for _ in range(self.random.randint(1, 4)):
                self.pick(self._truncate, self._operation, self._vector_access, self._indexed_access, self._store)()
        self._switch(WORDS)

    def _truncate(self):
        self._fill_operands(INSTRUCTIONS["vnsrl.wi"])

    def _accumulate(self):
        """As in the inner loop of a matrix product."""
        row, *sums = self.random.sample(self.vectors["w"], len(self.vectors["w"]))
        self._fill_operands(INSTRUCTIONS["vle32.v"], w=[row], x=[self._start_of(4)])
        for total in sums:
            base, offset = self.place(4)
            self.emit(f"flw {(factor := self.pick(*self.floats))}, {offset}({base})")
            self._fill_operands(INSTRUCTIONS["vfmacc.vf"], w=[total, row], f=[factor])

    def _spill(self):
        """A whole register of any width goes through memory, under any vtype."""
        width, offset = self.pick(*self.vectors), self.random.randrange(0, VECTOR_BYTES, 4)
        self._observe()
        if self.pick(True, False):
            self.add_constant(self.address, self.scratch, NEAR - 4)
            self.add_constant(self.address, self.address, NEAR - 4)
            self.add_constant(self.address, self.address, 3 * VECTOR_BYTES + offset)
        else:
            self.constant(self.address, self.entry + SPILLS + offset)
        self._set("x0", self.pick(0, 1), self.pick(*VTYPES))
        self.emit(f"vs1r.v {self._vector(width)}, ({self.address})")
        self.fill(f"vl1re{{8|16|32}}.v {self.widened}, ({self.address})")
        self._write(f"vmv1r.v {self._vector(width)}, {self.widened}")
        self._set("x0", self.length, self.vtype)

    def _change_width(self):
        """A result overwrites its own operand of another width, or v0 holds words, as a compiler has it."""
        self._observe()
        own, other, third = self.random.sample(self.vectors["w"], 3)
        kind = self.pick("compare", "truncate", "gather", "v0")
        if kind == "v0":
            self.emit(f"vmv1r.v {self.kept_mask}, v0", f"vadd.vv v0, {other}, {third}")
            self._write(f"{self.pick('vxor', 'vmul', 'vfadd')}.vv {own}, v0, {other}")
            self.emit(f"vmv1r.v v0, {self.kept_mask}")
            return
        if kind == "compare":
            self.fill(f"{{vmslt|vmflt}}.vv {own}, {{{own}|{other}}}, {own}")
            self._write(f"vmxor.mm {self._vector('m')}, {own}, {self._vector('m')}")
        else:
            self.emit(f"vand.vx {own}, {own}, {self.mask}")
            truncate, gather = f"vnsrl.wi {own}, {own}, 0", f"vluxei32.v {own}, ({self.base}), {own}"
            self._switch(HALVES)
            self.emit(gather if kind == "gather" else truncate)
            self._switch(BYTES)
            self.emit(truncate)
            self._switch(WORDS)
            self._write(f"vsext.vf4 {other}, {own}")
        self._write(f"vmv1r.v {own}, {third}")

    # Memory

    def _start_of(self, size, below=0):
        """A register with an address in any memory, and that many bytes of room below it."""
        base, offset = self.place(size)
        if base == self.scratch:
            offset += below
        elif abs(offset) > 2 * VECTOR_BYTES:
            offset = offset // (8 * size) * size
        if offset == 0:
            return base
        self.add_constant(self.address, base, offset)
        return self.address

    def _vector_access(self):
        instruction = self._one_that_runs(_ACCESSES)
        size = SIZES.get(instruction.operands[1], 4)
        if "xei" in instruction.name:
            self._indexed_access(instruction)
        elif instruction.operands.endswith("{x}"):
            self._strided_access(instruction, size)
        else:
            self._fill_operands(instruction, x=[self._start_of(size)], r=[self._vector("w")])

    def _strided_access(self, instruction, size):
        """Elements that are stored to one address could land in any order, so here only loads have a stride of 0."""
        stride = self.pick(-size, 64, self.random.randrange(-64, 64, size), *[self.random.randrange(0, 20, size)] * 3)
        if stride == 0 and instruction.name.startswith("vs"):
            stride = size
        if self.random.random() < 0.1:  # a line for each element
            stride, start = self.pick(128, 256, 512, 1024, self.random.randrange(size, 1024, size)), self.base
        else:
            start = self._start_of(size, below=max(0, -stride * (ELEMENTS - 1)))
        self.constant(self.stride, stride)
        self._fill_operands(instruction, x=[start, self.stride if stride else self.pick("x0", self.stride)])

    def _indexed_access(self, instruction=None):
        instruction = instruction or self.pick(*(each for each in _ACCESSES if "xei" in each.name))
        vtype, size = self.vtype, SIZES[WIDTHS[self.vtype]]
        reach = self.pick(ELEMENTS * size, 256, 256, NEAR, REACH)
        if vtype != WORDS:
            self._switch(WORDS)
        if instruction.name.startswith(("vl", "vso")) and self.pick(True, False):  # an ordered store may repeat one
            self._make_even_offsets(size)
        else:
            self._make_offsets(size, reach, distinct=instruction.name.startswith("vs"))
        start = self.base if reach == REACH else self._start_of(size)
        if self.random.random() < 0.4:
            if reach != REACH and self.pick(True, False):  # some elements are in another memory
                self.emit(f"vmv.v.x {self.widened}, {start}")
                self.emit(f"vmerge.vxm {self.widened}, {self.widened}, {self.scratch}, v0")
                self.emit(f"vadd.vv {self.offsets}, {self.offsets}, {self.widened}")
            else:
                self.emit(f"vadd.vx {self.offsets}, {self.offsets}, {start}")
            start = "x0"
        if vtype != WORDS:
            self._switch(vtype)
        self._fill_operands(instruction, x=[start], w=[self.offsets])

    def _make_offsets(self, size, reach, distinct):
        """They come from a register of the program. If they must differ, their low bits are a permutation."""
        self.constant(self.stride, reach - (ELEMENTS * size if distinct else size))
        self.emit(f"vand.vx {self.offsets}, {self._vector('w')}, {self.stride}")
        if distinct:
            self.constant(self.stride, self.pick(1, -1, self.random.randrange(1, ELEMENTS, 2)) * size)
            self.emit(f"vid.v {self.widened}", f"vmul.vx {self.widened}, {self.widened}, {self.stride}")
            self.constant(self.stride, (ELEMENTS - 1) * size)
            self.emit(f"vand.vx {self.widened}, {self.widened}, {self.stride}")
            self.emit(f"vor.vv {self.offsets}, {self.offsets}, {self.widened}")

    def _make_even_offsets(self, size):
        """They are scaled, clamped and perhaps mirrored, as in an image filter, so neighbours often share a block."""
        offsets = self.offsets
        self.constant(self.stride, self.random.randint(1, 12))
        self.emit(f"vid.v {offsets}", f"vmul.vx {offsets}, {offsets}, {self.stride}")
        self.fill(f"vsrl.vi {offsets}, {offsets}, {{0|2|3}}")
        self.constant(self.stride, self.random.randrange(2 * ELEMENTS))
        self.emit(f"vmin.vx {offsets}, {offsets}, {self.stride}")
        if self.random.random() < 0.3:
            self.emit(f"vrsub.vx {offsets}, {offsets}, {self.stride}")
        self.emit(f"vsll.vi {offsets}, {offsets}, {size // 2}")

    def _stores_that_meet(self):
        """Elements for one address hold the same value, so it does not matter which wins."""
        self._make_offsets(4, self.pick(4, 16, 64), distinct=False)
        start = self._start_of(4)
        if self.pick(True, False):
            self._fill_operands(INSTRUCTIONS["vsuxei32.v"], n=[self.offsets], x=[start], w=[self.offsets])
        else:
            self.emit(f"vmv.v.x {self.offsets}, {self.integer()}")
            self._fill_operands(INSTRUCTIONS["vsse32.v"], w=[self.offsets], x=[start, "x0"])

    def _one_place(self):
        """Scalar and vector accesses to the same bytes, back to back, perhaps behind a load that is likely to miss."""
        pointer = self.pick(self.scratch, *self.pointers)
        self.add(self.address, pointer, self.zero if pointer == self.scratch else self.to_uncached)
        if self.pick(True, False):
            self.load_word(self.zero, self.pick(*self.pointers), self.random.randrange(-NEAR, NEAR, 4))
        for _ in range(self.random.randint(2, 5)):
            base, (bits, suffix) = self.pick(*[pointer] * 7, self.address), self.pick((8, "b"), (16, "h"), (32, "w"))
            direction = self.pick("l", "s")
            if self.pick(True, False):
                self._fill_operands(INSTRUCTIONS[f"v{direction}e{bits}.v"], x=[base])
            else:
                offset = self.random.randrange(ELEMENTS) * bits // 8
                self.emit(f"{direction}{suffix} {self.integer()}, {offset}({base})")

    # The frame

    def _start(self, passes):
        super()._start(passes)
        self.constant(self.log, self.log_start)
        self._set(self.length, "x0", WORDS)
        self._copy(self.base, self.scratch, SCRATCH_BYTES)
        self.emit(f"vmv.v.i {self.checksum}, 0", f"vmsne.vi {self.mask_checksum}, {self.checksum}, 0")
        for width, registers in self.vectors.items():
            for register in registers:
                self.add_constant(self.address, self.base, self.random.randrange(0, NEAR, 4))
                if width == "m":
                    self.emit(f"vle32.v {self.widened}, ({self.address})", f"vmsgt.vi {register}, {self.widened}, 0")
                else:
                    self.emit(f"vle{8 * SIZES[width]}.v {register}, ({self.address})")

    def _copy(self, source, destination, size):
        self.add(self.address, source, self.zero)
        self.add(self.stride, destination, self.zero)
        self.constant(self.turns_left, size // VECTOR_BYTES)
        self.emit(f"{(top := self.label())}:")
        self.emit(f"vl1re32.v {self.widened}, ({self.address})", f"vs1r.v {self.widened}, ({self.stride})")
        self.add_constant(self.address, self.address, VECTOR_BYTES)
        self.add_constant(self.stride, self.stride, VECTOR_BYTES)
        self._count_down(self.turns_left, top)

    def _finish(self):
        self._observe()
        self._set(self.length, "x0", WORDS)
        self._log_checksums()
        self.add(self.address, self.scratch, self.zero)
        for _ in range(SCRATCH_BYTES // VECTOR_BYTES):
            self.emit(f"vl1re32.v {self.widened}, ({self.address})")
            self._store_to_log(self.widened, "the scratchpad")
            self.add_constant(self.address, self.address, VECTOR_BYTES)
        super()._finish()
