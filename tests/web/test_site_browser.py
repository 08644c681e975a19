"""Each role's work in Chromium, on a phone and at a desk, and behind a real proxy.

Set TRUECAST_SCREENSHOTS to a folder to keep a picture of each page that is checked.
"""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT, background, events_of, serving
from playwright.sync_api import expect

import truecast as tc

#: What is wrong with a page's layout, labels, targets and contrast.
FAULTS = """() => {
  const faults = [], visible = (x) => x.checkVisibility() && !x.closest(".skip, .unseen");
  const all = (selector) => [...document.querySelectorAll(selector)].filter(visible);
  const fault = (what, x) => faults.push(`${what}: ${x.outerHTML.slice(0, 90)}`);
  for (const x of all("body *")) {
    if (x.getBoundingClientRect().right > innerWidth + 0.5) fault("off the screen", x);
  }
  for (const x of all("input, select, textarea")) {
    if (!x.labels.length && !x.ariaLabel) fault("no label", x);
  }
  for (const x of all("input, select, textarea, button, .button, nav a, summary, a.title, th a")) {
    const { width, height } = (x.closest(".tick") || x).getBoundingClientRect();
    if (Math.min(width, height) < 43.5) fault("too small for a thumb", x);
  }
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((x) => x / 255)
    .map((x) => (x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4))
    .reduce((sum, x, n) => sum + x * [0.2126, 0.7152, 0.0722][n], 0.05);
  for (const x of all("body *")) {
    if (![...x.childNodes].some((each) => each.nodeType == 3 && each.data.trim())) continue;
    let behind = x;
    while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)") {
      behind = behind.parentElement;
    }
    const pair = [getComputedStyle(x).color, getComputedStyle(behind).backgroundColor].map(light);
    if (Math.max(...pair) / Math.min(...pair) < 4.5) fault("too faint", x);
  }
  return faults;
}"""
SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 800}, "has_touch": True},
    "desk": {"viewport": {"width": 1280, "height": 800}},
    "dark phone": {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"},
}


class Tab:
    def __init__(self, browser, screen, **options):
        self.screen, self.problems, self.hosts = screen, [], set()
        context = browser.context.browser.new_context(**SCREENS[screen], **options)
        self.page = page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", self.problems.append)
        page.on("console", lambda x: "Content Security" in x.text and self.problems.append(x.text))
        page.on("request", lambda request: self.hosts.add(request.url.split("/")[2]))

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.page.wait_for_load_state()

    def click(self, name):
        self.press(name, "link")

    def fill(self, label, text):
        self.page.get_by_label(label).and_(self.page.locator("input, textarea")).first.fill(text)

    def check(self, name, text):
        expect(self.page.locator("main")).to_contain_text(text)
        self.page.wait_for_load_state()
        if folder := os.environ.get("TRUECAST_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{self.screen} {name}.png"), full_page=True)
        assert self.page.evaluate(FAULTS) + self.problems == [] and len(self.hosts) == 1


@contextmanager
def example():
    command = [*COMMAND, "serve", "--example", "--public", "--port", 0]
    with background(command, stderr=subprocess.PIPE) as server:
        try:
            yield [server.stderr.readline().split()[-1] for _ in range(3)]
        finally:
            server.terminate()  # It then removes its folder.
            server.wait()


@pytest.mark.parametrize("screen", SCREENS)
def test_a_visitor_and_a_forecaster_in_the_example(browser, screen):
    with example() as (url, forecasters_link, _):
        tab = Tab(browser, screen, timezone_id="Asia/Tokyo")
        tab.page.goto(url)
        tab.check("front", "In the lead")
        expect(tab.page.locator(".simulated")).to_be_visible()
        expect(tab.page.locator("time").first).to_contain_text(re.compile("JST|GMT\\+9"))
        tab.click("Standings")
        tab.check("standings", "Weights over time")
        tab.click("steady")
        tab.check("record", "Calibration")
        tab.click("Questions")
        tab.fill("Search", "boats")
        tab.page.get_by_label("Status").select_option("Resolved")
        tab.press("Show")
        tab.check("questions", "JST")
        tab.click("How many boats")
        tab.check("resolved question", "Everyone's answers")

        tab.page.goto(forecasters_link)
        tab.press("Sign in")
        tab.fill("Chance of yes", "70")
        tab.fill("Calm", "20")
        tab.fill("Rough", "30")
        expect(tab.page.locator("output").first).to_have_text("So far 50% of 100%.")
        tab.press("Save")
        expect(tab.page.get_by_label("Calm").first).to_be_focused()
        expect(tab.page.locator(".fault")).to_be_in_viewport()
        tab.check("fault", "add up to 50%")
        tab.page.reload()
        tab.fill("Moderate", "50")
        tab.page.keyboard.press("Enter")
        tab.check("saved", "Saved. Your answer is Calm")
        tab.click("How rough")
        tab.check("open question", "If Rough")
        tab.press("Withdraw")
        tab.check("withdrawn", "Your answer is withdrawn")


@pytest.mark.parametrize("screen", SCREENS)
def test_an_operator_runs_a_round_from_an_empty_pool(browser, screen, tmp_path):
    (tmp_path / "t.csv").write_text("event,forecaster,probability\nq1,south,20%\n")
    with (
        tc.Programme.create(tmp_path / "Spring.pool") as pool,
        serving(tmp_path / "Spring.pool") as url,
    ):
        # The phone has no scripts, so it stays in UTC.
        scripts = {"java_script_enabled": screen != "phone", "timezone_id": "Europe/Berlin"}
        tab, guest = Tab(browser, screen, **scripts), Tab(browser, screen, **scripts)
        tab.page.goto(url)
        tab.fill("Your token", pool.token())
        tab.press("Sign in")
        tab.check("empty", "Nobody has joined")
        tab.click("Invite people")
        tab.fill("Invite people", "north\n" + "a-very-long-name" * 12)
        tab.press("Make their links")
        tab.check("invitations", "2 links to send")
        guest.page.goto(tab.page.get_by_label("north").input_value())
        guest.check("welcome", "This link works once")
        guest.press("Accept")
        guest.check("token", "You are in")

        tab.click("Manage")
        tab.click("Add a question")
        tab.fill("The question", "Will it <b>rain</b>?")
        tab.fill("Deadline", "2099-07-01T18:00")
        tab.check("ask", "More settings")
        tab.press("Preview")
        tab.check("preview", "Will it <b>rain</b>?")
        tab.press("Open it")
        hour = "18" if screen == "phone" else "16"
        assert events_of(pool)["q1"]["deadline"].startswith(f"2099-07-01T{hour}:00")
        tab.click("Amend")
        tab.fill("Details", "At the airport")
        tab.press("Save the changes")
        tab.check("unanswered", "Not answered: 1")
        guest.click("Go to your questions")
        guest.fill("Chance of yes", "90")
        guest.press("Save")

        tab.click("Manage")
        tab.click("Upload a table")
        tab.page.get_by_label("Questions or forecasts").set_input_files(tmp_path / "t.csv")
        tab.press("Preview")
        tab.check("upload", "New forecasters: 1")
        tab.press("Import it")
        tab.page.get_by_role("checkbox").check()
        tab.check("manage", "2 answers")
        tab.press("Lock the ticked")
        tab.check("lock", "cannot be undone")
        tab.press("Lock")
        for link, outcome, button in (("Enter", "No", "Resolve it"), ("Correct", "Yes", "Correct")):
            tab.page.goto(f"{url}question?id=q1")
            tab.click(f"{link} the outcome")
            tab.page.get_by_label(outcome, exact=True).check()
            tab.press("Go on")
            tab.check(button, outcome)
            tab.press(button)
        tab.click("People")
        tab.check("people", "Invited")
        tab.click("Manage")
        tab.click("Prizes and export")
        tab.fill("The amount", "100")
        tab.press("Work it out")
        tab.check("prizes", "65.75")
        for name in ("prizes", "export"):
            with tab.page.expect_download() as download:
                tab.click(f"Download the {name}")
            assert "north" in Path(download.value.path()).read_text()
        guest.click("My record")
        guest.check("corrected", "corrected from No to Yes")
        expect(guest.page.locator(".gained")).to_have_text("+0.0788")


@pytest.mark.parametrize("scripts", [True, False])
def test_saving_far_down_a_long_list_keeps_the_place(browser, tmp_path, scripts):
    (tmp_path / "t.csv").write_text(
        "event,a,b\n" + "".join(f"e{n:03},{0.5 if n % 14 else ''},0.5\n" for n in range(150))
    )
    with tc.Programme.create(tmp_path / "p") as pool, serving(tmp_path / "p") as url:
        pool.import_table(tmp_path / "t.csv")
        tab = Tab(browser, "phone", java_script_enabled=scripts)
        tab.page.goto(url)
        tab.fill("Your token", pool.token("a"))
        tab.press("Sign in")
        expect(tab.page.locator(".card")).to_have_count(11)
        card = tab.page.locator(".card", has_text="e098")
        card.get_by_label("Chance of yes").fill("35")
        card.get_by_role("button").tap()
        expect(card.get_by_text("Saved. Your answer is 35%")).to_be_in_viewport()
        expect(tab.page.locator(".card", has_text="e112")).to_be_in_viewport()


def test_the_keyboard_reaches_the_answer_and_shows_where_it_is(browser):
    with example() as (_, forecasters_link, operators_link):
        tab = Tab(browser, "desk")
        for link in (operators_link, forecasters_link, forecasters_link):
            tab.page.goto(link)
            tab.press("Sign in")
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Enter")  # Skips the header.
        box = tab.page.get_by_label("Chance of yes").first
        for _ in range(8):
            if not box.evaluate("x => x == document.activeElement"):
                tab.page.keyboard.press("Tab")
        expect(box).to_have_css("outline-width", "3px")
        tab.page.keyboard.type("45\n")
        tab.check("keyboard", "Saved. Your answer is 45%")


@contextmanager
def nginx(folder, upstream):
    """With the manual's own set-up, but for its addresses and files."""
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    if not (program := shutil.which("nginx", path=search)):
        pytest.skip("nginx is not installed")
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/site.md").read_text(), re.S)[1]
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8000/": upstream,
        "/etc/ssl/forecasts.crt": "cert",
        "/etc/ssl/forecasts.key": "key",
    }.items():
        assert theirs in server
        server = server.replace(theirs, ours)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "conf").write_text(
        "daemon off; master_process off; pid pid; events {}"
        f"http {{ access_log off; {temporary} {server} }}"
    )
    with background([program, "-p", folder, "-c", folder / "conf", "-e", "stderr"]) as process:
        while process.poll() is None and not (folder / "pid").exists():
            time.sleep(0.02)
        yield f"https://127.0.0.1:{port}"


def test_behind_nginx_with_tls_under_a_prefix(browser, tmp_path):
    rows = "".join(f"e{n},{'words ' * 80}\n" for n in range(2200))  # Past nginx's usual 1 MB.
    (tmp_path / "t.csv").write_text(f"event,title\n{rows}")
    with (
        tc.Programme.create(tmp_path / "p") as pool,
        serving(tmp_path / "p") as upstream,
        nginx(tmp_path, upstream) as origin,
    ):
        pool.open("rain")
        tab, guest = (Tab(browser, "phone", ignore_https_errors=True) for _ in range(2))
        asked = []
        for each in (tab, guest):
            each.page.on("response", lambda response: asked.append(response))
        tab.page.goto(f"{origin}/spring/people")
        tab.fill("Your token", pool.token())
        tab.press("Sign in")
        tab.fill("Invite people", "north")
        tab.press("Make their links")
        link = tab.page.get_by_label("north").input_value()
        assert link.startswith(f"{origin}/spring/welcome?code=")
        tab.page.goto(f"{origin}/spring/upload")
        tab.page.get_by_label("Questions or forecasts").set_input_files(tmp_path / "t.csv")
        tab.press("Preview")
        tab.check("proxied upload", "New questions: 2,200")

        guest.page.goto(link)
        guest.press("Accept")
        guest.click("Go to your questions")
        guest.fill("Chance of yes", "70")
        guest.press("Save")
        guest.check("proxied", "Saved. Your answer is 70%")
        (cookie,) = (x for x in guest.page.context.cookies() if "session" in x["name"])
        wanted = {"path": "/spring", "secure": True, "httpOnly": True, "sameSite": "Lax"}
        assert cookie.items() >= wanted.items()
        guest.press("Sign out")
        guest.check("proxied sign-out", "You have signed out")
        assert [x for x in guest.page.context.cookies() if "session" in x["name"]] == []
        assert all(response.url.startswith(f"{origin}/spring/") for response in asked)
        assert {response.status for response in asked} == {200, 303, 401}

        # The limit goes by the address that nginx saw, whatever a client claims.
        statuses = [
            guest.page.request.post(
                f"{origin}/spring/sign-in",
                form={"token": "guess"},
                headers={"X-Forwarded-For": f"192.0.2.{n}"},
            ).status
            for n in range(11)
        ]
        assert statuses == [401] * 10 + [429]
