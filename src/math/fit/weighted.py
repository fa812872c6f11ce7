#!/usr/bin/env python3
"""Prints the header NAME.h of a function that is fitted in one piece, with a weight on its error.

The fits are by least squares at Chebyshev nodes, which comes close to the best.
"""

import sys

import mpmath as mp
from piecewise import Function, Printer, Real, print_header

Point = tuple[Real, Real, Real]  # x, the value there, and the weight of its error


def chebyshev_nodes(low: Real, high: Real, count: int) -> list[Real]:
    return [low + (high - low) * mp.cospi(mp.mpf(i + 0.5) / (2 * count)) ** 2 for i in range(count)]


def least_squares(columns: list[list[Real]], goal: list[Real]) -> list[Real]:
    with mp.workprec(600):  # the normal equations square the condition number
        gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
        return list(mp.lu_solve(gram, [mp.fdot(column, goal) for column in columns]))


def print_error(errors: list[Real]) -> None:
    print(f"/* Weighted error: 2^{float(mp.log(max(map(abs, errors)), 2)):.1f}. */")


def polynomial(
    p: Printer, name: str, f: Function, weight: Function, ends: tuple[Real, Real], terms: int
) -> None:
    """Each coefficient is rounded in turn, and the later ones are fitted again to make up."""
    nodes = chebyshev_nodes(*ends, 4 * terms)
    powers = [[weight(x) * x**i for x in nodes] for i in range(terms)]
    errors = [weight(x) * f(x) for x in nodes]
    coefficients = []
    for i in range(terms):
        coefficients.append(p.rounded(least_squares(powers[i:], errors)[0]))
        errors = [e - coefficients[i] * power for e, power in zip(errors, powers[i], strict=True)]
    print_error(errors)
    p.array(name, coefficients)


def crowded_nodes(end: Real, count: int) -> list[Real]:
    """From 0 to an end that may be infinite, for a function whose singularities lie near 0."""
    return [3 * q / (1 - q) for q in chebyshev_nodes(0, 1 - 3 / mp.mpf(end + 3), count)]


def fit_ratio(points: list[Point], top_terms: int, terms: int) -> tuple[list[Real], list[Real]]:
    """top(x) / (x^terms + bottom(x)). The error times the divisor is linear in the coefficients,
    and each round takes the divisor of the last one out of it again."""
    divisors = [(x + 3) ** terms for x, _, _ in points]
    for _ in range(5):
        scaled = [(x, y, w / d) for (x, y, w), d in zip(points, divisors, strict=True)]
        columns = [[w * x**i for x, _, w in scaled] for i in range(top_terms)]
        columns += [[-w * y * x**i for x, y, w in scaled] for i in range(terms)]
        found = least_squares(columns, [w * y * x**terms for x, y, w in scaled])
        top, bottom = found[:top_terms], found[top_terms:]
        divisors = [mp.polyval([1, *bottom[::-1]], x) for x, _, _ in points]
    return top, bottom


def ratio(p: Printer, name: str, f: Function, weight: Function, terms: int) -> None:
    """TOP(x) / BOTTOM(x), from 0 to infinity."""
    points = [(x, f(x), weight(x)) for x in crowded_nodes(mp.inf, 8 * terms)]
    top, bottom = fit_ratio(points, terms, terms)
    assert min(top + bottom) > 0, "terms would cancel"
    top, bottom = ([p.rounded(c) for c in part] for part in (top, [*bottom, 1]))
    fitted = [mp.polyval(top[::-1], x) / mp.polyval(bottom[::-1], x) for x, _, _ in points]
    print_error([w * (y - got) for (_, y, w), got in zip(points, fitted, strict=True)])
    p.array(name + "_TOP", top)
    p.array(name + "_BOTTOM", bottom)


def scalar(p: Printer, name: str, x: Real) -> None:
    print(f"static const real {name} = {p.literals([x])[1:-1]};")


def cbrt(p: Printer) -> None:
    """(1 - e)^(-2/3) = 1 + e SLOPE(e), for every e that the first guess leaves."""

    def slope(e: Real) -> Real:
        return ((1 - e) ** (mp.mpf(-2) / 3) - 1) / e

    polynomial(p, "CBRT_SLOPE", slope, abs, (-0.112, 0.112), p.pick(6, 13))


def complex_expm1(p: Printer) -> None:
    if p.bits == 53:
        values = [1 / mp.factorial(n) for n in range(21)]
        p.array("INVERSE_FACTORIALS", values)
        p.array("INVERSE_FACTORIALS_LO", [x - p.rounded(x) for x in values])


def draws(p: Printer) -> None:
    """With z = t^2, for t up to an eighth of a turn."""

    def sine(z: Real) -> Real:
        """sin(2 pi t) = t SINE(z)."""
        return 2 * mp.pi * mp.sincpi(2 * mp.sqrt(z))

    def cosine(z: Real) -> Real:
        """cos(2 pi t) = 1 + z COSINE(z)."""
        return (mp.cospi(2 * mp.sqrt(z)) - 1) / z

    polynomial(p, "TURN_SINE", sine, lambda z: 1 / sine(z), (0, 1 / 64), p.pick(4, 7))
    polynomial(p, "TURN_COSINE", cosine, abs, (0, 1 / 64), p.pick(4, 7))


def exp_bases(p: Printer) -> None:
    scalar(p, "DOUBLINGS_PER_DECADE", 1 / mp.log10(2))
    p.pair("DECADES_PER_DOUBLING", mp.log10(2))
    if p.bits == 24:
        return
    # The angle y ln 2 has a notch of pi/8 for each step of this in y.
    step = mp.pi / 8 / mp.log(2)
    scalar(p, "EXP2_NOTCHES_PER_UNIT", 1 / step)
    first = p.rounded(step)
    p.array("EXP2_NOTCH", [first, step - first, step - first - p.rounded(step - first)])


def half_turns(p: Printer) -> None:
    """With z = t^2."""

    def sine(z: Real) -> Real:
        """sin(pi t) / (4 t) = pi/4 - z + z CURVE(z)."""
        return mp.pi / 4 * (mp.sincpi(mp.sqrt(z)) - 1) / z + 1

    polynomial(p, "SINPI_CURVE", sine, lambda z: 2 * z, (0, 1 / 4), p.pick(5, 8))
    p.pair("SINPI_LEAD", mp.pi / 4)

    def cotangent(z: Real) -> Real:
        """t cot(pi t) = 1/pi - z + z CURVE(z)."""
        return (mp.sqrt(z) * mp.cot(mp.pi * mp.sqrt(z)) - 1 / mp.pi) / z + 1

    polynomial(p, "TANPI_CURVE", cotangent, lambda z: 4 * z, (0, 1 / 16), p.pick(4, 9))
    p.pair("TANPI_LEAD", 1 / mp.pi)


def normal(p: Printer) -> None:
    root = mp.sqrt(2 * mp.pi)
    scalar(p, "ROOT_OF_2", mp.sqrt(2))
    scalar(p, "ROOT_OF_PI", mp.sqrt(mp.pi))
    scalar(p, "ROOT_OF_2_PI", root)
    p.pair("INVERSE_ROOT_OF_PI", 1 / mp.sqrt(mp.pi))

    def erfcx(x: Real) -> Real:
        return mp.erfc(x) * mp.exp(x * x)

    def divisor(a: Real) -> Real:
        """e^(-a^2/2) / ndtr(-a) = sqrt(2 pi) a + 2 - a FALL(a)."""
        return 2 / erfcx(a / mp.sqrt(2))

    def fall(a: Real) -> Real:
        return root - (divisor(a) - 2) / a

    ratio(p, "NORMAL_FALL", fall, lambda a: a / divisor(a), p.pick(4, 10))

    def slope(x: Real) -> Real:
        """Minus sqrt(pi) times erfcx's derivative. 1 / slope = x^2 + 1/2 + x RISE(x)."""
        return 2 - 2 * mp.sqrt(mp.pi) * x * erfcx(x)

    def rise(x: Real) -> Real:
        return (1 / slope(x) - x * x - 0.5) / x

    ratio(p, "ERFCX_RISE", rise, lambda x: x * slope(x), p.pick(5, 11))


def stirling(p: Printer) -> None:
    """log2 Gamma(z) = (z - 1/2) log2 z - z SLOPE + CONSTANT + REST(z - 1). The first parts of the
    two constants are short, so that they add to a pivot's logarithm without error."""
    slope, constant = 1 / mp.log(2), mp.log(2 * mp.pi, 2) / 2
    grid = p.pick(2**12, 2**38)
    for name, x in ("STIRLING_SLOPE", slope), ("STIRLING_CONSTANT", constant):
        p.array(name, [mp.nint(x * grid) / grid, x - mp.nint(x * grid) / grid])

    def rest(a: Real) -> Real:
        return (mp.loggamma(a + 1) - (a + 0.5) * mp.log(a + 1) + a + 1) * slope - constant

    ratio(p, "STIRLING_REST", rest, lambda _: 1, p.pick(3, 8))

    def sine(z: Real) -> Real:
        """sin(pi t) / pi = t + t z SINE(z), with z = -t^2."""
        return (mp.sincpi(mp.sqrt(-z)) - 1) / z

    polynomial(p, "MIRROR_SINE", sine, lambda z: z / (1 + z * sine(z)), (-1 / 4, 0), p.pick(4, 8))


def main() -> None:
    scripts = cbrt, complex_expm1, draws, exp_bases, half_turns, normal, stirling
    print_header("weighted.py", {f.__name__: f for f in scripts}[sys.argv[1]])


if __name__ == "__main__":
    main()
