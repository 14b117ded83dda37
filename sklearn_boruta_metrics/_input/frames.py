"""Get columns out of pandas, polars and PyArrow, those of one dtype together.

A call to a frame's library costs as much as reading hundreds of cells, so on a wide table it is
the number of calls that counts.
"""

import contextlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .containers import as_slice


class Batch(NamedTuple):
    """Columns of one dtype, one to a row: their cells, or places in `dictionary`, -1 for gaps."""

    places: list[int]  # among the columns that were asked for
    cells: np.ndarray
    dictionary: np.ndarray | None = None
    is_categorical: bool = False


def read_batches(frame: Any, columns: np.ndarray) -> Iterator[Batch]:
    """Yield some of a narwhals frame's columns. An ordered category comes as its ranks."""
    if frame.implementation.is_pandas():
        return _pandas_batches(frame.to_native(), columns)
    if frame.implementation.is_polars():
        return _polars_batches(list(map(frame.to_native().to_series, columns.tolist())))
    if frame.implementation.is_pyarrow():
        return _arrow_batches(list(map(frame.to_native().column, columns.tolist())))
    return _arrow_batches(frame[:, columns.tolist()].to_arrow().columns)


def convert_pandas_objects(column: np.ndarray, types: set[type]) -> np.ndarray | None:
    """Convert an object array of pandas' times, or the NA among numbers; or else return None."""
    pandas = nw.dependencies.get_pandas()
    if pandas is None:
        return None
    # The year 9999 does not fit the nanoseconds that pandas may choose.
    with contextlib.suppress(pandas.errors.OutOfBoundsDatetime, pandas.errors.OutOfBoundsTimedelta):
        if types <= {pandas.Timestamp, type(pandas.NaT)}:
            return pandas.to_datetime(column, utc=True, cache=False).tz_localize(None).to_numpy()
        if types <= {pandas.Timedelta, type(pandas.NaT)}:
            return pandas.to_timedelta(column).to_numpy()
    if types <= {bool, int, float, type(pandas.NA)}:
        return np.where(pandas.isna(column), np.nan, column)
    return None


def _places_by(keys: Iterable[Hashable]) -> Iterable[list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places.values()


def _ranks(codes: np.ndarray) -> np.ndarray:
    return np.where(codes < 0, np.nan, codes)


def _pandas_batches(frame: Any, positions: np.ndarray) -> Iterator[Batch]:
    pandas = nw.dependencies.get_pandas()
    dtypes = frame.dtypes.to_numpy()[positions].tolist()
    # Hashing a categorical dtype would read all its levels.
    keys = (None if isinstance(dtype, pandas.CategoricalDtype) else dtype for dtype in dtypes)
    for places in _places_by(keys):
        dtype = dtypes[places[0]]
        picked = as_slice(positions[places])
        part = frame.iloc[:, picked] if isinstance(picked, slice) else frame.take(picked, axis=1)
        if isinstance(dtype, np.dtype):
            yield Batch(places, part.to_numpy().T)
        elif dtype.kind in "biuf":
            yield Batch(places, part.to_numpy(np.float64, na_value=np.nan).T)
        elif isinstance(dtype, pandas.DatetimeTZDtype):
            yield Batch(places, np.array([array.to_numpy(dtype.base) for array in _arrays(part)]))
        elif isinstance(dtype, pandas.CategoricalDtype):
            yield from map(_pandas_categorical, places, _arrays(part), strict=True)
        elif getattr(dtype, "storage", "").startswith("pyarrow"):
            columns = [array.__arrow_array__() for array in _arrays(part)]
            for batch in _arrow_batches(columns):
                yield batch._replace(places=[places[place] for place in batch.places])
        else:
            yield Batch(places, part.to_numpy(object).T)


def _arrays(frame: Any) -> list[Any]:
    return [series.array for _, series in frame.items()]


def _pandas_categorical(place: int, array: Any) -> Batch:
    if array.ordered:
        return Batch([place], _ranks(array.codes[None]))
    return Batch([place], array.codes[None], np.asarray(array.categories.array, object), True)


def _polars_batches(columns: list[Any]) -> Iterator[Batch]:
    polars = nw.dependencies.get_polars()
    for places in _places_by(column.dtype for column in columns):
        # Polars would take a name such as ^a.*$ for a pattern.
        cells = polars.concat([columns[place] for place in places]).alias("cells")
        dtype, shape = cells.dtype, (len(places), -1)
        if dtype in (polars.String, polars.Categorical):
            distinct = cells.unique().drop_nulls().cast(polars.String)
            codes = cells.cast(polars.Enum(distinct)).to_physical().cast(polars.Int64).fill_null(-1)
            is_categorical = dtype == polars.Categorical
            yield Batch(
                places, codes.to_numpy().reshape(shape), distinct.to_numpy(), is_categorical
            )
        elif dtype.is_float() or dtype.is_integer() or dtype in (polars.Boolean, polars.Enum):
            yield Batch(places, cells.to_physical().cast(polars.Float64).to_numpy().reshape(shape))
        elif dtype.is_temporal():
            yield Batch(places, cells.to_numpy().reshape(shape))
        else:
            yield Batch(places, np.fromiter(cells.to_list(), object).reshape(shape))


def _arrow_batches(columns: list[Any]) -> Iterator[Batch]:
    arrow = nw.dependencies.get_pyarrow()
    types = arrow.types
    for places in _places_by(column.type for column in columns):
        dtype, shape = columns[places[0]].type, (len(places), -1)
        if types.is_dictionary(dtype):
            yield from (_arrow_dictionary([place], columns[place], True) for place in places)
            continue
        chunks = [chunk for place in places for chunk in columns[place].chunks]
        cells = arrow.chunked_array(chunks, dtype)
        if types.is_string(dtype) or types.is_large_string(dtype):
            yield _arrow_dictionary(places, cells.dictionary_encode(), False)
        elif types.is_boolean(dtype):
            yield Batch(places, cells.cast(arrow.float64()).to_numpy().reshape(shape))
        elif types.is_primitive(dtype):
            yield Batch(places, cells.to_numpy().reshape(shape))
        else:
            yield Batch(places, np.fromiter(cells.to_pylist(), object).reshape(shape))


def _arrow_dictionary(places: list[int], cells: Any, is_categorical: bool) -> Batch:
    array = cells.combine_chunks()  # which also unites the chunks' dictionaries
    indices = array.indices.cast("int64").fill_null(-1) if array.null_count else array.indices
    codes = indices.to_numpy().astype(np.intp).reshape(len(places), -1)
    if array.dictionary.null_count:  # a gap may also be an entry of the dictionary
        is_gap = array.dictionary.is_null().to_numpy(zero_copy_only=False)
        codes = np.where(is_gap[codes], -1, codes)
    if array.type.ordered:
        return Batch(places, _ranks(codes))
    return Batch(places, codes, array.dictionary.to_numpy(zero_copy_only=False), is_categorical)
