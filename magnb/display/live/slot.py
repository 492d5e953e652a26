"""The place in a cell's output where a run is shown while it lasts.

The slot ends up empty, and the static display follows it as a new output. Replacing one with the
other would break nbval, which ignores updates, and a widget left behind would say "Loading" for
ever in a reopened notebook.
"""

import sys
from html import escape
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

if TYPE_CHECKING:
    from magnb.display.live.screen import Page, Screen

_NOTHING = {"text/plain": ""}
_TASK_SHOWN = 2_000


def notebook_shell() -> Any:
    """The IPython shell, if it is a kernel's. None in a script or a terminal."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if getattr(shell, "kernel", None) else None


class Slot:
    def __init__(self, *, awaited: bool = True) -> None:
        self._awaited = awaited
        self.shell = notebook_shell()
        self._screen: Screen | None = None
        self._open = False
        self._id = uuid4().hex

    @property
    def is_watched(self) -> bool:
        """Whether a person can be looking. Not so under nbclient, nbval or %%capture."""
        if self.shell is None or type(self.shell.display_pub).__name__.startswith("Capturing"):
            return False
        return bool(self.shell.kernel._allow_stdin)

    @property
    def patience(self) -> float:
        """Seconds to wait for word from a browser: long only where it is sure to be delivered."""
        version = getattr(sys.modules.get("ipykernel"), "version_info", ())
        return 20 if self._awaited and version >= (7, 4) else 2

    def __enter__(self) -> Self:
        self._publish(_NOTHING)
        self._open = True
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def show_task(self, task: str) -> None:
        """Something to see before the rest of magnb has been imported."""
        html = (
            '<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap;padding:12px">'
            f"<b>Starting…</b>\n{escape(task[:_TASK_SHOWN])}</div>"
        )
        self.show({"text/html": html})

    def show(self, bundle: dict[str, Any]) -> None:
        if self.is_watched:
            self._publish(_NOTHING | bundle)

    def open_screen(self, page: Page) -> Screen:
        from magnb.display.live.screen import Screen

        self._screen = Screen(page)
        self.show(self._screen.bundle)
        return self._screen

    def clear(self) -> None:
        self.show({})
        if self._screen is not None:
            self._screen.close()

    def finish(self, result: object) -> None:
        """Show the result for good."""
        from IPython.display import display

        display(result)  # type: ignore[no-untyped-call]
        self.clear()  # Only now, or the page would shrink and lose the reader's place.
        self.already_shown(result)

    def already_shown(self, value: object) -> None:
        """Keep `value` from being shown a second time, as the value of this cell."""
        if self.shell is None:
            return
        printers = self.shell.display_formatter.ipython_display_formatter.singleton_printers
        printers[id(value)] = lambda _: None

        def forget() -> None:  # This also keeps `value`, and so its id, alive until then.
            printers.pop(id(value), None)
            self.shell.events.unregister("post_execute", forget)

        self.shell.events.register("post_execute", forget)

    def _publish(self, bundle: dict[str, Any]) -> None:
        if self.shell is not None:
            transient = {"display_id": self._id}
            self.shell.display_pub.publish(bundle, transient=transient, update=self._open)
