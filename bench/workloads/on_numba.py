"""The programs as loops for numba. Constants beside float32 are cast, or they would widen it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit, prange

from workloads.workload import unlabelled

loops = njit(fastmath=True, parallel=True, error_model="numpy", cache=True)
f32 = np.float32


@loops
def black_scholes(spot, strike, years, rate, sigma):
    call, put = np.empty_like(spot), np.empty_like(spot)
    for i in prange(len(spot)):
        spread = sigma[i] * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + 0.5 * sigma[i] ** 2) * years[i]) / spread
        n1 = 0.5 + 0.5 * math.erf(d1 / math.sqrt(2))
        n2 = 0.5 + 0.5 * math.erf((d1 - spread) / math.sqrt(2))
        discounted = strike[i] * math.exp(-rate * years[i])
        call[i] = spot[i] * n1 - discounted * n2
        put[i] = discounted * (1 - n2) - spot[i] * (1 - n1)
    return call, put


@loops
def nearest_neighbour(queries, points):
    index, distance = np.empty(len(queries), np.int64), np.empty(len(queries))
    for i in prange(len(queries)):
        x, y, z = queries[i, 0], queries[i, 1], queries[i, 2]
        nearest, least = 0, 1e300
        for j in range(len(points)):
            squared = (x - points[j, 0]) ** 2 + (y - points[j, 1]) ** 2 + (z - points[j, 2]) ** 2
            if squared < least:
                nearest, least = j, squared
        index[i], distance[i] = nearest, math.sqrt(least)
    return index, distance


@loops
def gaussian_mixture(x, weights, means, sigmas):
    blocks, k = 16, len(means)
    offsets = np.empty(k)
    for j in range(k):
        offsets[j] = math.log(weights[j] / sigmas[j]) - 0.5 * math.log(2 * np.pi)
    total, partials = 0.0, np.empty((blocks, 2, k))
    for block in prange(blocks):
        z, p, sums = np.empty(k), np.empty(k), np.zeros((2, k))
        for i in range(block * len(x) // blocks, (block + 1) * len(x) // blocks):
            top, scale = -1e300, 0.0
            for j in range(k):
                z[j] = (x[i] - means[j]) / sigmas[j]
                p[j] = offsets[j] - 0.5 * z[j] ** 2
                top = max(top, p[j])
            for j in range(k):
                p[j] = math.exp(p[j] - top)
                scale += p[j]
            total += top + math.log(scale)
            for j in range(k):
                sums[0, j] += p[j] / scale * z[j]
                sums[1, j] += p[j] / scale * (z[j] ** 2 - 1)
        partials[block] = sums
    gradients = partials.sum(axis=0)
    for j in range(k):
        gradients[0, j] /= sigmas[j]
        gradients[1, j] /= sigmas[j]
    return total, gradients[0], gradients[1]


@loops
def negative_binomial(x, y, intercept, slope, r):
    total, d_intercept, d_slope = len(x) * math.lgamma(r), 0.0, 0.0
    for i in prange(len(x)):
        mu = math.exp(intercept + slope * x[i])
        ways = math.lgamma(y[i] + r) - math.lgamma(y[i] + 1)
        total -= ways + r * math.log(r / (r + mu)) + y[i] * math.log(mu / (r + mu))
        score = r * (y[i] - mu) / (r + mu)
        d_intercept -= score
        d_slope -= score * x[i]
    return total, d_intercept, d_slope


@loops
def masked_softmax(scores, mask):
    out = np.empty_like(scores)
    for i in prange(len(scores)):
        top, total = f32(-1e9), f32(0)
        for j in range(len(mask)):
            out[i, j] = scores[i, j] / f32(8) if mask[j] else f32(-1e9)
            top = max(top, out[i, j])
        for j in range(len(mask)):
            out[i, j] = math.exp(out[i, j] - top)
            total += out[i, j]
        for j in range(len(mask)):
            out[i, j] /= total
    return out


@loops
def layer_norm_gelu(x, gain, bias):
    out, length = np.empty_like(x), len(gain)
    for i in prange(len(x)):
        total, squares = f32(0), f32(0)
        for j in range(length):
            total += x[i, j]
        mean = total / f32(length)
        for j in range(length):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = f32(1 / math.sqrt(squares / length + 1e-5))
        for j in range(length):
            h = gain[j] * (x[i, j] - mean) * scale + bias[j]
            inner = f32(math.sqrt(2 / np.pi)) * (h + f32(0.044715) * h * h * h)
            out[i, j] = f32(0.5) * h * (f32(1) + math.tanh(inner))
    return out


@loops
def adam(p, g, m, v, t):
    step, correction = f32(1e-3 / (1 - 0.9**t)), f32(1 / (1 - 0.999**t))
    for i in prange(len(p)):
        first = f32(0.9) * m[i] + f32(0.1) * g[i]
        second = f32(0.999) * v[i] + f32(0.001) * g[i] * g[i]
        m[i], v[i] = first, second
        p[i] -= step * first / (math.sqrt(second * correction) + f32(1e-8))
    return p, m, v


@loops
def heat_equation(u, alpha):
    new = np.empty_like(u)
    rows, columns = u.shape
    for j in range(columns):
        new[0, j], new[-1, j] = u[0, j], u[-1, j]
    for i in prange(1, rows - 1):
        above, row, below, out = u[i - 1], u[i], u[i + 1], new[i]
        out[0], out[-1] = row[0], row[-1]
        for j in range(columns - 2):
            around = below[j + 1] + above[j + 1] + row[j + 2] + row[j]
            out[j + 1] = row[j + 1] + alpha * (around - 4 * row[j + 1])
    return new


@njit(fastmath=True, inline="always")
def react(u, v, new_u, new_v, feed, kill, up, i, down, left, j, right):
    a, b = u[i, j], v[i, j]
    around_u = u[up, j] + u[down, j] + u[i, left] + u[i, right]
    around_v = v[up, j] + v[down, j] + v[i, left] + v[i, right]
    new_u[i, j] = a + 0.16 * (around_u - 4 * a) - a * b * b + feed * (1 - a)
    new_v[i, j] = b + 0.08 * (around_v - 4 * b) + a * b * b - (feed + kill) * b


@loops
def gray_scott(u, v, feed, kill):
    new_u, new_v = np.empty_like(u), np.empty_like(v)
    rows, last = len(u), u.shape[1] - 1
    for i in prange(rows):
        up, down = (np.int64(i) - 1) % rows, (np.int64(i) + 1) % rows
        react(u, v, new_u, new_v, feed, kill, up, i, down, last, 0, 1)
        for j in range(last - 1):
            react(u, v, new_u, new_v, feed, kill, up, i, down, j, j + 1, j + 2)
        react(u, v, new_u, new_v, feed, kill, up, i, down, last - 1, last, 0)
    return new_u, new_v


@loops
def n_body(position, velocity, mass, dt):
    new_position, new_velocity = np.empty_like(position), np.empty_like(velocity)
    x, y, z = position[:, 0].copy(), position[:, 1].copy(), position[:, 2].copy()
    for i in prange(len(mass)):
        ax, ay, az = 0.0, 0.0, 0.0
        for j in range(len(mass)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            squared = dx * dx + dy * dy + dz * dz + 0.01
            pull = mass[j] / (squared * math.sqrt(squared))
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        for axis, acceleration in enumerate((ax, ay, az)):
            new_velocity[i, axis] = velocity[i, axis] + dt * acceleration
            new_position[i, axis] = position[i, axis] + dt * new_velocity[i, axis]
    return new_position, new_velocity


@njit(fastmath=True, inline="always")
def pixel(value):
    return np.uint8(np.int32(min(max(value + f32(0.5), f32(0)), f32(255))))


@loops
def rgb_to_ycbcr(image):
    rgb, out = image.reshape(-1), np.empty(image.size, np.uint8)
    for i in prange(image.size // 3):
        at = 3 * np.int64(i)
        r, g, b = f32(rgb[at]), f32(rgb[at + 1]), f32(rgb[at + 2])
        out[at] = pixel(f32(0.299) * r + f32(0.587) * g + f32(0.114) * b)
        out[at + 1] = pixel(f32(128) - f32(0.168736) * r - f32(0.331264) * g + f32(0.5) * b)
        out[at + 2] = pixel(f32(128) + f32(0.5) * r - f32(0.418688) * g - f32(0.081312) * b)
    return out.reshape(image.shape)


@loops
def weather_columns(celsius, humidity, u, v):
    dew_point, direction, feels_like = np.empty_like(u), np.empty_like(u), np.empty_like(u)
    for i in prange(len(u)):
        t = celsius[i]
        gamma = math.log(humidity[i] / 100) + 17.625 * t / (243.04 + t)
        dew_point[i] = 243.04 * gamma / (17.625 - gamma)
        direction[i] = (270 - math.degrees(math.atan2(v[i], u[i]))) % 360
        speed = 3.6 * math.sqrt(u[i] ** 2 + v[i] ** 2)
        feels_like[i] = t
        if t < 10 and speed > 4.8:
            feels_like[i] = 13.12 + 0.6215 * t + (0.3965 * t - 11.37) * speed**0.16
    return dew_point, direction, feels_like


def weather_pandas(df):
    return weather_columns(df["celsius"], df["humidity"], df["u"], df["v"])


@loops
def weather_xarray(kelvin, specific_humidity, pressure):
    humidity, theta = np.empty_like(kelvin), np.empty_like(kelvin)
    for level in prange(len(kelvin)):
        p = pressure[level, 0, 0]
        lift = f32((1000 / p) ** 0.286)
        for i in range(kelvin.shape[1]):
            for j in range(kelvin.shape[2]):
                t, q = kelvin[level, i, j], specific_humidity[level, i, j]
                mixing_ratio = q / (f32(1) - q)
                vapour = mixing_ratio * p / (f32(0.622) + mixing_ratio)
                saturation = f32(6.112) * math.exp(
                    f32(17.67) * (t - f32(273.15)) / (t - f32(29.65))
                )
                humidity[level, i, j] = min(max(f32(100) * vapour / saturation, f32(0)), f32(100))
                theta[level, i, j] = t * lift * math.exp(f32(2.5e6 / 1004) * mixing_ratio / t)
    return humidity, theta


@loops
def haversine(lat1, lon1, lat2, lon2):
    out = np.empty_like(lat1)
    for i in prange(len(out)):
        first, second = math.radians(lat1[i]), math.radians(lat2[i])
        a = math.sin((second - first) / 2) ** 2
        a += math.cos(first) * math.cos(second) * math.sin(math.radians(lon2[i] - lon1[i]) / 2) ** 2
        out[i] = 2 * 6371 * math.asin(math.sqrt(a))
    return out


@loops
def kepler(mean_anomaly, e, axis):
    x, y = np.empty_like(e), np.empty_like(e)
    for i in prange(len(e)):
        anomaly = mean_anomaly[i]
        for _ in range(4):
            miss = anomaly - e[i] * math.sin(anomaly) - mean_anomaly[i]
            anomaly -= miss / (1 - e[i] * math.cos(anomaly))
        x[i] = axis[i] * (math.cos(anomaly) - e[i])
        y[i] = axis[i] * math.sqrt(1 - e[i] ** 2) * math.sin(anomaly)
    return x, y


@loops
def vegetation_index(red, infrared, cloudy):
    days, rows, columns = red.shape
    mean, top = np.empty((rows, columns)), np.empty((rows, columns))
    for i in prange(rows):
        total, count, most = np.zeros(columns), np.zeros(columns), np.full(columns, -1.0)
        for day in range(days):
            for j in range(columns):
                r, n = np.float64(red[day, i, j]), np.float64(infrared[day, i, j])
                ndvi, is_clear = (n - r) / (n + r), not cloudy[day, i, j]
                total[j] += ndvi * is_clear
                count[j] += is_clear
                most[j] = max(most[j], ndvi if is_clear else -1.0)
        for j in range(columns):
            mean[i, j], top[i, j] = total[j] / count[j], most[j]
    return mean, top


@loops
def box_overlaps(anchors, objects):
    overlap, best = np.empty((len(anchors), len(objects)), f32), np.empty(len(anchors), f32)
    sides = objects.T.copy()
    for i in prange(len(anchors)):
        left, top, right, bottom = anchors[i, 0], anchors[i, 1], anchors[i, 2], anchors[i, 3]
        area, most = (right - left) * (bottom - top), f32(0)
        for j in range(len(objects)):
            width = max(min(right, sides[2, j]) - max(left, sides[0, j]), f32(0))
            height = max(min(bottom, sides[3, j]) - max(top, sides[1, j]), f32(0))
            other = (sides[2, j] - sides[0, j]) * (sides[3, j] - sides[1, j])
            share = width * height / (area + other - width * height)
            overlap[i, j], most = share, max(most, share)
        best[i] = most
    return overlap, best


@loops
def hodgkin_huxley(v, m, h, n, current, dt):
    new_v, new_m = np.empty_like(v), np.empty_like(v)
    new_h, new_n = np.empty_like(v), np.empty_like(v)
    for i in prange(len(v)):
        u = v[i]
        alpha_m = 0.1 * (u + 40) / (1 - math.exp(-(u + 40) / 10))
        beta_m = 4 * math.exp(-(u + 65) / 18)
        alpha_h = 0.07 * math.exp(-(u + 65) / 20)
        beta_h = 1 / (1 + math.exp(-(u + 35) / 10))
        alpha_n = 0.01 * (u + 55) / (1 - math.exp(-(u + 55) / 10))
        beta_n = 0.125 * math.exp(-(u + 65) / 80)
        ions = 120 * m[i] ** 3 * h[i] * (u - 50) + 36 * n[i] ** 4 * (u + 77) + 0.3 * (u + 54.4)
        new_v[i] = u + dt * (current[i] - ions)
        new_m[i] = m[i] + dt * (alpha_m * (1 - m[i]) - beta_m * m[i])
        new_h[i] = h[i] + dt * (alpha_h * (1 - h[i]) - beta_h * h[i])
        new_n[i] = n[i] + dt * (alpha_n * (1 - n[i]) - beta_n * n[i])
    return new_v, new_m, new_h, new_n


@loops
def audio_compressor(samples, threshold, ratio):
    y, squares = np.empty(samples.shape, f32), 0.0
    knee, slope = f32(threshold), f32(1 - 1 / ratio)
    for i in prange(len(samples)):
        left, right = f32(samples[i, 0]) / f32(32768), f32(samples[i, 1]) / f32(32768)
        level = f32(20) * math.log10(max(abs(left), abs(right)) + f32(1e-6))
        gain = min(knee - level, f32(0)) * slope + f32(6)
        factor = math.exp(gain * f32(math.log(10) / 20))
        first, second = math.tanh(left * factor), math.tanh(right * factor)
        y[i, 0], y[i, 1] = first, second
        squares += first * first + second * second
    return y, np.full(1, math.sqrt(squares / y.size), f32).reshape(())


@njit(fastmath=True, inline="always")
def mean_and_its_variance(values):
    mean, squares = values.mean(), 0.0
    for value in values:
        squares += (value - mean) ** 2
    return mean, squares / (len(values) - 1) / len(values)


@loops
def gene_expression(counts, cases):
    blocks, (genes, samples) = 16, counts.shape
    totals = np.zeros(samples)
    for i in range(genes):
        for j in range(samples):
            totals[j] += counts[i, j]
    change, t = np.empty(genes), np.empty(genes)
    for block in prange(blocks):
        levels = np.empty(samples)
        for i in range(block * genes // blocks, (block + 1) * genes // blocks):
            for j in range(samples):
                levels[j] = math.log2(counts[i, j] / totals[j] * 1e6 + 1)
            sick, sick_spread = mean_and_its_variance(levels[:cases])
            healthy, healthy_spread = mean_and_its_variance(levels[cases:])
            change[i] = sick - healthy
            t[i] = change[i] / math.sqrt(sick_spread + healthy_spread)
    return change, t


def prepared(name: str, inputs: tuple[Any, ...]) -> Callable[[], Any]:
    return partial(globals()[name], *unlabelled(inputs, np.copy))


def warm_up() -> None:
    njit(parallel=True)(lambda x: x + 1)(np.ones(100_000))
