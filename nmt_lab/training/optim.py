"""The optimiser.

One class runs torch's fused Adam and, if asked, Muon on the layers' matrices, so that
Lightning's accumulation, clipping and loss scaling see a single optimiser.
"""

from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from nmt_lab.config import OptimConfig
from nmt_lab.model import mup
from nmt_lab.model.transformer import Transformer
from nmt_lab.training.muon import muon


class Kind(IntEnum):
    """Of a parameter. Checkpoints hold the groups in this order."""

    MATRIX = 0
    EMBEDDING = 1
    VECTOR = 2  # and scalars
    OTHER = 3  # what a user's own attention has beside linear layers


class Optimizer(torch.optim.Optimizer):
    def __init__(self, model: Transformer, config: OptimConfig) -> None:
        matrices = {module.weight for module in model.modules() if isinstance(module, nn.Linear)}
        embeddings, by_muon = model.embeddings(), config.name == "muon"
        factors = mup.rate_factors(model, muon=by_muon)
        members = defaultdict(list)
        for p in model.parameters():
            other = Kind.VECTOR if p.ndim < 2 else Kind.OTHER
            kind = Kind.MATRIX if p in matrices else Kind.EMBEDDING if p in embeddings else other
            members[kind, factors.get(p, 1.0)].append(p)
        groups = [
            {
                "params": members[kind, factor],
                "muon": by_muon and kind == Kind.MATRIX,
                "lr_scale": factor * (config.embed_lr_scale if kind == Kind.EMBEDDING else 1.0),
                # Weights decay by rate × weight_decay, which is to be the same at every size.
                "weight_decay": 0.0 if kind == Kind.VECTOR else config.weight_decay / factor,
            }
            for kind, factor in sorted(members)
        ]
        # `fused` makes a loaded state put its step counts on the parameters' device.
        super().__init__(groups, {"fused": True})
        self._config = config
        self.set_learning_rate(config.lr)

    def set_learning_rate(self, rate: float) -> None:
        for group in self.param_groups:
            group["lr"] = rate * group["lr_scale"]

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            if not (params := [p for p in group["params"] if p.grad is not None]):
                continue
            grads = [p.grad for p in params]
            common = {"lr": group["lr"], "weight_decay": group["weight_decay"]}
            if group["muon"]:
                buffers = self._state(params, "momentum")
                momentum, iterations = self._config.momentum, self._config.iterations
                muon(params, grads, buffers, momentum=momentum, iterations=iterations, **common)
                continue
            adamw(
                params,
                grads,
                self._state(params, "exp_avg"),
                self._state(params, "exp_avg_sq"),
                [],
                self._state(params, "step"),
                fused=True,
                amsgrad=False,
                maximize=False,
                beta1=self._config.betas[0],
                beta2=self._config.betas[1],
                eps=self._config.eps,
                **common,
            )
        return loss

    def _state(self, params: list[Tensor], name: str) -> list[Tensor]:
        for p in params:
            if name not in self.state[p]:
                self.state[p][name] = p.new_zeros(() if name == "step" else p.shape)
        return [self.state[p][name] for p in params]
