"""A real IPython kernel, driven as a front end would drive it."""

import ast
import os
import sys
from dataclasses import dataclass, field

from jupyter_client.manager import KernelManager

PATIENCE = 120
"""Seconds to wait for anything. Only a failing test waits this long."""


@dataclass
class Output:
    """What a cell sent. `shown` holds each display's data as it finally stood."""

    status: str = ""
    stdout: str = ""
    stderr: str = ""
    traceback: list = field(default_factory=list)
    shown: list = field(default_factory=list)
    prompts: list = field(default_factory=list)
    messages: list = field(default_factory=list)

    @property
    def html(self):
        return "".join(data.get("text/html", "") for data in self.shown)

    @property
    def text(self):
        return self.stdout + "".join(data.get("text/plain", "") for data in self.shown)

    @property
    def error(self):
        return self.stderr + "\n".join(self.traceback)


class Kernel:
    """`with Kernel(folder, env) as kernel: kernel.run(code)`. It runs this Python."""

    def __init__(self, folder, env=None):
        self.manager = KernelManager()
        self.manager.kernel_spec.argv[0] = sys.executable
        self._start = {"cwd": str(folder), "env": clean_environment(folder) | (env or {})}

    def __enter__(self):
        self.manager.start_kernel(**self._start)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)
        return self

    def __exit__(self, *error):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def interrupt(self):
        self.manager.interrupt_kernel()

    def run(self, code, *, typed=None, check=True, timeout=PATIENCE):
        """Run a cell. `typed` lists the replies to input(), where None is Interrupt.

        Without `typed` there is no stdin, as under nbclient. With `check`, the cell must succeed.
        """
        output, displays, replies = Output(), {}, iter(typed or ())

        def on_prompt(message):
            output.prompts.append(message["content"]["prompt"])
            reply = next(replies)
            self.interrupt() if reply is None else self.client.input(reply)

        def on_output(message):
            kind, content = message["msg_type"], message["content"]
            output.messages.append(message)
            display_id = content.get("transient", {}).get("display_id")
            if kind == "stream":
                setattr(output, content["name"], getattr(output, content["name"]) + content["text"])
            elif kind == "error":
                output.traceback += content["traceback"]
            elif kind in ("display_data", "execute_result"):
                displays[display_id] = len(output.shown)
                output.shown.append(content["data"])
            elif kind == "update_display_data" and display_id in displays:
                output.shown[displays[display_id]] = content["data"]

        reply = self.client.execute_interactive(
            code,
            allow_stdin=typed is not None,
            stop_on_error=False,
            output_hook=on_output,
            stdin_hook=on_prompt,
            timeout=timeout,
        )
        output.status = reply["content"]["status"]
        assert output.status == "ok" or not check, output.error
        return output

    def value(self, expression):
        """The value of an expression whose repr is a literal."""
        return ast.literal_eval(self.run(f"print(repr({expression}))").stdout)


def clean_environment(folder):
    """This environment, without the developer's models, keys or IPython profile."""
    private = ("OPENAI_", "AZURE_OPENAI_", "MAGNB_MODEL")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    return kept | {"IPYTHONDIR": str(folder / ".ipython")}
