"""Reads the examples from the pages in docs/."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
FILE_NAME = re.compile(r"# (\S+\.(?:py|yaml))\n")


def read_code_blocks(page, language):
    """Return the fenced code blocks whose language matches the regular expression `language`."""
    return re.findall(rf"^```(?:{language})\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


def write_files(page, directory):
    """Write to `directory` each block whose first line is a comment with a file name."""
    for block in read_code_blocks(page, "python|yaml"):
        if file_name := FILE_NAME.match(block):
            (directory / file_name[1]).parent.mkdir(parents=True, exist_ok=True)
            (directory / file_name[1]).write_text(block, encoding="utf-8")


def read_cells(page):
    """Return the Python blocks that are notebook cells, not files."""
    return [block for block in read_code_blocks(page, "python") if not FILE_NAME.match(block)]


def read_commands(page):
    """Return the lines of the shell blocks."""
    return [line for block in read_code_blocks(page, "sh") for line in block.splitlines()]
