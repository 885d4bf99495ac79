"""Runs Eole, JoeyNMT, CTranslate2 and nmt_lab on the same work, each time in a fresh process.

`bench.py` starts the processes. A module for each side runs in them, and calls the toolkit's
own loop with the clock of `probe.py` attached.
"""
