"""The LightningModule: one update of the Transformer.

The loss is summed over tokens and divided by the tokens of the whole update, so every token
weighs the same however ranks and accumulation cut the batch. Nothing here waits for the GPU.
"""

from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from nmt_lab.config import RunConfig
from nmt_lab.model.kernels import smoothed_loss
from nmt_lab.model.transformer import Transformer
from nmt_lab.training.batches import Batch
from nmt_lab.training.graphs import GraphedPass
from nmt_lab.training.optim import Optimizer
from nmt_lab.training.schedule import learning_rate

# With that analysis, torch 2.11 fails to compile attention for dynamic shapes on a GPU.
COMPILE: dict[str, Any] = {"dynamic": True, "options": {"triton.coalesce_tiling_analysis": False}}


class TranslationModule(LightningModule):
    def __init__(self, model: Transformer, config: RunConfig, *, steps: int) -> None:
        super().__init__()
        self.model = model
        self.config = config
        self.steps = steps
        self.step = 0
        """Updates done, those before a resume included."""
        self._output_loss = smoothed_loss
        if config.trainer.compile:
            # Layer by layer, so that compiling takes as long for twelve layers as for two.
            for layer in (*model.encoder, *model.decoder):
                layer.compile(**COMPILE)
            self._output_loss = torch.compile(smoothed_loss, **COMPILE)
        self._graphed: GraphedPass | None = None

    def summed_loss(self, source: Tensor, target: Tensor) -> Tensor:
        states = self.model(source, target[:, :-1])
        smoothing = self.config.train.label_smoothing
        return self._output_loss(states, self.model.output_weight, target[:, 1:], smoothing)

    def configure_optimizers(self) -> Optimizer:
        return Optimizer(self.model, self.config.optim)

    def on_train_start(self) -> None:
        self.loss_sum = torch.zeros((), dtype=torch.float64, device=self.device)
        """This rank's loss since its reader last reset it."""
        self._generator = torch.default_generator
        if self.device.type == "cuda":
            self._generator = torch.cuda.default_generators[self.device.index]
            # DDP's hooks and the loss scaler both act inside the backward pass.
            plain = self.trainer.world_size == 1 and self.trainer.precision != "16-mixed"
            if self.config.trainer.cuda_graphs and plain:
                self._graphed = GraphedPass(self.summed_loss, self.model.parameters())

    def training_step(self, batch: Batch) -> Tensor:
        self._generator.manual_seed(batch.seed)  # Dropout then needs no state to resume.
        if self._graphed:
            loss = self._graphed(batch, 1 / batch.target_tokens)
        else:
            loss = self.summed_loss(batch.source, batch.target)
        self.loss_sum += loss.detach()
        # Lightning averages over the accumulated pieces, and DDP over the ranks.
        pieces = self.trainer.world_size * self.trainer.accumulate_grad_batches
        return loss * (pieces / batch.target_tokens)

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        if not self._graphed:
            super().backward(loss, *args, **kwargs)

    def optimizer_zero_grad(self, *args: Any, **kwargs: Any) -> None:
        if not self._graphed:
            super().optimizer_zero_grad(*args, **kwargs)

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        optimizer = self.trainer.optimizers[0]
        assert isinstance(optimizer, Optimizer)
        optimizer.set_learning_rate(learning_rate(self.config, self.step, self.steps))
        super().optimizer_step(*args, **kwargs)
        if self._graphed:
            self._graphed.zero_grad()
        self.step += 1
