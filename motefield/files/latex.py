"""LaTeX tables that need no package, and in which users' text stays text."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence

NARROWEST_NOTE = 50

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these would be options of \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    | {"\t": " "}
)
# What plain pdfLaTeX can set of other scripts and symbols.
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "varepsilon",
            "zeta",
            "eta",
            "theta",
            "iota",
            "kappa",
            "lambda",
            "mu",
            "nu",
            "xi",
            "pi",
            "rho",
            "sigma",
            "tau",
            "upsilon",
            "varphi",
            "chi",
            "psi",
            "omega",
            "Gamma",
            "Delta",
            "Theta",
            "Lambda",
            "Xi",
            "Pi",
            "Sigma",
            "Upsilon",
            "Phi",
            "Psi",
            "Omega",
        ],
        strict=True,
    )
)
_SYMBOLS = {"±": "pm", "×": "times", "÷": "div", "·": "cdot", "≤": "leq", "≥": "geq", "≠": "neq"}
_SYMBOLS |= {"≈": "approx", "∞": "infty", "→": "to", "←": "gets", "√": "surd", "µ": "mu"}
_SYMBOLS |= {"↓": "downarrow", "↑": "uparrow", "†": "dagger"}
_WORDS = {character: f"$\\{name}$" for character, name in (_GREEK | _SYMBOLS).items()}
_WORDS |= {"−": "$-$", "°": r"$^\circ$", "²": "$^2$", "³": "$^3$", "–": "--", "—": "---"}
_WORDS |= {"‘": "`", "’": "'", "“": "``", "”": "''", "ß": r"\ss{}", "ı": r"\i{}"}
_WORDS |= {"æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    """One that plain LaTeX lacks stands as its code, as in [U+4E2D]."""
    if character in _WORDS or ord(character) in _ESCAPES or " " <= character <= "~":
        return _WORDS.get(character) or character.translate(_ESCAPES)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if accents and letter.isascii() and letter.isalpha() and set(accents) <= _ACCENTS.keys():
        return "".join(f"\\{_ACCENTS[a]}{{" for a in accents[::-1]) + letter + "}" * len(accents)
    plain = unicodedata.normalize("NFKC", character)
    return escaped(plain) if plain != character else f"{{[}}U+{ord(character):04X}{{]}}"


def estimate(mean: float | None, high: float | None, n: int, runs: int) -> str:
    """The mean ± half the interval, to two digits of the latter; and n if some runs lack it."""
    if mean is None:
        return "--"
    half = 0 if high is None else high - mean
    leading = half or abs(mean) / 100
    decimals = max(0, 1 - math.floor(math.log10(leading))) if leading else 0
    spread = "" if high is None else rf" \pm {half:.{decimals}f}"
    count = f" ({n} of {runs})" if n < runs else ""
    return f"${mean:.{decimals}f}{spread}${count}"


def number(text: str) -> str:
    """Such as "0.02" or "3e-05"."""
    digits, _, exponent = text.partition("e")
    return rf"${digits} \times 10^{{{int(exponent)}}}$" if exponent else f"${digits}$"


def marks(symbols: str) -> str:
    """Raised symbols after a number. They take no room, which keeps the numbers in line."""
    raised = "".join(f"\\{_SYMBOLS[symbol]}" for symbol in symbols)
    return rf"\rlap{{$^{{{raised}}}$}}" if raised else ""


def tabular(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    footer: Sequence[Sequence[str]] = (),
    note: str = "",
) -> str:
    """The title, the header and the note are text; the rows and the footer are LaTeX already."""
    heads = [*map(escaped, header)]
    lines = [
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\hline",
        rf" & \multicolumn{{{len(header) - 1}}}{{c}}{{{escaped(title)}}} \\",
    ]
    for part in filter(None, ([heads], rows, footer)):
        lines += [*(" & ".join(row) + r" \\" for row in part), r"\hline"]
    # Lines of about the table's width, since a paragraph would need its width from a package.
    width = sum(max(map(_length, column)) + 3 for column in zip(heads, *rows, strict=True))
    lines += [
        rf"\multicolumn{{{len(header)}}}{{l}}{{\footnotesize {escaped(line)}}} \\[-0.5ex]"
        for line in textwrap.wrap(note, max(width, NARROWEST_NOTE), break_on_hyphens=False)
    ]
    return "\n".join([*lines, r"\end{tabular}"]) + "\n"


def _length(cell: str) -> int:
    """Roughly its number of characters in print."""
    return len(re.sub(r"[${}^]", "", re.sub(r"\\[a-z]+", ".", cell)))
