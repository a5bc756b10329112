"""Algorithm 1 on the two variations, one expression at a time."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import BayesianRidge

LEAST_EVIDENCE = 2
KEPT_EVIDENCE = 200
STEADY_SHARE, STEADY_STEPS = 0.2, 3
SMALL_ERROR = 0.15
LEAST_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Iteration:
    v_s: float
    v_e: float
    predicted: float = math.nan
    """f(V_s), from the iterations before."""
    deviation: float = math.nan
    error_accumulation: float = math.nan
    p_self: float = 0.0
    converged: bool = False


class Inference:
    """The paper leaves two things open, which are read as follows.

    p_self (line 9) is the predictive density at V_e, over its peak. "Converges and error_n -> 0"
    (line 14) is: the accumulated error has stayed within 20% for three iterations and is under
    15% of the mean V_e, and the latest error is so small that p_self is 0.8 or more.
    """

    def __init__(self) -> None:
        self._pairs: deque[tuple[float, float]] = deque(maxlen=KEPT_EVIDENCE)
        self._errors: deque[float] = deque(maxlen=KEPT_EVIDENCE)
        self._accumulations: deque[float] = deque(maxlen=STEADY_STEPS)

    def step(self, v_s: float, v_e: float) -> Iteration:
        known = np.array(self._pairs)
        self._pairs.append((v_s, v_e))
        if len(known) < LEAST_EVIDENCE:
            return Iteration(v_s, v_e)
        # Its four gamma priors default to the paper's 1e-6.
        regression = BayesianRidge().fit(known[:, :1], known[:, 1])
        predicted, deviation = (float(each[0]) for each in regression.predict([[v_s]], True))
        error = v_e - predicted
        p_self = math.exp(-((error / deviation) ** 2) / 2)
        self._errors.append(abs(error))
        accumulation = float(np.mean(self._errors))
        self._accumulations.append(accumulation)
        converged = (
            len(self._accumulations) == STEADY_STEPS
            and np.ptp(self._accumulations) <= STEADY_SHARE * max(self._accumulations)
            and accumulation <= SMALL_ERROR * known[:, 1].mean()
            and p_self >= LEAST_CONFIDENCE
        )
        return Iteration(v_s, v_e, predicted, deviation, accumulation, p_self, bool(converged))
