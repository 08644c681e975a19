"""Draws from a hash chain. Each link hashes to the one before, so all were fixed by the first."""

import hashlib
import hmac
import secrets

import numpy as np

from truecast.core.arrays import Floats

#: Draws in one chain. The next chain is announced when half of them are left.
CHAIN_LINKS = 1024


def hashed(link: str, times: int = 1) -> str:
    value = bytes.fromhex(link)
    for _ in range(times):
        value = hashlib.sha256(value).digest()
    return value.hex()


def uniforms(link: str, count: int) -> Floats:
    """From the link alone: were the event's name mixed in, the operator could try names."""
    messages = (f"truecast order {n}" if n else "truecast draw" for n in range(count))
    hashes = (hmac.digest(bytes.fromhex(link), each.encode(), "sha256") for each in messages)
    return np.array([[(int.from_bytes(bits[:8]) >> 11) / 2**53] for bits in hashes])


def new_chain() -> tuple[str, str]:
    """A secret seed, and the anchor that commits to its every link."""
    seed = secrets.token_hex(32)
    return seed, hashed(seed, CHAIN_LINKS)
