"""LayerNorm, and RMSNorm (arXiv 1910.07467), which neither centres nor shifts."""

from torch import Tensor, nn


class RMSNorm(nn.RMSNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, x: Tensor) -> Tensor:
        """In the gain's precision, which autocast arranges for LayerNorm alone."""
        return super().forward(x.type_as(self.weight)).type_as(x)


NORMS = {"layer": nn.LayerNorm, "rms": RMSNorm}
