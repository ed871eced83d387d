import csv
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.report.tables.formats import Cell, Table, escape_markdown, write_csv
from pipeline.report.tables.latex import escape_latex
from pipeline.schema import formatting

texts = st.text(r"""ab1 _*`[]()<>|&#~$%^{}\!=+-@"'""" + "\n\r\t", max_size=12)


@given(texts)
def test_markdown_escapes_all_markup(text):
    escaped = escape_markdown(text)
    assert re.sub(r"\\(.)", r"\1", escaped) == " ".join(text.split())
    assert not re.search(r"[*`\[\]<>|&#~$\\\n]|\b_|_\b", re.sub(r"\\.", "x", escaped))


@given(texts)
def test_latex_escapes_all_markup(text):
    escape_pattern = r"\{\\text[a-z]+\}|\\[&%$#_{}]|\\ensuremath\{[<>]\}|\{[\[\]*]\}"
    assert not re.search(r"[\\&%$#_{}~^\[\n]", re.sub(escape_pattern, "", escape_latex(text)))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "6-15", "1/8"])
def test_csv_escapes_formulas_but_not_negative_numbers(tmp_path, text):
    write_csv([{text: text, "value": -1.5, "unknown": float("nan")}], tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="", encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [[f"'{text}", "value", "unknown"], [f"'{text}", "-1.5", ""]]


def test_csv_starts_with_a_byte_order_mark(tmp_path):
    write_csv([{"score": "85–2"}], tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == b"\xef\xbb\xbfscore\r\n85\xe2\x80\x932\r\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ε=0.1", r"\ensuremath{\varepsilon}=0.1"),
        ("α", r"\ensuremath{\alpha}"),
        ("Q₀²", r"Q\textsubscript{0}{\texttwosuperior}"),
        ("e\u0301üǎ", r"\'e\"u\v{a}"),
        ("ℝ≲", "{R}{[}U+2272{]}"),  # pylatexenc's macros for these need amssymb
        ("中", "{[}U+4E2D{]}"),
    ],
)
def test_latex_encodes_unicode(text, expected):
    assert escape_latex(text) == expected


@given(st.text())
def test_latex_is_printable_ascii(text):
    assert re.fullmatch("[ -~]*", escape_latex(text))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_compiles_any_label(tmp_path):
    characters = "".join(map(chr, [*range(0x500), *range(0x1E00, 0x2300), *range(0x1D6A8, 0x1D720), 0x4E2D, 0x1F600]))
    labels = [characters[start : start + 30] for start in range(0, len(characters), 30)]
    rows = [[Cell(label), Cell(label, note=label)] for label in labels]
    for name, table_rows in (("long", rows), ("short", rows[:40])):
        Table(name, characters[:99], characters[0x3B0:0x3D0], ["ε", "[α"], table_rows, []).write(tmp_path)
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}\input{long}\input{short}"
    (tmp_path / "paper.tex").write_text(paper + r"\end{document}")
    process = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, input=b"", capture_output=True)
    assert process.returncode == 0, process.stdout[-800:]


@pytest.mark.parametrize("cell", [Cell("a", note="one; two"), Cell("word " * 25)])
def test_a_table_of_few_but_tall_rows_may_break_across_pages(cell):
    short, tall = (Table("t", "T", "", ["x"], [[cell]] * rows, []).to_latex() for rows in (10, 20))
    assert "longtable" in tall and "longtable" not in short


def test_latex_does_not_number_a_sources_table_twice():
    table = Table("table_7_1", "Table 7.1", "Scores.", ["Score"], [[Cell("9–2", "85–2", note="1 to 12; fit")]], [])
    assert r"\caption{Scores. After Table 7.1.}\label{tab:table_7_1}" in table.to_latex()
    assert r"9--2 (85--2) \\ \scriptsize 1 to 12 \\ \scriptsize fit" in table.to_latex()


def test_a_table_in_markdown_and_latex():
    table = Table("t", "Scores", "95% sure.", ["Learner", "Score"], [[Cell("q_lin|2"), Cell("85–2", "−3")]], [])
    assert table.to_markdown().endswith("| Learner | Score |\n| --- | --- |\n| q_lin\\|2 | 85–2 (−3) |\n")
    assert r"\caption{Scores. 95\% sure.}" in table.to_latex()
    assert r"q\_lin{\textbar}2 & 85--2 (\ensuremath{-}3) \\" in table.to_latex()


@given(st.lists(st.text(max_size=80)))
def test_file_names_are_safe_and_distinct(studies):
    stems = formatting.make_file_stems([*studies, "A", "a", "../a"])
    assert len(set(stems)) == len(stems)
    assert all(re.fullmatch("[a-z0-9_]+", stem) for stem in stems)


@pytest.mark.parametrize(("value", "text"), [(999.7, "1000"), (-12.34, "−12.3"), (0.0123, "0.012"), (-0.0, "0")])
def test_format_number(value, text):
    assert formatting.format_number(value) == text
