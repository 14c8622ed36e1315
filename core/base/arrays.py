"""The array type of annotations. Shape, dtype and range are given in docstrings."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
