"""Designed experiments on Transformer translation models.

    translator = Translator("my-study/runs/my-run")
    translator.translate("The cat sleeps.")
    HeadAnalysis("my-study/runs/my-run").causes

`__init__.pyi` lists the public names. They load on first use, because they need torch and every
command imports this package.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
