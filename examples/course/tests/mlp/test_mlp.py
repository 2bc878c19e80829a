import torch
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close, oracle

x, y = torch.linspace(-9, 9, 24).sin().reshape(6, 4), torch.tensor([0, 2, 1, 1, 0, 2])
W1, b1, W2, b2 = x[:5].cos(), x[1:, 0] - 1, x.T[:3, :5], x[0, :3]


@oracle
def right_logits():
    return ((x @ W1.T + b1).clamp(min=0) @ W2.T + b2).numpy()


@oracle
def right_losses():
    W, losses = torch.zeros(3, 4), []
    for _ in range(3):
        chances = (x @ W.T).softmax(dim=1)
        losses.append(-chances[range(6), y].log().mean().item())
        W -= 0.5 * (chances - torch.eye(3)[y]).T @ x / 6
    return losses


@weight(5)
@tags("MLP")
def test_forward(student):
    """With these weights, the logits are right."""
    model = student.MLP(4, 5, 3)
    model.hidden.load_state_dict({"weight": W1, "bias": b1})
    model.output.load_state_dict({"weight": W2, "bias": b2})
    assert_close(model(x).detach(), right_logits(), atol=1e-5)


@weight(5)
@tags("train_step")
def test_train_step(student):
    """Three steps from zero weights lower the loss as gradient descent does."""
    model = torch.nn.Linear(4, 3, bias=False)
    torch.nn.init.zeros_(model.weight)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    losses = [student.train_step(model, optimiser, x, y) for _ in range(3)]
    assert_close(losses, right_losses(), atol=1e-5)
