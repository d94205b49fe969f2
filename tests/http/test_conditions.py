"""Stored arrays' tags, requests that depend on them, and the header that tells of a restart."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from wire import NO_DEVICE, SMALL_JOB, connect, head, read_response

URL = "/v1/arrays/guarded"
FORMS = [
    "",
    "?format=npy",
    "?format=raw",
    "?format=csv",
    "?offset=0",
    "?offset=1",
    "?count=1",
    "?count=1&format=npy",
]


@pytest.fixture
def tags(daemon):
    """Stores an array twice, and gives ways to name its versions."""
    daemon.put("guarded", b"[0]")
    old = daemon.get(URL).headers.get("ETag", '"old"')
    daemon.put("guarded", b"[[1, 2]]").ok()
    now, npy = (daemon.get(URL + form).headers.get("ETag", '"now"') for form in FORMS[:2])
    yield {"old": old, "now": now, "npy": npy, "bare": now.strip('"')}
    daemon.delete(URL)


@pytest.mark.parametrize(
    ("conditions", "read", "may_change"),
    [
        ({"If-Match": "*"}, 200, True),
        ({"If-Match": "{now}"}, 200, True),
        ({"If-Match": "{npy}"}, 200, True),
        ({"If-Match": "{bare}"}, 200, True),
        ({"If-Match": "{old}, {now}"}, 200, True),
        ({"If-Match": "{old}"}, 412, False),
        ({"If-Match": "W/{now}"}, 412, False),
        ({"If-Match": ""}, 412, False),
        ({"If-None-Match": "*"}, 304, False),
        ({"If-None-Match": "{now}"}, 304, False),
        ({"If-None-Match": "{old}, W/{now}"}, 304, False),
        ({"If-None-Match": "{npy}"}, 200, False),
        ({"If-None-Match": "{old}"}, 200, True),
        ({"If-Match": "{now}", "If-None-Match": "{now}"}, 304, False),
        ({"If-Match": "{old}", "If-None-Match": "{now}"}, 412, False),
    ],
    ids=str,
)
@pytest.mark.parametrize("change", ["PUT", "DELETE"])
def test_conditions(daemon, tags, conditions, read, may_change, change):
    headers = {name: value.format(**tags) for name, value in conditions.items()}
    for method in "GET", "HEAD":
        response = daemon.request(method, URL, headers=headers)
        assert (response.status, response.headers["ETag"]) == (read, None if read == 412 else tags["now"])

    response = daemon.request(change, URL, b"[3]" if change == "PUT" else None, headers)
    if not may_change:
        response.problem(412, "precondition_failed")
        assert daemon.get(URL, {"If-Match": tags["now"]}).ok()["data"] == [[1, 2]]
    elif change == "PUT":
        assert daemon.get(URL, {"If-Match": response.headers["ETag"]}).ok()["data"] == [3]
    else:
        assert (response.status, daemon.get(URL).status) == (204, 404)


def test_conditions_on_a_free_name(daemon):
    for method in "GET", "DELETE":
        daemon.request(method, URL, headers={"If-Match": "*"}).problem(404, "not_found")
    daemon.put("guarded", b"[1]", headers={"If-Match": "*"}).problem(412, "precondition_failed")
    daemon.put("guarded", b"[1]", headers={"If-None-Match": "*"}).ok(201)
    daemon.delete(URL)


def test_each_format_and_slice_has_a_strong_tag_of_its_own(daemon, tags):
    found = {form: daemon.get(URL + form).headers["ETag"] for form in FORMS}
    assert len(set(found.values())) == len(FORMS)
    for form, tag in found.items():
        assert re.fullmatch(r'"[!#-~]+"', tag)
        assert daemon.get(URL + form, {"If-None-Match": tag}).status == 304
        daemon.get(URL + "?offset=1", {"If-Match": tag}).ok()
    negotiated = daemon.get(URL, {"Accept": "application/x-npy", "If-None-Match": tags["now"]})
    assert negotiated.array().tolist() == [[1, 2]]
    assert (negotiated.headers["ETag"], negotiated.headers["Vary"]) == (tags["npy"], "Accept")
    daemon.get(URL + "?format=xml", {"If-None-Match": "*"}).problem(422, "invalid")


def ask_to_put(daemon, condition):
    return connect(daemon, head("PUT", URL, condition, "Content-Length: 3", "Expect: 100-continue"))


def test_a_put_is_refused_before_its_body_is_asked_for(daemon, tags):
    with ask_to_put(daemon, f"If-Match: {tags['old']}") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 412 ")


def test_a_put_is_refused_if_a_job_stores_while_its_body_arrives(daemon, tags):
    with ask_to_put(daemon, f"If-Match: {tags['now']}") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 100 ")
        daemon.run(**SMALL_JOB, store="guarded")
        connection.sendall(b"[3]")
        read_response(connection, "PUT", URL).problem(412, "precondition_failed")
    assert daemon.get(URL).ok()["data"] == [11, 22, 33]


@pytest.mark.parametrize("header", [{"If-Match": '"other"'}, {"If-None-Match": "*"}])
def test_a_job_that_stores_is_warned_that_its_condition_is_ignored(daemon, tags, header):
    (warning,) = daemon.post(SMALL_JOB | {"store": "guarded"}, headers=header).ok()["warnings"]
    assert "ignores If-Match and If-None-Match" in warning
    assert daemon.get(URL).ok()["data"] == [11, 22, 33]
    assert "warnings" not in daemon.post(SMALL_JOB, headers=header).ok()


def test_writers_who_send_the_tag_that_they_read_lose_no_update(daemon, tags):
    def add_one(_):
        while True:
            seen = daemon.get(URL)
            added = json.dumps([[value + 1 for value in seen.ok()["data"][0]]]).encode()
            if daemon.put("guarded", added, headers={"If-Match": seen.headers["ETag"]}).status != 412:
                return

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_one, range(30)))
    assert daemon.get(URL).ok()["data"] == [[31, 32]]


def test_no_tag_comes_back_after_a_delete_or_a_restart(start):
    found = set()
    for daemon in start(*NO_DEVICE), start(*NO_DEVICE):
        for _ in range(2):
            daemon.put("guarded", b"[%d]" % len(found)).ok(201)
            found.add(daemon.get(URL).headers["ETag"])
            daemon.delete(URL)
    assert len(found) == 4


def test_every_response_names_the_daemon_s_run(daemon, start):
    guarded = start(*NO_DEVICE, "--token", "t")
    with connect(guarded, b"hello\r\n\r\n") as connection:
        responses = [read_response(connection), *map(guarded.get, ["/", "/healthz", "/readyz", "/v1/jobs"])]
    assert [response.status for response in responses] == [400, 200, 200, 503, 401]
    (instance,) = {response.headers["Clserve-Instance"] for response in responses}
    assert instance and instance != daemon.get("/healthz").headers["Clserve-Instance"]
