"""Compiles a kernel that is called by another kernel only to LLVM IR.

Numba would optimise each function and generate machine code for it at every level of a call tree, although only the
outermost copy ever runs. Skipping that halves the compile time.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class FragmentCompiler(Compiler):
    """A Numba compiler pipeline that skips optimisation and machine code generation."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _FragmentLibrary(target.codegen(), "fragment"), *rest)


class _FragmentLibrary(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
