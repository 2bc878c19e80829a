"""The codecs of PyTorch's values, and its global state.

A tensor's memory travels as a NumPy array, so views and changes in place work as they do there.
A tensor that was computed from others brings them along, and is joined to them by one step
whose backward pass asks the side that has the real graph.
"""

import struct
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.autograd.graph import GradientEdge, get_gradient_edge

from grader.boundary import arrays
from grader.boundary.codecs import Codec, NotPlain, register, require, require_variety

DTYPES = {str(kind): kind for kind in vars(torch).values() if type(kind) is torch.dtype}
# Each dtype whose tensors are plain data, with the one that NumPy holds their bytes as.
HELD_AS = {torch.bfloat16: torch.int16} | {
    kind: kind
    for kind in [
        *(torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
        *(torch.float16, torch.float32, torch.float64, torch.complex64, torch.complex128),
    ]
}
DEFAULT_DTYPES = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
# By the address of a tensor's storage: the array whose views stand for the tensors in it.
OWNERS: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
TWISTER = struct.Struct("=QiiQ624Q")  # a seed, words left, whether seeded, a position, the words


def _memory_of(tensor: Any) -> np.ndarray:
    data = tensor.detach().resolve_conj().resolve_neg().view(HELD_AS[tensor.dtype])
    array: np.ndarray = data.numpy()
    if not array.size:
        return array
    storage = data.untyped_storage()
    owner = OWNERS.get(storage.data_ptr())
    if owner is None:
        owner = OWNERS[storage.data_ptr()] = torch.empty(0, dtype=torch.uint8).set_(storage).numpy()
    if owner.__array_interface__ == array.__array_interface__ and owner.base is None:
        return owner
    offset = data.data_ptr() - owner.ctypes.data
    return np.ndarray(array.shape, array.dtype, owner.ravel("K"), offset, array.strides)


def _data_from(memory: Any, kind: Any) -> Any:
    if not require(np.ndarray, memory).flags.writeable or not memory.flags.aligned:
        raise ValueError("not a tensor's memory")
    data = torch.from_numpy(memory)
    if data.dtype != HELD_AS[kind]:
        raise ValueError("not a tensor's memory")
    if memory.size and (owner := arrays.owner_of(memory)).flags.forc:
        OWNERS.setdefault(data.data_ptr(), owner)
    return data.view(kind).detach()


class Backward:
    """Stays with a tensor's graph, and takes gradients from the tensor to the graph's inputs."""

    def __init__(self, tensor: Any, edges: list[GradientEdge]) -> None:
        with torch.enable_grad():
            self._output = tensor.clone()  # whose history no later change in place rewrites
        self._edges = edges

    def __call__(self, gradient: Any) -> Any:
        # The other side goes on from a tensor that came from there, so we must not do so too.
        steps = [edge.node for edge in self._edges if _is_remote(edge.node)]
        for step in steps:
            step.is_an_input = True
        try:
            return torch.autograd.grad(
                self._output,
                self._edges,
                gradient,
                retain_graph=True,
                create_graph=torch.is_grad_enabled(),
                allow_unused=True,
            )
        finally:
            for step in steps:
                step.is_an_input = False


class Remote(torch.autograd.Function):  # type: ignore[misc]
    """Gives a tensor the history that its twin has on the other side."""

    @staticmethod
    def forward(step: Any, tensor: Any, backward: Callable[[Any], Any], *inputs: Any) -> Any:
        step.ask, step.count, step.is_an_input = backward, len(inputs), False
        step.mark_dirty(tensor)
        return tensor

    @staticmethod
    def backward(step: Any, gradient: Any) -> Any:
        gradients = (None,) * step.count if step.is_an_input else step.ask(gradient)
        return None, None, *require(tuple, gradients)


def _is_remote(node: Any) -> bool:
    return hasattr(node, "is_an_input")


def _history_of(tensor: Any) -> tuple[Any, ...]:
    """A Backward, and the inputs of its graph: leaves, and tensors from the other side."""
    edges, inputs = [], []
    waiting, seen = [get_gradient_edge(tensor).node], set()
    while waiting:
        node = waiting.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        if _is_remote(node) or hasattr(node, "variable"):
            edges.append(GradientEdge(node, 0))
            inputs.append(node.ask if _is_remote(node) else node.variable)
        else:
            waiting += [earlier for earlier, _ in node.next_functions]
    return Backward(tensor, edges), *inputs


def _split(tensor: Any) -> tuple[Any, ...]:
    if tensor.layout != torch.strided or not tensor.is_cpu or tensor.dtype not in HELD_AS:
        raise NotPlain("only a dense tensor on the CPU is plain data")
    if tensor.is_leaf:
        return _memory_of(tensor), tensor.dtype, tensor.requires_grad, tensor.grad
    return _memory_of(tensor), tensor.dtype, True, None, *_history_of(tensor)


def _summary(tensor: Any) -> tuple[Any, ...]:
    layout = tensor.data_ptr(), tuple(tensor.shape), tensor.stride(), tensor.dtype
    return *layout, tensor.requires_grad, tensor.grad if tensor.is_leaf else tensor.grad_fn


def _refill(tensor: Any, memory: Any, kind: Any, needs_grad: Any, grad: Any, *history: Any) -> Any:
    with torch.inference_mode(False), torch.enable_grad():
        data = _data_from(memory, kind)
        if _summary(data)[:4] != _summary(tensor)[:4]:
            tensor.data = data
        if history:
            backward, *inputs = history
            inputs = [each._output if type(each) is Backward else each for each in inputs]
            Remote.apply(tensor, backward, *(require(torch.Tensor, each) for each in inputs))
        else:
            if not tensor.is_leaf:
                tensor.detach_()
            tensor.requires_grad, tensor.grad = require(bool, needs_grad), grad
    return tensor


def _tensor_codec(kind: type, wrap: Callable[[Any], Any]) -> Codec:
    def join(memory: Any, dtype: Any, *rest: Any) -> Any:
        with torch.inference_mode(False):
            return _refill(wrap(_data_from(memory, dtype)), memory, dtype, *rest)

    def is_in_a_graph(tensor: Any) -> bool:
        return bool(tensor._use_count() > 1)

    return Codec(f"torch.{kind.__name__}", _split, join, _refill, _summary, is_held=is_in_a_graph)


def _state_of(generator: Any) -> tuple[bytes]:
    return (generator.get_state().numpy().tobytes(),)


def _set_state(generator: Any, state: bytes) -> Any:
    _, left, _, position, *words = TWISTER.unpack_from(require(bytes, state))
    if position + left > 625:  # PyTorch would read past the words
        raise ValueError("not a generator's state")
    require_variety(word % 2**32 for word in words)
    return generator.set_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))


def _named_result_codec(kind: type) -> Codec:
    return Codec(f"torch.return_types.{kind.__name__}", tuple, lambda *items: kind(items))


register(torch.Tensor, _tensor_codec(torch.Tensor, lambda data: data), subclasses=True)
register(
    torch.nn.Parameter,
    _tensor_codec(torch.nn.Parameter, lambda data: torch.nn.Parameter(data, requires_grad=False)),
    subclasses=True,
)
register(torch.dtype, Codec("torch.dtype", lambda kind: (str(kind),), DTYPES.__getitem__))
register(torch.Size, Codec("torch.Size", tuple, lambda *lengths: torch.Size(lengths)))
register(
    torch.device,
    Codec("torch.device", lambda place: (str(place),), lambda s: torch.device(require(str, s))),
)
register(
    torch.Generator,
    Codec("torch.Generator", _state_of, lambda s: _set_state(torch.Generator(), s), _set_state),
)
for _result in torch.return_types.all_return_types:
    register(_result, _named_result_codec(_result))


def global_state() -> bytes:
    default = DEFAULT_DTYPES.index(torch.get_default_dtype())
    return bytes([torch.is_grad_enabled(), default]) + _state_of(torch.default_generator)[0]


def set_global_state(state: bytes) -> None:
    """No bytes stand for the first state."""
    has_grad, default = state[:2] or (True, 0)
    torch.set_grad_enabled(bool(has_grad))
    torch.set_default_dtype(DEFAULT_DTYPES[default])
    if state:
        _set_state(torch.default_generator, state[2:])
    else:
        torch.default_generator.manual_seed(0)
