"""Asking “how many?” on the site and over the API."""

import pytest
from helpers import bearer, events_of
from site_user import every_page, reports_of

pytestmark = pytest.mark.pool("a", "b")
TERMS = {"levels": [0.1, 0.5, 0.9], "range": [0, 500], "unit": "<b>tickets</b>"}


def test_a_round_from_the_question_to_its_outcome(pool, operator, user):
    typed = {"kind": "number", "lowest": "0", "highest": "500", "unit": TERMS["unit"]}
    operator.open("ask").press("Preview", title="How many?", **typed).press("Open it")
    assert events_of(pool)["q1"].items() >= TERMS.items()
    assert "1 chance in 10 that it is lower" in user.open(".").text
    user.type_in("How many?", "120", "150", "210,5").press("Save")
    assert reports_of(pool) == {"q1": {"0.1": 120, "0.5": 150, "0.9": 210.5}}
    assert user.page.select_one(".track")["style"] == "--low: 24.0%; --middle: 30.0%; --high: 42.1%"
    pool.report("q1", "b", [1, 2, 1e300])
    pool.lock("q1")
    operator.open("question?id=q1").click("Enter the outcome").press("Go on", outcome="163.25")
    operator.press("Resolve it")
    assert events_of(pool)["q1"]["outcome"] == 163.25
    assert "163.25 <b>tickets</b>" in user.open("question?id=q1").text
    for visitor in (user, operator):
        for address in every_page(visitor):
            is_page = "html" in visitor.response.headers["content-type"]
            assert visitor.status == 200, address
            assert not (is_page and TERMS["unit"] in visitor.response.text), address


@pytest.mark.parametrize(
    ("ends", "faults"),
    [(("", ""), {"lowest", "highest"}), (("5", "5"), {"highest"}), (("0", "1,500"), {"highest"})],
)
def test_the_site_always_asks_for_a_clear_range(pool, operator, ends, faults):
    operator.open("ask").press("Preview", title="Q", kind="number", lowest=ends[0], highest=ends[1])
    assert {x["name"] for x in operator.page.select("[aria-invalid]")} == faults


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        (("150", "120", "210"), "your low of 150"),
        (("120", "", "210"), "fill in the best guess"),
        (("1,200", "1,500", "2,100"), "thousands or decimals"),
    ],
)
def test_a_doubtful_answer_is_not_saved_and_stays_in_its_boxes(pool, user, typed, fault):
    pool.open("e", **TERMS)
    user.open(".").type_in("e", *typed).press("Save")
    assert fault in user.text.replace("Your low", "your low").replace("Fill", "fill")
    assert tuple(box["value"] for box in user.page.select("fieldset input")) == typed
    assert reports_of(pool) == {}


def test_over_the_api(pool, served):
    def post(route, token, **body):
        return served.post(f"/api/v1/{route}", json=body, headers=bearer(token))

    operator, member = pool.token(), pool.token("a")
    assert post("open", operator, event="e", **TERMS).json()["kind"] == "number"
    assert post("report", member, event="e", probability=[1, 2]).status_code == 400
    assert post("report", member, event="e", probability=[-5, 150, 2000]).status_code == 200
    post("lock", operator, events=["e"])
    assert post("resolve", operator, event="e", outcome=1).json()["outcome"] == 1
    assert events_of(pool)["e"]["consensus"] == {"0.1": -5, "0.5": 150, "0.9": 2000}
