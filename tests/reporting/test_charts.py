"""One description of a chart, drawn in HTML and by matplotlib."""

import numpy as np
import pytest

import truecast as tc
from truecast.reporting import figures
from truecast.reporting.charts import round_ticks
from truecast.reporting.weight_charts import own_weight_chart, weights_chart

SETTLED = np.arange(1, 41)


def weights_of(n_forecasters):
    return np.random.default_rng(0).dirichlet(np.full(n_forecasters, 50), len(SETTLED))


@pytest.mark.parametrize(("n", "rest"), [(9, "2 others"), (50, "the range of 43 others")])
def test_a_figure_draws_the_marks_and_names_them(n, rest):
    weights, names = weights_of(n), [f"_{number}" for number in range(n)]
    (axes,) = figures.draw(weights_chart(SETTLED, weights, names)).axes
    heaviest = np.argsort(-weights[-1])[:7]
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == [*(names[each] for each in heaviest), rest]
    assert axes.lines[0].get_ydata() == pytest.approx(weights[:, heaviest[0]])
    assert axes.get_xlabel() == "events resolved" and axes.get_ylim()[0] == 0


@pytest.mark.parametrize(
    ("weights", "words"),
    [(np.full(40, 0.25), "stayed at 25.0%"), (np.append(np.full(38, np.nan), [0.1, 0.2]), "soon")],
)
def test_a_figure_says_why_there_is_no_chart(weights, words):
    (axes,) = figures.draw(own_weight_chart(SETTLED, weights)).axes
    assert words in axes.texts[0].get_text() and not axes.lines


@pytest.mark.parametrize(
    ("values", "ticks"),
    [([0, 0.34], [0, 0.1, 0.2, 0.3, 0.4]), ([-3, np.nan, 1200], [-500, 0, 500, 1000, 1500])],
)
def test_ticks_are_round_and_cover_the_values(values, ticks):
    assert round_ticks(*values) == pytest.approx(ticks)


@pytest.mark.parametrize("reports", [(0.9, 0.2), (1, 1)])
def test_every_figure_of_a_single_event_can_be_drawn(reports, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,outcome\n{},{},yes\n".format(*reports))
    result = tc.backtest(tmp_path / "t.csv", learner="exp3")
    for figure in result.plot_weights(), result.plot_gain(), result.plot_calibration():
        assert figure._repr_png_().startswith(b"\x89PNG")
