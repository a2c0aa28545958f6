"""Fast estimation of discrete choice models.

>>> result = logsum.estimate("model.toml", data=frame)
>>> result.parameters
>>> result.predict(frame, set={"fare": "1.1 * fare"}).shares
"""

from ._comparison import Comparison, compare
from ._engine import InputError, Iteration
from ._engine import version as _version
from ._estimation import estimate, load, predict
from ._prediction import Prediction
from ._question import Question
from ._result import EstimationError, Result
from ._simulation import example, simulate

__version__ = _version()
__all__ = [
    "Comparison",
    "EstimationError",
    "InputError",
    "Iteration",
    "Prediction",
    "Question",
    "Result",
    "compare",
    "estimate",
    "example",
    "load",
    "predict",
    "simulate",
]
