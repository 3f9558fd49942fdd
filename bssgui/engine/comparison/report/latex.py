"""A table as LaTeX, for the booktabs package."""

from collections.abc import Sequence

from bssgui.engine.comparison.report.tables import Column, as_lines

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line break it would open an optional argument, and * would be its star
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "×": r"$\times$",
        "µ": r"$\mu$",
        "–": "--",
        "\n": " ",
    }
)


def as_latex(names: Sequence[str], columns: Sequence[Column]) -> str:
    """A row for each name, with the best of each column in bold."""
    heading, *body = ([cell.translate(_ESCAPES) for cell in line] for line in as_lines(names, columns))
    for place, column in enumerate(columns, 1):
        for cells, best in zip(body, column.best, strict=True):
            if best:
                cells[place] = f"\\textbf{{{cells[place]}}}"
    lines = [
        r"% \usepackage{booktabs}",
        f"\\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        _row(heading),
        r"\midrule",
        *map(_row, body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
