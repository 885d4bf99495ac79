"""Using a trained model: load a run, translate, score and compare. Start with `loader.py`."""
