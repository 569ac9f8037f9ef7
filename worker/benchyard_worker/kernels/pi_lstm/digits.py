"""The decimals of π, by Machin's formula in integer arithmetic."""

_GUARD_DIGITS = 12


def _arctan_of_inverse(x: int, unit: int) -> int:
    total, power, divisor = 0, unit // x, 1
    while power:
        total += power // divisor if divisor % 4 == 1 else -(power // divisor)
        power, divisor = power // (x * x), divisor + 2
    return total


def decimals_of_pi(count: int) -> list[int]:
    """The first digits after the point: 1, 4, 1, 5, …"""
    unit = 10 ** (count + _GUARD_DIGITS)
    pi = 16 * _arctan_of_inverse(5, unit) - 4 * _arctan_of_inverse(239, unit)
    return [int(digit) for digit in str(pi)[1 : count + 1]]
