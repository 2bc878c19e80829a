import matplotlib.pyplot as plt
import numpy as np
from scipy import interpolate, optimize, sparse, stats


def adjacency(edges, n):
    rows, columns = zip(*edges, strict=True)
    matrix = sparse.coo_matrix((np.ones(len(edges)), (rows, columns)), (n, n))
    return matrix.tocsr()  # wrong: return matrix.toarray()


def laplacian(A):
    return sparse.diags_array(A.sum(axis=1)) - A  # wrong: return A


def rescale(A):
    A.data *= 2  # wrong: A = A * 2


def binarised(A):
    A = A.copy()  # wrong: pass
    A.data[:] = 1
    return A


def link(A, i, j):
    A[i, j] = A[j, i] = 1  # wrong: A[i, j] = 1


def identity(n, layout):
    return sparse.eye(n, format=layout)  # wrong: return sparse.eye(n, k=1, format=layout)


def loss(w):
    return ((w - 3) ** 2).sum()  # wrong: return ((w + 3) ** 2).sum()


def gradient(w):
    return 3 * w**2  # wrong: return 2 * w**2


def decay(t, rate):
    return np.exp(-rate * t)  # wrong: return np.exp(-2 * rate * t)


def density(x):
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)  # wrong: return np.exp(-x * x / 2)


def minimum(function, start):
    return optimize.minimize(function, start)
    # wrong: return optimize.minimize(function, start, options={"maxiter": 0})


def fit_normal(x):
    return stats.norm(x.mean(), x.std())  # wrong: return stats.norm(x.mean(), x.var())


def likelihood(distribution, x):
    return distribution.logpdf(x).sum()  # wrong: return distribution.pdf(x).sum()


def compare(a, b):
    return stats.ttest_rel(a, b)  # wrong: return stats.ttest_ind(a, b)


def spline(x, y):
    return interpolate.CubicSpline(x, y)  # wrong: return interpolate.interp1d(x, y)


def plot_losses(losses):
    plt.plot(losses)  # wrong: plt.plot(losses[::-1])


def label_axes():
    plt.xlabel("epoch")  # wrong: plt.ylabel("epoch")


def draw_points(ax, X):
    ax.scatter(X[:, 0], X[:, 1])  # wrong: ax.scatter(X[:, 1], X[:, 0])


def draw_curve(y, ax=None):
    ax = ax or plt.gca()  # wrong: ax = plt.subplots()[1]
    ax.plot(y, label="train")
    ax.legend()
    return ax


def two_panels(y):
    figure, (left, right) = plt.subplots(1, 2)
    left.plot(y)
    right.set_yscale("log")  # wrong: left.set_yscale("log")
    return figure


def histogram(x):
    figure, ax = plt.subplots()
    ax.hist(x, bins=3)  # wrong: ax.hist(x, bins=4)
    return figure, ax


def heat_map(M):
    return plt.imshow(M)  # wrong: return plt.imshow(M.T)


def tidy_plot(y):
    figure = plt.figure()
    figure.gca().plot(y)
    plt.close(figure)  # wrong: pass


def show_plot(y):
    plt.plot(y)
    plt.show()  # wrong: pass


def draw_grid(axes):
    for ax in axes.flat:  # wrong: for ax in axes[:1]:
        ax.set_title("digit")
