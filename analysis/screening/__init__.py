"""Finding careless raters. The names in __init__.pyi load on first use,
so that a web worker can import the light modules here without pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
