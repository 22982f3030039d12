"""The host's calls on images and samplers, and which code a launch runs."""

import numpy as np
import pyopencl as cl
import pytest

from oclfpga.backend.image import build as building
from oclfpga.frontend.diagnostics import CompileError
from oclfpga.runtime.in_process import cycles
from testkit import images
from testkit.c_api import create, status
from testkit.opencl import build, queue_on

F = cl.mem_flags
FLOATS = np.uint32([cl.channel_order.R, cl.channel_type.FLOAT])
COPY = """
    kernel void copy(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, read_imagef(in, sampler, at));
    }"""


@pytest.fixture(scope="module")
def queue():
    return queue_on()


def with_gaps(kind, type="UNSIGNED_INT16"):
    sides = images.SHAPES[kind][1]
    return images.random_pixels("RG", type, [side + 1 for side in sides])[tuple(map(slice, sides[::-1]))]


def inner(pixels):
    """An origin and a region that leave out the first pixels of every side, and their index into the array."""
    count = pixels.ndim - 1
    origin, region = (1,) * count + (0, 0), (*(side - 1 for side in pixels.shape[-2::-1]), 1, 1)
    return origin[:3], region[:3], (slice(1, None),) * count


@pytest.mark.parametrize("flags", [F.COPY_HOST_PTR, F.USE_HOST_PTR])
@pytest.mark.parametrize("kind", images.SHAPES)
def test_a_region_goes_through_every_transfer(queue, kind, flags):
    pixels = with_gaps(kind)
    expected, (origin, region, part) = pixels.copy(), inner(pixels)
    image = images.create(queue.context, "RG", "UNSIGNED_INT16", pixels, kind, flags)
    other = images.create(queue.context, "RG", "UNSIGNED_INT16", np.zeros_like(expected), kind)
    assert (images.contents(queue, image, pixels) == expected).all()

    buffer, found = cl.Buffer(queue.context, 0, 1024), np.zeros_like(expected[part])
    images.enqueue("CopyImageToBuffer", queue, image, buffer, origin, region, 12)
    cl.enqueue_copy(queue, found, buffer, src_offset=12)
    assert (found == expected[part]).all()
    images.enqueue("CopyBufferToImage", queue, buffer, other, 12, (0, 0, 0), region)
    cl.enqueue_fill_image(queue, image, np.uint32([7, 1 << 20, 0, 0]), origin, region)
    expected[part] = 7, 65535
    assert (images.contents(queue, image, pixels) == expected).all()

    images.enqueue("CopyImage", queue, other, image, (0, 0, 0), origin, region)
    expected[part] = found
    assert (images.contents(queue, image, pixels) == expected).all()
    images.enqueue("WriteImage", queue, image, 1, origin, region, 0, 0, ~found)
    expected[part] = ~found
    assert (images.contents(queue, image, pixels) == expected).all()


@pytest.mark.parametrize("flags", [F.COPY_HOST_PTR, F.USE_HOST_PTR])
@pytest.mark.parametrize("how", [cl.map_flags.WRITE, cl.map_flags.WRITE_INVALIDATE_REGION])
def test_a_mapping_has_the_images_pitches(queue, flags, how):
    pixels = with_gaps("image3d_t")
    expected, (origin, region, part) = pixels.copy(), inner(pixels)
    image = images.create(queue.context, "RG", "UNSIGNED_INT16", pixels, "image3d_t", flags)
    shape = expected[part].shape
    mapped, _, *pitches = cl.enqueue_map_image(
        queue, image, how, origin, region, shape, np.uint16, strides=pixels.strides
    )
    assert pitches == [image.row_pitch, image.slice_pitch] == [32, 192]
    assert np.shares_memory(mapped, pixels) == (flags == F.USE_HOST_PTR)
    assert how != cl.map_flags.WRITE or (mapped == expected[part]).all()
    mapped[:] = expected[part] = 3
    mapped.base.release(queue)
    assert (images.contents(queue, image, pixels) == expected).all()


def test_a_fill_converts_its_colour_for_every_format(queue):
    colours = {"float": np.float32([0.5, -7e4, np.nan, 0.7]), "int": np.int32([5, -300, 1 << 20, -7])}
    colours["uint"] = colours["int"].view(np.uint32)
    for order, type in images.formats(queue.context):
        pixels, colour = images.random_pixels(order, type, (3, 2)), colours[images.colour_type(type)]
        image = images.create(queue.context, order, type, pixels)
        cl.enqueue_fill_image(queue, image, colour, (0, 0), (3, 2))
        expected = np.broadcast_to(images.encoded(order, type, colour), pixels.shape)
        np.testing.assert_array_equal(images.contents(queue, image, pixels), expected, err_msg=f"{order} {type}")


def test_an_image_shares_the_bytes_of_its_buffer(queue):
    values = np.arange(64, dtype=np.float32)
    whole = cl.Buffer(queue.context, F.COPY_HOST_PTR, hostbuf=values)
    part = whole[128:]
    descriptor = [cl.mem_object_type.IMAGE1D_BUFFER, 32, 0, 0, 0, 0, 0, 0, part]
    image = cl.Image.from_int_ptr(create("clCreateImage", queue.context, 0, FLOATS, descriptor, None)[0], retain=False)
    assert image.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT) == part
    source = """kernel void k(image1d_buffer_t in, write_only image1d_buffer_t out) {
        write_imagef(out, 0, read_imagef(in, get_image_width(in) - 1));
    }"""
    build(queue, source).k(queue, (1,), None, image, image)
    cl.enqueue_copy(queue, values, whole)
    assert values[31:34].tolist() == [31, 63, 33]
    descriptor[1] = 33
    assert create("clCreateImage", queue.context, 0, FLOATS, descriptor, None)[1] == "INVALID_IMAGE_SIZE"


def test_queries(queue):
    layers = images.create(queue.context, "RG", "UNSIGNED_INT16", with_gaps("image2d_array_t"), "image2d_array_t")
    sizes = [layers.width, layers.height, layers.depth, layers.array_size, layers.element_size]
    assert (sizes, layers.row_pitch, layers.slice_pitch, layers.size) == ([7, 5, 0, 3, 4], 32, 192, 576)
    assert layers.format == cl.ImageFormat(cl.channel_order.RG, cl.channel_type.UNSIGNED_INT16)
    assert layers.type == cl.mem_object_type.IMAGE2D_ARRAY
    modes = (True, cl.addressing_mode.REPEAT, cl.filter_mode.LINEAR)
    sampler = cl.Sampler(queue.context, *modes)
    assert (sampler.normalized_coords, sampler.addressing_mode, sampler.filter_mode) == modes
    kernel, access = build(queue, COPY, "-cl-kernel-arg-info").copy, cl.kernel_arg_access_qualifier
    found = [kernel.get_arg_info(index, cl.kernel_arg_info.ACCESS_QUALIFIER) for index in range(3)]
    assert found == [access.READ_ONLY, access.WRITE_ONLY, access.NONE]


def test_refusals(queue):
    context, host, zeros = queue.context, np.zeros(256, np.uint8), np.zeros((4, 4, 1), np.float32)
    image, buffer = images.create(context, "R", "FLOAT", zeros), cl.Buffer(context, 0, 64)
    input = images.create(context, "R", "FLOAT", zeros, flags=F.READ_ONLY | F.COPY_HOST_PTR | F.HOST_NO_ACCESS)
    layers, alphas = (
        images.create(context, "R", "FLOAT", zeros, "image1d_array_t"),
        images.create(context, "A", "FLOAT", zeros),
    )
    kernel, start, order = build(queue, COPY).copy, [0, 0, 0], (0, None, None)
    calls = {
        "INVALID_MEM_OBJECT": [
            ("clEnqueueReadBuffer", queue, image, 1, 0, 4, host, *order),
            ("clEnqueueReadImage", queue, buffer, 1, start, [1, 1, 1], 0, 0, host, *order),
            ("clSetKernelArg", kernel, 0, 8, [buffer]),
        ],
        "INVALID_SAMPLER": [("clSetKernelArg", kernel, 2, 8, [image])],
        "INVALID_ARG_VALUE": [("clSetKernelArg", kernel, 0, 8, [layers]), ("clSetKernelArg", kernel, 1, 8, [input])],
        "INVALID_VALUE": [
            ("clEnqueueReadImage", queue, image, 1, [1, 0, 0], [4, 1, 1], 0, 0, host, *order),
            ("clEnqueueReadImage", queue, image, 1, start, [4, 4, 0], 0, 0, host, *order),
            ("clEnqueueReadImage", queue, image, 1, start, [4, 4, 1], 15, 0, host, *order),
            ("clEnqueueCopyImageToBuffer", queue, image, buffer, start, [4, 4, 1], 4, *order),
        ],
        "INVALID_OPERATION": [("clEnqueueReadImage", queue, input, 1, start, [1, 1, 1], 0, 0, host, *order)],
        "IMAGE_FORMAT_MISMATCH": [("clEnqueueCopyImage", queue, image, alphas, start, start, [1, 1, 1], *order)],
        "MEM_COPY_OVERLAP": [("clEnqueueCopyImage", queue, image, image, start, [1, 1, 0], [2, 2, 1], *order)],
    }
    assert {code: {status(*call) for call in group} for code, group in calls.items()} == {c: {c} for c in calls}

    def made(order, type, width=4):
        format = np.uint32([getattr(cl.channel_order, order), getattr(cl.channel_type, type)])
        return create("clCreateImage2D", context, 0, format, width, 4, 0, None)[1]

    assert made("RGB", "UNORM_SHORT_565") == "IMAGE_FORMAT_NOT_SUPPORTED"
    assert made("RGB", "FLOAT") == made("BGRA", "FLOAT") == "INVALID_IMAGE_FORMAT_DESCRIPTOR"
    assert made("R", "FLOAT", queue.device.image2d_max_width + 1) == made("R", "FLOAT", 0) == "INVALID_IMAGE_SIZE"


def copied(queue, kernel, order, type):
    pixels = images.random_pixels(order, type, (16, 8)) // 2
    source, target = (images.create(queue.context, order, type, each) for each in (pixels, np.zeros_like(pixels)))
    sampler = cl.Sampler(queue.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    event = kernel(queue, (16, 8), None, source, target, sampler)
    assert (images.contents(queue, target, pixels) == pixels).all()
    return cycles(event)


def test_a_binary_gets_code_for_each_format_or_else_runs_the_general_code(monkeypatch, capfd):
    def without_a_compiler(*arguments):
        raise CompileError("no C compiler")

    queue = queue_on("rtl")
    kernel = cl.Program(queue.context, [queue.device], build(queue, COPY).binaries).build().copy
    own = copied(queue, kernel, "RGBA", "UNORM_INT8")
    monkeypatch.setattr(building, "specialise", without_a_compiler)
    assert copied(queue, kernel, "BGRA", "UNORM_INT8") > 2 * own
    assert capfd.readouterr().err == "oclfpga: kernel copy runs its slower code for any launch: no C compiler\n"
