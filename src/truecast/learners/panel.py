"""Hiring a panel. It moves credit and has no update on bare weights: see `mechanisms.panels`."""

from truecast.learners.rule import Parameter, Rule

MAX_SEATS = 1000

RULE = Rule(
    name="panel",
    feedback="bandit",
    truthful=True,
    guarantee="none proved",
    source="derived",
    update=None,
    runs_as="panel",
    pool_eta=0.9,  # Chosen on the flares and a few other sets.
    parameters=(
        Parameter("eta", allows=lambda eta: 0 < eta < 1),
        Parameter(
            "seats",
            default=1,
            allows=lambda seats: 1 <= seats <= MAX_SEATS and seats % 1 == 0,
            valid_range=f"a whole number of seats from 1 to {MAX_SEATS:,}",
            is_whole=True,
        ),
    ),
    takes_levy=True,
    levies_in_a_pool=True,
    valid_range="0 < eta < 1",
)
