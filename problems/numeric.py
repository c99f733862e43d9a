"""Array types, and the one place where text and objects become numbers."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evenhand.problems.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)
LARGEST_WHOLE = 10**15  # Whole numbers are exact in floating point up to here.
_STRIP_CELLS = 2**15

_DECIMAL = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"\s*({_DECIMAL})\s*(?:/\s*({_DECIMAL})\s*)?")


@dataclass(frozen=True, eq=False)
class Affine:
    """The function constant + slopes·z."""

    constant: Floats
    slopes: Floats

    @classmethod
    def through(cls, z: Floats, values: Floats, slopes: Floats) -> Self:
        return cls(values - slopes @ z, slopes)

    def at(self, z: Floats) -> Floats:
        return self.constant + self.slopes @ z


def number_or_none(item: Any) -> float | None:
    """Read a finite number, or text such as "0.5" or "1/3"."""
    try:
        if isinstance(item, float):
            number = float(item)
        elif isinstance(item, str):
            match = _NUMBER.fullmatch(item.replace("−", "-"))
            number = float(match[1]) / float(match[2] or 1) if match else math.nan
        else:
            number = math.nan if np.iscomplexobj(item) or np.ndim(item) else float(item)
    except (TypeError, ValueError, ArithmeticError):
        return None
    return number if math.isfinite(number) else None


def to_number(item: Any, what: str) -> float:
    """Read a finite number, or raise an error that begins with `what`."""
    number = number_or_none(item)
    if number is None:
        shown = (repr(item[:40]) if item.strip() else "empty") if isinstance(item, str) else item
        raise InputError(f"{what} is {shown}. Give a finite number, such as 2, 0.5 or 1/3.")
    return number


def to_amount(item: Any, what: str, whole: float | None = 1) -> float:
    """As `to_number`, but also "½", and "15%" if there is a whole for it to be a part of."""
    text = item.strip() if isinstance(item, str) else ""
    if re.fullmatch("[¼-¾⅐-⅞]", text):
        return unicodedata.numeric(text)
    if whole and text.endswith("%") and (percent := number_or_none(text[:-1])) is not None:
        return float(Decimal(repr(percent)) * Decimal(str(whole)) / 100)  # So 55.1% is 0.551.
    return to_number(item, what)


def to_positive(item: Any, what: str) -> float:
    number = to_number(item, what)
    if number <= 0:
        raise InputError(f"{what} is {number:g}. Give a number above 0.")
    return number


def whole_number(item: object, what: str, least: int = 0) -> int:
    number = to_number(item, what)
    if not number.is_integer() or not least <= number <= LARGEST_WHOLE:
        span = f"from {least} to 10^15" if number > LARGEST_WHOLE else f"of {least} or more"
        span = "from -10^15 to 10^15" if least == -LARGEST_WHOLE else span
        raise InputError(f"{what} is {number:.15g}. Give a whole number {span}.")
    return int(number)


def power_of_two(size: float) -> float:
    """The largest power of two up to `size`, or 1 for 0. Scaling by it loses no digits."""
    return math.ldexp(0.5, math.frexp(size)[1]) if size > 0 else 1.0


def strips(shape: tuple[int, ...]) -> list[slice]:
    """Slices of rows that fit the processor's cache, to avoid chart-sized temporary arrays."""
    rows = _STRIP_CELLS // shape[1] or 1
    return [slice(first, first + rows) for first in range(0, shape[0], rows)]


def first_true(mask: Mask) -> int | None:
    """Return the index of a vector's first true entry, or None if it has none."""
    return int(mask.argmax()) if mask.any() else None


def first_cell(mask: Mask) -> tuple[int, int] | None:
    """Return the row and the column of a matrix's first true entry, or None if it has none."""
    return divmod(int(mask.argmax()), mask.shape[1]) if mask.any() else None


def read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array
