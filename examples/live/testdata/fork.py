"""Runs a script in N bare forks of a process that has imported its libraries. It is the floor for warm starts."""

import ast
import gc
import os
import pathlib
import runpy
import sys

script, trials = sys.argv[1:]
sys.path[0] = "."
for node in ast.parse(pathlib.Path(script).read_text()).body:
    # The examples turn telemetry off, through os.environ, between their imports.
    if isinstance(node, (ast.Import, ast.ImportFrom)) or ast.unparse(node).startswith("os.environ"):
        exec(ast.unparse(node))  # noqa: S102
gc.freeze()
for _ in range(int(trials)):
    if os.fork() == 0:
        runpy.run_path(script, run_name="__main__")
        os._exit(0)
    if os.wait()[1] != 0:
        sys.exit("a fork failed")
