import os

import pytest

from tests.support.server import ScriptedServer


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """No test may reach a paid model through the developer's environment."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_OPENAI_")) or name == "MAGNB_MODEL":
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running
