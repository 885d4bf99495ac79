"""How to search. `conf/config.yaml` describes each field."""

from nmt_lab.settings import Count, NonNegative, settings


@settings
class DecodingConfig:
    beam: Count
    length_penalty: NonNegative
    max_ratio: NonNegative
    max_extra: Count
    batch_tokens: Count
    trees: bool = False
