"""Renders a sweep with its runs as a report, which is a function of that sweep alone.

`data` saves the sweep inside the report. `assemble` renders the rest from it: `parts` calls the functions of `tables`
and `figures` with each study's `Section`, and `pages` writes the HTML and Markdown. `directory` swaps the files in.
Modules that import pandas, matplotlib or Jinja are imported on first use, to keep the command line's startup fast.
"""

import shutil
import zlib
from pathlib import Path

from pipeline.report.directory import replace_report
from pipeline.schema.sweep import Sweep

__all__ = ["rebuild_report", "write_report"]


def write_report(sweep: Sweep, directory: Path) -> Path:
    """Write a sweep's report into `directory`, replacing any previous one, and return the path of index.html."""
    from pipeline.exhibits import collect_exhibits
    from pipeline.report import assemble, data

    lacks_code = not all(configuration.pairing for configuration in sweep.configurations)
    with replace_report(directory, back_up_removed=lacks_code) as staging_directory:
        data.save_report_data(sweep, staging_directory / "data")
        try:
            previous_exhibits = data.load_exhibits(directory / "data")
        except OSError, ValueError, EOFError, LookupError, TypeError, zlib.error:  # no report yet, or a damaged one
            previous_exhibits = []
        exhibits = collect_exhibits(sweep, previous_exhibits)
        data.save_exhibits(exhibits, staging_directory / "data")
        assemble.assemble_report(sweep, exhibits, staging_directory)
    return directory / "index.html"


def rebuild_report(directory: Path) -> Path:
    """Render the report in `directory` again from its own data, and return the path of index.html.

    Raises:
        InputError: The data are incomplete, or were written by a newer release.
    """
    from pipeline.report import assemble, data

    data.check_report_data(directory / "data")
    with replace_report(directory, back_up_removed=True) as staging_directory:
        (data_directory := staging_directory / "data").mkdir()
        for file in data.list_data_files(directory / "data"):
            shutil.copyfile(file, data_directory / file.name)
        sweep, exhibits = data.load_report_data(data_directory), data.load_exhibits(data_directory)
        assemble.assemble_report(sweep, exhibits, staging_directory)
    return directory / "index.html"
