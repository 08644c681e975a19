"""What `formula.exp` compiles to, since the C library's exp takes no vectors."""

import math

from truecast.kernels.formula import Real, fma

_LN2 = math.log(2)
#: ln 2 less its nearest double.
_LN2_REMAINDER = 2.3190468138462996e-17
#: Adding it rounds to a whole number n, and leaves n's biased exponent in the lowest bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_TAYLOR = tuple(1 / math.factorial(power) for power in range(14))


def power_of_two(rounded: Real) -> Real:
    """2ⁿ from n + `_ROUNDER`; when compiled, one shift."""
    return 2.0 ** (rounded - _ROUNDER)


def exp(value: Real) -> Real:
    """2ⁿ·exp(r) with |r| ≤ ln 2 / 2, by Taylor's series."""
    rounded = fma(value, 1 / _LN2, _ROUNDER)
    n = rounded - _ROUNDER
    r = fma(n, -_LN2_REMAINDER, fma(n, -_LN2, value))
    # Odd and even terms run side by side, which halves the chain of dependent instructions.
    square, even, odd = r * r, _TAYLOR[12], _TAYLOR[13]
    for power in range(10, 0, -2):
        even, odd = fma(even, square, _TAYLOR[power]), fma(odd, square, _TAYLOR[power + 1])
    return (fma(fma(odd, r, even), square, r) + 1.0) * power_of_two(rounded)
