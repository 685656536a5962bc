"""Converting between the units that a person and a sensor may use for one quantity."""

# For each quantity, a unit's size and its zero, both in the first unit.
_QUANTITIES: tuple[dict[str, tuple[float, float]], ...] = (
    {"°c": (1, 0), "°f": (5 / 9, -160 / 9), "k": (1, -273.15)},
    {"w": (1, 0), "kw": (1000, 0)},
    {"wh": (1, 0), "kwh": (1000, 0)},
    {"ppb": (1, 0), "ppm": (1000, 0)},
    {"hpa": (1, 0), "mbar": (1, 0), "kpa": (10, 0), "bar": (1000, 0), "psi": (68.9476, 0), "inhg": (33.8639, 0)},
    {"km/h": (1, 0), "m/s": (3.6, 0), "mph": (1.609344, 0)},
)
_SPELLINGS = {"c": "°c", "℃": "°c", "celsius": "°c", "f": "°f", "℉": "°f", "fahrenheit": "°f"}


def _key(unit: str) -> str:
    folded = unit.strip().casefold()
    return _SPELLINGS.get(folded, folded)


def convert(value: float, source: str | None, target: str | None) -> float | None:
    """None if the units measure different things. A missing unit is taken to be the other one."""
    if not source or not target or _key(source) == _key(target):
        return value
    for units in _QUANTITIES:
        if _key(source) in units and _key(target) in units:
            (size, zero), (target_size, target_zero) = units[_key(source)], units[_key(target)]
            # Rounded, so that 77 °F is 25 °C and not a hair above it.
            return round((value * size + zero - target_zero) / target_size, 6)
    return None


def is_temperature(unit: str | None) -> bool:
    return unit is not None and _key(unit) in _QUANTITIES[0]


def default_hysteresis(threshold: float, unit: str | None) -> float:
    """More than a sensor of this kind wobbles by."""
    if is_temperature(unit):
        return 2 if _key(unit or "") == "°f" else 1
    # Never so wide that a reading which stops at 0 or at 100 % could not get back out.
    if unit == "%":
        return min(3, abs(threshold) / 2, abs(100 - threshold) / 2)
    return abs(threshold) * 0.05
