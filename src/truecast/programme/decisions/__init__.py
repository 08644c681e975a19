"""What each action adds to the log, given the state. None means that it was already done.

Nothing here changes the state or reads a secret, so anyone can run it again on the public log.
"""

from truecast.programme.decisions.asking import amend, open_event, renew, renewal_due
from truecast.programme.decisions.finding import Conflict, Unknown, find_event, find_forecaster
from truecast.programme.decisions.founding import Settings, create
from truecast.programme.decisions.locking import lock
from truecast.programme.decisions.reporting import bar_to_reporting, report, withdraw
from truecast.programme.decisions.resolving import correct, refuse_scoring_unlocked, resolve
from truecast.programme.decisions.roster import join, leave

__all__ = [
    "Conflict",
    "Settings",
    "Unknown",
    "amend",
    "bar_to_reporting",
    "correct",
    "create",
    "find_event",
    "find_forecaster",
    "join",
    "leave",
    "lock",
    "open_event",
    "refuse_scoring_unlocked",
    "renew",
    "renewal_due",
    "report",
    "resolve",
    "withdraw",
]
