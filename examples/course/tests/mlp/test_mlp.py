import torch
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close

x, y = torch.linspace(-9, 9, 24).sin().reshape(6, 4), torch.tensor([0, 2, 1, 1, 0, 2])


@weight(5)
@tags("MLP")
def test_forward(student, reference):
    """With the solution's weights, the logits are the solution's."""
    yours, expected = student.MLP(4, 5, 3), reference.MLP(4, 5, 3)
    yours.load_state_dict(expected.state_dict())
    assert_close(yours(x).detach(), expected(x).detach(), atol=1e-5)


@weight(5)
@tags("train_step")
def test_train_step(student, reference):
    """Three steps lower the loss as the solution's do."""

    def losses(module):
        torch.manual_seed(0)
        model = torch.nn.Linear(4, 3)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
        return [module.train_step(model, optimiser, x, y) for _ in range(3)]

    assert_close(losses(student), losses(reference), atol=1e-5)
