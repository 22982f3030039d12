"""Multiply two matrices on all the devices of a platform at once. Each makes a band of the product's rows."""

import argparse
from pathlib import Path

import numpy as np
import pyopencl as cl


def multiply(queues: list[cl.CommandQueue], a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, list[cl.Event]]:
    """Returns the product, and the launch of each queue."""
    context, size, flags = queues[0].context, len(a), cl.mem_flags
    matmul = cl.Program(context, Path(__file__).with_name("matmul.cl").read_text()).build().matmul

    # Every device reads the one buffer of b. Each has buffers of its own for its rows, so none waits for another.
    b_buffer = cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=b)
    product, launches, reads = np.empty_like(a), [], []
    for queue, rows, band in zip(queues, *(np.array_split(each, len(queues)) for each in (a, product)), strict=True):
        rows_buffer = cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=rows)
        band_buffer = cl.Buffer(context, flags.WRITE_ONLY, band.nbytes)
        launches.append(matmul(queue, (size, len(rows)), None, np.int32(size), rows_buffer, b_buffer, band_buffer))
        reads.append(cl.enqueue_copy(queue, band, band_buffer, is_blocking=False))
        queue.flush()
    cl.wait_for_events(reads)
    return product, launches


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=128, help="rows and columns of each matrix")
    size = parser.parse_args(arguments).size

    platform = cl.choose_devices(interactive=False)[0].platform
    context = cl.Context(platform.get_devices()[:size])
    profiling = cl.command_queue_properties.PROFILING_ENABLE
    queues = [cl.CommandQueue(context, device, profiling) for device in context.devices]

    a, b = np.random.default_rng(0).random((2, size, size), dtype=np.float32)
    product, launches = multiply(queues, a, b)

    np.testing.assert_allclose(product, a @ b, rtol=1e-4)
    microseconds = [(launch.profile.end - launch.profile.start) / 1000 for launch in launches]
    devices = f"{len(queues)} device{'s' * (len(queues) > 1)}"
    print(f"split: the {size}x{size} product is right, in {max(microseconds):.0f} us on {devices}")
    for queue, time in zip(queues, microseconds, strict=True):
        print(f"  {time:.0f} us on {queue.device.name}")


if __name__ == "__main__":
    main()
