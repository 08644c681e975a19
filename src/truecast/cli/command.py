"""What every command does alike: grouped help, and a warning about a repeated option."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

import typer.core

#: The group of options that `--help` lists last.
RULES = "Ranking and other rules"
PAYING = "Whom to pay"

_Function = TypeVar("_Function", bound=Callable[..., Any])
_slips: ContextVar[tuple[str, ...]] = ContextVar("slips", default=())


def typing_slips() -> tuple[str, ...]:
    """Warnings about how the running command was typed."""
    return _slips.get()


class Command(typer.core.TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer groups options only in its boxed help, which is slow to import."""
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if line := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                groups[getattr(parameter, "rich_help_panel", None) or usual].append(line)
        for title in sorted(groups, key=lambda title: title == RULES):
            with formatter.section(title):
                formatter.write_dl(groups[title])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["slips"] = tuple(
            f"{option.opts[0]} takes one value, but was given {times} times. Only the last, "
            f"{values[option.name]!r}, was used."
            for option, times in Counter(given).items()
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False)
        )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        before = _slips.set(ctx.meta["slips"])
        try:
            return super().invoke(ctx)
        finally:
            if slips := typing_slips():
                from truecast.reporting import terminal

                for slip in slips:
                    terminal.warn(slip)
            _slips.reset(before)


class App(typer.Typer):
    def __init__(self, purpose: str) -> None:
        super().__init__(
            help=purpose,
            no_args_is_help=True,
            add_completion=False,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
        )

    def command(self, name: str | None = None, **settings: Any) -> Callable[[_Function], _Function]:
        return super().command(name, cls=Command, **settings)
