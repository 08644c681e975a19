import jsonschema
import pytest
from helpers import bearer, client_for

import truecast as tc
from truecast.pool.verification import verify_lines

SEALED, MARKUP = 0.87654, "<script>x</script>"
#: Each route's body, and its status on a public site: for no token, a wrong one, b's, a's and the
#: operator's.
ROUTES = {
    "GET standings": (None, [200, 401, 200, 200, 200]),
    "GET events": (None, [200, 401, 200, 200, 200]),
    "GET log": (None, [200, 401, 200, 200, 200]),
    "GET stakes?forecaster=a": (None, [401, 401, 403, 200, 403]),
    "GET history?forecaster=a": (None, [401, 401, 403, 200, 200]),
    "GET export": (None, [401, 401, 403, 403, 200]),
    "GET prize?pot=5": (None, [401, 401, 403, 403, 409]),
    "GET verify": (None, [401, 401, 403, 403, 200]),
    "POST report": (
        {"event": "e", "forecaster": "a", "probability": 0.1},
        [401, 401, 403, 200, 403],
    ),
    "POST withdraw": ({"event": "e", "forecaster": "a"}, [401, 401, 403, 200, 403]),
    "POST amend": ({"event": "e", "title": "Rain?"}, [401, 401, 403, 403, 200]),
    "POST token": ({"forecaster": "a"}, [401, 401, 403, 200, 200]),
    "POST join": ({"forecasters": ["c"]}, [401, 401, 403, 403, 200]),
    "POST leave": ({"forecaster": "b"}, [401, 401, 403, 403, 200]),
    "POST open": ({"event": "f"}, [401, 401, 403, 403, 200]),
    "POST lock": ({"events": ["e"]}, [401, 401, 403, 403, 200]),
    "POST resolve": ({"event": "e", "outcome": "void"}, [401, 401, 403, 403, 200]),
}


@pytest.fixture
def pool(tmp_path):
    with tc.Programme.create(tmp_path / "season.pool") as programme:
        programme.join("a", "b", MARKUP)
        programme.open("e")
        programme.report("e", "a", SEALED)
        yield programme


@pytest.fixture
def public():
    return True


@pytest.fixture
def client(pool, tmp_path, public):
    with client_for(tmp_path / "season.pool", public) as served:
        yield served


def assert_described(client, response, token=None):
    """OpenAPI declares this status and media type, and the body fits its schema exactly."""
    described, request = client.get("/openapi.json", headers=bearer(token)).json(), response.request
    declared = described["paths"][request.url.path][request.method.lower()]["responses"]
    media_type = response.headers["content-type"].split(";")[0]
    ((declared_type, content),) = declared[str(response.status_code)]["content"].items()
    assert media_type == declared_type
    for schema in described["components"]["schemas"].values():
        schema["additionalProperties"] = False
    body = response.json() if media_type == "application/json" else response.text
    assert content["schema"]
    jsonschema.validate(body, content["schema"] | {"components": described["components"]})


def test_the_table_covers_every_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    described = {f"{method.upper()} {path[8:]}" for path in paths for method in paths[path]}
    assert described == {route.split("?")[0] for route in ROUTES}


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("route", ROUTES)
def test_who_may_use_each_route(pool, client, route, public):
    (method, path), (body, statuses) = route.split(), ROUTES[route]
    tokens = [None, "wrong", pool.token("b"), pool.token("a"), pool.token()]
    if not public:
        pool.leave(MARKUP)
        tokens, statuses = [*tokens, pool.token(MARKUP)], [401, *statuses[1:], 403]
    for who, (token, status) in enumerate(zip(tokens, statuses, strict=True)):
        head = pool.standings()["head"]
        response = client.request(method, f"/api/v1/{path}", json=body, headers=bearer(token))
        assert response.status_code == status
        assert_described(client, response, tokens[4])
        assert status == 200 or pool.standings()["head"] == head
        if path != "lock":
            assert (str(SEALED) in response.text) == (path.startswith("stakes") and who == 3)


@pytest.mark.parametrize("public", [False, True])
def test_openapi_says_which_routes_need_a_token(pool, client, public):
    paths = client.get("/openapi.json", headers=bearer(pool.token())).json()["paths"]
    for route, (_, (without_token, *_)) in ROUTES.items():
        method, path = route.split("?")[0].split()
        security = paths[f"/api/v1/{path}"][method.lower()]["security"]
        assert {"HTTPBearer": []} in security and ({} in security) == (
            public and without_token == 200
        )


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("POST join", {"forecasters": ["A"]}, 409),
        ("POST join", {"forecasters": "a"}, 422),
        ("POST leave", {"forecaster": "z"}, 404),
        ("POST open", {"event": "e", "deadline": "2999-01-01"}, 409),
        ("POST open", {"event": "f", "deadline": "soon"}, 400),
        ("POST open", {"event": "f", "available": ["z"]}, 404),
        ("POST lock", {"events": ["z"]}, 404),
        ("POST lock", {}, 422),
        ("POST lock", {"due": True}, 200),
        ("POST amend", {"event": "e"}, 400),
        ("POST amend", {"event": "z", "title": "Rain?"}, 404),
        ("POST open", {"event": "f", "title": "\x1b[2J"}, 400),
        ("POST resolve", {"event": "e", "outcome": "yes"}, 409),
        ("POST resolve", {"event": "e", "outcome": "maybe"}, 422),
        ("POST resolve", {"event": "e", "outcome": "cancelled"}, 200),
        ("POST token", {"forecaster": "z"}, 404),
        ("GET history", None, 400),
        ("GET history?forecaster=z", None, 404),
        ("GET verify?head=" + "0" * 64, None, 400),
    ],
)
def test_the_operators_refusals_are_as_described(pool, client, route, body, status):
    method, path = route.split()
    response = client.request(method, f"/api/v1/{path}", json=body, headers=bearer(pool.token()))
    assert response.status_code == status
    assert_described(client, response)


def test_responses_are_pythons_results(pool, client):
    pool.lock("e")
    pool.open("f", available=["a"])
    pool.resolve("e", "no")
    expected = {"standings": pool.standings(), "events": pool.events()}
    expected |= {"stakes": pool.stakes("a"), "history": pool.history("a")}
    for path, result in expected.items():
        response = client.get(
            f"/api/v1/{path}", headers=bearer(pool.token(None if path == "events" else "a"))
        )
        assert response.json() == result
        assert_described(client, response)


def test_tokens_are_hashed_and_replaceable(pool, client, tmp_path):
    old = pool.token("a")
    new = client.post("/api/v1/token", json={}, headers=bearer(old)).json()["token"]
    assert [client.get("/api/v1/stakes", headers=bearer(t)).status_code for t in (old, new)] == [
        401,
        200,
    ]
    assert new.encode() not in (tmp_path / "season.pool").read_bytes()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        *(
            (f'{{"event": "e", "probability": {x}}}', 422)
            for x in ("NaN", "1e999", "1.5", "true", '"1"')
        ),
        ('{"event": "e", "probability": 0.5, "extra": 1}', 422),
        ("{", 422),
        ('{"event": "f", "probability": 1}', 404),
        ('{"event": "\\u001b", "probability": 1}', 400),
        (" " * 70_000, 413),
        (iter([b" " * 40_000] * 2), 413),
    ],
    ids=lambda value: str(value)[:40] if isinstance(value, str | int) else "chunked",
)
def test_bad_reports_are_refused(pool, client, body, status):
    headers, head = (
        bearer(pool.token("b")) | {"Content-Type": "application/json"},
        pool.standings()["head"],
    )
    response = client.post("/api/v1/report", content=body, headers=headers)
    assert response.status_code == status and response.json()["detail"]
    assert_described(client, response)
    assert pool.standings()["head"] == head


def test_the_operator_cannot_read_a_sealed_report_by_replacing_a_token(pool, client):
    token = pool.token()
    for _ in range(2):
        body = {"forecaster": "a"}
        token = client.post("/api/v1/token", json=body, headers=bearer(token)).json()["token"]
        (row,) = client.get("/api/v1/stakes", headers=bearer(token)).json()["events"]
        assert (row["reported"], row["report"], row["if_yes"]) == (True, None, [-0.25, 0.25])
    client.post("/sign-in", data={"token": token})
    assert "87.6" not in client.get("/question?id=e").text
    pool.report("e", "a", 0.3)
    page = client.get("/question?id=e").text
    assert "<strong>30%</strong>" in page and "87.6" not in page


@pytest.mark.parametrize("closed", [False, True])
def test_nor_by_guessing_it(pool, client, closed):
    def guess(event, probability, token):
        body = {"event": event, "probability": probability}
        response = client.post("/api/v1/report", json=body, headers=bearer(token))
        return response.status_code, response.json().get("changed")

    pool.open("f")
    pool.report("f", "a", SEALED)
    for event in "ef" if closed else "":
        pool.amend(event, deadline="2001-01-01")
    assert guess("e", SEALED, pool.token("a")) == (200, False)
    replaced = client.post("/api/v1/token", json={"forecaster": "a"}, headers=bearer(pool.token()))
    token, expected = replaced.json()["token"], (409, None) if closed else (200, True)
    assert guess("e", SEALED, token) == guess("f", 0.1, token) == expected


def test_conflicts_and_the_log_over_http(pool, client):
    body = {"event": "e", "outcome": "yes"}
    assert (
        client.post("/api/v1/resolve", json=body, headers=bearer(pool.token())).status_code == 409
    )
    assert (
        verify_lines(client.get("/api/v1/log").text.splitlines(), pool.standings()["head"])[
            "entries"
        ]
        == 4
    )


def test_a_form_with_no_token_or_an_odd_key_is_refused(pool, client):
    for token in ("", "wrong"):
        assert client.post("/sign-in", data={"token": token}).status_code == 401
    assert "Signed in" in client.post("/sign-in", data={"token": pool.token("b")}).text
    assert client.post("/question?id=e", data={"withdraw": "yes", "key": "é"}).status_code == 403
