"""A real JupyterLab on loopback, driven through Chromium.

with chromium() as browser, Lab(folder, browser) as lab, lab.notebook(["1 + 1"]) as notebook:
    notebook.run(0)
    expect(notebook.output(0)).to_contain_text("2")
"""

import json
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count

import nbformat
from playwright.sync_api import expect

from tests.support.browser import PATIENCE_MS
from tests.support.kernel import PATIENCE, clean_environment

expect.set_options(timeout=PATIENCE_MS)

SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}


class Lab:
    """One server and one page. `python` and `app` choose another installation or front end."""

    def __init__(self, folder, browser, env=None, *, python=sys.executable, app="lab"):
        self.folder, self.browser, self.python, self.app = folder, browser, python, app
        self.home = folder / ".jupyter"
        self.token = secrets.token_hex(16)
        self.env = clean_environment(folder) | (env or {})
        for name in ("CONFIG", "DATA", "RUNTIME"):
            self.env[f"JUPYTER_{name}_DIR"] = str(self.home / name.lower())
        self._numbers = count(1)

    def __enter__(self):
        for name, settings in SETTINGS.items():
            path = self.home / "config/lab/user-settings" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings))
        module, app = {"lab": ("jupyterlab", "Lab"), "notebook": ("notebook", "JupyterNotebook")}[
            self.app
        ]
        command = [self.python, "-m", module, "--no-browser", "--allow-root", "--ip=127.0.0.1"]
        command += ["--port=0", f"--IdentityProvider.token={self.token}"]
        command += [f"--{app}App.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
        with (self.home / "log.txt").open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        try:
            self.url = self._wait_for_url()
            self.page = self.browser.new_page(viewport={"width": 1200, "height": 1000})
            self.page.set_default_timeout(PATIENCE_MS)
            self.page.on("dialog", lambda dialog: dialog.accept())
            if self.app == "lab":
                self.visit("lab")
                self.command("application:toggle-left-area")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        with suppress(AttributeError):
            self.page.close()
        self.process.terminate()
        self.process.wait(PATIENCE)

    def _wait_for_url(self):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and self.process.poll() is None:
            if "is running at" in (self.home / "log.txt").read_text():
                info = next(self.home.glob("runtime/jpserver-*.json"))
                return json.loads(info.read_text())["url"]
            time.sleep(0.1)
        raise AssertionError((self.home / "log.txt").read_text())

    def visit(self, path):
        self.page.goto(f"{self.url}{path}?token={self.token}")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("async () => { await jupyterapp.restored }")

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands, and wait for it."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def theme(self, name):
        """Switch to "Light" or "Dark"."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(
            f'body[data-jp-theme-name="JupyterLab {name}"]', state="attached"
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def notebook(self, sources):
        """Open a new notebook of these code cells, with a kernel."""
        name = f"notebook-{next(self._numbers)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        return self.open(name)

    @contextmanager
    def open(self, name, *, kernel=True):
        """Open a notebook that is in the folder."""
        if self.app == "lab":
            preference = {"shouldStart": kernel, "canStart": kernel}
            self.command("docmanager:open", path=name, kernelPreference=preference)
        else:
            self.visit(f"notebooks/{name}")
        notebook = Notebook(self, name)
        self.page.wait_for_function(f"jupyterapp.shell.currentWidget?.context?.path == '{name}'")
        notebook.script("await panel.context.ready; await panel.revealed")
        if kernel:
            notebook.script("await panel.sessionContext.ready")
            notebook.wait_until_idle()
        try:
            yield notebook
        finally:
            notebook.script("await panel.sessionContext.shutdown(); panel.dispose()")


class Notebook:
    def __init__(self, lab, name):
        self.lab, self.page, self.path = lab, lab.page, lab.folder / name

    def script(self, body):
        """Run JavaScript in which `panel` is this notebook."""
        return self.page.evaluate(
            f"async () => {{ const panel = jupyterapp.shell.currentWidget; {body} }}"
        )

    def set(self, index, source):
        self.script(f"panel.model.cells.get({index}).sharedModel.setSource({json.dumps(source)})")

    def start(self, index):
        """Start a cell, without waiting for it."""
        self.script(
            f"panel.content.activeCellIndex = {index};"
            "window.running = jupyterapp.commands.execute('notebook:run-cell')"
        )

    def start_all(self):
        self.script("window.running = jupyterapp.commands.execute('notebook:run-all-cells')")

    def wait(self):
        """Wait for what was started."""
        self.script(
            "window.ran = false; const end = () => { window.ran = true }; running.then(end, end)"
        )
        self.page.wait_for_function("window.ran")

    def run(self, index):
        self.start(index)
        self.wait()

    def wait_until_idle(self):
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus == 'connected'")
        self.script("await panel.sessionContext.session.kernel.requestKernelInfo()")

    def interrupt(self):
        self.script("await panel.sessionContext.session.kernel.interrupt()")

    def save(self):
        """Save, and return the file's contents."""
        self.script("await panel.context.save()")
        return nbformat.read(self.path, 4)

    def output(self, index):
        """A locator for a cell's outputs."""
        panel = self.script("return panel.id")
        cell = f'#{panel} .jp-Cell[data-windowed-list-index="{index}"]'
        return self.page.locator(f"{cell} .jp-Cell-outputArea")
