"""Settings of the ranker of outbreak reports."""

from pydantic import Field, PositiveFloat, PositiveInt

from surveyrisk.config.strict import StrictSettings


class NetworkSettings(StrictSettings):
    lead: PositiveInt
    """The number of words that the network reads from the start of a report."""
    buckets: PositiveInt
    """The number of hash buckets for letter trigrams."""
    width: PositiveInt
    """The dimension of a word's embedding."""
    filters: PositiveInt
    """The number of convolution filters."""
    semantic: PositiveInt
    """The dimension of the semantic layer."""
    steps: PositiveInt
    """The number of training steps."""
    batch: PositiveInt
    """The number of reports in a batch."""
    rate: PositiveFloat
    """Adam's learning rate."""
    dropout: float = Field(ge=0, lt=1)
    """The proportion of words and of trigrams that are dropped at each step."""


class RankerSettings(StrictSettings):
    fade: PositiveFloat
    """The position at which a word has half the weight in the lexical scores."""
    folds: int = Field(ge=2)
    """The number of date ranges, each held out in turn to train the ranking SVM."""
    network: NetworkSettings | None
    """The hyperparameters of the semantic network. With null the ranker has none."""
