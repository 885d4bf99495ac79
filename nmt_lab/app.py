"""What the sweeper needs to know about our runs. Nothing here imports torch."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from multirun_designs import Response, UserError
from multirun_designs.app import (
    LONGEST_NAME,
    App,
    Description,
    Level,
    Prepared,
    Record,
    Run,
    SlurmSettings,
    Study,
    flatten,
    listing,
    literal,
    task_tree,
)
from nmt_lab import budget
from nmt_lab.compose import CONF
from nmt_lab.config import FACTORS, LoggerConfig, RunConfig, TrainerConfig, parse
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.prepare import check
from nmt_lab.heads import responses as heads
from nmt_lab.identity import DATA, EXTEND, PRECISION, SEARCH, VALIDATION, score_identity
from nmt_lab.metrics import COSTS, SPEEDS, Further, further_metric
from nmt_lab.model.size import kv_bytes, parameters
from nmt_lab.runs import RunFolder, package_versions
from nmt_lab.settings import added_defaults, stated
from nmt_lab.study import corpora, equal, sentences, task
from nmt_lab.study.caveats import caveats, refuse_idle_epochs
from nmt_lab.study.changed_defaults import CHANGED_DEFAULTS
from nmt_lab.study.corpora import DIGESTS
from nmt_lab.study.cost import cost
from nmt_lab.study.needs import needs
from nmt_lab.tasks import TRANSLATION, Task

BY_RATIO = (
    "optim.lr",
    "model.feed_forward",
    "train.batch_tokens",
    "train.steps",
    "data.vocab_size",
)
"""Like the six, these act by their ratio, so the centre of two levels is their geometric mean."""
LISTS = ("table3", "kv_budget", "modern16")
"""Designs whose own name, and not their factors, names the study."""
UNSET = (None, "null")
NOT_OF_THE_TEXT = ("train", "valid", "test", "pairs", "url", "cache", "read")
"""Where the text is and how it is stored. Its digest stands in for these."""
RESULT_CODE = (
    "batch_plan.py",
    "budget.py",
    "identity.py",
    "data/**/*.py",
    "decoding/*.py",
    "model/**/*.py",
    "training/*.py",
    "trees/*.py",
    "padding.py",
)


class Translation(App):
    columns = {"pair": "pair", "seed": "seed"} | {name: key for name, (key, _) in FACTORS.items()}
    follows = dict.fromkeys(DIGESTS, "pair")
    implied = added_defaults(RunConfig)
    changed_defaults = CHANGED_DEFAULTS
    paired: tuple[str, ...] = (*SEARCH, *VALIDATION, EXTEND)
    alongside = (*SEARCH, EXTEND)
    responses: tuple[Response, ...] = sentences.responses(TRANSLATION)
    costs = tuple(COSTS)
    speeds = SPEEDS
    sections = ("claims",)
    scales = dict.fromkeys((*FACTORS, *BY_RATIO), "log")
    measures = ("params", "kv_bytes")
    preload = ("nmt_lab.study.preload",)
    report_modules = (*App.report_modules, "nmt_lab.report.sections", "nmt_lab.report.summary_run")

    def __init__(self, logger: LoggerConfig | None = None) -> None:
        """The report also goes to `logger`, which a sweep takes from its runs."""
        self._logger = logger
        self._task: Task | None = None
        self._tuned: str | None = None
        self._checked: set[str] = set()
        self._heads_device: str | None = None
        self._metrics: tuple[Further, ...] = ()
        self._corpora: dict[str, Corpus] = {}
        """By digest. Workers open their own."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_corpora": {}}

    def describe(self, config: DictConfig) -> Description:
        try:
            tree = task_tree(config, resolve=True)
        except OmegaConfBaseException as error:
            raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
        run = parse(tree)
        if self._task is None:
            self._task, self.responses = run.task, sentences.responses(run.task)
        elif self._task != run.task:
            raise UserError(
                f"{self._task.name.capitalize()} and {run.task.name} share no score, so one "
                "study cannot hold both. Give each corpus a study of its own."
            )
        scale = OmegaConf.select(config, "scale.name")
        if str(scale).startswith("original"):
            refuse_idle_epochs(run, OmegaConf.select(config, "hydra.overrides.task", default=()))
        further = [
            sentences.response(metric.name, metric)
            for metric in map(further_metric, run.eval.metrics)
        ]
        further += heads.RESPONSES if run.eval.heads else ()
        if (primary := OmegaConf.select(config, "study.response")) in COSTS:
            further.append(sentences.response(primary, COSTS[primary]))
        self.responses = tuple(dict.fromkeys([*self.responses, *further]))
        self._metrics = run.eval.metrics
        self._tuned = OmegaConf.select(config, "design.tune")
        if run.train.patience:  # Validation and its search then end a run, and so draw its seed.
            self.paired = (EXTEND,)
        elif run.train.seeding == "settings":
            self.paired = (*SEARCH, EXTEND)
        if run.eval.heads:
            self._heads_device = "cpu" if run.trainer.accelerator == "cpu" else "auto"
        if (corpus := corpora.key(run)) not in self._checked:
            check(run.data, run.pair)
            sentences.check(run.eval.metrics)
            self._checked.add(corpus)
        data = {key: value for key, value in stated(run.data).items() if key not in NOT_OF_THE_TEXT}
        automatic = (PRECISION,) if run.trainer.precision == "auto" else ()
        return Description(
            settings=score_identity(run) | flatten(data, "data.") | dict.fromkeys(DIGESTS),
            values=flatten(tree),
            unsettled=(*DIGESTS, equal.EPOCH_STEPS, *automatic),
            needs=needs(run, scale, primary),
            parsed=run,
        )

    def prepare(
        self,
        descriptions: list[Description],
        earlier: Sequence[Record],
        ask: Callable[[Callable[[], Any]], Any] | None,
    ) -> Prepared:
        configs: list[RunConfig] = [each.parsed for each in descriptions]
        if ask and any(config.trainer.nodes > 1 for config in configs):
            raise UserError(task.ONE_NODE)
        self._logger = configs[0].logger
        opened = corpora.prepare_all(configs, earlier)
        trainers = list(dict.fromkeys(config.trainer for config in configs))
        gpus: int | None = None
        found: dict[TrainerConfig, tuple[str, str]] = {}
        if ask:
            gpus, found = ask(partial(task.probe, trainers))
        self._corpora = {corpus.digest: corpus for corpus in opened.values()}
        runs = [(config, opened[corpora.key(config)]) for config in configs]
        epochs, stages = equal.common_epochs(runs, earlier), equal.stages(configs)
        prepared, steps = [], []
        for each, (config, corpus), epoch, stage in zip(
            descriptions, runs, epochs, stages, strict=True
        ):
            overrides = []
            if epoch != (config.train.epoch_steps or budget.epoch_steps(config, corpus)):
                config = replace(config, train=replace(config.train, epoch_steps=epoch))
                overrides.append(f"{equal.EPOCH_STEPS}={epoch}")
            config = budget.sized(config, corpus)
            steps.append(budget.steps(config, corpus))
            accelerator, precision = found.get(config.trainer, (None, None))
            known: dict[str, Any] = {DATA: corpus.digest} | corpora.texts(corpus)
            known |= {PRECISION: precision} if precision else {}
            known |= {equal.EPOCH_STEPS: epoch} if overrides else {}
            settled = {*known, equal.EPOCH_STEPS}
            prepared.append(
                replace(
                    each,
                    settings=each.settings | known,
                    values=each.values | {corpora.TEXT: corpus.text_digest, equal.EPOCH: epoch},
                    unsettled=tuple(key for key in each.unsettled if key not in settled),
                    needs=replace(each.needs, gpu=each.needs.gpu or accelerator == "cuda"),
                    cost=cost(config, corpus),
                    stage=stage,
                    overrides=tuple(overrides),
                )
            )
        stored = [self.implied | record.values for record in earlier]
        doubts = caveats(configs, steps)
        return Prepared(
            descriptions=prepared,
            notes=(*corpora.notes(configs, opened), *doubts),
            warnings=(*corpora.warnings(configs, opened), *doubts),
            held_equal=equal.held_equal(
                [*(each.values for each in prepared), *stored], self._tuned
            ),
            gpus=gpus,
        )

    def held_equal(self, descriptions: Sequence[Description]) -> str:
        runs = [each.values for each in descriptions]
        equal.refuse_sized_factor(runs, self._tuned)
        return equal.held_equal(runs, self._tuned)

    def measure(self, descriptions: Sequence[Description]) -> list[dict[str, float]]:
        """With full vocabularies, since the corpus is not prepared yet: a cap then surely holds."""
        configs: list[RunConfig] = [each.parsed for each in descriptions]
        return [
            {
                "params": c.train.params or parameters(c.model, *[c.data.vocab_size] * 2),
                "kv_bytes": kv_bytes(c.model),
            }
            for c in configs
        ]

    def trial_values(self, description: Description, response: str | None) -> dict[str, Any]:
        config: RunConfig = description.parsed
        free = not (config.train.patience or config.train.average > 1 or "best_" in str(response))
        return {"trainer.keep_branch": False} | ({"eval.times": 1} if free else {})

    def perform(self, function: Any, config: DictConfig, description: Description) -> Any:
        return task.perform(description.parsed)

    def damage(self, run: Run, description: Description | None) -> str:
        files = RunFolder(run.folder)
        if names := files.damaged(checksums=description is not None):
            return f"{listing(names)} {'is' if len(names) == 1 else 'are'} cut short or altered"
        corpus = description and self._corpora.get(description.settings[DATA])
        language = description.parsed.target_language if description else ""
        if corpus and files.scored_otherwise(language, corpus.valid.references):
            return "its BLEU was tokenised for another script"
        return ""

    def cluster_overrides(self, settings: SlurmSettings) -> list[str]:
        """Compute nodes may have no internet, and the login node no GPU to find."""
        implied = {
            "logger.mode": "offline",
            "trainer.accelerator": "cuda" if settings.gpus_per_node else None,
            "trainer.devices": settings.tasks_per_node or settings.gpus_per_node,
            "trainer.nodes": settings.nodes,
            "data.cache": settings.scratch and literal(f"{settings.scratch}/cache"),
        }
        return [f"{key}={value}" for key, value in implied.items() if value]

    def program(self) -> tuple[str, ...]:
        return ("python", "-m", "nmt_lab")

    def code(self, function: Callable[..., Any]) -> str:
        package, source = Path(__file__).parent, hashlib.sha256()
        for path in sorted(path for pattern in RESULT_CODE for path in package.glob(pattern)):
            source.update(path.read_bytes())
        return f"{package_versions()['nmt-lab']}+{source.hexdigest()[:8]}"

    def study_name(self, job: str, choices: Mapping[str, Any], factors: Sequence[str]) -> str:
        chosen = [choices.get(group) for group in ("experiment", "data", "scale")]
        if not (CONF / "experiment" / f"{chosen[0]}.yaml").exists():
            del chosen[0]  # A user's own has studies from before the name held experiments.
        others = [] if set(factors) == set(FACTORS) else factors or ["no-factors"]
        if (design := choices.get("design")) in LISTS:
            chosen, others = list(dict.fromkeys([design, *chosen])), []
        return "-".join([*(name for name in chosen if isinstance(name, str)), *others]) or job

    def run_name(self, labels: Mapping[str, Level]) -> str:
        six = [f"{mark}{labels[name]}" for name, (_, mark) in FACTORS.items()]
        others = {k: v for k, v in labels.items() if k not in self.columns and v not in UNSET}
        ends = "-".join([str(labels["pair"]), *six]), f"seed{labels['seed']}"
        middle = super().run_name(others)
        if len("-".join([middle, *ends])) > LONGEST_NAME:
            middle = "-".join(f"{_initials(key)}{level}" for key, level in others.items())
        return "-".join(filter(None, [ends[0], middle, ends[1]]))

    def progress(self, run: Run) -> float:
        return RunFolder(run.folder).progress() * 0.95  # then the scoring

    def lost(self, description: Description, run: Run, cause: str) -> Callable[[], Any] | None:
        config: RunConfig = description.parsed
        return (
            partial(task.mark_lost, config, run, cause) if config.logger.name == "wandb" else None
        )

    def supplement(
        self, runs: Sequence[Run], ask: Callable[[Callable[[], Any]], Any] | None
    ) -> bool:
        for run in runs:
            corpus = self._corpora.get(RunFolder(run.folder).settings().get("digest", ""))
            if corpus and run.status() == "done":
                sentences.record(run, corpus, self._metrics)
        return not self._heads_device or heads.record_missing(runs, self._heads_device, ask)

    def report(self, study: Study) -> str:
        from multirun_designs.app import with_files
        from nmt_lab.report.study import report_and_claims

        return with_files(study, *report_and_claims(study, self._logger))


def _initials(key: str) -> str:
    """`ff` for `model.feed_forward`; a single word stays whole."""
    words = key.rpartition(".")[2].split("_")
    return "".join(word[:1] for word in words) if len(words) > 1 else words[0]
