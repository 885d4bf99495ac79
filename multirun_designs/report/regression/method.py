"""How a design beyond two levels was fitted, for the methods part of a paper."""

from multirun_designs.analysis.regression.result import Regression
from multirun_designs.console import listing

MODELS = {
    "anova": "Each factor is fitted as a category, by least squares with adjusted (type III) sums "
    "of squares. Its levels are compared in pairs. For numbers, the linear trend is the rise of "
    "the straight line through the levels' means, and the quadratic trend is the mean of their "
    "parabola's ends minus its middle.",
    "surface": "The response is fitted as a quadratic in coded units, by least squares. A main "
    "effect is the change from −1 to +1 with the other numbers at their centre, and an "
    "interaction is twice its coefficient. A square's effect is its coefficient: the mean of "
    "the two ends minus the centre.",
}
SELECTED = (
    "As suits a definitive screening design, the main effects are judged first, against what no "
    "second-order term could explain. Squares and interactions are then chosen by best subsets; "
    "one is a finding only if every rival model that fits needs it. The ANOVA and the "
    "coefficients' p-values ignore that choice."
)
SPLIT = (
    "It is a split plot: what is the same throughout a {0} is judged against the noise between "
    "{0}s, and the rest against the noise within them."
)
BEST = (
    "The best setting is sought inside the region that the runs span. Its interval allows for "
    "that search, and holds both its true mean and the true optimum, if the model is right."
)


def model_in_words(analysis: Regression) -> str:
    sentences = [MODELS[analysis.kind]]
    for result in list(analysis.of(analysis.primary).values())[:1]:
        sample = result.model.sample
        logs = [
            each.name
            for each, values in zip(sample.scales, sample.points.T, strict=True)
            if each.scale == "log" and len(set(values)) > 2
        ]
        sentences += [f"A log scale is used for {listing(logs)}."] if logs else []
        sentences += [SELECTED] if result.selected else []
        if sample.plots is not None:
            sentences.append(SPLIT.format("trained model" if sample.scored else "whole plot"))
        sentences += [BEST] if result.best else []
    return " ".join(sentences)
