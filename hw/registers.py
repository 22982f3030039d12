"""The SoC's registers, as byte offsets. All are 32 bits wide and take only whole-word accesses."""

from enum import IntEnum, IntFlag

HOST_CORE_ID = 0xFF
BEAT_BYTES = 8  # of the memory bus

# Added to `HostRegister.WRITE_FLOOR`, it keeps the registers for the code in the first FIRMWARE_BYTES of memory.
# An access from any other code, on any core, is then a fault.
LOCK_REGISTERS = 1
FIRMWARE_BYTES = 0x4000


class CoreRegister(IntEnum):
    """The registers that every core has at IO_BASE."""

    CORE_ID = 0x00  # 0 to cores - 1, or HOST_CORE_ID
    CYCLES_LOW = 0x04
    CYCLES_HIGH = 0x08
    FLUSH_DATA = 0x0C  # a write ends when the data cache is empty and its dirty bytes are in memory
    DROP_CODE = 0x10  # a write empties the instruction cache
    TRAP = 0x14  # a write faults with `Fault.TRAP`; the value stands for the address


class DeviceRegister(IntEnum):
    """The registers that only a device core has at IO_BASE."""

    JOB_WAIT = 0x20  # a read sleeps until there is a job, takes it, and gives its word 0
    JOB_FIRST = 0x24
    JOB_COUNT = 0x28
    JOB_DONE = 0x2C  # a write raises this core's bit in `HostRegister.EVENT_WAIT`


class HostRegister(IntEnum):
    """The registers that only the host core has at IO_BASE."""

    EVENT_WAIT = 0x40  # a read sleeps until there is an `Event`, then gives and clears all of them
    INTERRUPT = 0x44  # a write raises the SoC's interrupt
    RUN = 0x48  # bit n clear holds device core n in reset, which drops its caches, job and fault; starts 0
    WRITE_FLOOR = 0x4C  # device cores fault on a store to external memory below this cached address; 4 KiB steps


class PortRegister(IntEnum):
    """More of the host core's registers at IO_BASE, on a SoC with `user_ports`. Addresses in memory are of bytes."""

    RECEIVE_NEXT = 0x50  # where the input stream's next byte goes
    RECEIVE_LAST = 0x54  # a write starts a transfer, which ends with the byte at this address, or at TLAST
    RECEIVE_STALLS = 0x58  # the cycles in which a byte was on offer with no transfer under way
    SEND_NEXT = 0x5C
    SEND_LAST = 0x60  # a write starts a transfer, whose last byte has TLAST
    STATUS = 0x64  # a `PortStatus`
    PERIPHERAL_READ = 0x68  # a write starts a read of this address
    PERIPHERAL_WRITE = 0x6C  # and a write
    PERIPHERAL_DATA = 0x70


class PortStatus(IntFlag):
    """The doorbell rings when RECEIVING or SENDING falls, and when INTERRUPT rises."""

    RECEIVING = 1
    SENDING = 2
    MEMORY_ERROR = 4  # in any transfer since the reset
    ACCESSING = 8  # a peripheral
    REFUSED = 16  # the latest such access got an error
    INTERRUPT = 32


class Event(IntFlag):
    """What wakes the host core. Bits 0 to 15 each say that a device core has finished its job."""

    DOORBELL = 1 << 16
    FAULT = 1 << 17


SLOT_BASE = 0x1000
SLOT_STRIDE = 0x100


class SlotRegister(IntEnum):
    """The host core's view of device core n, at IO_BASE + SLOT_BASE + n * SLOT_STRIDE."""

    JOB_START = 0x00  # a write gives the core a job, with this as word 0
    JOB_FIRST = 0x04  # written before JOB_START, while the core is free
    JOB_COUNT = 0x08
    FAULT_CAUSE = 0x10
    FAULT_ADDRESS = 0x14
    FAULT_PC = 0x18


class ControlRegister(IntEnum):
    """The registers of the AXI4-Lite control port, through which the outside world drives the SoC."""

    IDENTITY = 0x00  # a hash of the SoC description
    RUN = 0x04  # 0 holds every core in reset, and reads back once their last writes are in memory; starts 0
    DOORBELL = 0x08  # a write raises `Event.DOORBELL`; ring it after changing memory that atomics have used
    INTERRUPT = 0x0C  # reads 1 while raised; a write lowers it. A fault of the host core also raises it
    CYCLES_LOW = 0x10
    CYCLES_HIGH = 0x14
    FAULT_CAUSE = 0x18  # of the host core
    FAULT_ADDRESS = 0x1C
    FAULT_PC = 0x20
    REVISION = 0x24  # `Soc.revision`


COUNTER_BASE = 0x1000
COUNTER_STRIDE = 0x40


class Counter(IntEnum):
    """Device core n's counters, on the AXI4-Lite port at COUNTER_BASE + n * COUNTER_STRIDE.

    They wrap, and are zero while `ControlRegister.RUN` is.
    Every cycle adds to exactly one of INSTRUCTIONS, IDLE and the four stalls.
    """

    INSTRUCTIONS = 0x00
    IDLE = 0x04  # waiting for a job, stopped by a fault, or in reset
    STALL_FETCH = 0x08  # instruction cache misses
    STALL_BRANCH = 0x0C  # mispredicted branches and indirect jumps
    STALL_MEMORY = 0x10  # data cache misses, flushes, atomics and registers
    STALL_OPERAND = 0x14  # the latency of arithmetic and of loads that hit
    FPU_OPERATIONS = 0x18  # a fused multiply-add counts once
    CODE_MISSES = 0x1C
    DATA_MISSES = 0x20  # lines that a load asked for before the prefetcher did
    READ_BEATS = 0x24  # of 8 bytes, on the memory bus
    WRITE_BEATS = 0x28
    LANE_BEATS = 0x2C  # cycles in which the vector lanes worked on an instruction
    LANE_ELEMENTS = 0x30  # the elements that were active in those cycles


class Fault(IntEnum):
    NONE = 0
    FETCH = 1
    ILLEGAL_INSTRUCTION = 2
    MISALIGNED = 3
    LOAD = 4
    STORE = 5
    BUS = 6
    TRAP = 7
