"""What each action adds to the log, given the state. None means that it was already done.

Nothing here changes the state or reads a secret, so anyone can run it again on the public log.
"""

from truecast.pool.decisions.asking import amend, open_event, renew, renewal_due
from truecast.pool.decisions.finding import Conflict, Unknown, find_event, find_forecaster
from truecast.pool.decisions.judging import judge
from truecast.pool.decisions.locking import lock
from truecast.pool.decisions.reporting import bar_to_reporting, report, withdraw
from truecast.pool.decisions.resolving import as_entered, correct, refuse_scoring_unlocked, resolve
from truecast.pool.decisions.roster import Settings, create, join, leave, price

__all__ = [
    "Conflict",
    "Settings",
    "Unknown",
    "amend",
    "as_entered",
    "bar_to_reporting",
    "correct",
    "create",
    "find_event",
    "find_forecaster",
    "join",
    "judge",
    "leave",
    "lock",
    "open_event",
    "price",
    "refuse_scoring_unlocked",
    "renew",
    "renewal_due",
    "report",
    "resolve",
    "withdraw",
]
