"""Headings that name a quantile: `q10`, `north_p90`, `0.5` or `ETS-lo-80`."""

import re

from truecast.core.numbers import LEVEL_DECIMALS, written_level

INTERVAL = re.compile(r"(.+)-(lo|hi)-(\d{1,2}(?:\.\d+)?)")
_QUANTILE = re.compile(
    r"(?:(.*?)[\s_.:\[(-]+)??(?:(?:quantile|ql?|p)[\s_-]?([\d.,]+)|(0[.,]\d+|[\d.]+%)|median)[\])]?",
    re.IGNORECASE | re.DOTALL,
)


def quantile_named(name: str) -> tuple[str, float] | None:
    """Whose it is, and its level."""
    if found := INTERVAL.fullmatch(name):
        half = float(found[3]) / (200 if found[2] == "hi" else -200)
        return found[1], round(0.5 + half, LEVEL_DECIMALS)
    if len(name) < 1000 and (found := _QUANTILE.fullmatch(name)):
        level = written_level(f"q{found[2]}" if found[2] else found[3] or "0.5")
        return (found[1] or "", level) if level and level < 1 else None
    return None
