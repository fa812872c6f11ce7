#!/usr/bin/env python3
"""Prints the header NAME.h of a function that is fitted by a ratio of adapted polynomials.

math/ratio.h explains that form. Its rounding errors leave little room, so these fits are taken
from least squares to the least worst error, and make up for the rounding of their coefficients.
"""

import sys
from collections.abc import Callable

import mpmath as mp
from piecewise import Function, Printer, Real, inverse_erfc, print_header, quantile_ratio
from weighted import (
    Point,
    chebyshev_nodes,
    crowded_nodes,
    fit_ratio,
    least_squares,
    polynomial,
    print_error,
    scalar,
)

Model = Callable[[Real, list[Real]], Real]  # of x and the coefficients


def adapted(coefficients: list[Real], pairs: int) -> list[Real]:
    """A polynomial leaves a constant when divided by x^2 + c, if -c is a root of its odd part."""
    low = len(coefficients) - 2 - 2 * pairs
    result, rest = coefficients[:low], coefficients[low:]
    roots = mp.polyroots(rest[1::2][::-1], maxsteps=500, extraprec=400) if pairs else []
    for root in sorted(roots, reverse=True):
        for i in reversed(range(len(rest) - 2)):
            rest[i] += root * rest[i + 2]
        result += [rest[0], -root]
        rest = rest[2:]
    return result + rest


def adapted_at(x: Real, coefficients: list[Real], pairs: int) -> Real:
    rest = list(coefficients)
    total = rest.pop() * x + rest.pop()
    for _ in range(pairs):
        total = total * (x * x + rest.pop()) + rest.pop()
    return mp.polyval([total, *rest[::-1]], x)


def polished(
    p: Printer, points: list[Point], fit: Callable[[list[Point]], list[Real]], model: Model
) -> tuple[list[Real], Real]:
    """Coefficients for the model and their worst error, given a fit by least squares."""

    def errors(values: list[Real], at: list[Point]) -> list[Real]:
        return [w * (y - model(x, values)) for x, y, w in at]

    # Lawson's method: the points gain weight by their errors.
    stressed = points
    for _ in range(8):
        found = fit(stressed)
        sizes = [abs(e) for e in errors(found, points)]
        gains = [mp.sqrt(e / max(sizes) + 0.05) for e in sizes]
        stressed = [(x, y, w * gain) for (x, y, w), gain in zip(stressed, gains, strict=True)]

    def slopes(i: int, now: list[Real]) -> list[Real]:
        nudge = mp.ldexp(1, -100)
        moved = errors([*found[:i], found[i] * (1 + nudge), *found[i + 1 :]], stressed)
        return [(a - b) / nudge for a, b in zip(now, moved, strict=True)]

    # The weightiest coefficient is rounded first, and Gauss-Newton steps let the others make up.
    now = errors(found, stressed)
    free = sorted(range(len(found)), key=lambda i: max(map(abs, slopes(i, now))))
    while free:
        last = free.pop()
        found[last] = p.rounded(found[last])
        for _ in range(2 if free else 0):
            now = errors(found, stressed)
            changes = least_squares([slopes(i, now) for i in free], now)
            for i, change in zip(free, changes, strict=True):
                found[i] *= 1 + change
    return found, max(map(abs, errors(found, points)))


def ratio(
    p: Printer,
    name: str,
    f: Function,
    weight: Function,
    end: Real,
    degree: int,
    pairs: int,
    limit: bool,
) -> None:
    """TOP(x) / BOTTOM(x) from 0 to the end, or with a limit, LIMIT less that. BOTTOM has this
    degree and TOP one less, and each takes so many of its steps in pairs."""

    def fit(points: list[Point]) -> list[Real]:
        top, bottom = fit_ratio(points, degree + limit, degree)
        limits = [top.pop()] if limit else []
        if limit:
            top = [limits[0] * b - t for t, b in zip(top, bottom, strict=True)]
        assert min(top + bottom) > 0, "terms would cancel"
        return adapted(top, pairs) + adapted([*bottom, 1], pairs)[:-1] + limits

    def parts(values: list[Real]) -> tuple[list[Real], list[Real]]:
        return values[:degree], [*values[degree : 2 * degree], 1]

    def model(x: Real, values: list[Real]) -> Real:
        above, below = (adapted_at(x, part, pairs) for part in parts(values))
        return values[-1] - above / below if limit else above / below

    points = [(x, f(x), weight(x)) for x in crowded_nodes(end, 8 * degree)]
    found, error = polished(p, points, fit, model)
    print_error([error])
    if limit:
        scalar(p, name + "_LIMIT", found[-1])
    for part, values in zip(("_TOP", "_BOTTOM"), parts(found), strict=True):
        p.array(name + part, values)
    print(f"enum {{ {name}_PAIRS = {pairs} }};")


def in_piece(p: Printer, f: Function, low: Real, high: Real, terms: int) -> tuple[list[Real], Real]:
    """A polynomial with the least relative error. If f has a root at 0, so has it."""
    zeros = [0] * (low == 0 and f(low) == 0)

    def fit(points: list[Point]) -> list[Real]:
        powers = [[w * x**i for x, _, w in points] for i in range(len(zeros), terms)]
        return least_squares(powers, [w * y for _, y, w in points])

    def model(x: Real, values: list[Real]) -> Real:
        return mp.polyval([*values[::-1], *zeros], x)

    values = [(x, f(x)) for x in chebyshev_nodes(low, high, 5 * terms)]
    found, error = polished(p, [(x, y, 1 / y) for x, y in values], fit, model)
    return zeros + found, error


def erf(p: Printer) -> None:
    """Piece j is a polynomial in x - j/4. The last is raised a little, so that it ends on 1."""
    if p.bits > 24:
        return

    def piece(j: int) -> tuple[list[Real], Real]:
        lift = mp.erfc(3.875) / 2 * (j == 15)
        return in_piece(p, lambda t: mp.erf(j / 4 + t) + lift, -0.125 if j else 0, 0.125, 6)

    p.rows("ERF", {j: piece(j) for j in range(16)}, 6)


def erfc(p: Printer) -> None:
    doubling = p.rounded(mp.log(2))
    scalar(p, "BELL_DOUBLING", doubling)

    def tail(name: str, f: Function, width: int, end: Real) -> None:
        """2^(-a^2 / (width BELL_DOUBLING)) / f(a) = 1 / f(0) + a (LIMIT - TOP(a) / BOTTOM(a))."""

        def divisor(a: Real) -> Real:
            return 2 ** (-a * a / (width * doubling)) / f(a)

        def slope(a: Real) -> Real:
            return (divisor(a) - divisor(0)) / a

        pairs = p.pick(0, 1)
        ratio(p, name, slope, lambda a: a / divisor(a), end, p.pick(4, 9), pairs, limit=True)

    tail("ERFC", mp.erfc, 1, p.pick(10.1, 27.3))
    tail("NDTR", lambda a: mp.ncdf(-a), 2, p.pick(14.3, 38.6))
    if p.bits == 24:
        return

    slope = 2 / mp.sqrt(mp.pi)
    scalar(p, "ERF_SLOPE_LESS_1", slope - 1)

    def bend(a: Real) -> Real:
        """-log(erfc a) = slope a + a^2 (1 - TOP(a) / BOTTOM(a))."""
        return 1 + (mp.log(mp.erfc(a)) + slope * a) / a**2

    ratio(p, "ERF_BEND", bend, lambda a: a * a * mp.erfc(a) / mp.erf(a), 6, 7, 0, limit=False)


def quantile_in_pieces(p: Printer) -> None:
    unit = 2**23  # in which exponents count

    def series(z: Real) -> Real:
        """The binary logarithm of (1 + s) / (1 - s) is s ROUGH_LOG(s^2)."""
        return 2 * unit * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) / mp.log(2)

    polynomial(p, "ROUGH_LOG", series, lambda z: mp.sqrt(z) / unit, (0, 0.0295), 3)

    def table(name: str, factor: Real, low: int, high: int) -> None:
        """Polynomials in the binary logarithm of p (1 - p), from -low to -high."""

        def f(v: Real) -> Real:
            return factor * quantile_ratio((-v / unit - 2) * mp.log(2))

        spans = p.binades(low * unit, high * unit, 2)
        p.rows(name, {j % 16: in_piece(p, f, -b, -a, 5) for j, a, b in spans}, 5)

    table("ERFINV", 1 / mp.sqrt(2), 2, 28)
    table("NDTRI", 1, 2, 32)
    table("NDTRI_FAR", 1, 32, 160)


def quantile(p: Printer) -> None:
    if p.bits == 24:
        quantile_in_pieces(p)
        return

    def fit(name: str, scale: int, most: Real, degree: int) -> None:
        """sqrt(scale) erfcinv q = d (1 + TOP(d) / BOTTOM(d)), where
        (START + d)^2 = START^2 - scale log q. The root then branches where erfcinv does, at 2."""
        start = mp.nint(2**20 * mp.sqrt(scale * mp.log(2))) / 2**20

        def excess(d: Real) -> Real:
            return mp.sqrt(scale) * inverse_erfc(d * (d + 2 * start) / scale) / d - 1

        scalar(p, name + "_START", start)
        end = mp.sqrt(start**2 + scale * most) - start
        ratio(p, name, excess, lambda d: 1 / (1 + excess(d)), end, degree, 1, limit=False)

    fit("ERFINV", 1, 36.8, 9)
    fit("NDTRI", 2, 744, 12)


def main() -> None:
    print_header("ratios.py", {f.__name__: f for f in (erf, erfc, quantile)}[sys.argv[1]])


if __name__ == "__main__":
    main()
