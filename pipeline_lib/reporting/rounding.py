"""Numbers as print shows them: with no more digits than their precision earns."""

from math import floor, isfinite, log10

MINUS, BLANK = "\N{MINUS SIGN}", "\N{EM DASH}"
MOST_DECIMALS, MOST_WHOLE_DIGITS = 7, 12  # past these, a power of ten is easier to read
FLOAT_DIGITS = 12
SMALLEST_P = 0.001


def decimals_for(size: float, digits: int = 2) -> int:
    """The decimal place of a size's last significant digit; negative for tens and above."""
    return digits - 1 - floor(log10(abs(size))) if isfinite(size) and size else 0


def fixed(value: float, decimals: int) -> str:
    if not isfinite(value):
        return BLANK if value != value else f"{MINUS * (value < 0)}\N{INFINITY}"
    value = round(value, decimals) + 0.0  # the sum drops the sign of a zero
    leading = decimals_for(value, 1)
    if decimals <= MOST_DECIMALS and leading > -MOST_WHOLE_DIGITS:
        text = f"{value:,.{max(decimals, 0)}f}"
    else:
        text = f"{value:.{min(max(decimals - leading, 0), FLOAT_DIGITS)}e}" if value else "0"
    return text.replace("-", MINUS)


def significant(value: float, digits: int = 3) -> str:
    return fixed(value, decimals_for(value, digits))


def to_precision(value: float, error: float, digits: int = 2) -> str:
    """Rounds where the error's significant digits end. An error that is only rounding noise sets nothing."""
    is_informative = error > abs(value) * 10**-FLOAT_DIGITS
    return fixed(value, decimals_for(error, digits)) if is_informative else significant(value, 4)


def exact(value: float) -> str:
    """A number that the study gave, or a round one."""
    return f"{value + 0.0:,.{FLOAT_DIGITS}g}".replace("-", MINUS)


def percent(share: float, decimals: int = 1) -> str:
    """A share that is neither none nor all is never rounded to either."""
    if not isfinite(share):
        return BLANK
    least = 10.0**-decimals
    if 0 < 100 * share < least / 2:
        return f"<{fixed(least, decimals)}%"
    if 1e-9 < 100 * (1 - share) < least / 2:
        return f">{fixed(100 - least, decimals)}%"
    return f"{fixed(100 * share, decimals)}%"


def p_value(value: float) -> str:
    return f"<{SMALLEST_P}" if value < SMALLEST_P else fixed(value, 3 if value < 0.1 else 2)
