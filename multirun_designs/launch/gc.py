"""The fork server imports this first, and no other process does.

Imports make many objects and little garbage, so collecting during them wastes a fifth of their
time. Each worker switches the collector on again.
"""

import gc

gc.disable()
