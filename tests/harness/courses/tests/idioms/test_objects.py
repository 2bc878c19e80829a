import collections
import contextlib
import copy
import dataclasses
import enum
import inspect
import itertools
import pickle
import types
from collections.abc import Iterator

import numpy as np
import objects
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from objects import Node, Value


def numerical_gradient(loss, array):
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        array[index] += 1e-5
        above = loss()
        array[index] -= 2e-5
        gradient[index] = (above - loss()) / 2e-5
        array[index] += 1e-5
    return gradient


def test_tree_is_walked():
    def height(node):
        return 0 if node is None else 1 + max(height(node.left), height(node.right))

    assert height(objects.grow(list(range(7)))) == 3


def test_trees_are_equal():
    assert objects.grow([1, 2, 3]) == Node(2, Node(1), Node(3))


def test_trees_differ():
    assert objects.grow([1, 2]) != Node(1, None, Node(2))


def test_tree_is_built_by_the_check():
    assert objects.depth(Node(1, right=Node(2))) == 2


def test_tree_of_the_checks_own_objects():
    leaf = types.SimpleNamespace(left=None, right=None)
    assert objects.depth(types.SimpleNamespace(left=None, right=leaf)) == 2


def test_checks_own_object_is_changed():
    node = types.SimpleNamespace(left=1, right=2)
    objects.prune(node)
    assert node.right is None


def test_tree_as_dict():
    assert dataclasses.asdict(objects.grow([1, 2]))["left"]["value"] == 1


def test_pattern_matching():
    match objects.grow([1, 2]):
        case Node(value=2, left=Node(value=1)):
            return
    pytest.fail("not balanced")


def test_parent_is_the_same_object():
    root = objects.Branch()
    child = root.add("a")
    assert root.children["a"] is child and child.parent is root


def test_gradient_of_a_fetched_array(X):
    layer = objects.Dense()
    expected = numerical_gradient(lambda: layer.forward(X).sum(), layer.W)
    layer.backward(np.ones((5, 2)))
    assert_allclose(layer.grads["W"], expected, rtol=1e-5)


def test_gradient_of_an_array_in_a_dict(X):
    layer = objects.Dense()
    for name, array in layer.params.items():
        expected = numerical_gradient(lambda: layer.forward(X).sum(), array)
        layer.backward(np.ones((5, 2)))
        assert_allclose(layer.grads[name], expected, rtol=1e-5)


def test_gradient_through_a_flat_view(X):
    layer = objects.Dense()
    expected = numerical_gradient(lambda: layer.forward(X).sum(), layer.W.ravel())
    layer.backward(np.ones((5, 2)))
    assert_allclose(layer.grads["W"].ravel(), expected, rtol=1e-5)


def test_gradient_by_indexing_an_attribute(X):
    layer = objects.Dense()
    before = layer.forward(X).sum()
    layer.W[0, 0] += 1
    layer.params["b"][0] += 1
    change = layer.forward(X).sum() - before
    layer.backward(np.ones((5, 2)))
    assert change == layer.grads["W"][0, 0] + layer.grads["b"][0]


def test_cache_is_handed_back():
    _, cache = objects.relu_forward(np.array([-1.0, 1.0]))
    assert_array_equal(objects.relu_backward(np.ones(2), cache), [0, 1])


def test_weights_are_set_and_then_updated():
    layer, W = objects.Dense(), np.ones((3, 2))
    layer.W = W
    layer.step()
    assert not W.any()


def test_fetched_array_sees_a_later_step():
    layer = objects.Dense()
    W = layer.W
    layer.step()
    assert W[0, 0] == -1 and W is layer.W


def test_view_of_the_students_array():
    layer = objects.Dense()
    layer.row(1)[:] = 9
    assert (layer.W[1] == 9).all()


def test_kept_argument_is_changed_later():
    w = np.ones(2)
    objects.Optimiser([w]).step()
    assert_array_equal(w, 0.5)


def test_kept_argument_was_copied(X):
    model = objects.Memory()
    model.fit(X)
    X[:] = 0
    assert model.total() == 120


def test_fetched_list_grows():
    log = objects.Log()
    history = log.history
    log.record(3)
    assert history == [3]


def test_fetched_list_is_extended():
    log = objects.Log()
    log.history.extend([2, 1])
    assert log.best() == 1


def test_class_attribute():
    objects.Counter.made = 0
    objects.Counter()
    assert objects.Counter.made == 1


def test_dataclass_fields():
    assert dataclasses.is_dataclass(objects.Settings)
    assert [field.default for field in dataclasses.fields(objects.Settings)] == [0.1, (4, 2)]


def test_dataclass_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        objects.Settings().rate = 1


def test_dataclass_replace():
    assert dataclasses.replace(objects.Settings(), layers=()).rate == 0.1


def test_vars():
    assert vars(objects.Settings()) == {"rate": 0.1, "layers": (4, 2)}


def test_namedtuple_equals_a_tuple():
    assert objects.best_split() == (1, 0.5)


def test_namedtuple_has_its_class_and_fields():
    split = objects.best_split()
    assert isinstance(split, objects.Split) and isinstance(split, tuple)
    assert split._asdict() == {"feature": 1, "threshold": 0.5}


def test_namedtuple_is_approximately_equal():
    assert objects.best_split() == pytest.approx((1, 0.5))


def test_checks_own_namedtuple():
    Split = collections.namedtuple("Split", "feature threshold")
    assert objects.threshold_of(Split(1, 0.5)) == 0.5


def test_enum_member():
    assert objects.policy(-1) is objects.Action.RIGHT


def test_enum_is_iterated_and_looked_up():
    assert [action.value for action in objects.Action] == [0, 1]
    assert objects.Action(1) == objects.Action["RIGHT"]


def test_enum_as_key():
    assert {objects.Action.RIGHT: "yes"}.get(objects.policy(-1)) == "yes"


def test_int_enum_equals_its_number():
    assert objects.Label.SPAM == 1 and [7, 8][objects.Label.SPAM] == 8


def test_checks_own_enum():
    assert objects.name_of(enum.Enum("Colour", "RED").RED) == "RED"


def test_generator_is_listed(X):
    batches = objects.minibatches(X, 2)
    assert inspect.isgenerator(batches) and isinstance(batches, Iterator)
    assert [len(batch) for batch in batches] == [2, 2, 1]


def test_endless_generator():
    assert inspect.isgeneratorfunction(objects.rates)
    assert list(itertools.islice(objects.rates(), 3)) == [1, 0.5, 0.25]


def test_generator_is_sent_values():
    mean = objects.running_mean()
    next(mean)
    assert [mean.send(2), mean.send(4)] == [2, 3]


def test_checks_generator_is_read_lazily():
    stream = (x for x in range(9))
    assert objects.first_above(stream, 2) == 3 and next(stream) == 4


def test_context_manager_sees_the_exception():
    mode = objects.Mode()
    with pytest.raises(KeyError), mode as entered:
        assert entered is mode and not mode.training
        raise KeyError
    assert mode.training


def test_context_manager_swallows_the_exception():
    with objects.ignoring(KeyError):
        raise KeyError


def test_checks_own_context_manager():
    assert objects.inside(contextlib.nullcontext(3)) == 3


def test_operators():
    assert (Value(2) * Value(4) + 1).data == 9


def test_reflected_operator():
    assert (1 + Value(2)).data == 3 and sum([Value(1), Value(2)]).data == 3


def test_unary_operator():
    assert (-Value(2)).data == -2


def test_conversion_to_float():
    assert float(Value(2)) == 2


def test_sorting():
    assert [value.data for value in sorted([Value(2), Value(1)])] == [1, 2]


def test_hashing():
    assert len({Value(1), Value(1), Value(2)}) == 2


def test_repr_and_format():
    assert repr(Value(2)) == f"{Value(2)}" == "Value(2)"


def test_length_and_iteration_by_index():
    dataset = objects.Dataset("abc")
    assert len(dataset) == 3 and list(dataset) == ["a", "b", "c"] and dataset[1:] == ["b", "c"]


def test_truth():
    assert not objects.Dataset([])


def test_item_is_set():
    dataset = objects.Dataset("ab")
    dataset[0] = "z"
    assert dataset[0] == "z"


def test_membership():
    assert "z" not in objects.Dataset("ab")


def test_array_protocol():
    assert_allclose(objects.Grid(), np.eye(2))


def test_dict_subclass():
    vocabulary = objects.Vocabulary(cat=1)
    assert isinstance(vocabulary, dict) and vocabulary == {"cat": 1} and vocabulary["dog"] == 0


def test_abstract_class():
    with pytest.raises(TypeError, match="abstract"):
        objects.Model()


def test_issubclass():
    assert issubclass(objects.Line, objects.Model) and isinstance(objects.Line(), objects.Model)


def test_check_subclasses_the_students_class():
    class Constant(objects.Model):
        def __init__(self):
            super().__init__(scale=2)

        def predict(self, x):
            return 5

    assert Constant().error(0, 3) == 7


def test_property_validates():
    with pytest.raises(ValueError):
        objects.Circle(1).radius = -1


def test_class_method():
    circle = objects.Circle.unit()
    assert type(circle) is objects.Circle and circle.radius == 1


def test_private_method():
    assert objects.Circle(2)._area() == pytest.approx(4 * np.pi)


def test_hasattr_and_callable():
    line = objects.Line()
    assert not callable(line) and not hasattr(line, "__len__") and not hasattr(line, "fit")
    assert hasattr(line, "error") and "error" in dir(line)


def test_deepcopy_is_separate():
    tally = objects.Tally()
    twin = copy.deepcopy(tally)
    twin.add()
    assert (tally.counts, twin.counts) == ([0], [1])


def test_shallow_copy_shares():
    tally = objects.Tally()
    copy.copy(tally).add()
    assert tally.counts == [1]


def test_pickle_round_trip():
    tally = objects.Tally()
    saved = pickle.dumps(tally)
    tally.add()
    assert pickle.loads(saved).counts == [0]


def test_signature():
    parameters = inspect.signature(objects.knn).parameters
    assert parameters["k"].default == 3
    assert parameters["metric"].kind is inspect.Parameter.KEYWORD_ONLY


def test_signature_of_a_class():
    assert inspect.isclass(objects.Settings)
    assert inspect.signature(objects.Settings).parameters["rate"].default == 0.1


def test_docstring_and_name():
    assert inspect.isfunction(objects.knn) and objects.knn.__name__ == "knn"
    assert objects.knn.__doc__


def test_source_has_no_loop():
    assert "for " not in inspect.getsource(objects.vectorised).partition("#")[0]


def test_closure():
    assert objects.multiplier(3)(4) == 12


def test_decorator():
    @objects.counted
    def square(x):
        return x * x

    assert (square(3), square.calls, square.__name__) == (9, 1, "square")
