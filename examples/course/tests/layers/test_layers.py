import numpy as np
from gradescope_utils.autograder_utils.decorators import weight
from nn import layers
from nn.gradients import numerical_gradient

from grader.checks import assert_close

rng = np.random.default_rng(0)
x, w, b, dout = (rng.normal(size=shape) for shape in [(4, 3), (3, 2), 2, (4, 2)])


@weight(2)
def test_forward(reference):
    """The forward passes give the right values."""
    assert_close(layers.affine_forward(x, w, b)[0], reference.affine_forward(x, w, b)[0])
    assert_close(layers.tanh_forward(x)[0], reference.tanh_forward(x)[0])


@weight(5)
def test_affine_backward():
    """The gradients of the affine layer agree with finite differences."""
    gradients = layers.affine_backward(dout, layers.affine_forward(x, w, b)[1])
    for gradient, array in zip(gradients, [x, w, b], strict=True):
        loss = lambda: np.sum(layers.affine_forward(x, w, b)[0] * dout)  # noqa: E731
        assert_close(gradient, numerical_gradient(loss, array))


@weight(3)
def test_tanh_backward():
    """The gradient of tanh agrees with finite differences."""
    z = x[:, :2].copy()
    expected = numerical_gradient(lambda: np.sum(layers.tanh_forward(z)[0] * dout), z)
    assert_close(layers.tanh_backward(dout, layers.tanh_forward(z)[1]), expected)
