"""What the compiler knows of the core that it writes for."""

from dataclasses import dataclass

from oclfpga.backend.instruction_sets import has_dot_products, has_fma, instruction_set
from oclfpga.hw.soc import Soc

INSTRUCTION_BYTES = 4
FLOAT_WAIT = 2  # both instruction sets share one pipelined FPU


@dataclass(frozen=True)
class Machine:
    # The registers that a kernel's values can count on, before the C compiler spills them.
    integer_registers: int
    float_registers: int  # none if floats share the integer ones, or there is no FPU
    saved_registers: int  # of each kind, across a call
    has_fpu: bool
    fuses_multiply_add: bool
    float_wait: int  # idle cycles after a float operation, when nothing else is ready
    cached_instructions: int
    float_cycles: int = 1  # for which a float operation keeps the core from issuing
    lanes: int = 0
    has_dot_products: bool = False
    load_wait: int = 1
    branch_cycles: int = 2
    divide_cycles: int = 18
    call_cycles: int = 30
    vector_registers: int = 29
    vector_latency: int = 8
    dense_access_cycles: int = 9
    gather_latency: int = 42
    vote_cycles: int = 14  # until the core learns whether a mask has any work-item

    @staticmethod
    def of(soc: Soc) -> "Machine":
        isa = instruction_set(soc)
        return Machine(
            integer_registers=isa.integer_registers,
            float_registers=isa.float_registers if soc.fpu else 0,
            saved_registers=isa.saved_registers,
            has_fpu=soc.fpu,
            fuses_multiply_add=has_fma(soc),
            float_wait=FLOAT_WAIT if soc.fpu else 0,
            lanes=soc.lanes,
            has_dot_products=has_dot_products(soc),
            cached_instructions=soc.icache_bytes // INSTRUCTION_BYTES,
        )
