"""An output directory of release 0.1, without the report's pages. Its original path was /elsewhere.

The command was `rlfa reproduce study=pitch,others --config-dir .`: 10 configurations of 2 seeds, on every task.
"""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

SWEEP = Path(__file__).parents[1] / "fixtures/format_1/sweep"


def unpack_output(output):
    """Copy the fixture to the new directory `output`, which is also its --config-dir, and return that."""
    shutil.copytree(SWEEP, output)
    for compressed_file in list(output.rglob("*.gz")):
        content = gzip.decompress(compressed_file.read_bytes())
        compressed_file.unlink()
        if compressed_file.name == "mlflow.sql.gz":
            with closing(sqlite3.connect(compressed_file.with_name("mlflow.db"))) as database:
                database.executescript(content.decode())
        else:
            compressed_file.with_suffix("").write_bytes(content)
    return output
