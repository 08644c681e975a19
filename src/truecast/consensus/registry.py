"""Every family of consensus, under the name that a kind of question gives as `family`."""

from truecast.consensus.categorical.consensus import CategoricalConsensus
from truecast.consensus.family import Family
from truecast.consensus.numbers.consensus import NumberConsensus

FAMILIES: dict[str | None, type[Family]] = {
    "categorical": CategoricalConsensus,
    "numbers": NumberConsensus,
}
