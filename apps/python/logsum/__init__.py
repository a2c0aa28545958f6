"""Fast estimation of discrete choice models.

>>> result = logsum.estimate("model.toml", data=frame)
>>> result.parameters
>>> result.predict(frame, set={"fare": "1.1 * fare"}).shares
"""

from ._comparison import Comparison, compare
from ._engine import InputError, Iteration
from ._engine import version as _version
from ._estimation import estimate, load, predict
from ._formula import FormulaOptions, Model, formula
from ._prediction import Prediction
from ._question import Question
from ._result import EstimationError, Result
from ._search import Search, SearchInterrupted, search
from ._simulation import example, simulate
from ._validation import Validation, validate
from ._wald import WaldTest

__version__ = _version()
__all__ = [
    "Comparison",
    "EstimationError",
    "FormulaOptions",
    "InputError",
    "Iteration",
    "Model",
    "Prediction",
    "Question",
    "Result",
    "Search",
    "SearchInterrupted",
    "Validation",
    "WaldTest",
    "compare",
    "estimate",
    "example",
    "formula",
    "load",
    "predict",
    "search",
    "simulate",
    "validate",
]
