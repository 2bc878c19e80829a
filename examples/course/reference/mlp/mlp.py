"""A multilayer perceptron in PyTorch."""

from torch import nn


class MLP(nn.Module):
    def __init__(self, inputs, hidden, classes):
        """Make two linear layers: self.hidden and self.output."""
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)  # SOLUTION
        self.output = nn.Linear(hidden, classes)  # SOLUTION

    def forward(self, x):
        """Return the logits, with a ReLU between the layers."""
        return self.output(self.hidden(x).relu())  # SOLUTION


def train_step(model, optimiser, x, y):
    """Take one step on the mean cross-entropy. Return the loss before it, as a float."""
    # BEGIN SOLUTION
    optimiser.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimiser.step()
    return loss.item()
    # END SOLUTION
