"""Design of experiments for any Hydra app.

    table, spec = load("my-study")
    analysis = analyze(table, spec)

`__init__.pyi` lists the public names. Each loads on first use, because every worker of a sweep
imports this package.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
