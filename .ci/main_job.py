"""Runs the main job with whichever magnb is installed, on the embedded model."""

import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

import magnb

assert Path(magnb.__file__).is_relative_to(sys.prefix), "This is not the installed magnb."
for name in magnb.__all__:  # Every public name must import without the other extras.
    getattr(magnb, name)

shell = InteractiveShell.instance()
shell.run_cell("%load_ext magnb").raise_error()
shell.run_cell("%%team -o result\nWhat is 347 × 29?").raise_error()
result = shell.user_ns["result"]
magnb.expect(result).answer(10063)
assert "is_request_satisfied" in result._repr_html_()
