"""What a format cannot hold. Nothing here imports torch, so a refusal comes at once."""

from collections.abc import Iterator
from importlib.util import find_spec

from multirun_designs import UserError
from multirun_designs.app import listing
from nmt_lab.config import RunConfig
from nmt_lab.runs import StoredRun

CTRANSLATE2, SAFETENSORS = "ctranslate2", "safetensors"


def require_exportable(run: StoredRun, to: str, quantization: str) -> None:
    if to == SAFETENSORS:
        if quantization != "float32":
            raise UserError(f"--quantization {quantization} needs --to {CTRANSLATE2}.")
        return
    if lacking := list(_beyond_ctranslate2(run.config)):
        raise UserError(
            f"CTranslate2 cannot run {run.folder}, which has {listing(lacking)}. "
            f"--to {SAFETENSORS} exports its weights."
        )
    if not find_spec(CTRANSLATE2):
        raise UserError(
            "CTranslate2 is not installed. It is an optional extra: in nmt_lab's folder, run "
            "pip install '.[ctranslate2]'"
        )


def _beyond_ctranslate2(config: RunConfig) -> Iterator[str]:
    model = config.model
    for name in model.classes:
        yield f"an attention of your own ({name})"
    if model.kv_latent:
        yield f"latent keys and values (model.kv_latent={model.kv_latent})"
    if model.qk_norm and model.norm == "post" and model.shape("cross").heads > 1:
        yield "QK-norm on several heads together with post-norm (model.qk_norm, model.norm=post)"
    if config.task.trees or config.decoding.trees:
        yield "a search that is constrained to trees (decoding.trees)"
    if model.guide:
        yield "a decoder that is told its place in the tree (model.guide)"
