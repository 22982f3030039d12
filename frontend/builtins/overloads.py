"""The overloads of the built-in functions, and the choice between them, which follows clang's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache
from itertools import product
from typing import NamedTuple

from ..tree import Builtin
from ..types import (
    ATOMICS,
    BOOL,
    DOUBLE,
    EVENT,
    FLOAT,
    HALF,
    IMAGES,
    INT,
    NAMED_TYPES,
    SAMPLER,
    SCALARS,
    SIZE_TYPES,
    VOID,
    Pointer,
    Scalar,
    Space,
    Type,
    Vector,
    atomic_value,
)
from .table import ANY, GROUPS, NUMBERS, POWERS_OF_TWO, ROUNDINGS, Group

_INTEGER_NAMES = {1: "char", 2: "short", 4: "int", 8: "long"}
_LISTED_CANDIDATES = 6


class OverloadError(Exception):
    """No overload takes the arguments, or several do equally well."""


class _Row(NamedTuple):
    """One signature of the table, under one of its names."""

    group: Group
    widths: tuple[int, ...]
    result: str
    parameters: str


class _Rank(IntEnum):
    """How well an argument fits a parameter, best first."""

    EXACT = 0
    ADDS_QUALIFIER = 1
    PROMOTION = 2
    CONVERSION = 3
    SPLAT = 4
    DROPS_QUALIFIER = 5
    OTHER_POINTER = 6


def is_builtin(name: str, opencl3: bool = False) -> bool:
    if name not in _rows():
        return name in _reinterpretations()
    return opencl3 or not _rows()[name][0].group.is_opencl3


def names(opencl3: bool = False) -> list[str]:
    """Lists every built-in but the `as_` operators, which take any operand of the right size."""
    return [name for name in _rows() if is_builtin(name, opencl3)]


def family(name: str) -> str:
    return _rows()[name][0].group.family


def resolve(name: str, argument_types: Sequence[Type]) -> Builtin:
    """Finds the overload that a call means. A vector conversion has its scalar form's name, as in `convert_int_sat`."""
    return _resolve(name, tuple(argument_types))


@cache
def overloads(name: str) -> tuple[Builtin, ...]:
    return tuple(dict.fromkeys(overload for row in _rows()[name] for overload in _expand(name, row)))


def with_width(element: Scalar, width: int) -> Scalar | Vector:
    return element if width == 1 else Vector(element, width)


def integer(size: int, signed: bool) -> Scalar:
    return SCALARS[("" if signed else "u") + _INTEGER_NAMES[size]]


@cache
def _rows() -> dict[str, list[_Row]]:
    rows: dict[str, list[_Row]] = {}
    for group in GROUPS:
        for line in group.signatures.strip().splitlines():
            head, parameters = line.rstrip(")").split("(")
            result, patterns = head.split()
            for pattern in patterns.split("|"):
                for widths in [(n,) for n in group.widths] if "{n}" in pattern else [group.widths]:
                    row = _Row(group, widths, result, parameters)
                    for rounding in ROUNDINGS if "{r}" in pattern else [""]:
                        name = pattern.format(n=widths[0] if widths[0] > 1 else "", r=rounding)
                        rows.setdefault(name, []).append(row)
    return rows


@cache
def _reinterpretations() -> dict[str, Type]:
    results = [with_width(SCALARS[element], n) for element in NUMBERS.split() for n in ANY]
    return {f"as_{name}": result for name, result in [*((str(t), t) for t in results), *SIZE_TYPES.items()]}


def _expand(name: str, row: _Row) -> Iterator[Builtin]:
    if row.group.family == "convert":
        name = name.replace(str(row.widths[0]), "")
    second_widths = POWERS_OF_TWO if "gentypem" in row.parameters else (1,)
    words = [parameter.split() for parameter in row.parameters.split(",") if parameter]
    for element, n, m in product(row.group.elements.split(), row.widths, second_widths):
        generic = SCALARS[element], n, m
        result = _named_type(row.result, *generic)
        for parameters in product(*(_parameter_types(parameter, *generic) for parameter in words)):
            yield Builtin(name, result, parameters, row.group.elementwise and n > 1)


def _parameter_types(words: list[str], element: Scalar, n: int, m: int) -> list[Type]:
    if words[-1] in IMAGES:
        return [replace(IMAGES[words[-1]], access=access) for access in words[0].split("|")]
    if words[-1] != "*":
        return [_named_type(words[0], element, n, m)]
    *qualifiers, spaces, target, _ = words
    return [
        Pointer(_named_type(target, element, n, m), Space(space), "const" in qualifiers, "volatile" in qualifiers)
        for space in spaces.split("|")
    ]


@cache
def _named_type(word: str, element: Scalar, n: int, m: int) -> Type:
    match word:
        case "gentype":
            return with_width(element, n)
        case "gentypem":
            return with_width(element, m)
        case "sgentype":
            return element
        case "igentype" | "ugentype":
            return with_width(integer(element.size, word == "igentype"), n)
        case "wgentype":
            return with_width(integer(2 * element.size, element.signed), n)
        case "truth":
            return INT if n == 1 else Vector(integer(element.size, True), n)
        case "atomic":
            return ATOMICS[element]
        case "void":
            return VOID
    return NAMED_TYPES.get(word) or SCALARS.get(word) or with_width(SCALARS[word.removesuffix("n")], n)


@cache
def _resolve(name: str, arguments: tuple[Type, ...]) -> Builtin:
    if result := _reinterpretations().get(name):
        return _reinterpretation(name, result, arguments)
    return choose(name, overloads_for(name, arguments), arguments)


def overloads_for(name: str, arguments: Sequence[Type]) -> tuple[Builtin, ...]:
    """Lists a built-in's overloads, in their generic forms where these arguments are generic pointers."""
    choices = overloads(name)
    for at, argument in enumerate(arguments):
        if isinstance(argument, Pointer) and argument.space is Space.GENERIC:
            choices = tuple(_with_generic(choice, at) for choice in choices)
    return choices


def _with_generic(overload: Builtin, at: int) -> Builtin:
    """Where a built-in takes a private pointer, it takes a generic one too."""
    parameters = list(overload.parameters)
    if at < len(parameters) and isinstance(pointer := parameters[at], Pointer) and pointer.space is Space.PRIVATE:
        parameters[at] = replace(pointer, space=Space.GENERIC)
    return replace(overload, parameters=tuple(parameters))


def choose(name: str, choices: Sequence[Builtin], arguments: tuple[Type, ...]) -> Builtin:
    """Chooses the overload that fits the arguments best. The choices may include a program's own functions."""
    candidates = [overload for overload in choices if len(overload.parameters) == len(arguments)]
    if not candidates:
        counts = " or ".join(map(str, sorted({len(overload.parameters) for overload in choices})))
        raise OverloadError(f"'{name}' takes {counts} argument{'s' * (counts != '1')}, not {len(arguments)}")
    for candidate in candidates:
        if candidate.parameters == arguments:
            return candidate
    fits = [(candidate, list(map(_rank, arguments, candidate.parameters))) for candidate in candidates]
    viable = [(c, [rank for rank in ranks if rank is not None]) for c, ranks in fits if None not in ranks]
    best = [candidate for candidate, ranks in viable if not any(_beats(other, ranks) for _, other in viable)]
    if len(best) == 1:
        return best[0]
    call = _spell(name, arguments)
    if name == "abs" and arguments[0] in (FLOAT, DOUBLE):
        raise OverloadError(f"no matching function for call to '{call}'; did you mean 'fabs'?")
    if best and not all(_Rank.OTHER_POINTER in ranks for _, ranks in viable):
        raise OverloadError(f"call to '{call}' is ambiguous; {_listing(name, best)}")
    fits.sort(key=lambda fit: sum(len(_Rank) if rank is None else rank for rank in fit[1]))
    raise OverloadError(f"no matching function for call to '{call}'; {_listing(name, [c for c, _ in fits])}")


def _reinterpretation(name: str, result: Type, arguments: tuple[Type, ...]) -> Builtin:
    if len(arguments) != 1:
        raise OverloadError(f"'{name}' takes 1 argument, not {len(arguments)}")
    operand = arguments[0]
    if not isinstance(operand, Scalar | Vector | Pointer) or operand in (BOOL, EVENT) or operand.size != result.size:
        raise OverloadError(f"'{name}' needs a scalar or vector of size {result.size}, not '{operand}'")
    return Builtin(name, result, arguments)


def _beats(ranks: list[_Rank], others: list[_Rank]) -> bool:
    # A pointer of the wrong type outweighs all else: `atomic_add(uint *, 1)` is not ambiguous.
    misfit, other_misfit = (max([*fit, _Rank.SPLAT]) for fit in (ranks, others))
    if misfit != other_misfit:
        return misfit < other_misfit
    return ranks != others and all(rank <= other for rank, other in zip(ranks, others, strict=True))


def _rank(argument: Type, parameter: Type) -> _Rank | None:
    if argument == parameter:
        return _Rank.EXACT
    if isinstance(argument, Pointer) and isinstance(parameter, Pointer) and parameter.space.holds(argument.space):
        if argument.target != parameter.target:
            if atomic_value(parameter.target):
                return None
            return _Rank.CONVERSION if parameter.target is VOID else _Rank.OTHER_POINTER
        drops = argument.const > parameter.const or argument.volatile > parameter.volatile
        kept = _Rank.ADDS_QUALIFIER if argument.space is parameter.space else _Rank.PROMOTION
        return _Rank.DROPS_QUALIFIER if drops else kept
    if parameter is SAMPLER and isinstance(argument, Scalar) and not argument.is_float:
        return _Rank.CONVERSION
    if not isinstance(argument, Scalar) or argument is EVENT or not isinstance(parameter, Scalar | Vector):
        return None
    if isinstance(parameter, Vector):
        return _Rank.SPLAT
    if argument.is_float:
        if parameter is EVENT:
            return None
        promotes = parameter is DOUBLE or (argument, parameter) == (HALF, FLOAT)
    else:
        promotes = parameter is INT and argument.size < INT.size
    return _Rank.PROMOTION if promotes else _Rank.CONVERSION


def _spell(name: str, parameters: tuple[Type, ...]) -> str:
    return f"{name}({', '.join(map(str, parameters))})"


def _listing(name: str, candidates: list[Builtin]) -> str:
    shown = ", ".join(_spell(name, candidate.parameters) for candidate in candidates[:_LISTED_CANDIDATES])
    hidden = len(candidates) - _LISTED_CANDIDATES
    return f"candidates: {shown}" + (f" and {hidden} more" if hidden > 0 else "")
