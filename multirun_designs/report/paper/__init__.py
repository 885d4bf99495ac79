"""A study as a folder to hand in with a paper."""
