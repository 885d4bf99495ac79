"""Tables for a paper: booktabs, and every character of a name or cell printed as itself."""

import re
from collections.abc import Sequence

from multirun_designs.console import printable_line

_PAGE_LINES = 48
_PAGE_CHARACTERS = 160
_CELL_CHARACTERS = 36
_LONG_WORD = re.compile(r"[^\s-]{20}(?=[^\s-]{10})")
_WRAPPED = r">{\raggedright\arraybackslash}p{17em}"
_GREEK = (
    "αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi "
    "πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi "
    "ΣSigma ΦPhi ΨPsi ΩOmega"
)
_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {word[0]: f"$\\{word[1:]}$" for word in _GREEK.split()}  # pdfLaTeX stops at a bare one
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line's closing \\, a bracket or star would be read as its argument
        "*": "{*}",
        "×": r"$\times$",
        "−": "$-$",
        "±": r"$\pm$",
        "²": "$^2$",
        "≤": r"$\leq$",
        "→": r"$\rightarrow$",
        "∞": r"$\infty$",
        "\u200b": r"\allowbreak{}",
        "…": r"\ldots{}",
    }
)


def escape(text: str) -> str:
    """A word that is longer than a cell, as a bad translation can be, may break."""
    return _LONG_WORD.sub("\\g<0>\u200b", printable_line(text)).translate(_SPECIAL)


def latex_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool], caption: str
) -> str:
    """One float, or one a page under the same number. Each part repeats the first column."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    kinds = [
        "r" if right else "l" if width <= _CELL_CHARACTERS else _WRAPPED
        for right, width in zip(numeric, widths, strict=True)
    ]
    first, *others = (min(width, _CELL_CHARACTERS) + 2 for width in widths)
    floats: list[str] = []
    for part in _parts(others, _PAGE_CHARACTERS - first):
        used = [0, *(index + 1 for index in part)]
        head, *body = ([row[index] for index in used] for row in (header, *rows))
        heights = [1 + max(map(len, row)) // (_CELL_CHARACTERS + 1) for row in body]
        for page in _parts(heights, _PAGE_LINES):
            title = f"Continued. {caption}" if floats else caption
            shown = [body[index] for index in page]
            floats.append(_float("".join(kinds[index] for index in used), head, shown, title))
    between = "\\clearpage\n\\addtocounter{table}{-1}\n"
    return "% \\usepackage{array,booktabs,graphicx}\n" + between.join(floats)


def _parts(sizes: Sequence[int], room: int) -> list[list[int]]:
    """Positions in order, in as few parts as fit."""
    parts: list[list[int]] = [[]]
    for position, size in enumerate(sizes):
        if parts[-1] and size + sum(sizes[index] for index in parts[-1]) > room:
            parts.append([])
        parts[-1].append(position)
    return parts


def _float(columns: str, header: Sequence[str], rows: Sequence[Sequence[str]], caption: str) -> str:
    """The sizes above are estimates, so LaTeX shrinks whatever is still too wide or too tall."""
    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in (header, *rows))
    lines = [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{escape(caption)}}}"]
    lines += [
        r"\resizebox*{!}{\ifdim\totalheight>0.85\textheight 0.85\textheight\else\totalheight\fi}{%",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
    ]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}}", r"\end{table}", ""])
