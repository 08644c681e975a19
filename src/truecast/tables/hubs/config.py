"""Finds a hub in a folder or an archive, and reads what its own files say about it."""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.text import in_full, natural_order
from truecast.tables.sources import finding

Place: TypeAlias = Path | zipfile.Path
#: Its value of each of the task ids that name targets.
Target: TypeAlias = tuple[str, ...]

#: In order of preference.
OUTPUT_TYPES = ("quantile", "pmf", "median")
#: For a round that no task id names, the column that holds the id in its files' names.
ROUND = "round_id"
_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?Z?$")
_IS_AN_ENSEMBLE = re.compile(
    rb"""^["']?ensemble_of_hub_models["']?\s*:\s*["']?(true|yes)""", re.I | re.M
)


def find_hub(source: Any, archives: ExitStack) -> Place | None:
    """An archive may hold the hub in a folder of its own."""
    given = finding.several(source)
    if len(given) != 1 or not finding.is_path(given[0]):
        return None
    path = Path(given[0])
    places: list[Place] = [path]
    with finding.refusing_unreadable(path):
        if packed := finding.archive_of(path):
            inner = "".join(f"{part}/" for part in path.relative_to(packed).parts)
            top = zipfile.Path(archives.enter_context(zipfile.ZipFile(packed)), inner)
            places = [top, *(inside(top) if top.is_dir() else ())]
        hubs = [each for each in places if (each / "hub-config" / "tasks.json").is_file()]
    return hubs[0] if len(hubs) == 1 else None


def inside(folder: Place) -> list[Place]:
    visible = (each for each in folder.iterdir() if not finding.is_hidden(each.name))
    return sorted(visible, key=lambda each: natural_order(each.name))


def size_of(file: Place) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


class Task(NamedTuple):
    """What the hub asks about one target, in all its rounds together."""

    #: Under each output type, the ids in order.
    outputs: dict[str, dict[str, None]]
    whole_numbers: set[str]
    #: As the hub's `target_type` has it.
    kinds: set[str]


class Config:
    def __init__(self, root: Place) -> None:
        self.root, admin = root, self._json(root, "admin.json")
        self.outputs = root / str(admin.get("model_output_dir", "model-output"))
        if not (self.outputs.exists() and self.outputs.is_dir()):
            raise InputError(f"{root} has a hub's configuration, but no folder {self.outputs.name}")
        #: For each task id, the hub's own spelling of each of its values, under that value's key.
        self._spellings: dict[str, dict[object, str]] = {}
        self.tasks: dict[Target, Task] = {}
        try:
            rounds = self._json(root, "tasks.json")["rounds"]
            self._read_rounds(rounds)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            where = root / "hub-config" / "tasks.json"
            raise InputError(f"{where} is not in the hubverse's format, at {error}") from None
        named = [
            self._json(root, "target-data.json").get("date_col"),
            "target_end_date",
            "target_date",
        ]
        #: The task id that says what date a forecast is about, if there is one.
        self.date_id: str | None = next(
            (x for x in named if x in self.task_ids and x != self.round_id), None
        )

    @staticmethod
    def _json(root: Place, name: str) -> Any:
        file = root / "hub-config" / name
        try:
            found = json.loads(file.read_bytes()) if file.is_file() else {}
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not JSON: {error}") from None
        return found if isinstance(found, dict) else {}

    def _read_rounds(self, rounds: list[Any]) -> None:
        tasks = [task for each in rounds for task in each["model_tasks"]]
        for name, values in (pair for task in tasks for pair in task["task_ids"].items()):
            spellings = self._spellings.setdefault(name, {})
            for text in _listed(values):
                # Two texts such as 6 and 06 are two values, if the hub has both.
                spellings[text] = text
                spellings.setdefault(_key(text), text)
        self.task_ids = list(self._spellings)
        #: Those that every forecast has.
        self.essential = [
            x for x in self.task_ids if all(_listed(t["task_ids"].get(x)) for t in tasks)
        ]
        (self.round_id, *others) = {
            x["round_id"] if x["round_id_from_variable"] else ROUND for x in rounds
        }
        if others:
            raise InputError(f"the rounds of {self.root} are not all named by one column")
        #: Where a round is no task id, the day on which its forecasts were due.
        self.due = {
            x["round_id"]: x["submissions_due"]["end"] for x in rounds if self.round_id == ROUND
        }
        about = [(task, each) for task in tasks for each in task.get("target_metadata") or [{}]]
        self.target_ids = list(
            {key: 0 for _, each in about for key in each.get("target_keys") or ()}
        )
        for task, each in about:
            keys = each.get("target_keys") or {}
            target = tuple(self.spelled(name, str(keys.get(name, ""))) for name in self.target_ids)
            found = self.tasks.setdefault(target, Task({}, set(), set()))
            found.kinds.add(each.get("target_type", ""))
            for output_type, terms in task["output_type"].items():
                ids = _listed(terms.get("output_type_id"))
                found.outputs.setdefault(output_type, {}).update(dict.fromkeys(ids))
                if terms.get("value", {}).get("type") == "integer":
                    found.whole_numbers.add(output_type)

    def spelled(self, task_id: str, text: str) -> str:
        """As the hub spells that value. Blank for none."""
        spellings, text = self._spellings.get(task_id, {}), _MIDNIGHT.sub("", text.strip())
        if text in spellings or text not in ("", "NA", "NaN", "nan", "<NA>"):
            return spellings.get(text) or spellings.get(_key(text), text)
        return ""

    def declares(self, task_id: str, text: str) -> bool:
        return not text or text in self._spellings.get(task_id, [text])

    def ensembles(self) -> Iterator[str]:
        """The models that are themselves made from the hub's."""
        folder = self.root / "model-metadata"
        for file in inside(folder) if folder.exists() else ():
            if file.is_file() and _IS_AN_ENSEMBLE.search(file.read_bytes()):
                yield file.name.rsplit(".", 1)[0]


def _listed(values: Any) -> list[str]:
    both = [x for part in ("required", "optional") for x in (values or {}).get(part) or ()]
    return [
        each if isinstance(each, str) else in_full(each)
        for each in both
        if each not in (None, "NA")
    ]


def _key(text: str) -> object:
    """Numbers compare by value."""
    return float(number) if (number := plain_number(text)) else text
