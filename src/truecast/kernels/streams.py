"""Random streams: one for each replicate, fixed by the run's seed and the replicate's number."""

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import whole_number

WORDS = 4


def checked_seed(seed: object) -> int:
    """`None` asks for a fresh seed from the operating system."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    return whole_number("seed", seed, 0)


def replicate_seed(seed: int, replicate: int, purpose: str) -> int:
    """For a generator that one replicate needs besides its stream."""
    return int(np.random.SeedSequence([seed, replicate, *purpose.encode()]).generate_state(1)[0])


def seeded_streams(seed: int, replicates: range) -> Floats:
    """The states [word, replicate], as the bits of floats: consecutive outputs of SplitMix64."""
    key = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    counters = np.arange(replicates.start * WORDS, replicates.stop * WORDS, dtype=np.uint64)
    words = key + counters * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(multiplier)
    return np.ascontiguousarray(words.reshape(-1, WORDS).T).view(np.float64)
