"""Effects, error estimates and ANOVA: tables in, tables out.

The names load on first use, so that a sweep can import `power` without paying for pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
