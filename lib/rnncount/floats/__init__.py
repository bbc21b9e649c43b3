"""Number formats, rounding, activations and saturation.

>>> list(FORMATS)
['float64', 'float32', 'float16', 'bfloat16', 'float8_e4m3fn', 'float8_e5m2']
"""

from rnncount.floats.activations import sigmoid, tanh
from rnncount.floats.formats import FORMATS, ieee

__all__ = ["FORMATS", "ieee", "sigmoid", "tanh"]
