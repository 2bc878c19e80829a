from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pytest
import science
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize, sparse, stats


@pytest.fixture(autouse=True)
def no_figures():
    yield
    plt.close("all")


def test_sparse_result():
    A = science.adjacency([(0, 1), (1, 2)], 3)
    assert sparse.issparse(A) and A.format == "csr" and A.nnz == 2


def test_sparse_argument():
    L = science.laplacian(sparse.csr_array([[0.0, 1.0], [1.0, 0.0]]))
    assert_array_equal(L @ np.ones(2), 0)


def test_sparse_changed_in_place():
    A = sparse.csr_matrix(np.eye(2))
    science.rescale(A)
    assert A.sum() == 4


def test_sparse_not_changed():
    A = sparse.csc_matrix(3 * np.eye(2))
    science.binarised(A)
    assert A.sum() == 6


def test_sparse_gains_entries():
    A = sparse.lil_matrix((3, 3))
    science.link(A, 0, 2)
    assert (A != A.T).nnz == 0 and A.nnz == 2


def test_every_sparse_layout():
    for layout in ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]:
        A = science.identity(3, layout)
        assert A.format == layout
        assert_array_equal(A.toarray(), np.eye(3))


def test_optimiser_calls_the_student():
    assert_allclose(optimize.minimize(science.loss, np.zeros(2)).x, 3, atol=1e-4)


def test_check_grad():
    assert optimize.check_grad(lambda w: (w**3).sum(), science.gradient, np.ones(2)) < 1e-5


def test_curve_fit_reads_the_signature():
    t = np.linspace(0, 1, 5)
    (rate,), _ = optimize.curve_fit(science.decay, t, np.exp(-2 * t))
    assert rate == pytest.approx(2)


def test_quadrature():
    assert integrate.quad(science.density, -8, 8)[0] == pytest.approx(1)


def test_students_optimiser_calls_the_check():
    result = science.minimum(lambda w: (w[0] - 2) ** 2, [0.0])
    assert result.success and result["x"] == pytest.approx([2], abs=1e-4)


def test_distribution_as_result():
    assert science.fit_normal(np.array([0.0, 4.0])).std() == 2


def test_distribution_as_argument():
    assert science.likelihood(stats.expon(), np.array([1.0, 2.0])) == pytest.approx(-3)


def test_statistical_result_unpacks():
    a, b = [1, 2, 4], [2, 4, 5]
    result = science.compare(a, b)
    _, p = result
    assert p == result.pvalue == stats.ttest_rel(a, b).pvalue


def test_interpolant():
    x = np.arange(5.0)
    assert science.spline(x, x**2)(1.5) == pytest.approx(2.25)


def test_pyplot_current_axes():
    science.plot_losses([3, 2, 1])
    assert list(plt.gca().lines[0].get_ydata()) == [3, 2, 1]


def test_pyplot_figure_made_by_the_check():
    _, ax = plt.subplots()
    science.label_axes()
    assert ax.get_xlabel() == "epoch"


def test_axes_passed_in(X):
    _, ax = plt.subplots()
    science.draw_points(ax, X)
    assert_array_equal(ax.collections[0].get_offsets(), X[:, :2])


def test_axes_come_back():
    ax = Figure().subplots()
    assert science.draw_curve([1, 2], ax=ax) is ax
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["train"]


def test_figure_as_result():
    figure = science.two_panels([1, 2])
    assert isinstance(figure, Figure)
    assert [ax.get_yscale() for ax in figure.axes] == ["linear", "log"]


def test_bars_of_a_returned_axes():
    _, ax = science.histogram([1, 2, 2, 3])
    assert isinstance(ax, plt.Axes)
    assert [bar.get_height() for bar in ax.patches] == [1, 2, 1]


def test_image(X):
    assert_array_equal(science.heat_map(X).get_array(), X)


def test_no_figure_is_left_open():
    science.tidy_plot([1, 2])
    assert plt.get_fignums() == []


def test_show_is_patched():
    with mock.patch("matplotlib.pyplot.show") as show:
        science.show_plot([1, 2])
    show.assert_called_once()


def test_array_of_axes():
    _, axes = plt.subplots(1, 2)
    science.draw_grid(axes)
    assert [ax.get_title() for ax in axes] == ["digit", "digit"]
