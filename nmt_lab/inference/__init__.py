"""Using a trained model: translate, score and compare. Start with `lines.py`."""
