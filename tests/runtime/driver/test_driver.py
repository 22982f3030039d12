"""The driver and the firmware together, on each link and target."""

import math
import os
import select
import struct
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from oclfpga.backend.image.build import build_device_code
from oclfpga.backend.image.stack_usage import _LIBRARY_BYTES
from oclfpga.backend.protocol import PRINTF_BYTES, PROGRAM_BASE, QEMU_PRIVATE, RING, RING_SLOTS, floor_step
from oclfpga.hw.registers import CoreRegister, DeviceRegister, HostRegister
from oclfpga.hw.soc import IO_BASE, KIB, MEMORY_BASE, MIB, SCRATCHPAD_BASE, UNCACHED_BASE, Target
from oclfpga.runtime.driver.driver import Launch
from testkit.device_c import code, finish, kernel, run
from testkit.links import open_driver, require

DEVICES = list(product(("emu", "rtl"), Target))
PRELUDE = """
double sin(double);
static const uint32_t squares[] = {0, 1, 4, 9}, cubes[] = {0, 1, 8, 27};
static const uint32_t *const volatile tables[] = {squares, cubes};

__attribute__((noinline)) static uint32_t sum_of_deep_array(uint32_t seed)
{
    volatile uint32_t deep[12000];
    uint32_t sum = 0;
    for (uint32_t i = 0; i < 12000; i += 100) deep[i] = seed + i;
    for (uint32_t i = 0; i < 12000; i += 100) sum += deep[i];
    return sum;
}
"""
GROUP_ITEMS = "(range->local_size[0] * range->local_size[1] * range->local_size[2])"
STATE = f"""
    volatile uint32_t *kept = state, sum = 0;
    for (uint32_t i = 0; i < {GROUP_ITEMS}; i++) kept[i * 64 + 63] = group + i;
    for (uint32_t i = 0; i < {GROUP_ITEMS}; i++) sum += kept[i * 64 + 63];
    out[2 * group] = sum, out[2 * group + 1] = (uint32_t)state;
"""
ATOMICS = """
    ocl_atomic_add(out, group), ocl_atomic_or(out + 1, 1u << group % 32), ocl_atomic_xor(out + 2, group * 77);
    ocl_atomic_min(out + 3, 50 - group), ocl_atomic_max(out + 4, 50 - group), ocl_atomic_umax(out + 5, 50 - group);
    uint32_t old;
    do old = *(volatile uint32_t *)ocl_uncached(out + 6);
    while (ocl_atomic_cmpxchg(out + 6, old, old + 3) != old);
    ocl_atomic_add(out + 7, ocl_atomic_xchg(out + 8, group));
"""
MEET = """
    for (uint32_t round = 1; round <= 20; round++) {
        ocl_atomic_add(out, 1);
        while (*(volatile uint32_t *)ocl_uncached(out) < round * range->num_groups[0]);
        for (int i = 0; i < 100; i++) ocl_atomic_add(out + 1, 1);
    }
"""
LIBRARY_STACK = """
    volatile uint32_t mark, *below = &mark - 1200;
    volatile double huge = 1e300, longest = 0x1.fffffffffffffp-1022;
    for (int i = 0; i < 1100; i++) below[i] = 0xfeedface;
    ocl_printf("%.3f %g %a %e\\n", sin(huge), huge, huge, longest);
    int untouched = 0;
    while (below[untouched] == 0xfeedface) untouched++;
    out[0] = (1200 - untouched) * 4;
"""
# Each is on line 2, and has an offset, which Unicorn does not report.
ACCESSES = {
    "load_word": "out[0] = ((volatile uint32_t *)arg[1])[-3];",
    "load_half": "out[0] = ((volatile int16_t *)arg[1])[-6];",
    "load_float": "((float *)out)[0] = 2 * ((volatile float *)arg[1])[-3];",
    "store_word": "((volatile uint32_t *)arg[1])[-3] = 1;",
    "store_half": "((volatile uint16_t *)arg[1])[-6] = 1;",
    "store_float": "((volatile float *)arg[1])[-3] = 2 * ((float *)out)[0];",
    "add": "ocl_atomic_add((uint32_t *)arg[1] - 3, 1);",
    "compare_and_swap": "ocl_atomic_cmpxchg((uint32_t *)arg[1] - 3, 0, 1);",
}
# All of the scratchpad but the kernel's own frame.
SCRIBBLE = """
    volatile uint32_t own;
    for (uint32_t at = OCL_SCRATCHPAD_BASE; at < OCL_SCRATCHPAD_END; at += 4)
        if (at + 128 < (uint32_t)&own || at >= OCL_KERNEL_STACK) *(volatile uint32_t *)at = 1;
    ocl_printf("%u", group);
    ocl_global_fence();
    out[group] = group + 1;
"""
MARK = kernel("mark", "out[group] += group + 1;")
KERNELS = code(
    MARK,
    kernel("empty", ""),
    kernel("pointers", "out[group] = tables[group / 4][group % 4];"),
    kernel("locals", "out[0] = arg[1], out[1] = arg[2];", ("global", "local", "local"), local_bytes=20),
    kernel("state", STATE, state_bytes=256),
    kernel("stack", "out[group] = sum_of_deep_array(group);"),
    kernel("atomics", ATOMICS),
    kernel(
        "chain",
        "if (group) while (!*(volatile uint32_t *)ocl_uncached(out + group - 1));\nocl_atomic_add(out + group, 1);",
    ),
    kernel("meet", MEET),
    kernel("greet", 'ocl_printf("group %u of %lld\\n", group, (long long)range->num_groups[0]);'),
    kernel("flood", 'out[group] = ocl_printf("%*d", 400000, group);'),
    kernel("library_stack", LIBRARY_STACK),
    kernel("load", "\nif (group == 5) out[0] = *(volatile uint32_t *)arg[1];", ("global", "global")),
    kernel("store", "\n\nif (group == 5) *(volatile uint32_t *)arg[1] = 1;", ("global", "global")),
    kernel("wild_atomic", "out[0] = 1;\nocl_atomic_add((void *)arg[1], 1);", ("global", "global")),
    *(kernel(name, f"\n{line}", ("global", "global")) for name, line in ACCESSES.items()),
    kernel("own_arguments", "*(volatile uint32_t *)arguments = 0;"),
    *(kernel(f"last_of_{n}", f"out[0] = arg[{n - 1}];", ("global",) * n) for n in (96, 97)),
    kernel("scribble", SCRIBBLE),
    kernel("diverge", 'ocl_printf("before");\nocl_trap(OCL_TRAP_DIVERGENT_BARRIER);'),
    kernel("endless", "for (;;) ocl_atomic_add(out, 1);"),
    kernel("idle", "ocl_atomic_add(out, 1); for (uint32_t i = 2 * group; i != 1; i += 2);"),
    prelude=PRELUDE,
)


@pytest.fixture(scope="module", params=DEVICES, ids="-".join)
def driver(request):
    with open_driver(*request.param) as driver:
        yield driver


@pytest.fixture(scope="module")
def program(driver):
    return build_device_code(KERNELS, driver.link.soc)


def assert_works(driver, program, groups=37):
    out, completion = run(driver, program, "mark", words=groups + 1, size=(groups,), local=(1,))
    assert completion.fault is None
    assert out.tolist() == [*range(1, groups + 1), 0]


@pytest.mark.parametrize("groups", [1, 2, 5, 1000])
def test_each_group_runs_once(driver, program, groups):
    assert_works(driver, program, groups)


def test_launches_complete_in_order_as_the_ring_wraps(driver, program):
    out = driver.allocate(16)
    driver.write(out, bytes(16))
    launches = [Launch(program, program.kernel("mark"), [out], (4,), (1,)) for _ in range(3 * RING_SLOTS)]
    done = []
    for launch in launches:
        if driver.pending == RING_SLOTS:
            done.append(finish(driver))
        driver.submit(launch)
    while driver.pending:
        done.append(finish(driver))
    assert [id(completion.launch) for completion in done] == list(map(id, launches))
    times = [time for completion in done for time in (completion.start, completion.end)]
    assert times == sorted(times)
    assert struct.unpack("<4I", driver.read(out, 16)) == (48, 96, 144, 192)
    assert driver.wait(0) is None


def test_an_image_holds_right_addresses_wherever_it_is(driver, program):
    assert driver.load(program) != PROGRAM_BASE
    out, _ = run(driver, program, "pointers", words=8, size=(8,), local=(1,))
    assert out.tolist() == [0, 1, 4, 9, 0, 1, 8, 27]


def test_new_code_at_an_old_address_is_what_runs(driver):
    places = set()
    for value in (11, 22):
        body = f"out[group] = {value} + arg[2] - OCL_LOCAL_BASE;"
        source = code(kernel("k", body, ("global", "local", "local"), local_bytes=value * 128))
        program = build_device_code(source, driver.link.soc)
        out, _ = run(driver, program, "k", 4, 4, words=8, size=(8,), local=(1,))
        assert set(out) == {value + (value + 1) * 128}
        places.add(driver.load(program))
        driver.unload(program)
    assert len(places) == 1


def test_a_program_is_loaded_once(driver, program):
    assert_works(driver, program)
    loads = driver.loads
    assert_works(driver, program)
    assert driver.loads == loads


def test_local_arguments_follow_the_kernels_own_variables(driver, program):
    out, _ = run(driver, program, "locals", 130, 8, words=2)
    assert out.tolist() == [SCRATCHPAD_BASE + 128, SCRATCHPAD_BASE + 384]
    assert program.kernel("locals").local_bytes([130, 8]) == 392


@pytest.mark.parametrize(("items", "in_scratchpad"), [(128, True), (256, False)])
def test_state_goes_to_global_memory_when_the_scratchpad_is_full(driver, program, items, in_scratchpad):
    out, _ = run(driver, program, "state", words=16, size=(8 * items,), local=(items,))
    assert out[0::2].tolist() == [sum(range(group, group + items)) for group in range(8)]
    assert set(out[1::2] < MEMORY_BASE) == {in_scratchpad}


def test_a_stack_larger_than_the_scratchpad(driver, program):
    assert 48000 < program.kernel("stack").stack_bytes < 54000
    assert program.kernel("mark").stack_bytes <= 256
    out, _ = run(driver, program, "stack", words=9, size=(9,), local=(1,))
    assert out.tolist() == [sum(range(group, group + 12000, 100)) for group in range(9)]


def test_the_library_keeps_within_its_share_of_the_stack(driver, program):
    out, completion = run(driver, program, "library_stack")
    assert completion.output.decode().split()[:2] == [f"{math.sin(1e300):.3f}", "1e+300"]
    assert float.fromhex(completion.output.decode().split()[2]) == 1e300
    assert 800 < out[0] <= _LIBRARY_BYTES


def test_atomics(driver, program):
    out, _ = run(driver, program, "atomics", words=9, size=(101,), local=(1,))
    xor = np.bitwise_xor.reduce(np.arange(101) * 77)
    assert out[:7].view(np.int32).tolist() == [5050, -1, xor, -50, 50, -1, 303]
    assert out[7] + out[8] == 5050


def test_a_group_may_wait_for_an_earlier_one(driver, program):
    out, _ = run(driver, program, "chain", words=40, size=(40,), local=(1,))
    assert set(out) == {1}


def test_groups_with_a_core_each_may_wait_for_each_other(driver, program):
    cores = driver.link.soc.cores
    out, _ = run(driver, program, "meet", words=2, size=(cores,), local=(1,))
    assert out.tolist() == [20 * cores, 2000 * cores]


def test_printf_keeps_each_call_whole(driver, program):
    _, completion = run(driver, program, "greet", size=(12,), local=(1,))
    assert sorted(completion.output.decode().splitlines()) == sorted(f"group {n} of 12" for n in range(12))


@pytest.mark.parametrize("driver", DEVICES[:1], indirect=True, ids="-".join)
def test_printf_refuses_what_does_not_fit(driver, program):
    out, completion = run(driver, program, "flood", words=3, size=(3,), local=(1,))
    assert sorted(out.view(np.int32)) == [-1, 0, 0]
    assert len(completion.output) == 800000 < PRINTF_BYTES


@pytest.mark.parametrize(
    ("name", "address", "line", "words"),
    [
        ("load", 0, 2, "read from invalid address 0x00000000"),
        ("load", 0x7000_0000, 2, "read from invalid address 0x70000000"),
        ("load", 0xBFFF_FFF0, 2, "read from invalid address 0xbffffff0"),
        ("store", 0, 3, "write to invalid or read-only address 0x00000000"),
        ("store", MEMORY_BASE, 3, "write to invalid or read-only address 0x80000000"),
        ("store", RING, 3, f"write to invalid or read-only address {RING:#x}"),
        ("store", QEMU_PRIVATE, 3, f"write to invalid or read-only address {QEMU_PRIVATE:#x}"),
        ("store", RING | UNCACHED_BASE, 3, f"write to invalid or read-only address {RING | UNCACHED_BASE:#x}"),
        ("store", IO_BASE + 0x1000, 3, "write to invalid or read-only address 0x40001000"),
        ("wild_atomic", 16, 2, "address 0x00000010"),
    ],
)
def test_a_fault_names_its_place_and_the_next_kernel_runs(driver, program, name, address, line, words):
    _, completion = run(driver, program, name, address, size=(9,), local=(1,))
    assert str(completion.fault).startswith(f"kernel {name} failed at {name}.cl:{line}: ")
    assert str(completion.fault).endswith(words)
    assert completion.fault.address == address
    assert_works(driver, program)


@pytest.mark.parametrize("name", ["load_word", "store_word", "add", "compare_and_swap"])
def test_a_kernel_cannot_use_a_register(driver, program, name):
    stores = name == "store_word" or (name == "add" and driver.link.soc.target is Target.MICROBLAZE_V)  # else lwx
    words = "write to invalid or read-only address" if stores else "read from invalid address"
    for register in (*CoreRegister, *DeviceRegister, HostRegister.INTERRUPT):
        _, completion = run(driver, program, name, IO_BASE + register + 12)
        assert str(completion.fault) == f"kernel {name} failed at {name}.cl:2: {words} {IO_BASE + register:#x}"
    assert_works(driver, program)


@pytest.mark.parametrize("device", ["emu", "rtl"])
def test_an_atomic_on_the_scratchpad_faults(device):
    with open_driver(device, Target.MICROBLAZE_V) as driver:
        program = build_device_code(KERNELS, driver.link.soc)
        for name, words in (("add", "write to invalid or read-only"), ("compare_and_swap", "read from invalid")):
            assert run(driver, program, "store_word", SCRATCHPAD_BASE + 12)[1].fault is None
            fault = run(driver, program, name, SCRATCHPAD_BASE + 12)[1].fault
            assert str(fault) == f"kernel {name} failed at {name}.cl:2: {words} address {SCRATCHPAD_BASE:#x}"
        assert_works(driver, program)


@pytest.mark.parametrize("device", ["emu", pytest.param("rtl", marks=pytest.mark.full)])
def test_the_scratchpad_may_end_within_a_page(device):
    with open_driver(device, Target.MICROBLAZE_V, cores=1, local_bytes=KIB) as driver:
        program = build_device_code(KERNELS, driver.link.soc)
        end = SCRATCHPAD_BASE + driver.link.soc.scratchpad_bytes
        assert run(driver, program, "load_word", end - 4 + 12)[1].fault is None
        for name, address in product(("load_word", "load_float", "store_half"), (end, end + 3 * KIB - 4)):
            words = "read from invalid" if "load" in name else "write to invalid or read-only"
            fault = run(driver, program, name, address + 12)[1].fault
            assert str(fault) == f"kernel {name} failed at {name}.cl:2: {words} address {address:#x}"
        assert_works(driver, program)


def test_the_firmware_has_nothing_in_the_scratchpad_for_a_kernel_to_spoil(driver, program):
    out, completion = run(driver, program, "scribble", words=9, size=(9,), local=(1,))
    assert (completion.fault, out.tolist()) == (None, [*range(1, 10)])
    assert bytes(sorted(completion.output)) == b"012345678"
    assert_works(driver, program)


def test_a_kernel_cannot_write_arguments(driver, program):
    assert "read-only" in run(driver, program, "own_arguments")[1].fault.cause


@pytest.mark.parametrize("words", [96, 97])
def test_arguments_that_fill_a_slot_or_exceed_it(driver, program, words):
    for first in range(RING_SLOTS):
        assert run(driver, program, f"last_of_{words}", *range(first + 1, first + words))[0] == [first + words - 1]


def test_a_kernel_cannot_write_its_own_code(driver, program):
    _, completion = run(driver, program, "store", driver.load(program) + 1024, size=(9,), local=(1,))
    assert "read-only" in completion.fault.cause


def test_a_trap_keeps_what_was_printed(driver, program):
    _, completion = run(driver, program, "diverge")
    assert (
        str(completion.fault)
        == "kernel diverge failed at diverge.cl:2: only some work-items of a group reached a barrier"
    )
    assert completion.output == b"before"


def test_too_many_groups_are_refused(driver, program):
    _, completion = run(driver, program, "empty", size=(65536, 65536), local=(1, 1))
    assert "more than 4294967295 work-groups" in completion.fault.cause


def test_a_loop_that_does_nothing_and_never_ends_is_kept(driver, program):
    out = driver.allocate(4)
    driver.write(out, bytes(4))
    driver.submit(Launch(program, program.kernel("idle"), [out], (1,), (1,)))
    while driver.read(out, 4) == bytes(4):
        assert driver.wait(0.01) is None
    assert driver.wait(0.1) is None
    driver.abort()
    assert str(finish(driver).fault) == "kernel idle failed: it was stopped"


def test_an_endless_kernel_can_be_stopped(driver, program):
    out = driver.allocate(4)
    driver.write(out, bytes(4))
    for name in ("empty", "endless", "empty"):
        driver.submit(Launch(program, program.kernel(name), [out], (8,), (1,)))
    first = finish(driver)
    while driver.read(out, 4) == bytes(4):
        assert driver.wait(0.01) is None
    driver.abort()
    assert [str(finish(driver).fault) for _ in range(2)] == [
        "kernel endless failed: it was stopped",
        "kernel empty failed: it was stopped",
    ]
    assert driver.read(out, 4) != bytes(4)
    assert_works(driver, program)
    assert run(driver, program, "empty")[1].start > first.end


@pytest.mark.parametrize("name", ACCESSES)
def test_a_misaligned_access_faults(driver, program, name):
    address = driver.allocate(8) + (1 if "half" in name else 2)
    _, completion = run(driver, program, name, address + 12)
    seen = address | UNCACHED_BASE if "atomic" in ACCESSES[name] else address
    assert str(completion.fault) == f"kernel {name} failed at {name}.cl:2: misaligned access at {seen:#x}"
    assert_works(driver, program)


def test_the_write_floor_rises_for_a_large_program(driver, program):
    words = floor_step(driver.link.soc) // 4 + 1
    table = f"static const volatile uint32_t table[{words}] = {{[{words - 1}] = 77}};"
    large = build_device_code(code(kernel("k", f"out[0] = table[{words - 1}];"), prelude=table), driver.link.soc)
    assert run(driver, large, "k")[0] == [77]
    last_word = driver.load(large) + len(large.image.data) - 4 & -4
    assert "read-only" in run(driver, program, "store", last_word, size=(9,), local=(1,))[1].fault.cause
    driver.unload(large)


@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize(
    "sizes",
    [{"cores": 1}, {"cores": 16}, {"memory_bytes": 3 * MIB, "local_bytes": 62 * KIB, "stack_bytes": KIB}],
    ids=str,
)
def test_other_socs(target, sizes):
    with open_driver("emu", target, **sizes) as driver:
        program = build_device_code(code(MARK), driver.link.soc)
        assert_works(driver, program, 100)


def test_qemu_ends_with_a_killed_program():
    require(Target.MICROBLAZE, "emu")
    script = (
        "from oclfpga.hw.soc import Soc; from oclfpga.runtime.links.devices import open_link\n"
        "link = open_link('emu', Soc('microblaze')); link.start(); link.wait(0.3)\n"
        "print(link._process.pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        qemu = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
    assert select.select([qemu], [], [], 30)[0]
    os.close(qemu)
