"""The built-in limits, by the name that is both their flag and their table in a limits file."""

import re

from evenhand.problems.limits import continuous, discrete
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.elements import Elements

BUILT_IN: dict[str, type[Limit]] = {
    re.sub(r"\B(?=[A-Z])", "-", kind.__name__).lower(): kind
    for kind in (*continuous.KINDS, *discrete.KINDS, Elements)
}
