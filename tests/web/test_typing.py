"""Nothing that was typed is lost, and a second tap does no harm.

Taps and sign-ins run in Chromium, behind a proxy that holds each reply back.
"""

import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx
import pytest
from helpers import bearer, client_for, events_of, serving
from playwright.sync_api import expect
from site_user import User
from test_site_browser import Tab

import truecast as tc

DELAY = 0.5
TYPED = [str(number) for number in range(11, 21)]


class Delaying(socketserver.BaseRequestHandler):
    """Passes a request on at once, and its reply after the delay."""

    def handle(self):
        with socket.create_connection(self.server.upstream) as upstream:
            threading.Thread(target=self.pass_requests, args=[upstream], daemon=True).start()
            with suppress(OSError):
                while reply := upstream.recv(2**16):
                    if reply.startswith(b"HTTP/"):
                        time.sleep(DELAY)
                    self.request.sendall(reply)

    def pass_requests(self, upstream):
        with suppress(OSError):
            while request := self.request.recv(2**16):
                upstream.sendall(request)
                if request.startswith(b"POST"):
                    self.server.posts.append(request.split()[1])


@contextmanager
def slow_proxy(url):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Delaying) as proxy:
        proxy.upstream, proxy.posts = ("127.0.0.1", urlsplit(url).port), []
        proxy.daemon_threads, proxy.direct = True, url
        proxy.url = f"http://127.0.0.1:{proxy.server_address[1]}/"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


@pytest.fixture
def pool(tmp_path):
    with tc.Programme.create(tmp_path / "p") as programme:
        programme.join("a", "b")
        for number in range(10):
            programme.open(f"e{number}")
        yield programme


@pytest.fixture
def proxy(pool, tmp_path):
    with serving(tmp_path / "p") as url, slow_proxy(url) as delaying:
        yield delaying


@pytest.fixture
def tab(browser, proxy):
    return Tab(browser, "phone")


def reports_of(pool, name="a"):
    return {row["event"]: row["report"] for row in pool.stakes(name)["events"] if row["reported"]}


def sign_in(tab, token, url=None):
    if url:
        tab.page.goto(f"{url}sign-in")
    tab.fill("Your token", token)
    tab.press("Sign in")
    tab.page.wait_for_url(lambda address: "sign-in" not in address)
    expect(tab.page.get_by_label("Your token")).to_have_count(0)


def boxes(tab):
    return tab.page.get_by_label("Chance of yes").all()


def type_in(tab, texts):
    for box, text in zip(boxes(tab), texts, strict=False):
        box.fill(text)


def tap_twice(tab, proxy, label, between=lambda: None):
    """The second tap comes after the server has the first, and before the reply is back."""
    button = tab.page.get_by_role("button", name=label).first
    button.scroll_into_view_if_needed()
    box, before = button.bounding_box(), len(proxy.posts)
    for sent in (1, 2):
        tab.page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
        for _ in range(500):
            if len(proxy.posts) < before + sent:
                time.sleep(0.01)
        assert len(proxy.posts) == before + sent
        if sent == 1:
            time.sleep(DELAY / 5)
            between()


def invite(proxy, pool, name):
    with httpx.Client(base_url=proxy.direct, follow_redirects=True) as operator:
        page = operator.post("sign-in", data={"token": pool.token()}).text
        form = {"key": page.split('name="key" value="')[1][:64], "names": name}
        return "welcome?code=" + operator.post("people", data=form).text.split("code=")[1][:43]


@pytest.mark.parametrize("way_back", ["token", "link"])
def test_answers_typed_before_the_sign_in_ended_come_back_to_their_author(
    tab, proxy, pool, way_back
):
    sign_in(tab, pool.token("a"), proxy.url)
    type_in(tab, TYPED)
    token = pool.token("a")
    tab.press("Save")
    tab.check("sign-in ended", "what you typed comes back")
    sign_in(tab, pool.token("b"))
    assert [box.input_value() for box in boxes(tab)] == [""] * 10
    if way_back == "token":
        sign_in(tab, token, proxy.url)
    else:
        tab.page.goto(proxy.url + invite(proxy, pool, "a"))
        tab.press("Accept")
        tab.click("Go to your questions")
    tab.check("answers are back", "Not saved: 10 answers")
    tab.page.reload()
    assert [box.input_value() for box in boxes(tab)] == TYPED and reports_of(pool) == {}
    tab.press("Save")
    tab.check("saved after all", "Saved 10 answers")
    assert list(reports_of(pool).values()) == [int(text) / 100 for text in TYPED]
    assert reports_of(pool, "b") == {}


@pytest.mark.parametrize("address", ["", "question?id=e3"])
def test_answers_typed_before_signing_in_again_in_another_tab_come_back(tab, proxy, pool, address):
    sign_in(tab, token := pool.token("a"), proxy.url)
    tab.page.goto(proxy.url + address)
    type_in(tab, TYPED)
    first, tab.page = tab.page, tab.page.context.new_page()
    sign_in(tab, token, proxy.url)
    tab.page = first
    tab.press("Save")
    tab.check("other tab", "It is as you typed it")
    assert tab.page.url == proxy.url + address
    assert [box.input_value() for box in boxes(tab)] == TYPED[: 1 if address else 10]


def test_answers_saved_after_the_deadline_are_shown_with_the_refusal(tab, proxy, pool):
    sign_in(tab, pool.token("a"), proxy.url)
    type_in(tab, TYPED[:3])
    pool.amend("e0", deadline="2001-01-01")
    pool.lock("e1")
    pool.resolve("e2", "void")
    tab.press("Save")
    tab.check("late", "had closed")
    for number, text in enumerate(TYPED[:3]):
        expect(tab.page.locator(".card", has_text=f"e{number}")).to_contain_text(
            f"You typed {text}%"
        )


@pytest.mark.parametrize("scripts", [True, False])
def test_two_taps_accept_an_invitation_and_replace_a_token(browser, proxy, pool, scripts):
    def is_signed_in_with_the_token_shown(heading):
        expect(tab.page.locator("h1")).to_have_text(heading)
        token = tab.page.get_by_label("Your token").input_value()
        tab.page.reload()
        assert tab.page.get_by_label("Your token").input_value() == token
        assert httpx.get(f"{proxy.direct}api/v1/stakes", headers=bearer(token)).is_success
        tab.page.goto(f"{proxy.url}account")
        tab.check("after two taps", "You are signed in as c")

    def another_browser_is_refused():
        assert rival.post(link).status_code == 410

    tab, link = Tab(browser, "phone", java_script_enabled=scripts), invite(proxy, pool, "c")
    with httpx.Client(base_url=proxy.direct) as rival:
        rival.get(link)
        tab.page.goto(proxy.url + link)
        tap_twice(tab, proxy, "Accept and sign in", another_browser_is_refused)
        is_signed_in_with_the_token_shown("You are in")
    tab.click("Replace my token")
    expect(tab.page.locator("h1")).to_have_text("Replace your token?")
    tap_twice(tab, proxy, "Replace it")
    is_signed_in_with_the_token_shown("Your new token")


def test_two_taps_sign_in_save_and_withdraw(tab, proxy, pool):
    tab.page.goto(f"{proxy.url}question?id=e0")
    tab.fill("Your token", pool.token("a"))
    tap_twice(tab, proxy, "Sign in")
    tab.fill("Chance of yes", "70")
    tap_twice(tab, proxy, "Save")
    tab.check("saved twice", "Saved 1 answer")
    tap_twice(tab, proxy, "Withdraw")
    tab.check("withdrawn twice", "Your answer is withdrawn")
    assert tab.page.locator("h3 + ul li").count() == 2


def test_only_its_own_confirmation_stores_a_fraction(tab, proxy, pool):
    sign_in(tab, pool.token("a"), proxy.url)
    type_in(tab, ["0.7", "abc"])
    tab.press("Save")
    tab.check("queried", "For 70%, type 70")
    boxes(tab)[1].fill("40")
    boxes(tab)[1].press("Enter")  # Which presses the first card's Save.
    tab.check("still queried", "Saved 1 answer")
    assert reports_of(pool) == {"e1": 0.4}
    tab.press("Yes, I mean 0.7%")
    tab.check("confirmed", "Your answer is 0.7%")
    assert reports_of(pool) == {"e0": 0.007, "e1": 0.4}


def invitation(served, pool, name):
    operator = User(served, pool.token()).open("people").press("Make their links", names=name)
    return operator.page.select_one("input[readonly]")["value"]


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
    user = User(served).open(invitation(served, pool, "c"))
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
    user = User(served).open(link := invitation(served, pool, "c"))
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
