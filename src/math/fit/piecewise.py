#!/usr/bin/env python3
"""Prints the header NAME.h of a function that is fitted in up to sixteen pieces.

Sollya lacks most of these functions, so they are interpolated at Chebyshev nodes with mpmath, which
comes within a bit of the best fit. Table[i][j] is the coefficient of (x - centre[j])^i in piece j.
An f64 table is also printed turned round, for the instruction sets that load a row for each lane.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import mpmath as mp

mp.mp.prec = 200
Real = Any
Function = Callable[[Real], Real]


@dataclass
class Piece:
    f: Function
    low: Real
    high: Real
    centre: Real
    exact: bool = False  # keeps the value at the centre, which must be 0
    least: Real = 0  # the error is stated relative to this, if the value is smaller


class Printer:
    def __init__(self, bits: int) -> None:
        self.bits = bits

    def pick(self, f32: Real, f64: Real) -> Real:
        return f32 if self.bits == 24 else f64

    def rounded(self, x: Real) -> Real:
        with mp.workprec(self.bits):
            return +mp.mpf(x)

    def literals(self, values: Iterable[Real]) -> str:
        def literal(x: Real) -> str:
            digits, exponent = float(self.rounded(x)).hex().split("p")
            return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.pick('F', '')}"

        return "{" + ", ".join(map(literal, values)) + "}"

    def array(self, name: str, values: Iterable[Real]) -> None:
        print(f"static const real {name}[] = {self.literals(values)};")

    def pair(self, name: str, x: Real) -> None:
        self.array(name, [x, x - self.rounded(x)])

    def fit(self, p: Piece, terms: int) -> tuple[list[Real], Real]:

        ends = [p.low - p.centre, p.high - p.centre]
        if p.exact:
            start = p.f(mp.mpf(0))
            fit, error = mp.chebyfit(lambda t: (p.f(t) - start) / t, ends, terms - 1, True)
            return [start, *fit[::-1]], error / abs(fit[-1])
        fit, error = mp.chebyfit(lambda t: p.f(p.centre + t), ends, terms, True)
        return fit[::-1], error / max(abs(fit[-1]), p.least)

    def polynomial(self, name: str, f: Function, high: Real, terms: int) -> None:
        fit, error = self.fit(Piece(f, 0, high, 0), terms)
        print(f"/* Relative error: 2^{float(mp.log(error, 2)):.1f}. */")
        self.array(name, fit)

    def table(self, name: str, pieces: dict[int, Piece], terms: int) -> None:
        fits = {j % 16: self.fit(piece, terms) for j, piece in pieces.items()}
        centres = {j % 16: piece.centre for j, piece in pieces.items()}
        assert len(fits) == len(pieces)
        self.array(name + "_CENTRES", [centres.get(j, 0) for j in range(16)])
        self.rows(name, fits, terms)

    def rows(self, name: str, fits: dict[int, tuple[list[Real], Real]], terms: int) -> None:
        """Each piece has its coefficients and its error."""
        rows = [[fits[j][0][i] if j in fits else 0 for j in range(16)] for i in range(terms)]
        worst = max(error for _, error in fits.values())
        print(f"/* Relative error: 2^{float(mp.log(worst, 2)):.1f}. */")
        print(f"static const real {name}[][16] = {{{', '.join(map(self.literals, rows))}}};")
        if self.bits > 24:
            by_piece = ", ".join(map(self.literals, zip(*rows, strict=True)))
            print(f"static const real {name}_BY_PIECE[16][{terms}] = {{{by_piece}}};")

    def tidy_centre(self, f: Function, low: Real, high: Real, step: Real = 2**-13) -> Real:
        """A place near the middle where the function's value is almost a real."""
        near = (self.rounded((low + high) / 2 * (1 + k * mp.mpf(step))) for k in range(-600, 600))
        return min(near, key=lambda c: abs(self.rounded(f(c)) - f(c)))

    def binades(self, low: Real, high: Real, bits: int) -> Iterator[tuple[int, Real, Real]]:
        """The intervals with one exponent and the same leading bits, and those bits."""
        while low < high:
            exponent = int(mp.floor(mp.log(low * 1.001, 2)))
            width = mp.mpf(2) ** (exponent - bits)
            yield (
                ((exponent + self.pick(127, 1023) - 1) << bits) + int(low / width),
                low,
                low + width,
            )
            low += width


def evenly(f: Function, low: Real, high: Real, count: int, first: int = 0) -> dict[int, Piece]:
    width = mp.mpf(high - low) / count
    edges = [low + j * width for j in range(count)]
    return {first + j: Piece(f, a, a + width, a + width / 2) for j, a in enumerate(edges)}


def tanh(p: Printer) -> None:
    if p.bits > 24:
        return
    pieces = {}
    for j, low, high in p.binades(0.125, 10, 1):
        high = min(high, 10)
        centre = p.tidy_centre(mp.tanh, low, high)
        pieces[j] = (
            Piece(mp.tanh, low, high, centre)
            if low > 0.125
            else Piece(mp.tanh, 0, high, 0, exact=True)
        )
    p.table("TANH", pieces, 8)


def atan(p: Printer) -> None:
    """atan x = atan q + atan((x - q) / (1 + q x)). Each q is near the middle of its piece,
    at a place where the arctangent is almost a multiple of pi's last place."""
    grid = mp.mpf(2) ** (2 - p.bits)
    turns = {}
    for j, low, high in p.binades(1 / 16, 12, 1):
        # Towards the lower end, where the result's last place may be half as large.
        aim = low + (0.33 if low in (1 / 8, 1 / 4) else 0.4) * (high - low)
        middle = mp.nint(mp.atan(aim) / grid)
        near = {
            p.rounded(mp.tan(n * grid)): n * grid for n in mp.arange(middle - 600, middle + 600)
        }
        turns[j % 16] = min((abs(mp.atan(q) - base), q) for q, base in near.items())[1]
    first = next(iter(turns))
    turns[first], turns[(first - 1) % 16] = 0, mp.tan(p.rounded(mp.pi / 2))
    p.pair("ATAN_PI", +mp.pi)
    p.array("ATAN_TURN", [turns[j] for j in range(16)])
    p.array("ATAN_BASE", [mp.atan(turns[j]) % mp.pi for j in range(16)])


def inverse_erfc(w: Real) -> Real:
    """Of e^-w."""
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) + w, mp.sqrt(w))


def quantile_ratio(w: Real) -> Real:
    """ndtri(p) / (2p - 1), where w = -log(4 p (1 - p))."""
    w = max(w, mp.mpf(1e-40))
    distance = mp.sqrt(-mp.expm1(-w))
    return inverse_erfc(w + mp.log(1 + distance)) * mp.sqrt(2) / distance


def ndtri(p: Printer) -> None:
    def slope(w: Real) -> Real:
        """ndtri's derivative, times 4 p (1 - p)."""
        return mp.exp(-w) / mp.npdf(quantile_ratio(w) * mp.sqrt(-mp.expm1(-w)))

    spans = p.binades(4, p.pick(128, 768), 1)
    pieces = {j: Piece(slope, a - 4, b - 4, (a + b) / 2 - 4) for j, a, b in spans}
    p.table("NDTRI_SLOPE", pieces, p.pick(9, 18))


def gamma(p: Printer) -> None:
    """In each table, some pieces correct Stirling's formula, in 1/x; others have the roots out."""
    root = mp.findroot(mp.digamma, 1.46)

    def stirling(v: Real) -> Real:
        v = max(v, mp.mpf(1e-15))
        return mp.loggamma(1 / v) + (1 / v - 0.5) * mp.log(v) + 1 / v - 0.5

    def rootless(q: Real) -> Real:
        q += mp.mpf(1e-40)
        return mp.loggamma(1 + q) / (q * (q - 1))

    pieces = {j: Piece(rootless, a - 1, b - 1, (a + b) / 2 - 1) for j, a, b in p.binades(0.5, 4, 2)}
    for j, a, b in p.binades(4, 8, 2):
        low = 1 / b if b < 8 else 0
        pieces[j] = Piece(stirling, low, 1 / a, p.rounded((low + 1 / a) / 2))
    p.table("LGAMMA", pieces, p.pick(6, 13))

    pieces = evenly(lambda v: -(mp.log(v) + mp.digamma(1 / v)) / v if v > 1e-20 else 0.5, 0, 1, 8)
    pieces |= evenly(lambda q: mp.digamma(1 + q) / (1 + q - root), 0, 1, 8, 8)
    p.table("DIGAMMA", pieces, p.pick(6, 12))
    p.pair("DIGAMMA_ROOT_LESS_1", root - 1)

    def cotangent(z: Real) -> Real:
        """pi cot(pi d) = 1/d - d cotangent(d^2)."""
        d = mp.sqrt(z + mp.mpf(1e-30))
        return (1 / d - mp.pi * mp.cot(mp.pi * d)) / d

    p.polynomial("COTANGENT", cotangent, 0.25, p.pick(7, 15))

    pieces = evenly(lambda v: (mp.psi(1, 1 / v) / v - 1) / v if v > 1e-20 else 0.5, 0, 1, 8)
    pieces |= evenly(lambda q: mp.psi(1, 1 + q), 0, 1, 8, 8)
    p.table("TRIGAMMA", pieces, p.pick(6, 12))

    def cosecant(z: Real) -> Real:
        """(pi / sin(pi d))^2 = 1/d^2 + cosecant(d^2)."""
        d = mp.sqrt(z + mp.mpf(1e-30))
        return (mp.pi / mp.sinpi(d)) ** 2 - 1 / d**2

    p.polynomial("COSECANT", cosecant, 0.25, p.pick(9, 17))


def sinc(p: Printer) -> None:
    def slope(z: Real) -> Real:
        """sinc's derivative is x slope(x^2)."""
        x = mp.sqrt(z + mp.mpf(1e-30))
        return (mp.cospi(x) - mp.sincpi(x)) / x**2

    p.polynomial("SINC_SLOPE", slope, 0.25, p.pick(5, 8))


def fresnel(p: Printer) -> None:
    def auxiliary(v: Real) -> Real:
        """g + i f, the amplitudes of the oscillation at x = 1/v."""
        if v < 1e-20:
            return mp.mpc(0)
        z = (1 - 1j) * mp.sqrt(mp.pi) / (2 * v)
        return (1 + 1j) / 2 * mp.exp(z * z) * mp.erfc(z)

    p.table("FRESNEL_F", evenly(lambda v: auxiliary(v).imag, 0, 1, 16), p.pick(5, 12))
    p.table("FRESNEL_G", evenly(lambda v: auxiliary(v).real, 0, 1, 16), p.pick(5, 12))
    for name, f, power in (("SINE", mp.fresnels, 3), ("COSINE", mp.fresnelc, 1)):

        def series(z: Real, f: Function = f, power: int = power) -> Real:
            x = mp.root(z + mp.mpf(1e-40), 4)
            return f(x) / x**power

        p.polynomial("FRESNEL_" + name, series, 1, p.pick(5, 9))


def gated_root(p: Printer, name: str, u: Function) -> None:
    """The derivative of x sigmoid(u) is sigmoid(u) times a factor. This prints v = x du/dx at the
    factor's root, in two parts, and the factor's slope in v there."""

    def v(x: Real) -> Real:
        return x * mp.diff(u, x)

    def factor(x: Real) -> Real:
        return 1 + v(x) * mp.sigmoid(-u(x))

    x = mp.findroot(factor, -1)
    p.array(name, [v(x), v(x) - p.rounded(v(x)), mp.diff(factor, x) / mp.diff(v, x)])


def sigmoid(p: Printer) -> None:
    gated_root(p, "SWISH_ROOT", lambda x: x)


def gelu(p: Printer) -> None:
    """The tables hold -gelu(-a) and gelu's derivative at -a, each times e^(a^2/2)."""

    def value(a: Real) -> Real:
        return a * mp.ncdf(-a) * mp.exp(a * a / 2)

    def slope(a: Real) -> Real:
        return mp.ncdf(-a) * mp.exp(a * a / 2) - a * mp.npdf(0)

    def table(name: str, f: Function, offset: Real, terms: int) -> None:
        spans = [(j, a - offset, b - offset) for j, a, b in p.binades(offset, 16 * offset, 2)]
        pieces = {j: Piece(f, a, b, p.tidy_centre(f, a, b), least=0.25) for j, a, b in spans}
        if not f(0):
            pieces[min(pieces)] = replace(pieces[min(pieces)], centre=0, exact=True)
        p.array(name + "_RANGE", [offset, 14.9 * offset])
        p.table(name, pieces, terms)

    table("GELU", value, p.pick(1, 3), p.pick(7, 15))
    table("GELU_SLOPE", slope, p.pick(1.5, 4), p.pick(7, 16))

    # The tanh form is x sigmoid(u). Both -u and x du/dx are c x (x^2 + d), given as c and d in two
    # parts each. The first part of d is short, so that it adds to x^2 with an error that is a real.
    grid, weight = p.pick(2**14, 2**39), mp.mpf("0.044715")
    for name, sign, w in ("GELU_EXPONENT", -1, weight), ("GELU_STEEPNESS", 1, 3 * weight):
        c, short = sign * mp.sqrt(8 / mp.pi) * w, mp.nint(grid / w) / grid
        p.array(name, [c, c - p.rounded(c), short, 1 / w - short])
    gated_root(p, "GELU_TANH_ROOT", lambda x: mp.sqrt(8 / mp.pi) * (x + weight * x**3))


def softplus(p: Printer) -> None:
    def curve(e: Real) -> Real:
        """log(1 + e) = e + e^2 curve(e)."""
        e += mp.mpf(1e-25)
        return (mp.log1p(e) - e) / e**2

    p.polynomial("SOFTPLUS_CURVE", curve, 1, p.pick(10, 21))


def print_header(source: str, script: Callable[[Printer], None]) -> None:
    print(f"/* Printed by {source}, which explains the numbers. */\n#pragma once\n")
    print('#include "math/basics.h"\n')
    for directive, bits in (("#if LANE_BITS == 32", 24), ("#else", 53)):
        print(directive)
        script(Printer(bits))
    print("#endif")


def main() -> None:
    scripts = tanh, atan, ndtri, gamma, sinc, fresnel, sigmoid, gelu, softplus
    print_header("piecewise.py", {f.__name__: f for f in scripts}[sys.argv[1]])


if __name__ == "__main__":
    main()
