"""From power curves to a number of subjects."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from blockmotif.schema.power_study import PowerPoint, PowerStudy, SampleSize


def sample_size(curve: Sequence[PowerPoint], spec: PowerStudy, *, holds_level: bool) -> SampleSize:
    """`curve` is one method in one setting, by increasing number of subjects."""
    subjects, power = [point.subjects for point in curve], np.array([*map(_power, curve)])
    first = int(np.flatnonzero(power < spec.target_power).max(initial=-1)) + 1
    interpolated = None
    if 0 < first < len(curve):
        # A normal test's power is a straight line on these two scales.
        least = 0.5 / spec.replicates
        probits = ndtri(power[first - 1 : first + 1].clip(least, 1 - least))
        roots = np.sqrt(subjects[first - 1 : first + 1])
        crossing = math.ceil(np.interp(ndtri(spec.target_power), probits, roots) ** 2 - 1e-9)
        interpolated = max(crossing, subjects[first - 1] + 1)
    return SampleSize(
        method=curve[0].method,
        effect=curve[0].effect,
        corrupted=curve[0].corrupted,
        subjects=subjects[first] if first < len(curve) else None,
        interpolated=interpolated,
        holds_level=holds_level,
    )


def _power(point: PowerPoint) -> float:
    return (point.power and point.power.estimate) or 0.0
