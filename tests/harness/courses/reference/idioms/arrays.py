import warnings

import numpy as np

PRIOR = np.array([0.5, 0.5])


def center(X):
    return X - X.mean(axis=0)  # wrong: return X - X.mean()


def halve(x):
    return x / 2  # wrong: return x.astype(float) / 2


def total(x):
    return x.sum()  # wrong: return float(x.sum())


def is_positive(x):
    return x > 0  # wrong: return (x > 0).astype(int)


def clipped(x):
    x = x.copy()  # wrong: pass
    x[x < 0] = 0
    return x


def descend(w, gradient):
    w -= 0.5 * gradient  # wrong: w = w - 0.5 * gradient


def descend_all(parameters, gradients):
    for name in parameters:
        parameters[name] -= gradients[name]
        # wrong: parameters[name] = parameters[name] - gradients[name]


def double_into(x, out):
    return np.multiply(x, 2, out=out)  # wrong: return np.multiply(x, 2, out=out).copy()


def first_rows(X, n):
    return X[:n]  # wrong: return X[:n].copy()


def last_rows(X, n):
    return X[-n:].copy()  # wrong: return X[-n:]


def first_column(X):
    return X[:, 0]  # wrong: return X[:, 0].copy()


def split(X):
    return X[:2].copy(), X[2:].copy()  # wrong: return X[:2], X[2:]


def zero_biases():
    return np.zeros(2), np.zeros(2)  # wrong: return (np.zeros(2),) * 2


def zero_out(x):
    x[...] = 0  # wrong: x = 0


def shift_then_sum(a, b):
    a += 1  # wrong: a = a + 1
    return b.sum()


def normalised(x):
    return x / x.sum()  # wrong: return np.divide(x, x.sum(), out=x)


def frozen(x):
    x = x.copy()
    x.flags.writeable = False  # wrong: pass
    return x


def transposed(X):
    return np.ascontiguousarray(X.T)  # wrong: return X.T


def is_column_major(X):
    return X.flags.f_contiguous  # wrong: return X.flags.c_contiguous


def safe_log(p):
    return np.log(np.maximum(p, 1e-12))  # wrong: return np.maximum(np.log(p), np.log(1e-12))


def softmax(z):
    z = z - z.max()  # wrong: pass
    return np.exp(z) / np.exp(z).sum()


def ratio(a, b):
    if not b.all():
        warnings.warn("some counts are zero", RuntimeWarning, stacklevel=2)  # wrong: pass
    return a / np.maximum(b, 1)


def mean_or_zero(x):
    return x.mean() if len(x) else 0.0  # wrong: return np.nan_to_num(x.mean())


def fill(x):
    return np.where(np.isinf(x), np.nan, x)  # wrong: return np.nan_to_num(x)


def hide_negatives(x):
    return np.ma.masked_less(x, 0)  # wrong: return np.ma.masked_greater(x, 0)


def visible_mean(x):
    return x.mean()  # wrong: return np.asarray(x).mean()


def as_records(names, ages):
    records = np.zeros(len(names), dtype=[("name", "U8"), ("age", "i4")])
    records["name"], records["age"] = names, ages  # wrong: records["name"] = names
    return records


def decode(indices, names):
    return np.array(names)[indices]  # wrong: return np.array(names, dtype="U1")[indices]


def ragged(n):
    rows = np.empty(n, dtype=object)
    rows[:] = [np.arange(i) for i in range(n)]  # wrong: rows[:] = [[0] * i for i in range(n)]
    return rows


def spectrum(x):
    return np.fft.fft(x)  # wrong: return np.fft.fft(x).real


def days_after(day, n):
    return day + np.arange(n)  # wrong: return day + np.arange(1, n + 1)


def square(M):
    return M * M  # wrong: return np.multiply(M, M)


def eigen(A):
    return np.linalg.eigh(A)  # wrong: return np.linalg.eigh(-A)


def fit_line(x, y):
    return np.poly1d(np.polyfit(x, y, 1))  # wrong: return np.poly1d(np.polyfit(y, x, 1))


def zeros(n, dtype):
    return np.zeros(n, dtype)  # wrong: return np.zeros(n)


def smallest_type(n):
    return np.min_scalar_type(n)  # wrong: return np.dtype(int)


def pool(X, reduce):
    return reduce(X, axis=1)  # wrong: return reduce(X, axis=0)


def batches(n, size):
    return [slice(i, i + size) for i in range(0, n, size)]  # wrong: return [slice(0, n)]


def prior():
    return PRIOR.copy()  # wrong: return PRIOR


def noise(n):
    return np.random.normal(size=n)  # wrong: return np.random.uniform(size=n)


def dropout(x):
    generator = np.random  # wrong: generator = np.random.RandomState(0)
    return x * (generator.random(x.shape) < 0.5)


def sample(rng, n):
    return rng.normal(size=n)  # wrong: return np.random.normal(size=n)


def bootstrap(n, seed):
    rng = np.random.default_rng(seed)  # wrong: rng = np.random.default_rng()
    return rng.integers(n, size=n)


def jitter(n):
    return np.random.default_rng().normal(size=n)  # wrong: return np.zeros(n)


def shuffle(x, random_state):
    random_state.shuffle(x)  # wrong: random_state.permutation(x)


def quiet_permutation(n):
    return np.random.RandomState(0).permutation(n)  # wrong: return np.random.permutation(n)


def set_seed(seed):
    np.random.seed(seed)  # wrong: np.random.RandomState(seed)


def make_generator(seed):
    return np.random.default_rng(seed)  # wrong: return np.random.default_rng(seed + 1)


def gram(X):
    return X @ X.T  # wrong: return X.T @ X


def empty_rows(width):
    return np.empty((0, width))  # wrong: return np.array([])
