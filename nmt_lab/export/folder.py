"""Write an export's folder: the weights in either format, both tokenizers and a model card."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import torch
from safetensors.torch import save
from torch import nn

from multirun_designs import UserError
from multirun_designs.app import without_folders, write_json, write_text
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.decoding.search import length_limits
from nmt_lab.export.card import Export, card
from nmt_lab.export.limits import CTRANSLATE2
from nmt_lab.export.tokenizer import standalone
from nmt_lab.loading.model import LoadedRun
from nmt_lab.loading.options import MAX_TOKENS
from nmt_lab.model.attention import Attention
from nmt_lab.model.pruning import BUILT_IN, NoHeads
from nmt_lab.runs import SIDES
from nmt_lab.staging import staged
from nmt_lab.symbols import BOS, EOS, PAD

FORMAT = 1


def write_export(run: LoadedRun, export: Export, folder: Path) -> None:
    """The folder appears whole or not at all."""
    if not all(weight.isfinite().all() for weight in run.model.parameters()):
        raise UserError(
            f"{run.folder} has weights that are NaN or infinite: its training diverged."
        )
    with staged(folder) as new:
        if export.to == CTRANSLATE2:
            _write_ctranslate2(run, export.quantization, new)
        else:
            _write_safetensors(run, new)
        for side, tokenizer in zip(SIDES, _tokenizers(run), strict=True):
            if run.config.task.trees:  # The library cannot read words by their shape, or trees.
                write_json(new / f"{side}_vocabulary.json", _tokens(tokenizer))
            else:
                write_text(new / f"{side}_tokenizer.json", standalone(tokenizer).to_str())
        write_text(new / "README.md", card(run, export))


def _tokenizers(run: LoadedRun) -> tuple[Tokenizer, Tokenizer]:
    return run.source_tokenizer, run.target_tokenizer


def _tokens(tokenizer: Tokenizer) -> list[str]:
    return sorted(ids := tokenizer.bpe.get_vocab(), key=ids.__getitem__)


def _write_ctranslate2(run: LoadedRun, quantization: str, folder: Path) -> None:
    vocabularies = list(map(_tokens, _tokenizers(run)))
    longest = int(length_limits(torch.tensor(MAX_TOKENS), run.config.decoding))
    positions = MAX_TOKENS + 1, max(MAX_TOKENS, longest) + 1
    ct2 = import_module("nmt_lab.export.ct2")  # an optional extra
    ct2.write_model(run.model, vocabularies, positions, quantization, folder)


def _write_safetensors(run: LoadedRun, folder: Path) -> None:
    """A tied matrix is stored once, and `tied` leads from its other names to that one."""
    model = run.model
    stored = {weight: name for name, weight in model.named_parameters()}
    every = model.state_dict(keep_vars=True)
    tied = {name: stored[each] for name, each in every.items() if stored.get(each, name) != name}
    weights = {name: each.detach().contiguous() for name, each in every.items() if name not in tied}
    (folder / "model.safetensors").write_bytes(save(weights, {"format": "pt"}))
    config = {
        "format": FORMAT,
        "pair": run.config.pair,
        "model": without_folders(asdict(run.config.model)),
        "source_vocabulary": run.source_tokenizer.size,
        "target_vocabulary": run.target_tokenizer.size,
        "token_ids": {"pad": PAD, "bos": BOS, "eos": EOS},
        "tied": tied,
        "heads": {
            path: _heads(module)
            for _, _, path, module in model.attentions()
            if type(module) in (*BUILT_IN, NoHeads)
        },
        "decoding": asdict(run.config.decoding),
    }
    write_json(folder / "config.json", config)


def _heads(module: nn.Module) -> dict[str, list[int]]:
    """Pruning keeps the heads' numbers. Key/value heads count from 0, among those that are left."""
    if not isinstance(module, Attention):
        return {"numbers": [], "kv_head": []}
    even = [head * module.kv_heads // module.heads for head in range(module.heads)]
    return {"numbers": module.numbers, "kv_head": module.groups or even}
