"""How pytest runs the lessons."""

import os
from pathlib import Path


def pytest_configure(config):
    os.environ["MAGNB_LESSONS"] = "replay"  # Even a lesson that is set to be live.
    config.option.nbval_sanitize_with = str(Path(__file__).parents[1] / "tests/course/nbval.cfg")
