"""Builds a section's parts, that is its tables, figures and listings, by calling the functions that YAML files name."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.exhibits import list_parts
from pipeline.plan.presentation import BUILT_IN_PREFIXES, resolve_function
from pipeline.report.figures.style import DPI, Chart, Grid
from pipeline.report.sections import Listing, Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.schema import factors, formatting
from pipeline.schema.errors import format_error
from pipeline.schema.selectors import describe_selector, filter_study

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PartBuilder:
    """Calls a section's table, figure and listing functions. One that fails is skipped, and recorded in `problems`.

    Attributes:
        section: The argument of the functions.
        used_file_names: (kind, name) of the files assigned so far. All builders of a report share this set.
        failures: A message for each part that was skipped.
    """

    section: Section
    used_file_names: set[tuple[str, str]] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        """Messages on unavailable measures, failed exhibits, and the parts that have failed so far."""
        unavailable = {name: row for row in self.section.configurations for name in row.unavailable_measures}
        return [
            *(
                f"There is no {row.get_measure(name).title}: its formula failed, or is not imported. "
                f"Results are given as {row.get_measure().title}."
                for name, row in unavailable.items()
            ),
            *(exhibit["error"] for exhibit in self.section.shown("failure")),
            *self.failures,
        ]

    def build_tables(self) -> list[Table]:
        """Return the section's tables, with unique file names."""
        return [self._assign_names("tables", part, table) for part, table in self._call_functions("tables", _to_table)]

    def build_charts(self) -> list[Chart]:
        """Return the section's figures, with unique file names."""
        return [
            self._assign_names("figures", part, chart) for part, chart in self._call_functions("figures", _to_chart)
        ]

    def build_listings(self) -> list[Listing]:
        """Return the section's listings."""
        return [listing for _, listing in self._call_functions("listings", Listing._make)]

    def _call_functions(self, kind: str, convert: Callable[[Any], Any]) -> Iterator[tuple[dict[str, Any], Any]]:
        """Yield (part, converted output) for each output of each part of one kind."""
        study = self.section.study
        for part in list_parts(study, kind):
            section = replace(self.section, study=filter_study(study, part["where"]))
            is_built_in = part["make"].startswith(BUILT_IN_PREFIXES)
            title = part.get("title") or part["make"].rpartition(".")[2]
            if not section.study.configurations:
                selection = describe_selector(part["where"], study.configurations)
                self.failures.append(f"{title} is left out, as it is only of: {selection}.")
                continue
            if not section.configurations and not (is_built_in and kind == "tables"):  # these also list missing runs
                continue
            try:
                with matplotlib.rc_context({} if is_built_in else {"text.parse_math": True}):
                    result = resolve_function(part["make"])(section, **part["options"])
                    if result is None and not is_built_in:
                        raise TypeError("it returned nothing")
                    outputs = result if isinstance(result, list) else [result]
                    converted = [(part, convert(output)) for output in outputs if output is not None]
            except Exception as error:  # an error in user code must not abort the report
                self.failures.append(f"{title} could not be made: {type(error).__name__}: {format_error(error)}")
                logger.warning("Study %s: %s", study.name, self.failures[-1])
            else:
                yield from converted

    def _assign_names[Output: (Table, Chart)](self, kind: str, part: dict[str, Any], output: Output) -> Output:
        """Return `output` with its final file name, title and caption."""
        function_name = part["make"].rpartition(".")[2]
        (name,) = formatting.make_file_stems([part.get("name") or output.name or function_name])
        name = part.get("file", f"{self.section.stem}-{name}").lower()
        while (kind, name) in self.used_file_names:
            name += "_"
        self.used_file_names.add((kind, name))
        title = part.get("title") or output.title or function_name.replace("_", " ").capitalize()
        selector = {key: value for key, value in part["where"].items() if key not in factors.PAIRING_KEYS}
        restriction = f"Only {describe_selector(selector, self.section.study.configurations)}." if selector else ""
        caption = " ".join(filter(None, [restriction, part.get("caption"), output.caption]))
        return replace(output, name=name, title=title, caption=caption)


def _to_chart(output: Chart | Figure | Axes) -> Chart:
    output = output.figure if isinstance(output, Axes) else output  # type: ignore[assignment]
    if not isinstance(output, Chart | Figure):
        raise TypeError(f"it must return a matplotlib Figure, not a {type(output).__name__}")
    chart = output if isinstance(output, Chart) else Chart("", "", "", output)
    if isinstance(chart.figure, Grid):
        chart.figure.arrange()
    else:
        chart.figure.set_dpi(DPI)
        chart.figure.draw_without_rendering()  # raises drawing errors here, where they are caught
    return chart


def _to_table(output: Table | pd.DataFrame | pd.Series) -> Table:
    if isinstance(output, Table):
        return output
    if not isinstance(output, pd.DataFrame | pd.Series):
        raise TypeError(f"it must return a pandas DataFrame, not a {type(output).__name__}")
    frame = pd.DataFrame(output)
    has_default_index = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    frame = frame.reset_index(drop=has_default_index, allow_duplicates=True)
    header = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    header, values = factors.deduplicate_names(header), frame.astype(object).to_numpy().tolist()
    rows = [
        [Cell(formatting.format_number(value) if isinstance(value, float) else str(value)) for value in row]
        for row in values
    ]
    return Table("", "", "", header, rows, [dict(zip(header, row, strict=True)) for row in values])
