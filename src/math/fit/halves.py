#!/usr/bin/env python3
"""Prints halves.h: one array for each short form of src/math/halves.h.

A plain fit rounds a few of the 131,072 inputs wrongly. So each comes with moves, which change its
curve by about an f32's last place, and nudge.c walks along them until no input is wrong.
"""

import contextlib
import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
from piecewise import Function, Printer, Real, print_header
from weighted import chebyshev_nodes, least_squares, scalar

STEP = 2**-24


@dataclass
class Fit:
    centre: list[Real]
    moves: list[list[Real]]

    def __add__(self, other: "Fit") -> "Fit":
        """One array after the other."""
        moves = [move + [0] * len(other.centre) for move in self.moves]
        moves += [[0] * len(self.centre) + move for move in other.moves]
        return Fit(self.centre + other.centre, moves)

    def rewritten(self, rewrite: Callable[[list[Real]], list[Real]]) -> "Fit":
        """In other terms. Moves are kept so short that their sums stay near the curve."""
        centre, moves = rewrite(self.centre), []
        for move in self.moves:
            share = min(1, 2**-13 / mp.norm(move, mp.inf))
            moved = rewrite([c + share * m for c, m in zip(self.centre, move, strict=True)])
            moves.append([m - c for c, m in zip(centre, moved, strict=True)])
        return Fit(centre, moves)


def constant(value: Real) -> Fit:
    return Fit([value], [[STEP * value]])


def curve(f: Function, low: Real, high: Real, terms: int, below: int = 0, less: int = 0) -> Fit:
    """A polynomial near f - less, or one over another that has so many terms. The error is relative
    to f. Each move adds a Chebyshev polynomial to it."""
    count = terms + max(below - 1, 0)
    nodes = chebyshev_nodes(low, high, 4 * count)
    divisors = [mp.mpf(1)] * len(nodes)
    for _ in range(4 if below else 1):  # as in weighted.ratio; the divisor's first term is 1
        points = [(x, f(x), d) for x, d in zip(nodes, divisors, strict=True)]
        columns = [[x**i / (y * d) for x, y, d in points] for i in range(terms)]
        columns += [[-(x**i) / d for x, _, d in points] for i in range(1, below)]
        found = least_squares(columns, [(1 - less / y) / d for _, y, d in points])
        divisors = [mp.polyval([1, *found[terms:]][::-1], x) for x in nodes]
    places = chebyshev_nodes(-1, 1, len(nodes))
    moves = [least_squares(columns, [STEP * mp.chebyt(j, t) for t in places]) for j in range(count)]
    if not below:
        return Fit(found, moves)
    return Fit([*found[:terms], 1, *found[terms:]], [[*m[:terms], 0, *m[terms:]] for m in moves])


def odd(f: Function) -> Function:
    """f(x) = x odd(f)(x^2)"""
    return lambda square: f(mp.sqrt(square)) / mp.sqrt(square)


def log_slope(m: Real) -> Real:
    return mp.log(m) / (m - 1)


def plain_log(unit: Real) -> Fit:
    """unit log(2^k m) = k OCTAVE + (m - 1) TOP(m) / BOTTOM(m), where TOP is monic. The array holds
    TOP, BOTTOM and OCTAVE."""
    ratio = curve(lambda m: unit * log_slope(m), 1, 2, 3, 4)
    return ratio.rewritten(lambda c: [t / c[2] for t in c[:2] + c[3:]]) + constant(unit * mp.ln2)


def factored(f: Function, low: Real, high: Real, term: Real, unit: Real = 1) -> Fit:
    """unit f = FACTOR TOP / BOTTOM, with both monic, and unit term = FACTOR TERM. The array holds
    TOP, BOTTOM, FACTOR and TERM. The factor comes last and rounds once more, which gives each
    result that is all but a tie a fresh chance at every step."""

    def monic(c: list[Real]) -> list[Real]:
        top, bottom = c[:3], c[3:7]
        factor = top[-1] / bottom[-1]
        lower = [t / part[-1] for part in (top, bottom) for t in part[:-1]]
        return [*lower, unit * factor, c[7] / factor]

    return (curve(f, low, high, 3, 4) + constant(term)).rewritten(monic)


def log1p_slope(f: Real) -> Real:
    return mp.log1p(f / 1.5) / f


def fits() -> dict[str, Fit]:
    reach = 0.347  # half of ln 2
    # sin r = r + r SINE(r^2)
    sine = curve(odd(mp.sin), 0, 1.58**2, 5, less=1)
    # cosh r = EVEN(r^2), and then sinh r = r ODD(r^2)
    even = curve(lambda square: mp.cosh(mp.sqrt(square)), 0, reach**2, 3)
    hyperbolic = even + curve(odd(mp.sinh), 0, reach**2, 3)
    return {
        "log": plain_log(1),
        "log2": plain_log(1 / mp.ln2),
        "log10": factored(log_slope, 1, 2, mp.ln2, 1 / mp.ln10),
        "log1p": factored(log1p_slope, -0.5, 0.5, mp.ln2),
        "atanh": factored(log1p_slope, -0.5, 0.5, mp.ln2, 0.5),
        "exp": curve(mp.exp, -reach, reach, 6, less=1),
        "exp2": curve(lambda r: 2**r, -0.5, 0.5, 6, less=1),
        "expm1": curve(lambda r: mp.expm1(r) / r, -reach, reach, 6),
        "sinh": hyperbolic,
        "cosh": hyperbolic,
        "tanh": curve(odd(mp.tanh), 0, 4.6**2, 4, 4),
        "sin": sine,
        "cos": sine,
        "acos": curve(lambda a: mp.acos(a) / mp.sqrt(1 - a), 0, 1, 8) + constant(mp.pi),
        "atan": factored(odd(mp.atan), 0, 1, mp.pi / 2),
        "cbrt": curve(lambda e: 1 / mp.cbrt(1 - e), -0.134, 0.114, 5),
    }


def print_arrays(p: Printer, arrays: dict[str, list[Real]]) -> None:
    scalar(p, "FORM_LN_2", mp.ln2)
    most = mp.floor(mp.pi * 2**22) / 2**22  # with both parts positive, a zero keeps its sign
    p.array("FORM_PI", [most, mp.pi - most])
    # 1 / (2 pi) as a string of words, after enough zeros for the least huge angle.
    with mp.workprec(700):
        words = [int(mp.ldexp(1 / (2 * mp.pi), 32 * i - 16)) % 2**32 for i in range(1, 19)]
    print("enum { TURN_BITS_PADDING = 16 };")
    print(f"static const word TURN_BITS[] = {{{', '.join(f'{w}U' for w in words)}}};")
    for name, values in arrays.items():
        p.array(f"{name.upper()}_FORM", values)


def nudged(name: str, fit: Fit, folder: Path) -> list[Real]:
    array, built = f"{name.upper()}_FORM", folder / f"{name}.so"
    flags = "-O2 -march=native -ffp-contract=off -fno-math-errno -shared -fPIC -DLANE_BITS=32"
    names = [f"-DFIT={array}", f"-DFORM={name}_half", f"-DEXACT={name}"]
    paths = [f"-I{folder}", "-I../..", "-I../../../include", "nudge.c", "-o", str(built)]
    subprocess.run(["cc", *flags.split(), *names, *paths, "-lm"], check=True)
    library = ctypes.CDLL(str(built))
    row = ctypes.c_double * len(fit.centre)
    moves = (row * len(fit.moves))(*(row(*move) for move in fit.moves))
    library.search.restype = ctypes.c_bool
    if not library.search(row(*fit.centre), moves, len(moves)):
        sys.exit(f"{name}_half still rounds some input wrongly. Another term or a factor may help.")
    return list((ctypes.c_float * len(fit.centre)).in_dll(library, array))


def halves(p: Printer) -> None:
    if p.bits != 24:
        return
    starts = fits()
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "math/fit/halves.h")
        draft.parent.mkdir(parents=True)
        with draft.open("w") as file, contextlib.redirect_stdout(file):
            print_arrays(p, {name: fit.centre for name, fit in starts.items()})
        draft.write_text(draft.read_text().replace("static const ", ""))
        print_arrays(p, {name: nudged(name, fit, Path(folder)) for name, fit in starts.items()})


if __name__ == "__main__":
    print_header("halves.py", halves)
