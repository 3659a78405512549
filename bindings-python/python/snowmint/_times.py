"""Brings a column of times into the few forms that `Backfill.fill` reads. The core judges them."""

import sys

from snowmint._errors import SnowmintError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # A form, and the items: a list of objects, or the bytes of 64-bit integers in native order.
    _Part = tuple[str, bytes | list[object]]

FORMS = {"q": "signed", "l": "signed", "n": "signed", "Q": "unsigned", "L": "unsigned"}


def column_of_times(times: "Any") -> "tuple[int, Callable[[int, int], _Part]]":
    """The column's length, and a function that copies the part between two indexes."""
    if hasattr(times, "__array__"):
        return from_array(times)
    if isinstance(times, list | tuple | range):
        return len(times), lambda start, stop: ("objects", list(times[start:stop]))
    try:
        view = memoryview(times)
    except TypeError:
        raise refusal(f"is a {type(times).__name__}") from None
    # ctypes names the machine's own byte order.
    kind = view.format.lstrip("@=<" if sys.byteorder == "little" else "@=>!")
    if view.ndim != 1 or view.itemsize != 8 or kind not in FORMS:
        raise refusal(f"has {view.ndim} dimensions and items of format {view.format!r}")
    return len(view), lambda start, stop: (FORMS[kind], view[start:stop].tobytes())


def from_array(times: "Any") -> "tuple[int, Callable[[int, int], _Part]]":
    """For NumPy, and for the columns of pandas, Polars and Arrow, which convert through it."""
    # Not a statement, or tools such as PyInstaller would put NumPy into every program.
    numpy: Any = __import__("numpy")
    # Without a type, pandas would turn a column with a zone into an object for each row.
    dtype: Any = getattr(times, "dtype", None)
    has_zone = getattr(dtype, "tz", None) is not None
    array = numpy.asanyarray(times, dtype=dtype.base if has_zone else None)
    if array.ndim != 1:
        raise refusal(f"has {array.ndim} dimensions")
    if array.dtype.kind not in "MiufOU":
        raise refusal(f"has items of type {array.dtype}")
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        raise refusal(f"has items of type {array.dtype}, which cannot hold a whole time")

    def part(start: int, stop: int) -> "_Part":
        items = array[start:stop]
        if hasattr(items, "mask") and items.mask.any():
            return "objects", items.tolist()
        match items.dtype.kind:
            case "M":
                return "datetime64", items.astype("datetime64[ms]").view("int64").tobytes()
            case "i":
                return "signed", items.astype("int64", copy=False).tobytes()
            case "u":
                return "unsigned", items.astype("uint64", copy=False).tobytes()
        return "objects", items.tolist()

    return len(array), part


def from_numpy_or_pandas(time: "Any") -> object:
    """Gives a `datetime64` as text in UTC, any missing value as None, and the rest unchanged."""
    match type(time).__name__:
        case "datetime64" if time == time:
            return f"{time.astype('datetime64[ms]')}Z"
        case "datetime64" | "NaTType" | "NAType":
            return None
    return None if isinstance(time, float) and time != time else time


def refusal(problem: str) -> SnowmintError:
    return SnowmintError(
        "invalid_argument",
        f"the column of times {problem}; pass a list of times, a flat buffer of Unix milliseconds "
        "as 64-bit integers, or a NumPy or pandas column of those or of `datetime64`",
    )
