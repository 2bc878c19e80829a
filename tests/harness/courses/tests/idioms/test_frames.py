import io

import frames
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal


@pytest.fixture
def frame():
    return pd.DataFrame({"a": [1.0, 2.0, np.nan, 4.0], "b": [1, 1, 2, 2], "kind": list("xyxy")})


@pytest.fixture
def readings():
    return pd.Series([1, 2, 3, 4], pd.date_range("2024-01-31", periods=4, freq="12h"))


def test_frame_equal(frame):
    assert_frame_equal(frames.with_total(frame), frame.assign(total=[2, 3, np.nan, 6]))


def test_series_equal(frame):
    expected = pd.Series([1.0, 3.0], pd.Index(["x", "y"], name="kind"), name="a")
    assert_series_equal(frames.means(frame), expected)


def test_multi_index(frame):
    expected = frame.groupby(["kind", "b"]).agg({"a": ["min", "max"]})
    assert_frame_equal(frames.summary(frame), expected)


def test_range_index(frame):
    assert_index_equal(frames.large_rows(frame).index, pd.RangeIndex(2), exact=True)


def test_equals_method(frame):
    assert frames.without_b(frame).equals(frame[["a", "kind"]])


def test_frame_is_not_changed(frame):
    before = frame.copy()
    frames.imputed(frame)
    assert_frame_equal(frame, before)


def test_column_is_added_in_place(frame):
    frames.add_flag(frame)
    assert frame.flag.sum() == 2


def test_rows_are_dropped_in_place(frame):
    frames.drop_missing(frame)
    assert list(frame.index) == [0, 1, 3]


def test_series_is_changed_in_place():
    series = pd.Series([1, 5])
    frames.cap(series)
    assert series.tolist() == [1, 2]


def test_result_is_another_frame(frame):
    assert frames.tidy(frame) is not frame


def test_ordered_categories():
    assert frames.sizes(["L", "S", "M"]).max() == "L"


def test_intervals():
    assert frames.binned(pd.Series([2, 3]))[0] == pd.Interval(0, 2)


def test_nullable_integers():
    result = frames.counts([1, None])
    assert result.dtype == "Int64" and result[1] is pd.NA


def test_string_dtype():
    result = frames.shout(pd.Series(["ab", None], dtype="string"))
    assert_series_equal(result, pd.Series(["AB", None], dtype="string"))


def test_time_zone():
    times = frames.local_times(["2024-01-01 00:00"])
    assert times[0].hour == 11 and str(times.tz) == "Australia/Melbourne"


def test_frequency(readings):
    expected = pd.Series([3, 7], pd.date_range("2024-01-31", periods=2))
    assert_series_equal(frames.daily(readings), expected)


def test_timestamp_and_timedelta(readings):
    assert frames.span(readings) == (pd.Timestamp("2024-02-01 12:00"), pd.Timedelta(hours=36))


def test_periods(readings):
    assert frames.months(readings)[-1] == pd.Period("2024-02")


def test_column_names(frame):
    assert list(frames.one_hot(frame)) == ["a", "b", "kind_x", "kind_y"]


def test_loc(frame):
    assert frames.table(frame).loc["x", 2] == 1


def test_text_buffer_as_file():
    assert frames.load(io.StringIO("id,a\n7,1\n")).loc[7, "a"] == 1


def test_groupby_as_result(frame):
    assert frames.grouped(frame)["b"].sum().to_dict() == {"x": 3, "y": 3}


def test_student_function_in_agg(frame):
    assert frame.groupby("kind").b.agg(frames.spread).tolist() == [1, 1]


def test_lambda_in_apply(frame):
    assert frames.transformed(frame, lambda column: column / column.max()).a[0] == 0.25


def test_index_as_result(frame):
    assert frames.numeric_columns(frame).tolist() == ["a", "b"]


def test_series_of_dtypes(frame):
    assert frames.column_types(frame)["a"] == np.float64


def test_lists_in_cells():
    assert frames.tokens(pd.Series(["a b"]))[0] == ["a", "b"]


def test_row_tuple(frame):
    assert frames.first_row(frame).kind == "x"


def test_not_a_time():
    assert frames.latest([None]) is pd.NaT
