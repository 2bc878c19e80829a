import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Linear(3, 4)  # wrong: self.hidden = nn.Linear(3, 4, bias=False)
        self.out = nn.Linear(4, 1)

    def forward(self, x):
        return self.out(torch.tanh(self.hidden(x)))  # wrong: return self.out(self.hidden(x))


class Scale(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(3))

    def forward(self, x):
        return x * self.weight  # wrong: return x * self.weight.detach() + 0 * self.weight + 1


class Drop(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x, 0.5, self.training)
        # wrong: return nn.functional.dropout(x, 0.5)


class Norm(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.zeros(3))  # wrong: self.mean = torch.zeros(3)

    def forward(self, x):
        self.mean += x.mean(0)
        return x - self.mean


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(context, upstream):
        (x,) = context.saved_tensors
        return 3 * x**2 * upstream  # wrong: return 2 * x**2 * upstream


class Descent(torch.optim.Optimizer):
    def __init__(self, parameters, lr):
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                p -= group["lr"] * p.grad  # wrong: p += group["lr"] * p.grad


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, i):
        return torch.tensor([float(i)]), i * i  # wrong: return torch.tensor([float(i)]), i


def softmax(x):
    return x.softmax(dim=1)  # wrong: return x.softmax(dim=0)


def cast(x, dtype):
    return x.to(dtype)  # wrong: return x


def shape_of(x):
    return x.shape  # wrong: return tuple(x.shape)


def zeros(n, device):
    return torch.zeros(n, device=device)  # wrong: return torch.zeros(n + 1)


def relu(x):
    return x.clamp(min=0)  # wrong: return x.clamp_(min=0)


def clip(x):
    x.clamp_(max=1)  # wrong: x.clamp(max=1)


def flatten(x):
    return x.view(-1)  # wrong: return x.clone().view(-1)


def largest(x):
    return x.max(dim=1)  # wrong: return x.min(dim=1)


def squared_error(x, y):
    return ((x - y) ** 2).sum()  # wrong: return ((x - y) * (x - y).detach()).sum()


def both(x):
    return x.sin(), x.cos()  # wrong: return x.sin(), x.cos().detach()


def target(x):
    return (2 * x).detach()  # wrong: return 2 * x


def weights(n):
    return torch.ones(n, requires_grad=True)  # wrong: return torch.ones(n, requires_grad=True) * 1


def fill_gradient(w):
    (w**2).sum().backward()  # wrong: (w**3).sum().backward()


def backpropagate(loss):
    loss.backward()  # wrong: (2 * loss).backward()


def slope(function, x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(function(x), x)[0]  # wrong: return x


def update(parameters):
    with torch.no_grad():
        for p in parameters:
            p -= p.grad
            p.grad.zero_()  # wrong: pass


def train_step(model, optimiser, x, y):
    optimiser.zero_grad()  # wrong: pass
    loss = nn.functional.mse_loss(model(x), y)
    loss.backward()
    optimiser.step()
    return loss.item()


def predict(model, x):
    model.eval()  # wrong: pass
    with torch.no_grad():  # wrong: with torch.enable_grad():
        return model(x)


def freeze(model):
    for p in model.parameters():
        p.requires_grad = False  # wrong: p.require_grad = False


def initialise(model):
    for layer in model.modules():
        if isinstance(layer, nn.Linear):  # wrong: if isinstance(layer, nn.Conv2d):
            nn.init.zeros_(layer.bias)


def with_head(backbone):
    return nn.Sequential(backbone, nn.Linear(2, 1))  # wrong: return nn.Sequential(backbone)


def mlp():
    return nn.Sequential(nn.Linear(3, 2), nn.ReLU())  # wrong: return nn.Sequential(nn.Linear(3, 2))


def make_optimiser(model):
    return torch.optim.SGD(model.parameters(), lr=0.5)
    # wrong: return torch.optim.Adam(model.parameters(), lr=0.1)


def builds_graph():
    return torch.is_grad_enabled()  # wrong: return True


def noise(n):
    return torch.randn(n)  # wrong: return torch.rand(n)


def sample(n, generator):
    return torch.rand(n, generator=generator)  # wrong: return torch.rand(n)


def total(loader):
    return sum(x.sum() for (x,) in loader)  # wrong: return next(iter(loader))[0].sum()


class Residual(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return x + self.inner(x)  # wrong: return x + self.inner(x).detach()


def rectify(x):
    return x.relu_()  # wrong: return x.detach().relu_()


def mixed(hidden, x):
    return (hidden * x).sum()  # wrong: return (hidden * x.detach()).sum()


def from_array(array):
    return torch.from_numpy(array)  # wrong: return torch.tensor(array)


def snapshot(model):
    return {name: value.clone() for name, value in model.state_dict().items()}
    # wrong: return model.state_dict()


def blend(target, source):
    for ours, theirs in zip(target.parameters(), source.parameters(), strict=True):
        ours.data.copy_(0.5 * (ours + theirs))  # wrong: theirs.data.copy_(0.5 * (ours + theirs))


def count_parameters(model):
    return sum(p.numel() for p in model.parameters())  # wrong: return len(list(model.parameters()))


def gaussian(mean):
    return torch.distributions.Normal(mean, 1)  # wrong: return torch.distributions.Normal(-mean, 1)


def schedule(optimiser):
    return torch.optim.lr_scheduler.StepLR(optimiser, 1, 0.5)
    # wrong: return torch.optim.lr_scheduler.StepLR(optimiser, 2, 0.5)


def adjacency():
    return torch.eye(2).to_sparse()  # wrong: return torch.ones(2, 2).to_sparse()


def packed(x):
    return nn.utils.rnn.pack_sequence([x, x[:1]])  # wrong: return nn.utils.rnn.pack_sequence([x])


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTM(3, 2)  # wrong: self.cell = nn.LSTM(3, 2).requires_grad_(False)

    def forward(self, x, state=None):
        return self.cell(x, state)
