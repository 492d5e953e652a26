"""From a run's events to HTML, text and the live view. Start reading at `view.py`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
