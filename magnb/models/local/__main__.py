"""Download and prepare a model ahead of time: `python -m magnb.models.local [NAME ...]`."""

import argparse
import asyncio

from magnb.core.errors import ModelError
from magnb.core.events import Status
from magnb.models.local.machine import DEFAULT_MODEL
from magnb.models.local.model import LocalModel, require_extra
from magnb.models.local.progress import TextBar


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m magnb.models.local", description=__doc__)
    parser.add_argument("names", nargs="*", help="hub repositories; by default, LocalModel()'s")
    names, bar = parser.parse_args().names or [None], TextBar()
    try:
        require_extra()
        from magnb.models.local.weights import gguf_file

        for name in names:
            model = LocalModel(name)
            file = gguf_file(
                model.source,
                lambda text, done: bar.show(Status(source="", text=text, fraction=done)),
            )
            bar.close()
            if model.source == DEFAULT_MODEL:  # Its first load saves the prompt cache.
                asyncio.run(model.load())
            print(file)
    except (ModelError, OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "\nInterrupted. Run this again to start over.\n")


if __name__ == "__main__":
    main()
