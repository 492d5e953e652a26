import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import magnb


class Session:
    """An IPython shell in this process, with the magic loaded."""

    def __init__(self, shell):
        self.shell, self.variables = shell, shell.user_ns

    def script(self, *lines, name="model"):
        """Put a scripted model in a variable. The one called `model` is the default."""
        model = self.variables[name] = magnb.ReplayChatCompletionClient(lines)
        if name == "model":
            self.run("%config TeamMagics.model = model")
        return model

    def agents(self, **scripts):
        for name, lines in scripts.items():
            model = magnb.ReplayChatCompletionClient(lines)
            self.variables[name] = magnb.AssistantAgent(name, model)
        return [self.variables[name] for name in scripts]

    def run(self, cell):
        done = self.shell.run_cell(cell, store_history=True)
        done.raise_error()
        return done.result


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # A shell replaces it.
    monkeypatch.chdir(tmp_path)
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.display_formatter.active_types = ["text/plain"]
    shell.run_line_magic("load_ext", "magnb")
    yield Session(shell)
    InteractiveShell.clear_instance()
