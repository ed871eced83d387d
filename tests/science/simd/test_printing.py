"""`print` in a compiled kernel, also in one that another calls."""

from typing import NamedTuple

import numpy as np

from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import load


class Printer(NamedTuple):
    table: np.ndarray
    rate: float

    @kernel
    def print_values(self, records, lane):
        print("lane", lane, lane > 0, self.table[1, lane], (lane, self.rate), "odd" if lane % 2 else "even")
        print(self.table[:, lane], self.table[0, ::-1])
        print(load(records[0].pair) * 2, records[0])
        print(self)


@kernel
def call_printer(printer, records):
    printer.print_values(records, 1)


def test_numbers_text_views_vectors_records_and_tuples(capsys):
    call_printer(
        Printer(np.array([[1, 2], [3, 4]]), 0.5), np.array([([1.5, 2], 7)], [("pair", "f4", 2), ("count", "i4")])
    )
    assert capsys.readouterr().out.splitlines() == [
        "lane 1 True 4 (1, 0.5) odd",
        "[2 4] [2 1]",
        "[3. 4.] ([1.5, 2.0], 7)",
        "Printer(table=array([[1, 2],",
        "       [3, 4]]), rate=0.5)",
    ]
