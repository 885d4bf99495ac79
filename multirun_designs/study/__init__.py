"""A study's folder: its runs, their identity, and how new runs join it. No Hydra here."""
