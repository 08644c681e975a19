"""`truecast pool ...`. `--help` lists the commands in this order."""

from truecast.cli.command import App
from truecast.cli.pool import actions, files, views

#: So that -3 is an argument, and not an unknown option.
_TAKES_NEGATIVES = {"ignore_unknown_options": True}

app = App("Run a live programme, kept in one file.")
app.command()(files.create)
app.command("import")(files.import_table)
app.command()(actions.join)
app.command()(actions.leave)
app.command("open")(actions.open_event)
app.command()(actions.amend)
app.command(context_settings=_TAKES_NEGATIVES)(actions.report)
app.command()(actions.withdraw)
app.command()(actions.lock)
app.command(context_settings=_TAKES_NEGATIVES)(actions.resolve)
app.command()(views.standings)
app.command()(views.events)
app.command()(views.forecast)
app.command()(views.stakes)
app.command()(views.history)
app.command(context_settings=_TAKES_NEGATIVES)(views.prize)
app.command()(actions.token)
app.command()(files.export)
app.command()(files.log)
app.command()(files.verify)
app.command()(files.backup)
app.command()(files.restore)
