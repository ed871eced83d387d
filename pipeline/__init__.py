"""From a study's YAML to its report. Each package imports only those before it:

schema      records, models of the YAML files, labels and errors
config      reading overrides and YAML files with Hydra
store       results, plans and migrations
plan        expanding studies into configurations; `analysis` has statistics and verdicts
execute     running batches on Ray; `track` logs them to MLflow; `exhibits` records replays
report      tables, figures and pages; `studies` has those of the built-in studies
workflows   reproduce, tune, load, evaluate and maintenance
cli         the `rlfa` command; `environments` exposes the tasks to other libraries

For notebooks: `from pipeline import compare, configure, load, load_agent, load_policy, train`.
"""

import importlib
from typing import Any

_EXPORT_MODULES = {
    "compare": "analysis.comparisons",
    **dict.fromkeys(["configure", "load", "load_agent", "load_policy", "train"], "workflows.notebook"),
}
__all__ = list(_EXPORT_MODULES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `rlfa --help` does not wait for pandas."""
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)
