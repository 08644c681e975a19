"""Which of a hub's targets to read, and each one's output type."""

from collections.abc import Iterator, Sequence

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress
from truecast.core.text import listed, quoted
from truecast.tables.hubs.config import OUTPUT_TYPES, Config, Target
from truecast.tables.hubs.oracle import Oracle
from truecast.tables.hubs.outputs import TYPE, File, Outputs
from truecast.tables.options import ReadingOptions
from truecast.tables.sources.selection import conditions
from truecast.tables.table import header_key


class TargetChoice:
    def __init__(self, config: Config, oracle: Oracle, options: ReadingOptions) -> None:
        self._config, self._oracle, self._conditions = config, oracle, dict[str, set[str]]()
        names = {header_key(name): name for name in (*config.task_ids, TYPE)}
        for given, values in conditions(options).items():
            if not (name := names.get(header_key(given))):
                raise InputError(
                    f"{named('where')} names {quoted(given)}, but the hub's columns are "
                    + listed(list(names.values()))
                )
            self._conditions[name] = {config.spelled(name, value) for value in values}
        self._types = [x for x in OUTPUT_TYPES if x in self._conditions.get(TYPE, OUTPUT_TYPES)]
        self._is_named = any(name in self._conditions for name in config.target_ids)

    def read(self, files: Sequence[File], progress: Progress) -> Outputs:
        """It reads what the configuration suggests, and again if the files hold something else."""
        declared = [
            (target, each)
            for target, task in self._config.tasks.items()
            for each in task.outputs
            if self._meets_conditions(target)
        ]
        likely = self._best(declared)
        likely = likely if self._is_named or len(likely) == 1 else []
        outputs = Outputs(self._config, files, likely, self._conditions, progress)
        self._check_conditions(outputs)
        found = self._best([kind for kind, count in outputs.counts.items() if count])
        if not found:
            raise InputError(
                f"{self._config.outputs} has no rows of the type "
                + listed(self._types or OUTPUT_TYPES, last="or")
                + (f" that meet {named('where')}" if self._conditions else "")
            )
        if found[1:] and not self._is_named:
            raise InputError(
                f"{self._config.root} has several targets, whose errors cannot be added up. Choose "
                "one: " + "; or ".join(self._as_condition(target) for target, _ in found)
            )
        if len({each == "pmf" for _, each in found}) > 1 or (found[1:] and found[0][1] == "pmf"):
            raise InputError("a target that is forecast by chances must be read on its own")
        if set(found) == set(likely):
            return outputs
        return Outputs(self._config, files, found, self._conditions, progress)

    def on_other_targets(self, outputs: Outputs) -> Iterator[str]:
        read = {target for target, _ in outputs.wanted}
        others = {target for (target, _), count in outputs.counts.items() if count} - read
        if others and not self._is_named:
            ours, theirs = (listed(sorted(map(", ".join, each))) for each in (read, others))
            yield (
                f"The target is {ours}. The hub also has forecasts of {theirs}, which cannot be "
                "scored from its files."
            )

    def _meets_conditions(self, target: Target) -> bool:
        pairs = zip(self._config.target_ids, target, strict=True)
        return all(value in self._conditions.get(name, [value]) for name, value in pairs)

    def _best(self, kinds: list[tuple[Target, str]]) -> list[tuple[Target, str]]:
        """Each target's first output type. Unless targets were named, they need outcomes."""
        best = {
            target: each for each in reversed(self._types) for target, its in kinds if its == each
        }
        scored = [kind for kind in best.items() if len(self._oracle.about(*kind))]
        return sorted(best.items() if self._is_named or not scored else scored)

    def _as_condition(self, target: Target) -> str:
        pairs = zip(self._config.target_ids, target, strict=True)
        return named("where", [f"{name}={value}" for name, value in pairs])

    def _check_conditions(self, outputs: Outputs) -> None:
        for name, values in self._conditions.items():
            if absent := sorted(values - outputs.texts[name].keys()):
                raise InputError(
                    f"{named('where')} asks for {listed(absent)}, but the hub's column "
                    f"{quoted(name)} holds only {listed(sorted(outputs.texts[name]), 20)}"
                )
