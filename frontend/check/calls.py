"""Calls of the user's functions, of built-ins and of `printf`."""

from dataclasses import replace

from pycparser import c_ast

from .. import tree
from ..builtins import overloads
from ..builtins.advice import advice
from ..builtins.table import SPACE_QUERIES
from ..diagnostics import AlreadyReported, Log, Position, Refusal
from ..parse.syntax import Node
from ..types import INT, UINT, VOID, Pointer, Record, Space, Type
from . import clang_builtins, constants, declarators, expressions, objects
from .conversions import convert, element, implicit, is_arithmetic, promote
from .scope import Broken, CheckContext

_PASSING = "passing {source} to a parameter of type {target}"


def call(cx: CheckContext, node: Node) -> tree.Expr:
    position = node.coord
    symbol = cx.lookup(node.name.name) if isinstance(node.name, c_ast.ID) else None
    if isinstance(symbol, Broken):
        raise AlreadyReported
    if not isinstance(node.name, c_ast.ID) or not isinstance(symbol, list | None):
        raise Refusal(position, f"a value of type '{expressions.value(cx, node.name).type}' is not a function")
    name = node.name.name
    if name == "__builtin_offsetof":
        return _offset_of(cx, *node.args.exprs)
    if symbol is None and clang_builtins.is_known(name):
        return clang_builtins.call(cx, name, node.args, position)
    if any(isinstance(argument, c_ast.Typename) for argument in node.args):
        raise Refusal(position, f"'{name}' cannot be given a type")
    arguments = [expressions.value(cx, argument) for argument in node.args]
    if symbol and (function := _choose(cx, symbol, arguments, position)):
        return _user_call(cx, function, arguments, position)
    if name in SPACE_QUERIES and cx.has_opencl3:
        return _space_query(cx, name, arguments, position)
    if overloads.is_builtin(name, cx.has_opencl3):
        return builtin(cx, name, arguments, position)
    if name == "printf":
        return _printf(cx, arguments, position)
    if name in cx.unparsed:
        raise AlreadyReported
    hint = advice(name, [*cx.visible(), *overloads.names(cx.has_opencl3), "printf"])
    raise Refusal(position, f"use of undeclared function '{name}'{hint}")


def builtin(cx: CheckContext, name: str, arguments: list[tree.Expr], position: Position) -> tree.Expr:
    try:
        chosen = overloads.resolve(name, [argument.type for argument in arguments])
    except overloads.OverloadError as error:
        raise Refusal(position, str(error)) from None
    return tree.BuiltinCall(chosen.result, position, chosen, passed(cx.log, arguments, chosen.parameters))


def passed(log: Log, arguments: list[tree.Expr], types: tuple[Type, ...]) -> list[tree.Expr]:
    return [implicit(log, argument, type, _PASSING) for argument, type in zip(arguments, types, strict=True)]


def signature(function: tree.Function) -> tuple[Type, ...]:
    return tuple(parameter.type for parameter in function.parameters)


def _choose(
    cx: CheckContext, functions: list[tree.Function], arguments: list[tree.Expr], position: Position
) -> tree.Function | None:
    """Chooses among functions marked `overloadable`, or gives None if a built-in of the same name fits better."""
    first = functions[0]
    if not first.overloadable:
        return first
    candidates = {tree.Builtin(f.name, f.result, signature(f)): f for f in functions}
    types = tuple(argument.type for argument in arguments)
    others = overloads.overloads_for(first.name, types) if first.name in overloads.names(cx.has_opencl3) else ()
    taken = {candidate.parameters for candidate in candidates}
    everything = [*candidates, *(other for other in others if other.parameters not in taken)]
    try:
        return candidates.get(overloads.choose(first.name, everything, types))
    except overloads.OverloadError as error:
        raise Refusal(position, str(error)) from None


def _user_call(cx: CheckContext, function: tree.Function, arguments: list[tree.Expr], position: Position) -> tree.Expr:
    wanted = len(function.parameters)
    if len(arguments) != wanted:
        amount = "few" if len(arguments) < wanted else "many"
        message = f"too {amount} arguments to '{function.name}': expected {wanted}, have {len(arguments)}"
        raise Refusal(position, message, (function.position, f"'{function.name}' is declared here"))
    objects.require_value(function.result, position)
    result = tree.Call(function.result, position, function, passed(cx.log, arguments, signature(function)))
    if cx.body:
        cx.body.function.calls.append(result)
    return result


def _space_query(cx: CheckContext, name: str, arguments: list[tree.Expr], position: Position) -> tree.Expr:
    pointer = arguments[0].type if len(arguments) == 1 else None
    if not isinstance(pointer, Pointer) or pointer.space is Space.CONSTANT:
        raise Refusal(position, f"'{name}' takes one pointer, which is not to __constant memory")
    result = UINT if name == "get_fence" else replace(pointer, space=Space(name.removeprefix("to_")))
    generic = replace(pointer, space=Space.GENERIC)
    cx.unit.asks_for_spaces = True
    return tree.BuiltinCall(result, position, tree.Builtin(name, result, (generic,)), [convert(arguments[0], generic)])


def _printf(cx: CheckContext, arguments: list[tree.Expr], position: Position) -> tree.Expr:
    """Checks a call of `printf` by section 6.12.13 of the OpenCL 1.2 specification."""
    first = arguments[0] if arguments else None
    if first is None or not isinstance(first.type, Pointer) or first.type.space is not Space.CONSTANT:
        raise Refusal(position, "the first argument of 'printf' must be a string literal")
    for argument in arguments[1:]:
        if not is_arithmetic(element(argument.type)) and not isinstance(argument.type, Pointer):
            raise Refusal(argument.position, f"'printf' cannot print a value of type '{argument.type}'")
    given = [_format(cx, first), *(promote(argument) for argument in arguments[1:])]
    return tree.BuiltinCall(INT, position, tree.Builtin("printf", INT, tuple(a.type for a in given)), given)


def _format(cx: CheckContext, pointer: tree.Expr) -> tree.Expr:
    """Returns the format as a string literal. It may be any text that is known at compile time."""
    if isinstance(pointer, tree.AddressOf) and isinstance(pointer.object, tree.String):
        return pointer.object
    text = bytearray()
    while True:
        index = tree.Constant(INT, pointer.position, len(text))
        character = constants.evaluate(cx, objects.subscript(pointer, index, pointer.position))
        if not isinstance(character, tree.Constant) or character.type.size != 1:
            raise Refusal(pointer.position, "the format of 'printf' must be known at compile time")
        if not character.value:
            return expressions.string(bytes(text), pointer.position)
        text.append(int(character.value) & 255)


def _offset_of(cx: CheckContext, type_name: Node, designator: Node) -> tree.Expr:
    position = type_name.coord
    type = declarators.type_name(cx, type_name).type
    if not isinstance(type, Record):
        raise Refusal(position, f"'{type}' is not a structure or union")

    def follow(node: Node) -> tree.Expr:
        if isinstance(node, c_ast.ID):
            return objects.member(
                tree.Deref(type, position, tree.Constant(Pointer(type), position, 0)), node.name, node.coord
            )
        if isinstance(node, c_ast.StructRef):
            return objects.member(follow(node.name), node.field.name, node.field.coord)
        return objects.subscript(
            objects.value_of(cx, follow(node.name)), expressions.value(cx, node.subscript), position
        )

    offset = convert(convert(objects.address_of(follow(designator), position), Pointer(VOID)), UINT)
    return constants.evaluate(cx, offset) or offset
