"""The Jinja environment for the files in templates/."""

import base64
import gzip
import json
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from pipeline.report.tables.formats import Table, escape_markdown, punctuate_title
from pipeline.schema import formatting


def render_template(template: str, **context: Any) -> str:
    """Render the file `template` with the variables in `context`. Values are escaped in HTML templates."""
    environment = Environment(
        loader=PackageLoader("pipeline.report.pages"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    # Templates get functions from here or from `context`, never from a module, so that renaming one cannot break them.
    environment.filters |= {
        "md": escape_markdown,
        "to_markdown": Table.to_markdown,
        "punctuate": punctuate_title,
        "compress": _compress_json,
        "format_number": formatting.format_number,
        "format_interval": formatting.format_interval,
        "format_range": formatting.format_range,
    }
    return environment.get_template(template).render(context)


def _compress_json(value: Any) -> str:
    """Encode a value for `decompressJson` in player.js. As plain JSON, the curves would be half of a report's size."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()
