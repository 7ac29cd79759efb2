"""Figures. They bypass pyplot, so no global setting or figure list is touched.

Each is loaded on first use, because matplotlib is slow to import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
