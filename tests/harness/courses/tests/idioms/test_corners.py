import ast
import collections
import dataclasses
import functools
import inspect
import io
import logging
import numbers
import pickle
import random
import sys
import typing
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import corners
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, cg
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler


@pytest.fixture
def pairs():
    return pd.DataFrame({"a": [2.0, 1.0], "b": [3.0, 4.0]})


@pytest.fixture
def figure():
    yield plt.figure()
    plt.close("all")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_shape_is_not_changed(X):
    corners.flattened(X)
    assert X.shape == (5, 3)


def test_base_of_a_view():
    x = np.arange(4)
    assert corners.ends(x).base is x


def test_overlapping_windows():
    x = np.arange(4)
    windows = corners.windows(x)
    x[1] = 9
    assert windows[0, 1] == windows[1, 0] == 9


def test_view_of_a_scattered_argument(X):
    assert_array_equal(corners.second_row(X.T[::2]), X[:, 2])


def test_nested_keyword_argument_is_not_changed():
    state = {"moments": [np.zeros(2)]}
    corners.update([np.ones(2)], state=state)
    assert not state["moments"][0].any()


def test_column_is_not_sorted_in_place(X):
    corners.ordered(X[::-1, 0])
    assert X[0, 0] == 1


def test_rows_are_changed_one_by_one(X):
    for row in X:
        corners.bump(row)
    assert_array_equal(X[:, 0], [2, 5, 8, 11, 14])


def test_history_holds_copies():
    trainer = corners.Trainer()
    trainer.step()
    first = trainer.path[0]
    trainer.step()
    assert first[0] == 1


def test_getter_gives_a_copy():
    trainer = corners.Trainer()
    before = trainer.weights()
    trainer.step()
    assert before[0] == 0


def test_yielded_arrays_are_separate():
    assert [w[0] for w in list(corners.Trainer().states())] == [1, 2]


def test_tied_weights():
    model = corners.Tied()
    decoder = model.decoder
    model.encoder[0, 1] = 5
    assert model.decoder[1, 0] == decoder[1, 0] == 5


def test_vectorize():
    assert_array_equal(np.vectorize(corners.hinge)([0, 2]), [1, 0])


def test_partial_and_map():
    assert list(map(functools.partial(corners.hinge), [0, 2])) == [1, 0]


def test_frame_is_not_changed_through_its_values(pairs):
    corners.standardised(pairs)
    assert pairs.a[0] == 2


def test_columns_are_not_renamed(pairs):
    corners.renamed(pairs)
    assert list(pairs) == ["a", "b"]


def test_index_is_not_named(pairs):
    corners.named(pairs)
    assert pairs.index.name is None


def test_column_held_from_before(pairs):
    before = pairs["a"]
    corners.doubled(pairs)
    assert pairs["a"].equals(2 * before)


def test_series_is_not_sorted_in_place():
    series = pd.Series([2, 1])
    corners.sorted_series(series)
    assert series.tolist() == [2, 1]


def test_student_objects_in_a_frame():
    model = corners.Trainer()
    assert corners.scores([model]).model[0] is model


def test_pivot_table(pairs):
    assert corners.pivoted(pairs).columns.name == "b"


def test_plot_by_pandas(figure):
    ax = corners.bar_chart(pd.Series([1, 2], ["x", "y"]))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["x", "y"]


def test_linear_operator_as_argument():
    assert_allclose(corners.solve(aslinearoperator(2 * np.eye(2)), np.ones(2)), 0.5)


def test_linear_operator_in_a_solver():
    assert_allclose(cg(corners.doubling(2), np.ones(2))[0], 0.5)


def test_sparse_loses_entries():
    A = sparse.csr_array(([0.0, 1.0], ([0, 1], [0, 1])))
    corners.without_zeros(A)
    assert A.nnz == 1


def test_large_sparse_result():
    assert corners.sparse_rows(10**5).diagonal().sum() == 10**5


def test_column_transformer(pairs):
    assert corners.preprocessor().fit_transform(pairs).shape == (2, 3)


def test_trees_of_a_forest(blobs):
    assert len([tree.get_depth() for tree in corners.forest(*blobs).estimators_]) == 3


def test_labels_of_a_clustering(blobs):
    assert adjusted_rand_score(corners.clusters(blobs[0]).labels_, blobs[1]) == 1


def test_parameters_of_the_given_estimator_stay():
    model = Ridge()
    assert corners.tuned(model).alpha == 9 and model.alpha == 1


def test_given_estimator_comes_back(blobs):
    model = Ridge()
    assert corners.refit(model, *blobs) is model


def test_given_scaler_is_not_fitted_again(X):
    scaler = StandardScaler().fit(X)
    corners.transform(scaler, X + 1)
    assert_allclose(scaler.mean_, X.mean(axis=0))


def test_library_method_is_spied_on(X):
    scaler = StandardScaler().fit(X)
    with mock.patch.object(StandardScaler, "fit", autospec=True, return_value=scaler) as fit:
        corners.transform(scaler, X)
    fit.assert_not_called()


def test_method_of_a_given_object_is_spied_on(X):
    scaler = StandardScaler().fit(X)
    with mock.patch.object(scaler, "fit", return_value=scaler) as fit:
        corners.transform(scaler, X)
    fit.assert_not_called()


def test_student_transformer_in_a_union(X):
    assert_allclose(make_union(corners.Squares(), StandardScaler()).fit_transform(X)[:, :3], X**2)


def test_colour_bar(X, figure):
    corners.colour_plot(X)
    assert len(figure.axes) == 2


def test_plot_is_saved_to_a_buffer(figure):
    file = io.BytesIO()
    corners.save_plot(file)
    assert b"<svg" in file.getvalue()


def test_pyplot_is_patched_in_the_students_module(X):
    with mock.patch("corners.plt") as pyplot:
        corners.colour_plot(X)
    pyplot.colorbar.assert_called_once_with(pyplot.imshow.return_value)


def test_keys_with_one_hash():
    found = corners.neighbours(corners.Point(0, 0))
    assert found == {corners.Point(0, -1): -1, corners.Point(0, 1): 1} and len(found) == 2


def test_ordered_dataclass():
    assert dataclasses.astuple(min(corners.Point(0, 2), corners.Point(0, 1))) == (0, 1)


def test_checks_objects_are_compared():
    @dataclasses.dataclass(order=True)
    class Item:
        cost: int

    items = [Item(2), Item(1)]
    assert corners.cheapest(items) == Item(1) and items[0].cost == 1


def test_checks_dataclass_is_inspected():
    @dataclasses.dataclass
    class Settings:
        rate: float

    assert corners.describe(Settings(0.5)) == {"rate": 0.5}


def test_checks_dict_subclass():
    class Graph(dict):
        pass

    assert corners.total_weight(Graph(a=[1, 2], b=[3])) == 3


def test_defaultdict_gains_no_key():
    table = collections.defaultdict(list)
    corners.missing(table, "a")
    assert not table


def test_long_chain_of_objects():
    link, length = corners.chain(1200), 0
    while link:
        link, length = link.rest, length + 1
    assert length == 1200


def test_deeply_nested_dicts():
    tree, depth = corners.nested(200), 0
    while tree:
        tree, depth = tree["left"], depth + 1
    assert depth == 200


def test_recursion_limit_is_raised():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(5000)
    try:
        assert corners.count_down(3000) == 3000
    finally:
        sys.setrecursionlimit(usual)


def test_cache_info():
    corners.fibonacci.cache_clear()
    corners.fibonacci(10)
    assert corners.fibonacci.cache_info().misses == 11


@functools.cache
def cached(x):
    return x


def test_cached_callback():
    cached.cache_clear()
    corners.evaluate_once(cached)
    assert cached.cache_info().misses == 1


def test_callback_with_a_counter():
    def counting(x):
        counting.calls += 1

    counting.calls = 0
    corners.evaluate_once(counting)
    assert counting.calls == 1


def test_signature_of_a_callback():
    assert corners.arity(lambda a, b=1: None) == 2


def test_callback_from_the_students_threads():
    assert corners.in_threads(lambda x: x + 1, [1, 2, 3]) == [2, 3, 4]


def test_student_is_called_from_threads():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(corners.hinge, [0, 2, 3])) == [1, 0, 0]


def test_fail_in_a_callback_is_not_swallowed():
    with pytest.raises(pytest.fail.Exception):
        corners.swallow(pytest.fail)


def test_type_hints():
    assert typing.get_type_hints(corners.annotated)["x"] is np.ndarray


def test_defaults():
    assert corners.annotated.__defaults__ == (1.0,)


def test_names_in_the_code():
    assert "sum" not in corners.annotated.__code__.co_names


def test_source_of_the_module():
    tree = ast.parse(inspect.getsource(corners))
    function = next(node for node in tree.body if getattr(node, "name", "") == "annotated")
    assert function.returns


def test_members_of_the_module():
    functions = dict(inspect.getmembers(corners, inspect.isfunction))
    assert functions["hinge"](2) == 0 and functions["hinge"].__module__ == "corners"


def test_str_subclass():
    word = corners.Word("cats")
    assert word == "cats" and isinstance(word, str) and word.stem() == "cat"


def test_float_subclass():
    loss = corners.loss()
    assert isinstance(loss, numbers.Real) and loss == pytest.approx(0.25) and 0 < 2 * loss < 1


def test_abstract_base_of_the_library():
    buffer = corners.Buffer()
    assert isinstance(buffer, collections.abc.Sequence) and buffer.index(6) == 1


def test_static_method_is_patched():
    with mock.patch.object(corners.Layer, "activation", staticmethod(abs)):
        assert corners.Layer()(-1) == 1
    assert corners.Layer()(-1) == -1


def test_object_equals_plain_data():
    assert corners.Layer() == "layer"


def test_global_list_stays_empty():
    corners.remember(1)
    assert corners.CALLS == []


def test_nothing_is_logged(caplog):
    with caplog.at_level(logging.INFO):
        corners.quietly()
    assert not caplog.records


@pytest.mark.filterwarnings("error")
def test_students_own_filter():
    corners.carefully()


def test_standard_output_as_argument(capsys):
    corners.tell(sys.stdout)
    assert capsys.readouterr().out == "done\n"


def test_stdout_is_patched():
    with mock.patch("sys.stdout", new_callable=io.StringIO) as printed:
        corners.write_out()
    assert printed.getvalue() == "a\n"


def test_print_is_patched():
    with mock.patch("builtins.print") as printer:
        corners.tell(None)
    printer.assert_called_once_with("done", file=None)


def test_list_is_not_shuffled():
    values = list(range(20))
    corners.shuffled(values)
    assert values == sorted(values)


def test_pythons_generator_as_argument():
    generator, twin = random.Random(1), random.Random(1)
    assert [corners.draw(generator), generator.random()] == [twin.random(), twin.random()]


def test_numpys_sampler_is_patched():
    with mock.patch("numpy.random.randn", return_value=np.ones(2)):
        assert corners.initial_weights().all()


def test_pickled_library_object(blobs):
    assert len(pickle.loads(pickle.dumps(corners.clusters(blobs[0]))).cluster_centers_) == 2


def test_os_error():
    with pytest.raises(FileNotFoundError, match="data.csv") as caught:
        corners.open_missing()
    assert (caught.value.errno, caught.value.filename) == (2, "data.csv")


def test_stop_iteration():
    with pytest.raises(StopIteration):
        corners.first([])


def test_student_marks_the_checks_object():
    class Node:
        pass

    node = Node()
    assert [corners.mark(node), corners.mark(node)] == [False, True]
