"""`Table`, and its Markdown, CSV and LaTeX output. Each format escapes the cells, so that their content stays text."""

import csv
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.report.tables.latex import escape_latex

MAX_LINES_PER_PAGE = 42
SHORT_LINE_LENGTH, NOTE_LINE_LENGTH, LONG_LINE_LENGTH = 16, 20, 50  # characters
NUMBERED_TITLE_PATTERN = re.compile(r"\b(?:Table|Figure) \d+(?:\.\d+)*")  # a source's own numbering


class Cell(NamedTuple):
    """One cell of a table.

    Attributes:
        text: The main content.
        detail: Shown after the text, in parentheses.
        link: The key of a configuration or a finding, to which the HTML page links.
        verdict: Colours the cell in the HTML page.
        note: Shown below the text.
    """

    text: str
    detail: str = ""
    link: str = ""
    verdict: str = ""
    note: str = ""

    @property
    def line(self) -> str:
        """The text and its detail."""
        return f"{self.text} ({self.detail})" if self.detail else self.text

    def __str__(self) -> str:
        return f"{self.line}: {self.note}" if self.note else self.line


@dataclass(frozen=True)
class Table:
    """A table of the report.

    Attributes:
        name: The stem of its file names.
        title: Its heading.
        caption: The text after the heading.
        header: The column titles.
        rows: The cells, as displayed.
        records: The same data as plain values, for the CSV file.
        is_featured: Whether it is shown with the report's main findings.
    """

    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    records: list[dict[str, Any]]
    is_featured: bool = False

    def to_markdown(self) -> str:
        """Return the title, caption and table as Markdown."""
        rows: list[Sequence[object]] = [self.header, *self.rows]
        lines = [[escape_markdown(cell) for cell in row] for row in rows]
        lines.insert(1, ["---"] * len(self.header))
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"**{escape_markdown(punctuate_title(self.title))}** {escape_markdown(self.caption)}\n\n{body}"

    def to_latex(self) -> str:
        """Return a LaTeX table, or a longtable if it exceeds one page. The first line names the packages it needs."""
        header = [Cell(title) for title in self.header]
        is_long = sum(max(map(_count_lines, row), default=1) for row in self.rows) > MAX_LINES_PER_PAGE
        columns_of_cells = zip(header, *self.rows, strict=True)
        widths = [max(len(str(cell) if is_long else cell.line) for cell in column) for column in columns_of_cells]
        # LaTeX numbers the table itself, so a source's number must not come first.
        caption = (
            f"{self.caption} After {self.title}."
            if NUMBERED_TITLE_PATTERN.search(self.title)
            else f"{punctuate_title(self.title)} {self.caption}"
        )
        caption = rf"\caption{{{escape_latex(caption)}}}\label{{tab:{self.name}}}"
        header_line, *rows = (
            " & ".join(_format_latex_cell(cell, is_long) for cell in row) + r" \\" for row in (header, *self.rows)
        )
        head = [r"\toprule", header_line, r"\midrule"]
        if is_long:
            preamble = [
                r"% Needs \usepackage{booktabs,longtable}",
                rf"{{\scriptsize\tabcolsep=3pt\begin{{longtable}}{{{_format_longtable_columns(widths)}}}",
            ]
            repeated_head = [caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
            return "\n".join([*preamble, *repeated_head, *rows, r"\bottomrule", r"\end{longtable}}", ""])
        columns = "".join("p{7cm}" if width > LONG_LINE_LENGTH else "l" for width in widths)
        preamble = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}\centering\footnotesize",
            caption + r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
        ]
        return "\n".join([*preamble, *head, *rows, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])

    def write(self, directory: Path) -> None:
        """Write NAME.md, NAME.tex and NAME.csv into `directory`."""
        (directory / f"{self.name}.md").write_text(self.to_markdown(), encoding="utf-8")
        (directory / f"{self.name}.tex").write_text(self.to_latex(), encoding="utf-8")
        write_csv(self.records, directory / f"{self.name}.csv")


def _format_longtable_columns(widths: Sequence[int]) -> str:
    """Return the column specification. A longtable cannot be scaled, so its wide columns wrap to share the width."""
    weights = [width**0.5 if width > SHORT_LINE_LENGTH else 0 for width in widths]
    fixed_width = 0.5 * sum(width for width in widths if width <= SHORT_LINE_LENGTH)  # in em
    remaining_width = rf"\dimexpr\linewidth-{fixed_width:.0f}em-{2 * len(widths)}\tabcolsep\relax"
    return "".join(rf"p{{{weight / sum(weights):.3f}{remaining_width}}}" if weight else "l" for weight in weights)


def _wrap_note(cell: Cell) -> list[str]:
    return [
        line for part in cell.note.split("; ") for line in textwrap.wrap(part, NOTE_LINE_LENGTH, break_long_words=False)
    ]


def _count_lines(cell: Cell) -> int:
    """Return the number of lines that a cell takes in a single-page table."""
    return (
        math.ceil(len(str(cell)) / LONG_LINE_LENGTH) if len(cell.line) > LONG_LINE_LENGTH else 1 + len(_wrap_note(cell))
    )


def _format_latex_cell(cell: Cell, is_paragraph: bool) -> str:
    if is_paragraph or not cell.note or len(cell.line) > LONG_LINE_LENGTH:
        return escape_latex(cell)
    lines = [escape_latex(cell.line), *(rf"\scriptsize {escape_latex(line)}" for line in _wrap_note(cell))]
    return r"\begin{tabular}[t]{@{}l@{}}" + r" \\ ".join(lines) + r"\end{tabular}"


def punctuate_title(title: str) -> str:
    """Return a title with final punctuation, so that a caption can follow it."""
    return title if title.endswith(("?", "!", ".")) else f"{title}."


def escape_markdown(value: object) -> str:
    # An underscore inside a word is not markup, and is more readable unescaped.
    """Return `str(value)` as Markdown text on one line."""
    markup_pattern = r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)"
    return re.sub(markup_pattern, r"\\\g<0>", " ".join(str(value).split()))


def write_csv(records: Sequence[dict[str, Any]], path: Path, columns: Sequence[str] = ()) -> None:
    """Write records as CSV that a spreadsheet reads literally. `columns` defaults to all keys, in order."""
    columns = columns or list(dict.fromkeys(column for record in records for column in record))
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM to detect UTF-8
        writer = csv.writer(file)
        writer.writerow(map(_format_csv_field, columns))
        writer.writerows([_format_csv_field(record.get(column)) for column in columns] for record in records)


def _format_csv_field(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    # A spreadsheet would evaluate text that starts like a formula, and parse 6-15 or 1/8 as a date.
    is_misread = isinstance(value, str) and re.match(r"[\t\r\n]|\s*[=+\-@]|\d+([-/:]\d+)+$", value)
    return f"'{value}" if is_misread else value
