"""Square matrices with orthogonal columns, by Paley's constructions and by doubling."""

from math import isqrt

import numpy as np

CONFERENCE_SIZES = (4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 26, 30, 32)


def hadamard(size: int) -> np.ndarray:
    """Of ±1. Where `size - 1` is prime, this gives the published cyclic designs."""
    if _is_prime(size - 1):
        cyclic = _residue_signs(size - 1) + np.eye(size - 1, dtype=int)
        rows = np.vstack([cyclic, -np.ones(size - 1, dtype=int)])
        return np.column_stack([np.ones(size, dtype=int), rows])
    double = np.array([[1, 1], [1, -1]])
    half = size // 2
    if half % 4 == 2:
        diagonal = np.kron(np.eye(half, dtype=int), [[1, -1], [-1, -1]])
        return np.kron(conference(half), double) + diagonal
    return np.kron(hadamard(half), double)


def conference(size: int) -> np.ndarray:
    """Zero on the diagonal and ±1 elsewhere, for each of `CONFERENCE_SIZES`."""
    if size == 16:
        half, one = conference(8), np.eye(8, dtype=int)
        return np.block([[half, half + one], [half - one, -half]])
    matrix = 1 - np.eye(size, dtype=int)
    matrix[1:, 1:] = _residue_signs(size - 1)
    matrix[1:, 0] = 1 if size % 4 == 2 else -1
    return matrix


def _residue_signs(order: int) -> np.ndarray:
    """Whether each difference is a square, in the field of a prime or of a prime's square."""
    prime = order if _is_prime(order) else isqrt(order)
    signs = -np.ones(prime, dtype=int)
    signs[np.arange(prime) ** 2 % prime] = 1
    signs[0] = 0
    high, low = (part - part[:, None] for part in np.divmod(np.arange(order), prime))
    if prime == order:
        return np.asarray(signs[low % prime])
    # An element is low + high·√r for an r that is no square, and is a square if its norm is one.
    return np.asarray(signs[(low**2 - np.argmin(signs) * high**2) % prime])


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, number))
