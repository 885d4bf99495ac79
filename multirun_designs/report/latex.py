"""Tables and figures for a paper: booktabs, and every character of a name printed as itself.

pdfLaTeX stops at a character that it has no font for. So other scripts stand in `\\unicodetext`,
which gives XeLaTeX and LuaLaTeX the text, and pdfLaTeX its code points.
"""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from multirun_designs.console import printable_line

_PAGE_LINES = 48
_PAGE_CHARACTERS = 160
_COLUMN_CHARACTERS = 62
_CELL_CHARACTERS = 36
_TITLE_CHARACTERS = 12
_LONG_WORD = re.compile(r"[^\s|-]{20}(?=[^\s|-]{10})")
_WRAPPED = r">{\raggedright\arraybackslash}p{17em}"
_GREEK = (
    "αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi "
    "πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi "
    "ΣSigma ΦPhi ΨPsi ΩOmega"
)
_PACKAGES = "% \\usepackage[T1]{fontenc}\\usepackage{array,booktabs,graphicx}\n"
_UNICODE_TEXT = "\\providecommand{\\unicodetext}[2]{\\ifdefined\\Umathchar#1\\else#2\\fi}\n"
_NOT_LATIN = re.compile("(?:[^ -ž–—‘’“”„†•€]|[ĦħĸĿŀŉŦŧſ])+")
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_POWER = re.compile(r"\b(2|10)\\textasciicircum\{\}(?:\((\d+-\d+)\)|(\d+))")
_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {word[0]: f"$\\{word[1:]}$" for word in _GREEK.split()}  # pdfLaTeX stops at a bare one
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "\u00a0": "~",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar\allowbreak{}",
        "[": "{[}",  # after a line's closing \\, a bracket or star would be read as its argument
        "*": "{*}",
        "×": r"$\times$",
        "−": "$-$",
        "±": r"$\pm$",
        "²": "$^2$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "→": r"$\rightarrow$",
        "∞": r"$\infty$",
        "\u200b": r"\allowbreak{}",
        "…": r"\ldots{}",
    }
)


def escape(text: str) -> str:
    """A word that is longer than a cell, as a bad translation can be, may break."""
    text = _LONG_WORD.sub("\\g<0>\u200b", unicodedata.normalize("NFC", printable_line(text)))
    text = _LIGATURE.sub("{}", text.translate(_SPECIAL))
    return _NOT_LATIN.sub(_other_script, _POWER.sub(r"$\1^{\2\3}$", text))


def _other_script(found: re.Match[str]) -> str:
    codes = r"\allowbreak".join(f"{{[{ord(character):04X}]}}" for character in found[0])
    return rf"\unicodetext{{{found[0]}}}{{{codes}}}"


def with_macros(latex: str) -> str:
    """A file's content, after the definition that `escape` may have used."""
    return _UNICODE_TEXT + latex if r"\unicodetext" in latex else latex


def latex_figure(stem: str, caption: str, *, wide: bool) -> str:
    """For figures/`stem`.pdf."""
    content = _fitted(rf"\includegraphics{{figures/{stem}.pdf}}", 0.8)
    lines = [r"\centering", content, rf"\caption{{{escape(caption)}}}", rf"\label{{fig:{stem}}}"]
    return "% \\usepackage[T1]{fontenc}\\usepackage{graphicx}\n" + with_macros(
        _float("figure", lines, wide=wide)
    )


def latex_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[bool],
    caption: str,
    label: str,
) -> str:
    """One float, or one a page under the same number. Each part repeats the first column."""
    cells = [max(map(len, column), default=0) for _, *column in zip(header, *rows, strict=True)]
    titles = [_title(name, width) for name, width in zip(header, cells, strict=True)]
    widths = [max(width, *map(len, lines)) for width, lines in zip(cells, titles, strict=True)]
    kinds = [
        "r" if right else "l" if width <= _CELL_CHARACTERS else _WRAPPED
        for right, width in zip(numeric, widths, strict=True)
    ]
    first, *others = (min(width, _CELL_CHARACTERS) + 2 for width in widths)
    floats: list[str] = []
    for part in _parts(others, _PAGE_CHARACTERS - first):
        used = [0, *(index + 1 for index in part)]
        head = [_stacked(titles[index], "r" if numeric[index] else "l") for index in used]
        body = [[row[index] for index in used] for row in rows]
        heights = [1 + max(map(len, row)) // (_CELL_CHARACTERS + 1) for row in body]
        for page in _parts(heights, _PAGE_LINES):
            title = escape(f"Continued. {caption}" if floats else caption)
            lines = [r"\centering\small", rf"\caption{{{title}}}"]
            lines += [] if floats else [rf"\label{{tab:{label}}}"]
            columns = "".join(kinds[index] for index in used)
            lines.append(_fitted(_tabular(columns, head, [body[index] for index in page]), 0.85))
            floats.append(_float("table", lines, wide=first + sum(others) > _COLUMN_CHARACTERS))
    between = "\\clearpage\n\\addtocounter{table}{-1}\n"
    return _PACKAGES + with_macros(between.join(floats))


def _parts(sizes: Sequence[int], room: int) -> list[list[int]]:
    """Positions in order, in as few parts as fit."""
    parts: list[list[int]] = [[]]
    for position, size in enumerate(sizes):
        if parts[-1] and size + sum(sizes[index] for index in parts[-1]) > room:
            parts.append([])
        parts[-1].append(position)
    return parts


def _title(name: str, width: int) -> list[str]:
    """In lines, so that it does not widen its column."""
    room = max(width, _TITLE_CHARACTERS)
    return textwrap.wrap(name, room, break_long_words=False, break_on_hyphens=False) or [""]


def _stacked(lines: Sequence[str], side: str) -> str:
    text = r"\\".join(map(escape, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text


def _tabular(columns: str, titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = (" & ".join(row) + r" \\" for row in (titles, *(map(escape, r) for r in rows)))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _fitted(content: str, share: float) -> str:
    """Shrunk if it is wider than the line, or taller than `share` of the page."""
    most = rf"{share}\textheight"
    return (
        rf"\resizebox*{{!}}{{\ifdim\totalheight>{most} {most}\else\totalheight\fi}}{{%"
        "\n"
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        f"\n{content}}}}}"
    )


def _float(kind: str, lines: Sequence[str], *, wide: bool) -> str:
    """A wide one spans both columns, where there are two."""
    kind = f"{kind}*" if wide else kind
    return "\n".join([rf"\begin{{{kind}}}[!htbp]", *lines, rf"\end{{{kind}}}", ""])
