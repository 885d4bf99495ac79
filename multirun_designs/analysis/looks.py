"""When a study that grows until it is sure may look at its results.

The looks follow from the budget before any run, and share the error rate equally. So the rate
holds at whichever of them the study stops.
"""


def looks_at(most: int) -> list[int]:
    """In copies of the first design, up to `most`: 1, 2, 3, 4, 6, 8, 12 … and `most` itself."""
    sizes = {base << doubled for base in (1, 3) for doubled in range(most.bit_length())}
    return sorted({size for size in sizes if size < most} | {max(most, 1)})
