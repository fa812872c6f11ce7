"""The programs with their elementwise parts in numexpr, and the rest in NumPy. Those that need a
special function are missing, since numexpr has none."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numexpr import evaluate

from workloads.workload import unlabelled


@cache
def with_named_constants(text: str) -> tuple[str, dict[str, Any]]:
    constants = {}

    def named(match: re.Match[str]) -> str:
        name = f"constant_{match.start()}"
        constants[name] = np.array(match[0], np.float32)
        return name

    return re.sub(r"\d+\.\d+(e-?\d+)?", named, text), constants


def in_float32(text, out=None, **arrays):
    """A literal with a point is float64 to numexpr, and would widen the whole formula."""
    text, constants = with_named_constants(text)
    return evaluate(text, arrays | constants, out=out)


def by_axis(first, second):
    """Every pair of two sets of points, as names for their coordinates."""
    columns, rows = first.T.copy()[:, :, None], second.T.copy()
    return dict(zip(("x1", "y1", "z1", "x2", "y2", "z2"), (*columns, *rows), strict=True))


def nearest_neighbour(queries, points):
    text = "sqrt((x1 - x2)**2 + (y1 - y2)**2 + (z1 - z2)**2)"
    distances = evaluate(text, by_axis(queries, points))
    return distances.argmin(axis=1), distances.min(axis=1)


def gaussian_mixture(x, weights, means, sigmas):
    offsets = np.log(weights / sigmas) - 0.5 * np.log(2 * np.pi)
    z = evaluate("(x - m) / s", {"x": x, "m": means[:, None], "s": sigmas[:, None]})
    log_p = evaluate("offsets - 0.5 * z**2", {"offsets": offsets[:, None], "z": z})
    top = log_p.max(axis=0)
    p = evaluate("exp(log_p - top)")
    scale = p.sum(axis=0)
    d_means = evaluate("p / scale * z").sum(axis=1)
    d_sigmas = evaluate("p / scale * (z**2 - 1)").sum(axis=1)
    return (top + np.log(scale)).sum(), d_means / sigmas, d_sigmas / sigmas


def masked_softmax(scores, mask):
    x = in_float32("where(mask, scores / 8.0, -1.0e9)", mask=mask, scores=scores)
    in_float32("exp(x - top)", x, x=x, top=x.max(axis=-1, keepdims=True))
    return in_float32("x / total", x, x=x, total=x.sum(axis=-1, keepdims=True))


def layer_norm_gelu(x, gain, bias):
    mean = x.mean(axis=-1, keepdims=True)
    scale = 1 / np.sqrt(x.var(axis=-1, keepdims=True, mean=mean) + 1e-5)
    h = in_float32("gain * (x - m) * s + bias", gain=gain, x=x, m=mean, s=scale, bias=bias)
    return in_float32("0.5 * h * (1.0 + tanh(0.7978845608 * (h + 0.044715 * h**3)))", h, h=h)


def adam(p, g, m, v, t):
    in_float32("0.9 * m + 0.1 * g", m, m=m, g=g)
    in_float32("0.999 * v + 0.001 * g**2", v, v=v, g=g)
    a, b = np.float32(1e-3 / (1 - 0.9**t)), np.float32(1 / (1 - 0.999**t))
    return in_float32("p - a * m / (sqrt(b * v) + 1.0e-8)", p, p=p, m=m, v=v, a=a, b=b), m, v


def neighbours(a):
    return {"n": a[:-2, 1:-1], "s": a[2:, 1:-1], "w": a[1:-1, :-2], "e": a[1:-1, 2:]}


def heat_equation(u, alpha):
    new, names = u.copy(), neighbours(u) | {"u": u[1:-1, 1:-1], "alpha": alpha}
    evaluate("u + alpha * (n + s + w + e - 4 * u)", names, out=new[1:-1, 1:-1])
    return new


def gray_scott(u, v, feed, kill):
    names = {"u": u, "v": v, "feed": feed, "kill": kill}
    around_u, around_v = (names | neighbours(np.pad(a, 1, "wrap")) for a in (u, v))
    return (
        evaluate("u + 0.16 * (n + s + w + e - 4 * u) - u * v**2 + feed * (1 - u)", around_u),
        evaluate("v + 0.08 * (n + s + w + e - 4 * v) + u * v**2 - (feed + kill) * v", around_v),
    )


def n_body(position, velocity, mass, dt):
    text = "mass * ((x1 - x2)**2 + (y1 - y2)**2 + (z1 - z2)**2 + 0.01)**-1.5"
    names = by_axis(position, position) | {"mass": mass}
    names["pull"] = evaluate(text, names)
    forces = [evaluate(f"pull * ({axis}2 - {axis}1)", names).sum(axis=1) for axis in "xyz"]
    velocity = velocity + dt * np.stack(forces, axis=-1)
    return position + dt * velocity, velocity


def rgb_to_ycbcr(image):
    r, g, b = (image[..., i].astype(np.float32) for i in range(3))
    out = np.empty_like(image)
    channels = (
        "0.5 + 0.299 * r + 0.587 * g + 0.114 * b",
        "128.5 - 0.168736 * r - 0.331264 * g + 0.5 * b",
        "128.5 + 0.5 * r - 0.418688 * g - 0.081312 * b",
    )
    for i, text in enumerate(channels):
        out[..., i] = in_float32(text, r=r, g=g, b=b).clip(0, 255)
    return out


def weather_pandas(df):
    gamma = evaluate("log(humidity / 100) + 17.625 * celsius / (243.04 + celsius)", df)
    names = {"t": df["celsius"], "speed": evaluate("3.6 * sqrt(u**2 + v**2)", df)}
    chill = "13.12 + 0.6215 * t + (0.3965 * t - 11.37) * speed**0.16"
    return (
        evaluate("243.04 * gamma / (17.625 - gamma)", {"gamma": gamma}),
        evaluate(f"(270 - {180 / np.pi} * arctan2(v, u)) % 360", df),
        evaluate(f"where((t < 10) & (speed > 4.8), {chill}, t)", names),
    )


def weather_xarray(kelvin, specific_humidity, pressure):
    w = in_float32("q / (1.0 - q)", q=specific_humidity)
    text = "100.0 * w * p / (0.622 + w) / (6.112 * exp(17.67 * (t - 273.15) / (t - 29.65)))"
    humidity = in_float32(text, w=w, p=pressure, t=kelvin)
    lift = (1000 / pressure) ** 0.286
    theta = in_float32("t * lift * exp(2.5e6 * w / (1004.0 * t))", t=kelvin, lift=lift, w=w)
    return humidity.clip(0, 100, out=humidity), theta


def haversine(lat1, lon1, lat2, lon2):
    k = np.pi / 180
    along = f"cos(lat1 * {k}) * cos(lat2 * {k}) * sin((lon2 - lon1) * {k / 2})**2"
    return evaluate(f"2 * 6371 * arcsin(sqrt(sin((lat2 - lat1) * {k / 2})**2 + {along}))")


def kepler(mean_anomaly, e, axis):
    names = {"a": mean_anomaly, "mean": mean_anomaly, "e": e, "axis": axis}
    for _ in range(4):
        names["a"] = evaluate("a - (a - e * sin(a) - mean) / (1 - e * cos(a))", names)
    return evaluate("axis * (cos(a) - e)", names), evaluate("axis * sqrt(1 - e**2) * sin(a)", names)


def vegetation_index(red, infrared, cloudy):
    names = {"r": red, "n": infrared, "cloudy": cloudy, "nan": np.nan}
    ndvi = evaluate("where(cloudy, nan, 1.0 * (n - r) / (n + r))", names)
    return np.nanmean(ndvi, axis=0), np.nanmax(ndvi, axis=0)


def greater_of(a: str, b: str) -> str:
    """numexpr's own maximum and minimum would widen float32."""
    return f"where({a} > {b}, {a}, {b})"


def box_overlaps(anchors, objects):
    columns, rows = anchors.T.copy()[:, :, None], objects.T.copy()
    sides = dict(zip("l1 t1 r1 b1 l2 t2 r2 b2".split(), (*columns, *rows), strict=True))
    w = evaluate(f"where(r1 < r2, r1, r2) - {greater_of('l1', 'l2')}", sides)
    h = evaluate(f"where(b1 < b2, b1, b2) - {greater_of('t1', 't2')}", sides)
    shared = in_float32(f"{greater_of('w', '0.0')} * {greater_of('h', '0.0')}", w, w=w, h=h)
    first, second = ((box[2] - box[0]) * (box[3] - box[1]) for box in (columns, rows))
    overlap = in_float32("s / (first + second - s)", shared, s=shared, first=first, second=second)
    return overlap, overlap.max(axis=1)


def hodgkin_huxley(v, m, h, n, current, dt):
    def gate(x, alpha, beta):
        return evaluate(f"x + dt * ({alpha} * (1 - x) - {beta} * x)", {"x": x, "v": v, "dt": dt})

    ions = "120 * m**3 * h * (v - 50) + 36 * n**4 * (v + 77) + 0.3 * (v + 54.4)"
    names = {"v": v, "m": m, "h": h, "n": n, "current": current, "dt": dt}
    return (
        evaluate(f"v + dt * (current - ({ions}))", names),
        gate(m, "0.1 * (v + 40) / (1 - exp(-(v + 40) / 10))", "4 * exp(-(v + 65) / 18)"),
        gate(h, "0.07 * exp(-(v + 65) / 20)", "1 / (1 + exp(-(v + 35) / 10))"),
        gate(n, "0.01 * (v + 55) / (1 - exp(-(v + 55) / 10))", "0.125 * exp(-(v + 65) / 80)"),
    )


def audio_compressor(samples, threshold, ratio):
    x = samples.astype(np.float32)
    peak = greater_of("abs(left)", "abs(right)")
    level = in_float32(f"20.0 * log10({peak} / 32768.0 + 1.0e-6)", left=x[:, 0], right=x[:, 1])
    text = f"10.0 ** (((knee - {greater_of('level', 'knee')}) * slope + 6.0) / 20.0) / 32768.0"
    knee, slope = np.float32(threshold), np.float32(1 - 1 / ratio)
    factor = in_float32(text, level, level=level, knee=knee, slope=slope)
    y = in_float32("tanh(x * factor)", x, x=x, factor=factor[:, None])
    return y, np.sqrt(np.mean(y**2))


def gene_expression(counts, cases):
    levels = evaluate("log2(counts * scale + 1)", {"counts": counts, "scale": 1e6 / counts.sum(0)})
    groups = levels[:, :cases], levels[:, cases:]
    change = groups[0].mean(axis=1) - groups[1].mean(axis=1)
    return change, change / np.sqrt(sum(g.var(axis=1, ddof=1) / g.shape[1] for g in groups))


def prepared(name: str, inputs: tuple[Any, ...]) -> Callable[[], Any] | None:
    program = globals().get(name)
    return partial(program, *unlabelled(inputs, np.copy)) if program else None


def warm_up() -> None:
    evaluate("x + 1", {"x": np.ones(100_000)})
