"""Writes day.npy: 2,000,000 made-up readings from each of 8 sensors, with NaN where one was missed."""

import numpy as np

LEVELS = [21.5, 48.0, 101_325.0, 230.0, 50.0, 0.0, -67.0, 0.002]
SPREADS = [1.5, 9.0, 40.0, 2.0, 0.02, 1.0, 5.0, 0.0005]
SHARES_MISSED = [0.0, 0.001, 0.01, 0.01, 0.05, 0.1, 0.3, 0.9]

random = np.random.default_rng(1)
day = random.normal(LEVELS, SPREADS, (2_000_000, 8)).astype(np.float32)
day[random.random(day.shape) < SHARES_MISSED] = np.nan
np.save("day.npy", day)
