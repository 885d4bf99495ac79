"""From source ids to target ids: beam search, in batches. Start with `search.py`."""
