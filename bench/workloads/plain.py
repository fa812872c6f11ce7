"""The programs, as people write them, with no thought for Lanewise.

Above each stands the maker of its arguments. `n` counts what the program works on: options, pairs,
cells, pixels or rows.
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special

from workloads.workload import Maker, Program, Workload

WORKLOADS: dict[str, Workload] = {}


def workload(make: Maker, is_held_out: bool = False) -> Callable[[Program], Program]:
    def register(program: Program) -> Program:
        WORKLOADS[program.__name__] = Workload(program, make, is_held_out)
        return program

    return register


def square(n):
    return math.isqrt(n), math.isqrt(n)


def rows_of(n, longest):
    length = min(longest, math.isqrt(n))
    return n // length, length


def options(n, rng):
    spot, strike = rng.uniform(50, 150, (2, n))
    return spot, strike, rng.uniform(0.1, 3, n), 0.03, rng.uniform(0.1, 0.6, n)


@workload(options)
def black_scholes(spot, strike, years, rate, sigma):
    d1 = (np.log(spot / strike) + (rate + 0.5 * sigma**2) * years) / (sigma * np.sqrt(years))
    d2 = d1 - sigma * np.sqrt(years)
    discounted = strike * np.exp(-rate * years)
    call = spot * special.ndtr(d1) - discounted * special.ndtr(d2)
    put = discounted * special.ndtr(-d2) - spot * special.ndtr(-d1)
    return call, put


def point_clouds(n, rng):
    return tuple(rng.random((count, 3)) for count in rows_of(n, 1000))


@workload(point_clouds)
def nearest_neighbour(queries, points):
    distances = np.sqrt(((queries[:, None, :] - points[None, :, :]) ** 2).sum(axis=-1))
    return distances.argmin(axis=1), distances.min(axis=1)


def samples_and_components(n, rng):
    k = 8
    return rng.normal(0, 3, n // k), np.full(k, 1 / k), np.linspace(-4, 4, k), rng.uniform(1, 2, k)


@workload(samples_and_components)
def gaussian_mixture(x, weights, means, sigmas):
    z = (x[:, None] - means) / sigmas
    log_p = np.log(weights) - 0.5 * z**2 - np.log(sigmas) - 0.5 * math.log(2 * np.pi)
    log_total = special.logsumexp(log_p, axis=1, keepdims=True)
    shares = np.exp(log_p - log_total)
    d_means = (shares * z / sigmas).sum(axis=0)
    d_sigmas = (shares * (z**2 - 1) / sigmas).sum(axis=0)
    return log_total.sum(), d_means, d_sigmas


def counts(n, rng):
    return rng.standard_normal(n), rng.poisson(4, n).astype(float), 1.2, 0.3, 2.5


@workload(counts)
def negative_binomial(x, y, intercept, slope, r):
    mu = np.exp(intercept + slope * x)
    log_p = (
        special.gammaln(y + r)
        - special.gammaln(y + 1)
        - math.lgamma(r)
        + r * np.log(r / (r + mu))
        + y * np.log(mu / (r + mu))
    )
    score = r * (y - mu) / (r + mu)
    return -np.sum(log_p), -np.sum(score), -np.sum(score * x)


def attention_scores(n, rng):
    shape = rows_of(n, 512)
    return 8 * rng.standard_normal(shape, np.float32), np.arange(shape[1]) < 0.9 * shape[1]


@workload(attention_scores)
def masked_softmax(scores, mask):
    scores = np.where(mask, scores / math.sqrt(64), -1e9)
    e = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return e / np.sum(e, axis=-1, keepdims=True)


def hidden_states(n, rng):
    shape = rows_of(n, 768)
    return rng.standard_normal(shape, np.float32), *rng.random((2, shape[1]), np.float32)


@workload(hidden_states)
def layer_norm_gelu(x, gain, bias):
    mean = np.mean(x, axis=-1, keepdims=True)
    variance = np.var(x, axis=-1, keepdims=True)
    h = gain * (x - mean) / np.sqrt(variance + 1e-5) + bias
    return 0.5 * h * (1 + np.tanh(math.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))


def parameters(n, rng):
    p, g, m, v = (rng.standard_normal(n, np.float32) for _ in range(4))
    return p, g, m, v * v, 10


@workload(parameters)
def adam(p, g, m, v, t):
    rate, beta1, beta2, eps = 1e-3, 0.9, 0.999, 1e-8
    m *= beta1
    m += (1 - beta1) * g
    v *= beta2
    v += (1 - beta2) * g**2
    m_hat = m / (1 - beta1**t)
    v_hat = v / (1 - beta2**t)
    p -= rate * m_hat / (np.sqrt(v_hat) + eps)
    return p, m, v


def plate(n, rng):
    return rng.uniform(0, 100, square(n)), 0.2


@workload(plate)
def heat_equation(u, alpha):
    new = u.copy()
    new[1:-1, 1:-1] = u[1:-1, 1:-1] + alpha * (
        u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
    )
    return new


def concentrations(n, rng):
    return rng.uniform(0.5, 1, square(n)), rng.uniform(0, 0.3, square(n)), 0.035, 0.065


@workload(concentrations)
def gray_scott(u, v, feed, kill):
    def laplacian(a):
        return np.roll(a, 1, 0) + np.roll(a, -1, 0) + np.roll(a, 1, 1) + np.roll(a, -1, 1) - 4 * a

    reaction = u * v**2
    du = 0.16 * laplacian(u) - reaction + feed * (1 - u)
    dv = 0.08 * laplacian(v) + reaction - (feed + kill) * v
    return u + du, v + dv


def bodies(n, rng):
    count = math.isqrt(n)
    return *rng.standard_normal((2, count, 3)), rng.uniform(0.5, 2, count) / count, 0.01


@workload(bodies)
def n_body(position, velocity, mass, dt):
    offset = position[None, :, :] - position[:, None, :]
    inverse_cube = (np.sum(offset**2, axis=-1) + 0.01) ** -1.5
    acceleration = np.sum(offset * (mass * inverse_cube)[:, :, None], axis=1)
    velocity = velocity + dt * acceleration
    return position + dt * velocity, velocity


def photograph(n, rng):
    return (rng.integers(0, 256, (*square(n), 3), np.uint8),)


@workload(photograph)
def rgb_to_ycbcr(image):
    rgb = image.astype(np.float32)
    r, g, b = rgb[..., 0], rgb[..., 1], rgb[..., 2]
    y = 0.299 * r + 0.587 * g + 0.114 * b
    cb = 128 - 0.168736 * r - 0.331264 * g + 0.5 * b
    cr = 128 + 0.5 * r - 0.418688 * g - 0.081312 * b
    return np.clip(np.round(np.stack([y, cb, cr], axis=-1)), 0, 255).astype(np.uint8)


def observations(n, rng):
    ranges = {"celsius": (-20, 40), "humidity": (5, 100), "u": (-15, 15), "v": (-15, 15)}
    return (pd.DataFrame({name: rng.uniform(*ends, n) for name, ends in ranges.items()}),)


@workload(observations)
def weather_pandas(df):
    t = df["celsius"]
    gamma = np.log(df["humidity"] / 100) + 17.625 * t / (243.04 + t)
    speed = 3.6 * np.sqrt(df["u"] ** 2 + df["v"] ** 2)
    chill = 13.12 + 0.6215 * t + (0.3965 * t - 11.37) * speed**0.16
    return pd.DataFrame(
        {
            "dew_point": 243.04 * gamma / (17.625 - gamma),
            "direction": (270 - np.degrees(np.arctan2(df["v"], df["u"]))) % 360,
            "feels_like": np.where((t < 10) & (speed > 4.8), chill, t),
        }
    )


def atmosphere(n, rng):
    levels = np.linspace(1000, 300, 10, dtype=np.float32)
    shape = (len(levels), *square(n // len(levels)))

    def field(low, high):
        values = rng.uniform(low, high, shape).astype(np.float32)
        return xr.DataArray(values, {"level": levels}, ("level", "lat", "lon"))

    return field(230, 300), field(1e-4, 1e-2), xr.DataArray(levels, {"level": levels}, "level")


@workload(atmosphere)
def weather_xarray(kelvin, specific_humidity, pressure):
    mixing_ratio = specific_humidity / (1 - specific_humidity)
    vapour = mixing_ratio * pressure / (0.622 + mixing_ratio)
    saturation = 6.112 * np.exp(17.67 * (kelvin - 273.15) / (kelvin - 29.65))
    humidity = (100 * vapour / saturation).clip(0, 100)
    theta = kelvin * (1000 / pressure) ** 0.286
    return humidity, theta * np.exp(2.5e6 * mixing_ratio / (1004 * kelvin))


def journeys(n, rng):
    return tuple(rng.uniform(-limit, limit, n) for limit in (80, 180, 80, 180))


@workload(journeys)
def haversine(lat1, lon1, lat2, lon2):
    lat1, lon1, lat2, lon2 = map(np.radians, (lat1, lon1, lat2, lon2))
    a = np.sin((lat2 - lat1) / 2) ** 2
    a += np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371 * np.arcsin(np.sqrt(a))


def orbits(n, rng):
    return rng.uniform(0, 2 * np.pi, n), rng.uniform(0, 0.6, n), rng.uniform(0.4, 30, n)


@workload(orbits)
def kepler(mean_anomaly, e, axis):
    anomaly = mean_anomaly
    for _ in range(4):
        anomaly = anomaly - (anomaly - e * np.sin(anomaly) - mean_anomaly) / (
            1 - e * np.cos(anomaly)
        )
    return axis * (np.cos(anomaly) - e), axis * np.sqrt(1 - e**2) * np.sin(anomaly)


def satellite_scenes(n, rng):
    shape = (12, *square(n // 12))
    red, infrared = rng.integers(100, 10000, (2, *shape), np.uint16)
    cloudy = rng.random(shape) < 0.3
    cloudy[0] = False
    return red, infrared, cloudy


@workload(satellite_scenes)
def vegetation_index(red, infrared, cloudy):
    red, infrared = red.astype(np.float64) / 10000, infrared.astype(np.float64) / 10000
    ndvi = np.where(cloudy, np.nan, (infrared - red) / (infrared + red))
    return np.nanmean(ndvi, axis=0), np.nanmax(ndvi, axis=0)


# The rest are held out: nothing may be tuned for them.


def detections(n, rng):
    def boxes(count):
        corner = rng.uniform(0, 500, (count, 2))
        return np.hstack([corner, corner + rng.uniform(20, 200, (count, 2))]).astype(np.float32)

    return tuple(map(boxes, rows_of(n, 200)))


@workload(detections, is_held_out=True)
def box_overlaps(anchors, objects):
    top_left = np.maximum(anchors[:, None, :2], objects[None, :, :2])
    bottom_right = np.minimum(anchors[:, None, 2:], objects[None, :, 2:])
    size = np.clip(bottom_right - top_left, 0, None)
    shared = size[..., 0] * size[..., 1]
    anchor_area = (anchors[:, 2] - anchors[:, 0]) * (anchors[:, 3] - anchors[:, 1])
    object_area = (objects[:, 2] - objects[:, 0]) * (objects[:, 3] - objects[:, 1])
    overlap = shared / (anchor_area[:, None] + object_area[None, :] - shared)
    return overlap, np.max(overlap, axis=1)


def neurons(n, rng):
    return rng.uniform(-80, 30, n), *rng.uniform(0.05, 0.95, (3, n)), rng.uniform(0, 15, n), 0.01


@workload(neurons, is_held_out=True)
def hodgkin_huxley(v, m, h, n, current, dt):
    alpha_m = 0.1 * (v + 40) / (1 - np.exp(-(v + 40) / 10))
    beta_m = 4 * np.exp(-(v + 65) / 18)
    alpha_h = 0.07 * np.exp(-(v + 65) / 20)
    beta_h = 1 / (1 + np.exp(-(v + 35) / 10))
    alpha_n = 0.01 * (v + 55) / (1 - np.exp(-(v + 55) / 10))
    beta_n = 0.125 * np.exp(-(v + 65) / 80)
    ions = 120 * m**3 * h * (v - 50) + 36 * n**4 * (v + 77) + 0.3 * (v + 54.4)
    return (
        v + dt * (current - ions),
        m + dt * (alpha_m * (1 - m) - beta_m * m),
        h + dt * (alpha_h * (1 - h) - beta_h * h),
        n + dt * (alpha_n * (1 - n) - beta_n * n),
    )


def recording(n, rng):
    return rng.normal(0, 6000, (n // 2, 2)).clip(-32768, 32767).astype(np.int16), -20.0, 4.0


@workload(recording, is_held_out=True)
def audio_compressor(samples, threshold, ratio):
    x = samples.astype(np.float32) / 32768
    level = 20 * np.log10(np.max(np.abs(x), axis=1, keepdims=True) + 1e-6)
    gain = np.where(level > threshold, (threshold - level) * (1 - 1 / ratio), 0) + 6
    y = np.tanh(x * 10 ** (gain / 20))
    return y, np.sqrt(np.mean(y**2))


def read_counts(n, rng):
    genes, samples = n // 24, 24
    return rng.poisson(rng.lognormal(4, 1, (genes, 1)), (genes, samples)), samples // 2


@workload(read_counts, is_held_out=True)
def gene_expression(counts, cases):
    levels = np.log2(counts / counts.sum(axis=0) * 1e6 + 1)
    sick, healthy = levels[:, :cases], levels[:, cases:]
    change = sick.mean(axis=1) - healthy.mean(axis=1)
    spread = np.var(sick, axis=1, ddof=1) / sick.shape[1]
    spread += np.var(healthy, axis=1, ddof=1) / healthy.shape[1]
    return change, change / np.sqrt(spread)
