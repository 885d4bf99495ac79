"""CTranslate2 in float32, on our own weights as `export` writes them. It only translates.

It has one length limit a batch, so its batches are sorted here and each gets that of its longest
sentence. Its search is its own: it stops once `beam` translations have ended, which is sooner than
ours. Its memory includes torch, which the clock imports.
"""

import ctranslate2

from benchmarks.toolkits.job import Sentences, Translating
from benchmarks.toolkits.probe import Probe, serve


def translate(job: Translating, probe: Probe) -> None:
    translator = ctranslate2.Translator(
        str(job.model), job.device, compute_type="float32", intra_threads=job.threads
    )
    search = job.search

    def run(sentences: list[list[str]], batch_size: int) -> Sentences:
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        found: Sentences = [[] for _ in sentences]
        for first in range(0, len(order), batch_size):
            batch = order[first : first + batch_size]
            longest = len(sentences[batch[-1]])
            results = translator.translate_batch(
                [sentences[index] for index in batch],
                beam_size=search.beam,
                length_penalty=search.length_penalty,
                max_decoding_length=int(search.max_ratio * longest) + search.max_extra,
            )
            for index, result in zip(batch, results, strict=True):
                found[index] = list(map(int, result.hypotheses[0]))
        return found

    lines = (job.words / "valid.src").read_text().splitlines()
    probe.time_passes(run, [line.split() for line in lines])


if __name__ == "__main__":
    serve(None, translate)
