"""Multi-agent teams that you can see, in Jupyter.

`__init__.pyi` lists the public names. Each is imported on first use, so loading magnb is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
