"""Nothing that was typed is lost, and a form that is sent twice acts once."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import client_for, events_of
from site_user import User, invitation, reports_of

pytestmark = pytest.mark.pool("a", "b", events=[f"e{number}" for number in range(10)])


def test_every_form_that_is_sent_twice_at_once_acts_once(served, pool):
    def twice(user, label, **typed):
        def send(_):
            twin = User(served)
            twin.client.cookies.update(cookies)
            twin.page, twin.response = user.page, user.response
            return twin.press(label, **typed)

        cookies = dict(user.client.cookies)
        with ThreadPoolExecutor(2) as threads:
            one, other = threads.map(send, range(2))
        sent = [(x.response.history or [x.response])[0] for x in (one, other)]
        assert sent[0].status_code < 400
        assert (sent[0].headers, sent[0].content) == (sent[1].headers, sent[1].content), label
        return other

    operator = User(served, pool.token())
    twice(operator.open("people"), "Make their links", names="c")
    twice(operator.open("account"), "Make a sign-in link")
    twice(operator.open("ask").press("Preview", title="Snow?"), "Open it")
    twice(operator.open("amend?id=e0"), "Save the changes", title="Rain?")
    twice(operator.open("lock?id=e0"), "Lock")
    twice(operator.open("resolve?id=e0&outcome=yes"), "Resolve it")
    twice(operator.open("resolve?id=e0&outcome=no"), "Correct it")
    operator.open("upload").press("Preview", files={"table": ("t.csv", "event,title\nx,X?\n")})
    twice(operator, "Import it")
    twice(operator.open("remove?name=b"), "Remove them")
    twice(operator.open("zone"), "Save")
    twice(operator, "Sign out")
    assert len(events_of(pool)) == 12


def test_a_reply_is_not_given_again_after_signing_out_or_a_later_form(served, pool):
    user = User(served).open(invitation(User(served, pool.token()), "c"))
    link = str(user.response.url)
    user.press("Accept").open("question?id=e0").type_in("Your answer", "70")
    earlier = user.page
    user.press("Save").type_in("Your answer", "30").press("Save").press("Save", within=earlier)
    assert reports_of(pool, "c") == {"e0": 0.7} and user.client.post(link).status_code == 410
    confirmation = user.open("new-token").page
    user.press("Replace it")
    served.app.state.site.sessions.end(user.client.cookies[served.app.state.site.cookie])
    assert user.press("Replace it", within=confirmation).status == 401


def test_a_link_whose_reply_was_lost_can_be_opened_again_in_that_browser_alone(served, pool):
    user = User(served).open(link := invitation(User(served, pool.token()), "c"))
    cookies = dict(user.client.cookies)
    token = user.press("Accept").page.select_one("#token")["value"]
    user.client.cookies = cookies
    assert user.open(link).page.select_one("#token")["value"] == token
    assert user.open("account").status == 200 and User(served).open(link).status == 410


def test_a_draft_is_not_shown_in_another_browser_and_cannot_be_planted(served, pool):
    def typed(user):
        return user.card("e0").select_one("fieldset input")["value"]

    user = User(served, pool.token("a")).type_in("e0", "87")
    token, form = pool.token("a"), user.page
    user.press("Save")
    assert typed(User(served, token)) == ""
    form.select_one("[name=author]")["value"] = "b"
    assert typed(user.press("Save", within=form).press("Sign in", token=pool.token("b"))) == ""
    assert typed(user.open("sign-in").press("Sign in", token=token)) == "87"


def test_a_draft_outlasts_a_restart_before_the_save_and_yields_to_a_newer_answer(pool, tmp_path):
    with client_for(tmp_path / "p") as served:
        before = User(served, pool.token("a")).type_in("e0", "87").type_in("e1", "12")
    token = pool.token("a")
    with client_for(tmp_path / "p") as served:
        user = User(served)
        user.response = before.response
        user.press("Save", within=before.page)
        pool.report("e1", "a", 0.5)
        user.press("Sign in", token=token).press("Save")
    assert reports_of(pool) == {"e0": 0.87, "e1": 0.5}


@pytest.mark.parametrize(
    ("address", "label", "field"),
    [
        ("ask", "Preview", "details"),
        ("amend?id=e0", "Save the changes", "details"),
        ("people", "Make their links", "names"),
    ],
)
def test_the_operators_typing_comes_back_too(served, pool, address, label, field):
    operator = User(served, pool.token()).open(address)
    token = pool.token()
    operator.press(label, **{field: "Long in the making"}).press("Sign in", token=token)
    assert operator.page.textarea.text == "Long in the making" and "not been saved" in operator.text
    assert "typed earlier" not in operator.press(label).open(address).text


def test_a_draft_for_a_question_that_has_closed_is_shown_once(served, pool):
    user = User(served, pool.token("a")).type_in("e0", "87")
    token = pool.token("a")
    pool.lock("e0")
    assert "You typed 87%" in user.press("Save").press("Sign in", token=token).text
    assert "87" not in user.open(".").text


def test_a_question_comes_back_from_its_confirmation_and_can_be_discarded(served, pool):
    operator = (
        User(served, pool.token()).open("ask").press("Preview", title="Snow?", details="Deep")
    )
    token = pool.token()
    assert operator.press("Open it").press("Sign in", token=token).page.textarea.text == "Deep"
    assert operator.click("Discard it").open("ask").page.textarea.text == ""
