"""The built-in limits, by the name of their table in a limits file."""

import re

from evenhand.problems.limits import kinds
from evenhand.problems.limits.kinds import Limit

BUILT_IN: dict[str, type[Limit]] = {
    re.sub(r"\B(?=[A-Z])", "-", kind.__name__).lower(): kind for kind in kinds.KINDS
}
