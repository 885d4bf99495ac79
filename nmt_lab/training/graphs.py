"""Replay the forward and backward pass as one CUDA graph for each batch shape.

A small model's kernels take less time to run than to launch. A graph launches them all at once,
and needs no compiler.
"""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from nmt_lab.model.kernels import private
from nmt_lab.training.batches import Batch


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    source: Tensor
    target: Tensor
    loss: Tensor


class GraphedPass:
    def __init__(self, loss: Callable[[Tensor, Tensor], Tensor], params: Iterable[Tensor]) -> None:
        self._loss = loss
        self._params = list(params)
        self._grads = [torch.zeros_like(p) for p in self._params]
        for param, grad in zip(self._params, self._grads, strict=True):
            param.grad = grad
        self._weight = self._params[0].new_ones(())
        self._recordings: dict[tuple[torch.Size, torch.Size], _Recording] = {}
        self._pool = torch.cuda.graph_pool_handle()  # one graph runs at a time: they share memory
        self._stream = torch.cuda.Stream()

    def __call__(self, batch: Batch, weight: float) -> Tensor:
        """Add the gradient of `weight` × loss to each `.grad`, and return the loss."""
        shapes = batch.source.shape, batch.target.shape
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record(batch)
        recording = self._recordings[shapes]
        recording.source.copy_(batch.source)
        recording.target.copy_(batch.target)
        self._weight.fill_(weight)
        recording.graph.replay()
        return recording.loss

    def zero_grad(self) -> None:
        private.foreach_zero_(self._grads)

    def _record(self, batch: Batch) -> _Recording:
        source, target = batch.source.clone(), batch.target.clone()
        result = torch.zeros_like(self._weight)

        def gradients() -> tuple[Tensor, ...]:
            # Cached casts would put the weights of the warm-up into the graph for ever.
            mixed = torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled("cuda")
            with torch.autocast("cuda", *mixed, cache_enabled=False):
                loss = self._loss(source, target)
            result.copy_(loss.detach())
            with torch.autocast("cuda", enabled=False):
                return torch.autograd.grad(loss, self._params, self._weight)

        graph = torch.cuda.CUDAGraph()
        with torch.random.fork_rng([source.device]):
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                gradients()  # Libraries set themselves up for a shape, which cannot be recorded.
            with _without_gc(), torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
                private.foreach_add_(self._grads, gradients())
        return _Recording(graph, source, target, result)


@contextmanager
def _without_gc() -> Iterator[None]:
    """Freeing an earlier run's graph, or a kernel that the compiler dropped, spoils a capture."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
