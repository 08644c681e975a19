"""Simulated hubs in the hubverse's layout, against the same forecasts as a plain table."""

import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

import truecast as tc

WEEKS = pd.date_range("2030-01-05", periods=8, freq="7D").strftime("%Y-%m-%d").tolist()
LEVELS, PLACES, MODELS = [0.1, 0.5, 0.9], ["06", "US"], ["t-a", "t-b", "t-c"]
IDS = ["reference_date", "horizon", "location", "target_end_date"]
TRENDS = ["down", "flat", "up"]


def forecasts():
    generator = np.random.default_rng(0)
    rows = [
        (model, WEEKS[week], horizon, place, WEEKS[week + horizon], "cases", "quantile", *said)
        for model, week, horizon, place in product(MODELS, range(6), (0, 1), PLACES)
        for said in zip(LEVELS, np.sort(generator.uniform(50, 150, 3)).round(1), strict=True)
    ]
    return pd.DataFrame(
        rows, columns=["model", *IDS, "target", "output_type", "output_type_id", "value"]
    )


def outcomes():
    table = pd.DataFrame(product(PLACES, WEEKS[:5]), columns=["location", "target_end_date"])
    return table.assign(target="cases", oracle_value=80.0 + 5 * table.index)


class Hub:
    def __init__(self, root):
        self.root, self.oracle = root, root / "target-data" / "oracle-output.csv"
        for folder in ("hub-config", "target-data", "model-metadata"):
            (root / folder).mkdir(parents=True)
        self.configure({"cases": {"quantile": LEVELS}})
        self.submit(forecasts())
        outcomes().to_csv(self.oracle, index=False)

    def configure(self, targets, kind="double"):
        values = dict(zip(IDS, (WEEKS, [0, 1], PLACES, WEEKS), strict=True))
        tasks = [
            {
                "task_ids": {
                    name: {"required": None, "optional": each}
                    for name, each in (values | {"target": [target]}).items()
                },
                "output_type": {
                    name: {"output_type_id": {"required": ids}, "value": {"type": kind}}
                    for name, ids in types.items()
                },
                "target_metadata": [{"target_keys": {"target": target}, "target_type": "ordinal"}],
            }
            for target, types in targets.items()
        ]
        rounds = [{"round_id_from_variable": True, "round_id": IDS[0], "model_tasks": tasks}]
        (self.root / "hub-config" / "tasks.json").write_text(json.dumps({"rounds": rounds}))

    def submit(self, table):
        for (model, week), rows in table.groupby(["model", IDS[0]]):
            self.file(model, week).parent.mkdir(parents=True, exist_ok=True)
            rows.drop(columns="model").to_csv(self.file(model, week), index=False)

    def file(self, model="t-a", week=WEEKS[0]):
        return self.root / "model-output" / model / f"{week}-{model}.csv"

    def mark_as_ensemble(self, model):
        (self.root / "model-metadata" / f"{model}.yml").write_text("ensemble_of_hub_models: true\n")


@pytest.fixture
def hub(tmp_path):
    return Hub(tmp_path / "hub")


def plain(table=None, days=6, **options):
    table = (forecasts() if table is None else table).merge(outcomes(), how="left")
    known = pd.to_datetime(table.target_end_date) + pd.Timedelta(days=days)
    columns = {"forecaster": "model", "level": "output_type_id", "outcome": "oracle_value"}
    return tc.backtest(
        table.assign(resolves_at=known), event=IDS, locks_at=IDS[0], **columns, **options
    )


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.forecasts, expected.forecasts)
    pd.testing.assert_frame_equal(found.leaderboard, expected.leaderboard)


def test_a_folder_or_an_archive_needs_no_options(hub, tmp_path):
    inside = shutil.make_archive(tmp_path / "inside", "zip", tmp_path, "hub")
    expected = plain()
    for source in (hub.root, inside, shutil.make_archive(tmp_path / "top", "zip", hub.root)):
        assert_same(result := tc.backtest(source), expected)
    assert any("revised" in each for each in result.warnings)


def test_outcomes_are_learned_only_once_they_would_have_come_out(hub):
    assert_same(late := tc.backtest(hub.root, known_after="7d"), plain(days=7))
    assert not late.forecasts.consensus.equals(plain().forecasts.consensus)


def test_files_as_different_teams_write_them(hub):
    def rewrite(model, change, **style):
        for file in hub.file(model).parent.iterdir():
            table = change(pd.read_csv(file, dtype={"location": str}))
            file.unlink()
            table.to_csv(file, **style) if style else table.to_parquet(file.with_suffix(".parquet"))

    rewrite("t-a", lambda x: x.assign(target_end_date=pd.to_datetime(x.target_end_date)))
    rewrite("t-b", lambda x: x.astype({"horizon": float})[x.columns[::-1]], encoding="utf-8-sig")
    rewrite(
        "t-c",
        lambda x: x.sort_values("value").assign(location=x.location.str.lstrip("0")),
        float_format="%.3f",
        quoting=1,
        lineterminator="\r\n",
    )
    assert_same(tc.backtest(hub.root), plain())


@pytest.mark.parametrize("partition", [None, ["target"], ["target", "location"]], ids=str)
def test_outcomes_in_parquet_with_the_latest_version_of_each(hub, partition):
    latest = outcomes().assign(as_of="2030-03-01", output_type="quantile")
    others = [
        latest.assign(as_of="2030-02-01", oracle_value=1.0),
        latest.assign(output_type="mean", oracle_value=2.0),
    ]
    hub.oracle.unlink()
    place = hub.oracle.with_suffix("" if partition else ".parquet")
    pd.concat([latest, *others], ignore_index=True).to_parquet(place, partition_cols=partition)
    assert_same(tc.backtest(hub.root), plain())


def test_outcomes_from_another_file(hub, tmp_path):
    hub.oracle.rename(tmp_path / "truth.csv")
    assert_same(tc.backtest(hub.root, outcomes=tmp_path / "truth.csv"), plain())


def test_several_targets_stop_the_run_only_if_they_have_outcomes(hub, cli):
    hub.configure({"cases": {"quantile": LEVELS}, "deaths": {"quantile": LEVELS}})
    hub.submit(pd.concat([forecasts(), forecasts().assign(target="deaths", value=1)]))
    assert_same(result := tc.backtest(hub.root), plain())
    assert any("'cases'" in each and "'deaths'" in each for each in result.warnings)
    pd.concat([outcomes(), outcomes().assign(target="deaths")]).to_csv(hub.oracle, index=False)
    status, _, message = cli("backtest hub")
    assert status == 2 and "--where target=cases; or --where target=deaths" in message
    assert_same(tc.backtest(hub.root, where="target=cases"), plain())


def test_medians_are_read_where_there_are_no_quantiles(hub):
    medians = forecasts().query("output_type_id == 0.5")
    hub.configure({"cases": {"quantile": LEVELS, "median": None, "sample": None}})
    hub.submit(
        pd.concat(
            medians.assign(output_type=name, output_type_id="NA") for name in ("median", "sample")
        )
    )
    assert_same(result := tc.backtest(hub.root), plain(medians))
    assert result.dropped["other_output"] == len(medians)


def test_chances_of_categories_are_read_where_there_are_no_quantiles(hub):
    table = forecasts().assign(output_type="pmf", output_type_id=TRENDS * 72)
    table["value"] /= table.groupby(["model", *IDS]).value.transform("sum")
    hub.configure({"cases": {"pmf": TRENDS}})
    hub.submit(table)
    truth = outcomes().merge(pd.DataFrame({"output_type_id": TRENDS}), how="cross")
    truth = truth.assign(output_type="pmf", oracle_value=[0, 0, 1] * 10)
    truth.to_csv(hub.oracle, index=False)
    scored = table[(table.model == "t-a") & table.target_end_date.isin(WEEKS[:5])]
    expected = tc.score(scored.value.to_numpy().reshape(-1, 3), 2, ordered=True).mean()
    errors = tc.backtest(hub.root).leaderboard.set_index("forecaster").brier
    assert errors["t-a"] == pytest.approx(expected)


def test_the_hub_s_own_ensembles_are_compared_and_are_no_input(hub):
    hub.mark_as_ensemble("t-c")
    (hub.root / "model-metadata" / "t-a.yml").write_text("ensemble_of_hub_models: false\n")
    assert_same(result := tc.backtest(hub.root), plain(compare="t-c"))
    assert [row["name"] for row in result.to_dict()["compared"]] == ["t-c"]
    pd.testing.assert_frame_equal(
        result.forecasts, plain(forecasts().query("model != 't-c'")).forecasts
    )


def test_keeping_only_an_ensemble_says_why_nothing_is_left(hub):
    hub.mark_as_ensemble("t-c")
    with pytest.raises(tc.InputError, match=r"only compared .* hub's ensembles .*: 't-c'"):
        tc.backtest(hub.root, keep="t-c")


def test_part_of_a_hub_is_told_which_folder_to_give(hub):
    with pytest.raises(tc.InputError, match=r"the folder that holds hub-config/tasks\.json"):
        tc.backtest(hub.root / "model-output")


@pytest.mark.parametrize("kind", ["double", "integer"])
def test_a_saved_forecast_is_read_back_as_a_model_of_the_hub(hub, cli, kind):
    hub.configure({"cases": {"quantile": LEVELS}}, kind)
    (file := hub.file("our-consensus", WEEKS[5])).parent.mkdir()
    assert cli("forecast hub --out", "saved.csv").status == 0
    saved = pd.read_csv(shutil.copy("saved.csv", file), dtype={"location": str})
    assert {*saved.columns} == {*forecasts().columns} - {"model"}
    assert {*saved.reference_date} == {WEEKS[5]} and len(saved) == 2 * 2 * 3
    assert (saved.value.dtype == np.int64) == (kind == "integer")
    hub.mark_as_ensemble("our-consensus")
    later = outcomes().assign(target_end_date=[*WEEKS[5:7], None, None, None] * 2).dropna()
    pd.concat([outcomes(), later]).to_csv(hub.oracle, index=False)
    # Its last outcomes are not known by its own lock, so the replay makes the same forecasts.
    (row,) = cli("backtest hub --json").json["compared"]
    assert (row["name"], row["events"]) == ("our-consensus", 4)
    assert row["error"] == pytest.approx(row["consensus"], abs=0.5 if kind == "integer" else 1e-9)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x.drop(columns="horizon"), "does not have one column 'horizon'"),
        (lambda x: x.assign(value="many"), "cannot be read"),
        (lambda x: pd.concat([x, x.assign(value=1)]), "another value"),
        (lambda x: x.assign(reference_date=WEEKS[1]), f"the file is for {WEEKS[0]}"),
    ],
)
def test_a_faulty_file_is_named(hub, change, cause):
    change(pd.read_csv(hub.file())).to_csv(hub.file(), index=False)
    with pytest.raises(tc.InputError, match=f"{hub.file().name}.*{cause}"):
        tc.backtest(hub.root)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: pd.concat([x, x[:1].assign(oracle_value=7)]), "two different outcomes for loc"),
        (lambda x: x[:1].rename(columns={IDS[3]: "date"}), "no column 'target_end_date'"),
        (lambda x: x.assign(target_end_date="1/5/2030"), "line 2.*not a date as a hub writes"),
        (lambda x: x.assign(as_of="v2"), "line 2, column 'as_of'"),
    ],
)
def test_faulty_outcomes_stop_the_run(hub, change, cause):
    change(outcomes()).to_csv(hub.oracle, index=False)
    with pytest.raises(tc.InputError, match=f"oracle-output.csv.*{cause}"):
        tc.backtest(hub.root)


def test_an_outcome_that_was_withdrawn_or_misspelt_is_not_scored(hub):
    table = outcomes().replace({"US": "us"}).assign(as_of="2030-02-01")
    withdrawn = table[:1].assign(as_of="2030-03-01", oracle_value=None)
    pd.concat([table, withdrawn]).to_csv(hub.oracle, index=False)
    result = tc.backtest(hub.root)
    assert {event[-15:] for event in result.forecasts.event} == {f"06 | {x}" for x in WEEKS[1:5]}
    assert any("no outcome for location 'US'" in each for each in result.warnings)


def test_one_model_s_slips_stay_out_of_a_saved_forecast(hub, tmp_path):
    table = forecasts()
    last = (table.model == "t-a") & (table.reference_date == WEEKS[5])
    table.loc[last & (table.horizon == 0), "target_end_date"] = WEEKS[7]
    table.loc[last & (table.horizon == 1), "location"] += "?"
    hub.submit(table)
    tc.forecast(hub.root, out=tmp_path / "saved.csv")
    saved = pd.read_csv(tmp_path / "saved.csv", dtype={"location": str})[IDS]
    asked = table[(table.model == "t-b") & (table.reference_date == WEEKS[5])][IDS]
    assert saved.to_numpy().tolist() == asked.to_numpy().tolist()


@pytest.mark.parametrize("limit", ["MAX_HUB_BYTES", "MAX_QUANTILES", "MAX_FILES"])
def test_a_hub_past_a_limit_is_refused(hub, monkeypatch, limit):
    monkeypatch.setattr(f"truecast.tables.sources.limits.{limit}", 10)
    with pytest.raises(tc.InputError, match="limit"):
        tc.backtest(hub.root)


def test_reading_shows_progress(hub, monkeypatch):
    monkeypatch.setattr("truecast.tables.hubs.outputs._CHUNK", 2000)
    calls = []
    assert_same(tc.backtest(hub.root, progress=lambda *call: calls.append(call)), plain())
    parts = [done / total for task, done, total in calls if task == "Reading"]
    assert len(parts) > 3 and parts == sorted(parts) and parts[-1] == 1
