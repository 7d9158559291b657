"""The names that stand for examinees in a study's files, and the seeds that come from names.

A seed depends on what a job is called, and never on its place among other jobs.
"""

from hashlib import sha256

NORMAL = "normal"
"""Examinees from N(0,1). Those from another normal population are such as `normal_-1_0.5`."""
ALL = "all"
"""Every population at once."""


def population_name(mean: float, sd: float) -> str:
    if sd == 0:
        return f"{mean + 0.0:g}"
    return NORMAL if (mean, sd) == (0, 1) else f"{NORMAL}_{mean + 0.0:g}_{sd:g}"


def population_settings(name: str) -> dict[str, float]:
    """The settings of a design that has these examinees."""
    if not name.startswith(NORMAL):
        return {"theta": float(name)}
    moments = map(float, name.split("_")[1:])
    return dict(zip(("population_mean", "population_sd"), moments, strict=False))


def derive_seed(seed: int, *names: object) -> int:
    """The first 31 bits of SHA-256("seed/name/name…"), which every consumer accepts as a seed."""
    digest = sha256("/".join(map(str, (seed, *names))).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1
