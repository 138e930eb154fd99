"""Fingerprints of values and settings. They guard against accident, not against an adversary."""

import json
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from pydantic import BaseModel


def digest(*parts: Any) -> str:
    """Equal for equal arrays, settings, and containers or dataclasses of them."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, default=_described).encode())


def seed_from(*parts: Any) -> int:
    return int(digest(*parts), 16) % 2**31


def _described(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        array = pd.util.hash_array(value, categorize=False) if value.dtype == object else value
        return [array.shape, array.dtype.str, xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bytes):
        return xxhash.xxh3_128_hexdigest(value)
    if isinstance(value, BaseModel) or type(value).__module__.startswith("pipeline_lib."):
        return vars(value)
    return id(value)  # an estimator or a function handed over in Python, where nothing is stored
