"""Who takes a study's tests, by the name that stands in for θ in its files."""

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


def theta_label(name: str) -> str:
    if name.startswith(f"{NORMAL}_"):
        name = "N({},{}²)".format(*name.split("_")[1:])
    return "N(0,1)" if name == NORMAL else name.replace("-", "−")
