import copy
import io

import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset


@pytest.fixture
def x():
    return torch.arange(6.0).reshape(2, 3) - 2


def test_values(student, x):
    assert_close(student.softmax(x).sum(1), torch.ones(2))


def test_dtypes(student, x):
    for dtype in [torch.float64, torch.bfloat16, torch.int8, torch.bool, torch.complex64]:
        assert_close(student.cast(x, dtype), x.to(dtype))


def test_size(student, x):
    assert student.shape_of(x).numel() == 6


def test_device(student):
    assert student.zeros(2, torch.device("cpu")).shape == (2,)


def test_tensor_is_not_changed(student, x):
    student.relu(x)
    assert x.min() == -2


def test_tensor_is_changed_in_place(student, x):
    student.clip(x)
    assert x.max() == 1


def test_result_shares_memory(student, x):
    assert student.flatten(x).data_ptr() == x.data_ptr()


def test_named_result(student, x):
    assert student.largest(x).indices.tolist() == [2, 2]


def test_backward_reaches_the_argument(student, x):
    student.squared_error(x.requires_grad_(), torch.zeros(2, 3)).backward()
    assert_close(x.grad, 2 * x.detach())


def test_backward_passes_through_the_student(student, x):
    student.squared_error(3 * x.requires_grad_(), 0).sqrt().backward()
    assert_close(x.grad, 3 * x.detach() / x.detach().norm())


def test_two_results_of_one_graph(student, x):
    sine, cosine = student.both(x.requires_grad_())
    (sine + cosine).sum().backward()
    assert_close(x.grad, (x.cos() - x.sin()).detach())


def test_gradcheck(student, x):
    assert torch.autograd.gradcheck(student.Cube.apply, x.double().requires_grad_())


def test_second_derivative(student, x):
    (first,) = torch.autograd.grad(
        student.squared_error(x.requires_grad_(), 0), x, create_graph=True
    )
    assert_close(torch.autograd.grad(first.sum(), x)[0], torch.full((2, 3), 2.0))


def test_result_is_detached(student, x):
    assert not student.target(x.requires_grad_()).requires_grad


def test_result_is_a_leaf(student):
    w = student.weights(2)
    assert w.is_leaf and w.requires_grad


def test_student_fills_the_gradient(student, x):
    student.fill_gradient(x.requires_grad_())
    assert_close(x.grad, 2 * x.detach())


def test_student_differentiates_the_checks_graph(student, x):
    student.backpropagate((3 * x.requires_grad_()).sum())
    assert (x.grad == 3).all()


def test_student_differentiates_a_callback(student, x):
    assert_close(student.slope(lambda t: (t**2).sum(), x), 2 * x)


def test_parameters_are_updated_by_hand(student):
    p = nn.Parameter(torch.ones(2))
    p.grad = torch.ones(2)
    student.update([p])
    assert not p.any() and not p.grad.any()


def test_module_and_its_parameters(student):
    net = student.Net()
    assert isinstance(net, nn.Module) and isinstance(net.hidden.weight, nn.Parameter)
    assert sum(p.numel() for p in net.parameters()) == 21


def test_module_computes(student, x):
    net = student.Net()
    assert_close(net(x), net.out(net.hidden(x).tanh()))


def test_gradients_reach_the_parameters(student, x):
    layer = student.Scale()
    layer(x).sum().backward()
    assert_close(layer.weight.grad, x.sum(0))


def test_checks_optimiser_trains_the_module(student):
    layer = student.Scale()
    optimiser = torch.optim.SGD(layer.parameters(), lr=0.25)
    for _ in range(15):
        optimiser.zero_grad()
        ((layer(torch.ones(3)) - 5) ** 2).sum().backward()
        optimiser.step()
    assert_close(layer.weight.data, torch.full((3,), 5.0), atol=1e-3, rtol=0)


def test_weights_are_overwritten(student, x):
    layer = student.Scale()
    with torch.no_grad():
        layer.weight.fill_(2)
    assert_close(layer(x), 2 * x)
    layer.weight.data = torch.zeros(3)
    assert not layer(x).any()


def test_state_dict_is_loaded(student, x):
    layer = student.Scale()
    layer.load_state_dict({"weight": torch.full((3,), 3.0)})
    assert_close(layer(x), 3 * x)


def test_state_dict_is_saved(student):
    file = io.BytesIO()
    torch.save(student.Net().state_dict(), file)
    file.seek(0)
    assert list(torch.load(file)) == ["hidden.weight", "hidden.bias", "out.weight", "out.bias"]


def test_buffer(student, x):
    norm = student.Norm()
    norm(x)
    assert_close(norm.state_dict()["mean"], x.mean(0))


def test_module_is_made_double(student, x):
    assert_close(student.Scale().double()(x.double()), x.double())


def test_module_is_deep_copied(student, x):
    layer = student.Scale()
    twin = copy.deepcopy(layer)
    nn.init.zeros_(layer.weight)
    assert_close(twin(x), x)


def test_module_inside_the_checks_sequential(student, x):
    model = nn.Sequential(student.Scale(), nn.Flatten(0))
    assert len(list(model.parameters())) == 1
    assert_close(model(x), x.flatten())


def test_eval_mode(student):
    assert student.Drop().eval()(torch.ones(99)).eq(1).all()


def test_forward_hook(student, x):
    net, seen = student.Net(), []
    net.out.register_forward_hook(lambda module, inputs, output: seen.append(inputs[0]))
    net(100 * x)
    assert seen[0].abs().max() <= 1


def test_layers_have_their_types(student):
    assert [type(layer) for layer in student.mlp()] == [nn.Linear, nn.ReLU]


def test_student_trains_the_checks_model(student, x):
    model = nn.Linear(3, 1)
    twin, y = copy.deepcopy(model), torch.ones(2, 1)
    ours, theirs = (torch.optim.SGD(net.parameters(), lr=0.01) for net in (twin, model))
    for _ in range(2):
        student.train_step(model, theirs, x, y)
        ours.zero_grad()
        nn.functional.mse_loss(twin(x), y).backward()
        ours.step()
    assert_close(model.weight, twin.weight)


def test_students_no_grad_reaches_the_checks_model(student, x):
    assert not student.predict(nn.Linear(3, 1), x).requires_grad


def test_student_switches_the_mode(student, x):
    model = nn.Dropout()
    student.predict(model, x)
    assert not model.training


def test_student_freezes_the_checks_model(student):
    model = nn.Linear(3, 1)
    student.freeze(model)
    assert not model.weight.requires_grad


def test_student_initialises_the_checks_model(student):
    model = nn.Sequential(nn.Linear(3, 1))
    student.initialise(model)
    assert not model[0].bias.any()


def test_checks_module_inside_the_students(student, x):
    model = student.with_head(nn.Linear(3, 2))
    assert model(x).shape == (2, 1) and len(list(model.parameters())) == 4


def test_students_optimiser(student):
    p = nn.Parameter(torch.ones(2))
    optimiser = student.Descent([p], lr=0.5)
    p.sum().backward()
    optimiser.step()
    assert p.tolist() == [0.5, 0.5]


def test_returned_optimiser(student):
    optimiser = student.make_optimiser(nn.Linear(1, 1))
    assert isinstance(optimiser, torch.optim.SGD) and optimiser.param_groups[0]["lr"] == 0.5


def test_checks_no_grad_reaches_the_student(student):
    with torch.no_grad():
        assert not student.builds_graph()
    assert student.builds_graph()


def test_manual_seed(student):
    torch.manual_seed(0)
    expected = torch.randn(2), torch.randn(2)
    torch.manual_seed(0)
    assert_close((student.noise(2), torch.randn(2)), expected)


def test_generator(student):
    ours, theirs = torch.Generator().manual_seed(1), torch.Generator().manual_seed(1)
    for _ in range(2):
        assert_close(student.sample(2, theirs), torch.rand(2, generator=ours))


def test_students_dataset_in_a_loader(student):
    _, labels = next(iter(DataLoader(student.Squares(), batch_size=4)))
    assert labels.tolist() == [0, 1, 4, 9]


def test_checks_loader(student, x):
    assert student.total(DataLoader(TensorDataset(x))) == 3


class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 3)

    def forward(self, x):
        return self.layer(x)


def test_checks_own_module_is_counted(student):
    assert student.count_parameters(Tiny()) == 12


def test_checks_own_module_is_trained(student, x):
    model = Tiny()
    optimiser = torch.optim.SGD(model.parameters(), lr=0)
    gradients = []
    for _ in range(2):
        student.train_step(model, optimiser, x, x)
        gradients.append(model.layer.weight.grad.clone())
    assert_close(*gradients)


def test_checks_own_module_is_wrapped(student, x):
    inner = Tiny()
    model = student.Residual(inner).double().eval()
    model.load_state_dict(model.state_dict())
    model(x.double().requires_grad_()).sum().backward()
    assert len(list(model.parameters())) == 2 and not inner.training
    assert inner.layer.bias.grad.tolist() == [2, 2, 2]


def test_graph_is_changed_in_place(student, x):
    hidden = 2 * x.requires_grad_()
    assert student.rectify(hidden) is hidden
    hidden.sum().backward()
    assert_close(x.grad, 2.0 * (x > 0))


def test_two_paths_to_one_leaf(student, x):
    student.mixed(3 * x.requires_grad_(), x).backward()
    assert_close(x.grad, 6 * x.detach())


def test_gradient_of_an_argument_that_is_no_leaf(student, x):
    hidden = 3 * x.requires_grad_()
    assert_close(torch.autograd.grad(student.squared_error(hidden, 0), hidden)[0], 2 * hidden)


def test_jacobian(student):
    jacobian = torch.autograd.functional.jacobian(lambda x: student.both(x)[1], torch.ones(2))
    assert_close(jacobian, -torch.ones(2).sin().diag())


def test_penalty_on_fetched_weights(student, x):
    layer = student.Scale()
    ((layer.weight**2).sum() + layer(x).sum()).backward()
    assert_close(layer.weight.grad, 2 + x.sum(0))


def test_tensor_shares_the_arrays_memory(student):
    array = torch.zeros(2).numpy().copy()
    tensor = student.from_array(array)
    student.clip(tensor.add_(5))
    assert array.tolist() == [1, 1]


def test_snapshot_does_not_follow_the_model(student):
    model = nn.Linear(3, 1)
    before = student.snapshot(model)
    nn.init.zeros_(model.weight)
    student.count_parameters(model)
    assert before["weight"].any()


def test_target_network_is_blended(student):
    target, source = nn.Linear(1, 1), nn.Linear(1, 1)
    expected = (target.weight + source.weight).detach() / 2
    student.blend(target, source)
    assert_close(target.weight.data, expected)


def test_distribution(student):
    mean = torch.ones(1, requires_grad=True)
    student.gaussian(mean).log_prob(torch.tensor([3.0])).backward()
    assert mean.grad == 2


def test_scheduler(student):
    optimiser = torch.optim.SGD([nn.Parameter(torch.ones(1))], lr=1)
    scheduler = student.schedule(optimiser)
    optimiser.step()
    scheduler.step()
    assert optimiser.param_groups[0]["lr"] == 0.5


def test_sparse_tensor(student):
    assert_close(student.adjacency().to_dense(), torch.eye(2))


def test_packed_sequence(student, x):
    assert student.packed(x).batch_sizes.tolist() == [2, 1]


def test_state_is_fed_back(student, x):
    model, state = student.Recurrent(), None
    for _ in range(4):
        output, state = model(x, state)
    output.sum().backward()
    assert all(p.grad.any() for p in model.parameters())
