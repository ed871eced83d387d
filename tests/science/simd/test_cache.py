"""The kernel cache, across real processes."""

import importlib
import inspect
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from rlfa import kernel
from rlfa.simd.captured_globals import capture_globals

CALLEE = "from rlfa.simd.kernel import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = "from rlfa.simd.kernel import kernel\nfrom callee import inner\n@kernel\ndef outer():\n    return inner()\n"
CALL = "import caller; print(caller.outer())"


@pytest.fixture
def project(tmp_path):
    directory = tmp_path / "project"
    directory.mkdir()
    (directory / "callee.py").write_text(CALLEE.format(1))
    (directory / "caller.py").write_text(CALLER)
    return directory


def run_script(directory, script=CALL):
    """Run `script` in a new process. Return its output tokens, and whether it compiled a kernel."""
    environment = os.environ | {"RLFA_CACHE_DIR": str(directory.parent / "cache")}
    command = [sys.executable, "-B", "-"]
    process = subprocess.run(command, input=script, cwd=directory, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout.split(), "Compiling kernels" in process.stderr


def test_a_moved_copy_hits_and_an_edited_callee_misses(project):
    assert run_script(project) == (["1"], True)
    moved = shutil.move(project, project.with_name("moved"))
    (moved / "callee.py").write_text("# a comment\n" + CALLEE.format(1))
    assert run_script(moved) == (["1"], False)
    (moved / "callee.py").write_text(CALLEE.format(2))
    assert run_script(moved) == (["2"], True)


def test_an_edit_while_a_process_runs_gives_no_stale_kernel(project):
    script = f"""
import caller, callee, importlib, pathlib
pathlib.Path("callee.py").write_text({CALLEE.format(22)!r})
print(caller.outer())
importlib.reload(callee), importlib.reload(caller)
print(caller.outer())

from rlfa.simd.kernel import kernel
print(kernel(lambda: 3)())  # has no file at all
"""
    assert run_script(project, script)[0] == ["1", "22", "3"]
    assert run_script(project)[0] == ["22"]


SCRIPT = """
from typing import NamedTuple
from rlfa import kernel

class Doubler(NamedTuple):
    factor: int = 2

    @kernel
    def times(self, x):
        return self.factor * x

print(Doubler().times(21))
"""


def test_a_class_in_a_script_compiles(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "42\n"


def test_a_class_in_a_function_compiles_even_without_fields():
    class Constant(NamedTuple):
        @kernel
        def plus(self, x):
            return 40 + x

    @kernel
    def call_method(constant):
        return constant.plus(2)

    assert call_method(Constant()) == 42


CAPTURING_MODULE = """
from typing import NamedTuple
import numba, numpy as np
from numba.extending import overload
from rlfa import kernel
import numbers_read as data

TABLE, SCALE, PAIR = data.ALL[:1], float(data.ALL[1]), (0, data.ALL[2:3])
JITTED, OVERLOADED, METHOD = data.ALL[5:]

def enclosing(value):
    @kernel
    def enclosed():
        return value
    return enclosed

enclosed = enclosing(data.ALL[4])

@numba.njit
def jitted():
    return JITTED

def stub():
    pass

@overload(stub)
def _():
    return lambda: OVERLOADED

class Agent(NamedTuple):
    unused: int

    @kernel
    def method(self):
        return METHOD

@kernel
def callee():
    return TABLE[0] + SCALE + PAIR[1][0] + data.ATTRIBUTE + enclosed() + jitted() + stub()

@kernel
def total(agent):
    return callee() + agent.method()
"""


@pytest.fixture
def capturing_project(project):
    (project / "frozen.py").write_text(CAPTURING_MODULE)
    (project / "numbers_read.py").write_text("import numpy\nALL = numpy.loadtxt('numbers.txt')\nATTRIBUTE = ALL[3]")
    (project / "numbers.txt").write_text("1 " * 8)
    return project


def test_a_kernel_is_recompiled_when_captured_data_changes(capturing_project):
    script = "from frozen import *; print(total(Agent(0)))"
    assert run_script(capturing_project, script) == (["8.0"], True)
    assert run_script(capturing_project, script) == (["8.0"], False)
    (capturing_project / "numbers.txt").write_text("3 " + "1 " * 7)
    assert run_script(capturing_project, script) == (["10.0"], True)


def test_every_kind_of_captured_value_changes_the_key(capturing_project, monkeypatch):
    monkeypatch.chdir(capturing_project)
    monkeypatch.syspath_prepend(capturing_project)

    def compute_key(changed_index):
        np.savetxt("numbers.txt", np.arange(8) == changed_index)
        module = importlib.import_module("frozen")
        del sys.modules["frozen"], sys.modules["numbers_read"]
        return repr(list(capture_globals(inspect.unwrap(module.total), [module.Agent]).values()))

    assert compute_key(None) == compute_key(None)
    assert len({compute_key(changed_index) for changed_index in [None, *range(8)]}) == 9


def test_a_corrupt_entry_is_recompiled(project):
    run_script(project)
    (entry,) = project.parent.glob("cache/*.kernel")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert run_script(project, f"{CALL}\nimport importlib; print(importlib.reload(caller).outer())") == (
        ["1", "1"],
        True,
    )


def test_a_kernel_runs_without_a_writable_cache(project, monkeypatch, capsys):
    (project / "taken").touch()
    monkeypatch.setenv("RLFA_CACHE_DIR", str(project / "taken/cache"))
    monkeypatch.setattr("rlfa.simd.cache._print_once", lambda message: print(message))
    assert increment(41) == 42
    assert "cannot be written to; set RLFA_CACHE_DIR" in capsys.readouterr().out


@kernel
def increment(x):
    return x + 1
