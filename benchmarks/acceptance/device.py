"""The parts that have the GPU to themselves: what it is, and how fast we train on it."""

from dataclasses import replace

import torch

from benchmarks.acceptance.parts import Job, Skipped, require
from multirun_designs import UserError
from nmt_lab.gpus import usable_gpus
from nmt_lab.runs import package_versions

AIMS = {"small": ("ratio", 2.0), "base": ("share_of_peak", 0.35)}
"""For the best variant of each shape. A miss is reported, and is no failure."""


def describe(job: Job) -> None:
    job.note("versions", package_versions() | {"cuda": torch.version.cuda})
    if job.rehearsal:
        return job.note("summary", f"the CPU, torch {torch.__version__}")
    try:
        count = usable_gpus("cuda")
    except UserError as error:
        raise Skipped(error) from None
    if not count:
        raise Skipped(f"torch {torch.__version__} sees no GPU.")
    cards = map(torch.cuda.get_device_properties, range(count))
    gpus = [
        {"name": c.name, "capability": f"{c.major}.{c.minor}", "gib": c.total_memory // 2**30}
        for c in cards
    ]
    job.note("gpus", gpus)
    job.note("summary", f"{count} × {gpus[0]['name']}, torch {torch.__version__}")
    job.note("nccl", torch.cuda.nccl.version() if torch.distributed.is_nccl_available() else None)
    require(torch.ones(2, device="cuda").sum().item() == 2, "The GPU cannot add.")


def require_bf16(job: Job) -> None:
    if not job.rehearsal and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise Skipped("This GPU has no bf16.")


def speed(job: Job) -> None:
    from benchmarks import gpu  # Lightning, which a machine without a GPU need not wait for

    require_bf16(job)
    shapes, variants, pairs = gpu.shapes(), list(gpu.VARIANTS), gpu.PAIRS
    if job.rehearsal:
        tiny = {"layers": 1, "width": 16, "feed_forward": 16, "vocabulary": 270}
        shapes = {name: replace(shape, **tiny) for name, shape in shapes.items()}
        variants, pairs = variants[:1], 12
    job.note("left_out", [variant for variant in gpu.VARIANTS if variant not in variants])
    peak = gpu.bf16_peak(job.device)
    job.note("bf16_peak_tflops", round(peak / 1e12, 3))
    corpus, rows = gpu.generated(job.folder, pairs), []
    for row in gpu.compare(shapes, corpus, variants, job.device, peak):
        rows.append(row)
        job.note("rows", rows)
        aims = {name: _aim(rows, name) for name in shapes}
        job.note("aims", aims)
    said = (
        f"{name}: {aim['of']} {aim['best']} by {aim['by']} "
        f"({'meets' if aim['met'] else 'misses'} {aim['aim']})"
        for name, aim in aims.items()
    )
    job.note("summary", "its figures mean nothing" if job.rehearsal else "; ".join(said))


def _aim(rows: list[dict], shape: str) -> dict:
    figure, aim = AIMS[shape]
    ours = [row for row in rows if row["shape"] == shape and row["side"] != "torch.nn"]
    best, side = max(((row[figure], row["side"]) for row in ours), default=(None, None))
    met = None if best is None else best >= aim
    return {"of": figure, "aim": aim, "best": best, "by": side, "met": met}
