"""Philox4x32-10 and the streams of docs/random.md, in NumPy."""

import numpy as np

u64, f32 = np.uint64, np.float32
LOW_HALF = u64(0xFFFFFFFF)


def philox(low, high, seed):
    """The four words of each counter, along a new first axis."""
    low, high = np.broadcast_arrays(np.asarray(low, u64), np.asarray(high, u64))
    a, b, c, d = low & LOW_HALF, low >> u64(32), high & LOW_HALF, high >> u64(32)
    for n in range(10):
        first, second = a * u64(0xD2511F53), c * u64(0xCD9E8D57)
        keys = (seed + n * 0x9E3779B9) % 2**32, ((seed >> 32) + n * 0xBB67AE85) % 2**32
        a, b = second >> u64(32) ^ b ^ u64(keys[0]), second & LOW_HALF
        c, d = first >> u64(32) ^ d ^ u64(keys[1]), first & LOW_HALF
    return np.stack([a, b, c, d])


class Stream:
    """What the n elements of a call get. The layout is a mode, or "bernoulli". `added` is the value
    of an offsetTensor, and `wide` says that an element takes two words."""

    def __init__(self, n, seed, offset, layout=0, added=0, wide=False):
        i, each, offset = np.arange(n, dtype=u64), 2 if wide else 4, (offset + added) % 2**64
        begun = u64(-(-offset // 4))
        if layout == 0:
            low, high, place = i // each + u64(added), offset, i % each
        elif layout == 1:
            threads = 256 * min(-(-max(n, 1) // 256), 624)
            low, high, place = begun + i // (each * threads), i % threads, i // threads % each
        else:
            threads = 512 * -(-max(n, 1) // 2048)
            low, high, place = begun + i // 4 // threads, i // 4 % threads, i % 4
        words = philox(low, high, seed % 2**64)
        if wide:
            words = words[::2] << u64(32) | words[1::2]
        self.wide, self.is_second = wide, place % 2 == 1
        self.own, self.pair = words[place, i], (words[place & ~u64(1), i], words[place | 1, i])

    def low_bits(self, count, words=None):
        return (self.own if words is None else words) % 2**count / 2**count

    def positive_unit(self, words=None):
        words = self.own if words is None else words
        if self.wide:
            return ((words >> u64(12)) + 0.5) / 2**52
        return (words.astype(f32) * f32(2**-32) + f32(2**-33)).astype(float)

    def unit(self):
        return (self.own >> u64(11)) / 2**53 if self.wide else (self.own >> u64(8)) / 2**24

    def normal(self, coarse=False):
        u, v = (self.low_bits(23, w) if coarse else self.positive_unit(w) for w in self.pair)
        u = np.maximum(u, f32(1e-7)) if coarse else u
        # The angle is reduced exactly, so that a result next to 0 is accurate too.
        half_turns = np.where(self.is_second, 0.5 - 2 * v, 2 * v)
        whole = np.round(half_turns)
        return np.sqrt(-2 * np.log(u)) * np.sin(np.pi * (half_turns - whole)) * (-1) ** whole
