"""Turn censored times into one number a row (Therneau, Grambsch and Fleming, 1990)."""

import numpy as np


def martingale_residuals(
    event: np.ndarray, time: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return each row's event (0 or 1) less the Nelson-Aalen cumulative hazard at its time.

    It is high for a row that fails sooner than is usual. Its *mean* is zero however the rows are
    censored, but its spread and its ranks depend on the censoring. Given only the events of one
    period, it is the residual of that period.
    """
    # Scaling keeps the sums finite, and cancels in the hazard.
    weights = np.ones(len(time)) if weights is None else weights / weights.max()
    moment = np.unique(time, return_inverse=True)[1]
    failing = np.bincount(moment, weights * event)
    at_risk = np.cumsum(np.bincount(moment, weights)[::-1])[::-1]
    hazard = np.divide(failing, at_risk, out=np.zeros_like(failing), where=at_risk > 0)
    return event - np.cumsum(hazard)[moment]
