"""LaTeX tables that need no package, and in which users' text stays text."""

import math
from collections.abc import Sequence

from sim.analysis.statistics import Interval

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these would be options of \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def estimate(found: Interval | None, runs: int) -> str:
    """The mean ± half the interval, to two digits of the latter; and n if some runs lack it."""
    if found is None or found.mean is None:
        return "--"
    half = 0 if found.high is None else found.high - found.mean
    leading = half or abs(found.mean) / 100
    decimals = max(0, 1 - math.floor(math.log10(leading))) if leading else 0
    spread = "" if found.high is None else rf" \pm {half:.{decimals}f}"
    count = f" ({found.n} of {runs})" if found.n < runs else ""
    return f"${found.mean:.{decimals}f}{spread}${count}"


def tabular(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The title and the header are text; the rows are LaTeX already."""
    lines = [
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\hline",
        rf" & \multicolumn{{{len(header) - 1}}}{{c}}{{{escaped(title)}}} \\",
        " & ".join(map(escaped, header)) + r" \\",
        r"\hline",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
