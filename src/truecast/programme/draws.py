"""Draws from a hash chain. Each link hashes to the one before, so all were fixed by the first."""

import hashlib
import hmac
import secrets

#: Draws in one chain. The next chain is announced when half of them are left.
CHAIN_LINKS = 1024


def hashed(link: str, times: int = 1) -> str:
    value = bytes.fromhex(link)
    for _ in range(times):
        value = hashlib.sha256(value).digest()
    return value.hex()


def uniform(link: str) -> float:
    """From the link alone: were the event's name mixed in, the operator could try names."""
    bits = hmac.digest(bytes.fromhex(link), b"truecast draw", "sha256")
    return (int.from_bytes(bits[:8]) >> 11) / 2**53


def new_chain() -> tuple[str, str]:
    """A secret seed, and the anchor that commits to its every link."""
    seed = secrets.token_hex(32)
    return seed, hashed(seed, CHAIN_LINKS)
