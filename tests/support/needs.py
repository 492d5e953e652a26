"""What a test needs from the machine."""

import os
import shutil

import pytest


def missing(what):
    """Skip the test, or in CI fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")


def program(*names):
    """The path of the first of these programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])
