"""Finds the columns of numbers, of which each may be one quantile's."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import in_full, listed, quoted
from truecast.questions.asking import read_levels
from truecast.tables.columns.option_columns import Heading
from truecast.tables.columns.quantile_names import INTERVAL, quantile_named
from truecast.tables.columns.report_columns import ReportColumns, is_counter
from truecast.tables.options import VALUE_NAMES, texts
from truecast.tables.table import Column, NoSuchColumn, header_key


def _as_quantile(column: Column) -> Heading | None:
    found = quantile_named(column.name)
    return found and Heading(column, found[0], level=found[1])


class NumberColumns(ReportColumns):
    def headings(self, shape: str, questions: Collection[str]) -> list[Heading]:
        """`questions` are those that a form is known to have."""
        if not self._options.get("level") and (sets := self._sets_of_quantiles(shape)):
            return self._taken(self._chosen(sets, shape))
        if shape == "form":
            return self.of_questions(questions)
        if shape == "wide":
            self._set_aside_counters()
            return self.of_forecasters()
        return [Heading(self._values(), "")]

    def _values(self) -> Column:
        table, role = self._table, "probability" if self._options.get("probability") else "value"
        names = texts(self._options.get(role)) or [x for x in VALUE_NAMES if table.find(x)]  # type: ignore[arg-type]
        if names[1:]:
            raise InputError(
                f"{table.header_label()}: the forecasts could be in {listed(names, last='or')}. "
                f"Choose with {named('value')}"
            )
        return self._claims.take(role, [table], *names, required=True)[0].column

    def _set_aside_counters(self) -> None:
        """Among chances, a column of weeks or ids is refused. Among numbers it would pass."""
        counters = [x for x in self._claims.free(self._table) if self._cells.has_numbers(x)]
        counters = [x for x in counters if is_counter(x, self._cells)]
        if counters and not self._options.get("keep"):
            self._claims.set_aside(counters, "ignore")
            self.notes.append(
                f"Columns set aside because they count rows: {listed([x.name for x in counters])}. "
                f"If one holds forecasts, name each forecaster with {named('keep')}."
            )

    def _sets_of_quantiles(self, shape: str) -> dict[str, list[Heading]]:
        """Under each stem's key. Empty if no column is a quantile's."""
        table, levels = self._table, read_levels(self._options.get("levels"))
        free, sets = self._claims.free(table), defaultdict(list)
        for heading in filter(None, map(_as_quantile, free)):
            sets[header_key(heading.name)].append(heading)
        if not levels and not any(INTERVAL.fullmatch(column.name) for column in free):
            self._refuse_if_quantiles(sets.values(), shape)
            return {}
        if not any(not levels or each.level in levels for x in sets.values() for each in x):
            if levels and levels[1:]:
                raise NoSuchColumn(
                    f"{table.header_label()}: no column is named after one of the levels, as q10, "
                    f"p10, 0.1 or north_q10 is after 0.1. The columns are "
                    f"{listed([column.name for column in table.columns], 30)}. If a row is one "
                    f"quantile's, name the column of levels with {named('level')}"
                )
            if not sets:
                return {}
        self._add_middles(free, sets, everyones=bool(levels and len(levels) == 1))
        return sets

    def _refuse_if_quantiles(self, sets: Collection[list[Heading]], shape: str) -> None:
        """Or each quantile would be scored as a forecaster of its own."""
        is_settled = self._options.get("keep") if shape == "wide" else self._options.get("value")
        for each in (each for each in sets if each[1:] and not is_settled):
            levels = ",".join(map(in_full, sorted({x.level or 0 for x in each})))
            remedy = f"add {named('levels', levels)}"
            if levels == "0.01,0.02,0.03":
                remedy = "name them by their levels, so that quartiles end in q25, q50 and q75"
            otherwise = {
                "wide": f"name each forecaster with {named('keep')}",
                "form": "rename them",
            }
            raise InputError(
                f"{self._table.header_label()}: the columns "
                f"{listed([x.column.name for x in each], 5)} look like quantiles. If they are, "
                f"{remedy}. If not, "
                + otherwise.get(shape, f"name the column of forecasts with {named('value')}")
            )

    def _add_middles(
        self, free: Sequence[Column], sets: dict[str, list[Heading]], *, everyones: bool
    ) -> None:
        """A column with the bare name stands for the level 0.5, where that has no other."""
        middles, quantiles = [], {each.column for x in sets.values() for each in x}
        for column in (x for x in free if x not in quantiles and self._cells.has_numbers(x)):
            key = header_key(column.name)
            if key in sets and any(each.level == 0.5 for each in sets[key]):
                self._claims.set_aside([column], "ignore")
            elif key and (key in sets or (everyones and not is_counter(column, self._cells))):
                middles += [column.name] * (key in sets)
                sets[key].append(Heading(column, column.name, level=0.5))
        if middles:
            self.notes.append(f"These columns were taken as medians: {listed(middles, 5)}.")

    def _chosen(self, sets: dict[str, list[Heading]], shape: str) -> list[Heading]:
        table, option = self._table, "value" if shape == "long" else "keep"
        wanted = [] if shape == "form" else texts(self._options.get(option))  # type: ignore[arg-type]
        if wanted and shape == "wide":
            wanted = self._kept(each[0].name for each in sets.values())
            wanted += texts(self._options.get("compare"))
        if absent := [name for name in wanted if header_key(name) not in sets]:
            example = quoted(f"{absent[0]}_q10")
            raise InputError(f"{table.header_label()}: there is no column such as {example}")
        chosen = [sets[key] for key in dict.fromkeys(map(header_key, wanted))] or [*sets.values()]
        if shape == "long" and chosen[1:]:
            raise InputError(
                f"{table.header_label()}: the forecasts could be in the columns that start with "
                f"{listed([each[0].name for each in chosen], last='or')}. Choose with "
                + named("value")
            )
        for each in chosen:
            names = [heading.column.name for heading in each]
            if shape != "long" and not each[0].name:
                raise NoSuchColumn(
                    f"{table.header_label()}: the columns {listed(names, 4)} do not say whose they "
                    f"are. Name the column of forecasters with {named('forecaster')}, or use "
                    + named("forecaster_from")
                )
            if len({heading.level for heading in each}) < len(each):
                raise InputError(
                    f"{table.header_label()}: two of the columns {listed(names)} are for one "
                    f"level. Leave one out with {named('ignore')}"
                )
        headings = self._taken([x._replace(name=each[0].name) for each in chosen for x in each])
        if shape != "long" and not wanted and (rest := self._columns_of_numbers()[0]):
            names = [column.name for column in rest]
            self.notes.append(f"Columns set aside because they name no level: {listed(names, 30)}.")
        return headings
