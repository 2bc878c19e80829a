import numpy as np
import pandas as pd


def with_total(frame):
    return frame.assign(total=frame.a + frame.b)  # wrong: return frame.assign(total=frame.a)


def means(frame):
    return frame.groupby("kind").a.mean()  # wrong: return frame.groupby("kind").a.sum()


def summary(frame):
    return frame.groupby(["kind", "b"]).agg({"a": ["min", "max"]})
    # wrong: return frame.groupby(["b", "kind"]).agg({"a": ["min", "max"]})


def large_rows(frame):
    return frame[frame.a > 1].reset_index(drop=True)  # wrong: return frame[frame.a > 1]


def without_b(frame):
    return frame.drop(columns="b")  # wrong: return frame.drop(columns="b", inplace=True)


def imputed(frame):
    frame = frame.copy()  # wrong: pass
    frame["a"] = frame.a.fillna(0)
    return frame


def add_flag(frame):
    frame["flag"] = frame.a > 1  # wrong: frame = frame.assign(flag=frame.a > 1)


def drop_missing(frame):
    frame.dropna(inplace=True)  # wrong: frame.dropna()


def cap(series):
    series[series > 2] = 2  # wrong: series = series.clip(upper=2)


def tidy(frame):
    return frame.copy()  # wrong: return frame


def sizes(values):
    return pd.Series(pd.Categorical(values, ["S", "M", "L"], ordered=True))
    # wrong: return pd.Series(pd.Categorical(values, ordered=True))


def binned(series):
    return pd.cut(series, [0, 2, 4])  # wrong: return pd.cut(series, [0, 2, 4], right=False)


def counts(values):
    return pd.Series(values, dtype="Int64")  # wrong: return pd.Series(values, dtype=float)


def shout(series):
    return series.str.upper()  # wrong: return series.str.title()


def local_times(texts):
    return pd.to_datetime(texts, utc=True).tz_convert("Australia/Melbourne")
    # wrong: return pd.to_datetime(texts).tz_localize("Australia/Melbourne")


def daily(series):
    return series.resample("D").sum()  # wrong: return series.resample("D").mean()


def span(series):
    return series.index.max(), series.index.max() - series.index.min()
    # wrong: return series.index.min(), series.index.max() - series.index.min()


def months(series):
    return series.index.to_period("M")  # wrong: return series.index.to_period("D")


def one_hot(frame):
    return pd.get_dummies(frame, columns=["kind"])
    # wrong: return pd.get_dummies(frame, columns=["kind"], drop_first=True)


def table(frame):
    return pd.crosstab(frame.kind, frame.b)  # wrong: return pd.crosstab(frame.b, frame.kind)


def load(source):
    return pd.read_csv(source, index_col=0)  # wrong: return pd.read_csv(source)


def grouped(frame):
    return frame.groupby("kind")  # wrong: return frame.groupby("b")


def spread(series):
    return series.max() - series.min()  # wrong: return series.max()


def transformed(frame, function):
    return frame[["a", "b"]].apply(function)  # wrong: return frame[["a", "b"]].apply(function, 1)


def numeric_columns(frame):
    return frame.select_dtypes(np.number).columns  # wrong: return frame.columns


def column_types(frame):
    return frame.dtypes  # wrong: return frame.astype(object).dtypes


def tokens(series):
    return series.str.split()  # wrong: return series.str.split(",")


def first_row(frame):
    return next(frame.itertuples())  # wrong: return next(frame[::-1].itertuples())


def latest(values):
    return pd.to_datetime(values).max()  # wrong: return None
