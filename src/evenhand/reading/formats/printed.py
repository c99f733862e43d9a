"""Arrays, tuples and dicts as Python prints them. The text is parsed, and never run."""

import ast
import re
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.solvers.backends.quiet import ignoring_warnings

_OPENING = re.compile(
    r"""\s*(?:\w+\s*=\s*)?(?:[\w.]+\()?(?:[\[({]\s*[\[({'"]|[\[(][^\])]*\d[, ])"""
)
_WRAPPER = re.compile(r"array|asarray|matrix|Matrix|tensor|u?int\d*|float\d*|str_")
_NAMED_NUMBERS = ("nan", "inf")
# NumPy's print() leaves the commas out.
_MISSING_COMMA = re.compile(r"""('[^'\n]*'|[\w.\]])\s+(?=['\w.\[+-])|'[^'\n]*'""")
_LONGEST = 5_000_000  # Its syntax tree takes about 100 times as much memory.


def is_printed(text: str) -> bool:
    return _OPENING.match(text[:2000]) is not None


def parsed(text: str, fault: str | None) -> list[Any] | dict[Any, Any] | None:
    """The lists, dicts, strings and floats that the text shows. None if it shows anything else.

    `fault` is the JSON parser's complaint, if the text looked like JSON.
    """
    if len(text) > _LONGEST:
        raise InputError(
            f"{fault or ''} If Python printed it, it is beyond the limit of {_LONGEST:,} "
            "characters. Save it with numpy.save or json.dump instead.".lstrip()
        )
    text = text.strip()
    if "," not in text:
        text = _MISSING_COMMA.sub(lambda found: f"{found[1]}," if found[1] else found[0], text)
    try:
        with ignoring_warnings("invalid "):
            statements = ast.parse(text).body
        rows = [_value(getattr(statement, "value", None)) for statement in statements]
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return None
    document = rows[0] if len(rows) == 1 else rows
    return document if isinstance(document, list | dict) else None


def _value(node: ast.AST | None) -> Any:
    match node:
        case ast.Constant(str() | bool() | None as value):
            return value
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Constant(value) if value is ...:
            raise InputError(
                "It was printed with ... in place of some cells. Save it with numpy.save instead."
            )
        case ast.Name(name) | ast.Attribute(attr=name) if name in _NAMED_NUMBERS:
            return float(name)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return -_value(operand) if isinstance(sign, ast.USub) else +_value(operand)
        case ast.BinOp(top, ast.Div(), bottom) | ast.Call(ast.Name("Fraction"), [top, bottom]):
            return _value(top) / _value(bottom)
        case ast.List(items) | ast.Tuple(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return _dict(list(map(_value, keys)), list(map(_value, values)))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [inner, *_]) if _WRAPPER.fullmatch(
            name
        ):
            return _value(inner)
    raise ValueError("The expression is not a literal.")


def _dict(keys: list[Any], values: list[Any]) -> Any:
    if keys and all(isinstance(key, list) and len(key) == 2 for key in keys):
        lines = ([*pair, value] for pair, value in zip(keys, values, strict=True))
        return [["row", "column", "value"], *lines]
    names = [f"{key:.15g}" if isinstance(key, float) else str(key) for key in keys]
    if len(set(names)) < len(names):
        raise InputError("A key occurs twice in one dict. Rename one.")
    return dict(zip(names, values, strict=True))
