"""Someone at a browser with no scripts. They can only follow the pages' own links and forms."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from fastapi.testclient import TestClient

from truecast.pool import clock


def words(element):
    """Without the marks that keep right-to-left names in their place."""
    return " ".join(element.get_text(" ").translate({0x2068: None, 0x2069: None}).split())


class Clock:
    """Stands still, for the pool and the site alike, until it is moved."""

    def __init__(self, monkeypatch):
        self.time = datetime(2030, 3, 1, 12, tzinfo=UTC)
        monkeypatch.setattr(clock, "now", lambda: clock.stamp(self.time))

    def after(self, **span):
        return self.time + timedelta(**span)

    def move(self, **span):
        self.time = self.after(**span)


class User:
    def __init__(self, served, token=None):
        self.client = TestClient(served.app)
        if token:
            self.open("sign-in").press("Sign in", token=token)

    def open(self, address):
        return self._show(self.client.get(urljoin("http://testserver/", address)))

    def _show(self, response):
        self.response, self.status = response, response.status_code
        self.page = BeautifulSoup(response.text, "html.parser")
        return self

    @property
    def text(self):
        return words(self.page.main).replace(" .", ".").replace(" ,", ",")

    def all(self, selector):
        return [words(each) for each in self.page.select(selector)]

    def click(self, label):
        link = next(a for a in self.page.select("a") if words(a).startswith(label))
        return self.open(urljoin(str(self.response.url), link["href"]))

    def card(self, title):
        return next(each for each in self.page.select(".card") if words(each.h2) == title)

    def type_in(self, title, *texts):
        for box, text in zip(self.card(title).select("fieldset input"), texts, strict=True):
            box["value"] = text
        return self

    def press(self, label, *, within=None, files=None, **typed):
        buttons = (within or self.page).select("button")
        button = next(x for x in buttons if x.get("aria-label", words(x)).startswith(label))
        form, data = button.find_parent("form"), {}
        for control in (*form.select("input[name], textarea, select"), button):
            if control.get("name") and (value := _value(control)) is not None:
                data.setdefault(control["name"], []).append(value)
        known = {control["name"] for control in form.select("[name]")}
        assert {*typed, *(files or ())} <= known
        address, data = urljoin(str(self.response.url), form["action"]), data | typed
        if form.get("method") == "post":
            return self._show(self.client.post(address, data=data, files=files))
        return self._show(self.client.get(address, params=data))


def _value(control):
    if control.name == "textarea":
        return control.text.replace("\n", "\r\n")
    if control.name == "select":
        return (control.select_one("[selected]") or control.option)["value"]
    if control.get("type") in ("checkbox", "radio", "file") and not control.has_attr("checked"):
        return None
    return control.get("value", "").replace("\r\n", "\n").replace("\n", "\r\n")
