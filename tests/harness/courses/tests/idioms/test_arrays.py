import warnings

import arrays
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_values_are_close(X):
    assert_allclose(arrays.center(X).mean(axis=0), 0, atol=1e-12)


def test_dtype_is_kept():
    assert arrays.halve(np.ones(3, np.float32)).dtype == np.float32


def test_numpy_scalar_keeps_its_type():
    assert type(arrays.total(np.ones(3, np.float32))) is np.float32


def test_result_is_used_as_a_mask():
    x = np.array([-1, 2, 3])
    assert x[arrays.is_positive(x)].tolist() == [2, 3]


def test_input_is_not_changed():
    x = np.array([-1.0, 2.0])
    arrays.clipped(x)
    assert_array_equal(x, [-1, 2])


def test_input_is_changed_in_place():
    w = np.ones(2)
    assert arrays.descend(w, np.ones(2)) is None
    assert_array_equal(w, [0.5, 0.5])


def test_array_in_a_dict_is_changed_in_place():
    W = np.ones(2)
    arrays.descend_all({"W": W}, {"W": np.ones(2)})
    assert not W.any()


def test_out_argument_is_returned():
    out = np.empty(2)
    assert arrays.double_into(np.ones(2), out) is out


def test_result_is_a_view(X):
    assert np.shares_memory(arrays.first_rows(X, 2), X)


def test_result_is_no_view(X):
    assert not np.shares_memory(arrays.last_rows(X, 2), X)


def test_writing_to_a_view_reaches_the_argument(X):
    arrays.first_column(X)[:] = 7
    assert (X[:, 0] == 7).all()


def test_writing_to_the_argument_spares_a_copy(X):
    train, _ = arrays.split(X)
    X[:] = 0
    assert train.any()


def test_two_results_are_separate():
    first, second = arrays.zero_biases()
    first += 1
    assert not second.any()


def test_view_as_argument_reaches_its_base(X):
    arrays.zero_out(X[::2, 1])
    assert not X[::2, 1].any() and X[1::2].all()


def test_one_array_passed_twice():
    x = np.zeros(3)
    assert arrays.shift_then_sum(x, x) == 3


def test_read_only_argument():
    x = np.array([1.0, 3.0])
    x.setflags(write=False)
    assert_allclose(arrays.normalised(x), [0.25, 0.75])


def test_read_only_result():
    with pytest.raises(ValueError, match="read-only"):
        arrays.frozen(np.ones(2))[0] = 2


def test_result_is_contiguous(X):
    assert arrays.transposed(X).flags.c_contiguous


def test_argument_keeps_its_order(X):
    assert arrays.is_column_major(np.asfortranarray(X))


def test_errstate_raises():
    with np.errstate(divide="raise"):
        assert np.isfinite(arrays.safe_log(np.array([0.0, 1.0]))).all()


def test_large_inputs_stay_finite():
    assert np.isfinite(arrays.softmax(np.array([1000.0, 0.0]))).all()


def test_warns():
    with pytest.warns(RuntimeWarning, match="zero"):
        arrays.ratio(np.ones(2), np.zeros(2))


def test_warnings_as_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert arrays.mean_or_zero(np.array([])) == 0


@pytest.mark.filterwarnings("error")
def test_filterwarnings_mark():
    arrays.safe_log(np.zeros(1))


def test_recwarn(recwarn):
    arrays.mean_or_zero(np.array([]))
    assert len(recwarn) == 0


def test_nan_and_negative_zero():
    result = arrays.fill(np.array([np.inf, -0.0]))
    assert np.isnan(result[0]) and np.signbit(result[1])


def test_masked_result():
    assert arrays.hide_negatives(np.array([-1, 2])).mask.tolist() == [True, False]


def test_masked_argument():
    assert arrays.visible_mean(np.ma.array([1, 3, 99], mask=[0, 0, 1])) == 2


def test_structured_result():
    records = arrays.as_records(["ann", "bo"], [3, 4])
    assert records[1]["age"] == 4 and records.dtype.names == ("name", "age")


def test_text_array():
    assert_array_equal(arrays.decode([1, 0], ["cat", "dog"]), ["dog", "cat"])


def test_object_array():
    assert arrays.ragged(3)[2].sum() == 1


def test_complex_array():
    assert_allclose(arrays.spectrum([0, 1, 0, 0]), [1, -1j, -1, 1j], atol=1e-12)


def test_date_array():
    assert arrays.days_after(np.datetime64("2024-02-28"), 2)[-1] == np.datetime64("2024-02-29")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_matrix_keeps_its_product():
    result = arrays.square(np.matrix([[1, 1], [0, 1]]))
    assert isinstance(result, np.matrix) and result[0, 1] == 2


def test_numpy_named_result():
    result = arrays.eigen(np.diag([1.0, 2.0]))
    values, _ = result
    assert_allclose(result.eigenvalues, [1, 2])
    assert_allclose(values, [1, 2])


def test_polynomial_object():
    assert arrays.fit_line([0, 1, 2], [1, 3, 5])(10) == pytest.approx(21)


def test_type_as_argument():
    assert arrays.zeros(2, np.int8).dtype == np.int8 and arrays.zeros(2, bool).dtype == bool


def test_dtype_as_result():
    assert arrays.smallest_type(200) == np.uint8


def test_numpy_function_as_argument(X):
    assert_array_equal(arrays.pool(X, np.max), X.max(axis=1))


def test_slices_as_result(X):
    assert [len(X[part]) for part in arrays.batches(5, 2)] == [2, 2, 1]


def test_module_state_is_not_exposed():
    arrays.prior()[0] = 9
    assert arrays.prior()[0] == 0.5


def test_global_seed_reaches_the_student():
    np.random.seed(3)
    expected = np.random.normal(size=4)
    np.random.seed(3)
    assert_array_equal(arrays.noise(4), expected)


def test_two_calls_draw_differently():
    assert (arrays.dropout(np.ones(99)) != arrays.dropout(np.ones(99))).any()


def test_generator_as_argument_advances():
    rng = np.random.default_rng(0)
    drawn = [*arrays.sample(rng, 2), rng.normal()]
    assert_array_equal(drawn, np.random.default_rng(0).normal(size=3))


def test_seed_argument_repeats():
    assert_array_equal(arrays.bootstrap(50, seed=1), arrays.bootstrap(50, seed=1))


def test_unseeded_generators_differ():
    assert (arrays.jitter(5) != arrays.jitter(5)).all()


def test_random_state_shuffles_in_place():
    x = np.arange(9)
    arrays.shuffle(x, np.random.RandomState(0))
    assert_array_equal(x, np.random.RandomState(0).permutation(9))


def test_global_generator_is_left_alone():
    np.random.seed(0)
    arrays.quiet_permutation(9)
    assert np.random.random() == np.random.RandomState(0).random()


def test_students_seed_reaches_the_check():
    arrays.set_seed(5)
    assert np.random.random() == np.random.RandomState(5).random()


def test_generator_as_result():
    rng = arrays.make_generator(1)
    assert isinstance(rng, np.random.Generator)
    assert rng.random() == np.random.default_rng(1).random()


def test_large_result():
    assert arrays.gram(np.ones((600, 2))).shape == (600, 600)


def test_empty_result():
    assert arrays.empty_rows(3).shape == (0, 3)
