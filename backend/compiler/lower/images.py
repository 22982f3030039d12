"""Images and samplers. An image is the words of its `Description`, and a sampler is one word.

Neither can be assigned, so what is known of one at a call holds throughout the callee. A function is therefore lowered
once for each choice of known formats and samplers, and is small by the time that inlining weighs it.
"""

from oclfpga.backend.images import Description
from oclfpga.backend.kernel_info import Known
from oclfpga.backend.library.images import FIELD_PREFIX, IS_CHECKED, MISUSE, SAMPLER_BITS
from oclfpga.frontend import tree
from oclfpga.frontend.types import INT, UINT, Image, Opaque

from .. import ir
from ..ir import build, intrinsics
from . import layout
from .context import Components, Frame, Lowering

MOST_VERSIONS = 64  # of one function, since calls that shuffle samplers could ask for exponentially many


def known_at_call(program: Lowering, function: tree.Function, arguments: list[Components]) -> Known:
    known = tuple(
        (number, word, value)
        for number, (parameter, argument) in enumerate(zip(function.parameters, arguments, strict=True))
        if isinstance(parameter.type, Opaque)
        for word, value in enumerate(map(build.integer, argument))
        if value is not None
    )
    if not known:
        return ()
    versions = program.versions.setdefault(function, set())
    if len(versions) < MOST_VERSIONS:
        versions.add(known)
    return known if known in versions else ()


def with_known(words: list[ir.Var], number: int, known: Known) -> Components:
    """Gives the value of a function's parameter, with constants for the words that are known."""
    constants = {word: build.const(UINT, value) for parameter, word, value in known if parameter == number}
    return [constants.get(word, var) for word, var in enumerate(words)]


def takes_image(function: tree.Function) -> bool:
    return any(isinstance(parameter.type, Image) for parameter in function.parameters)


def has_known_format(known: Known) -> bool:
    """Whether a function of the library need not tell the formats apart. An image is its first parameter."""
    return any(parameter == 0 for parameter, _, _ in known)


def query(builtin: tree.Builtin, words: Components) -> Components:
    """Lowers a `get_image_` function to no call, so that a condition such as `x < width && ...` needs no branch."""
    image, name = builtin.parameters[0], builtin.name.removeprefix("get_image_")
    assert isinstance(image, Image)
    sides = ["width", "height", "depth"]
    fields = {
        "dim": sides[: image.dimensions],
        "array_size": sides[image.dimensions :][:1],
        "channel_order": ["order"],
        "channel_data_type": ["type"],
    }.get(name, [name])
    values = [*(_field(words, field) for field in fields), build.const(INT, 0)]
    type = layout.component_type(builtin.result)
    return [build.cast(value, type) for value in values[: layout.component_count(builtin.result)]]


def _field(words: Components, name: str) -> ir.Expr:
    return build.cast(words[Description._fields.index(name)], INT)


def primitive(cx: Frame, name: str, values: Components) -> Components | None:
    """Lowers a call of one of the functions that `backend/library/images.py` declares, or gives None."""
    if name == SAMPLER_BITS:
        return [build.cast(values[0], INT)]
    if name == IS_CHECKED:
        return [build.const(INT, cx.program.checks)]
    if name.startswith(FIELD_PREFIX):
        return [_field(values, name.removeprefix(FIELD_PREFIX))]
    if name != MISUSE:
        return None
    if cx.program.checks:
        cx.emit(ir.Call(intrinsics.CHECK_IMAGE, tuple(values)))
    return []
