"""The API beneath the chat: whose is what, limits, and deletion."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from harness import node, question, sql, steps, system, until
from harness.bunseki import unique
from harness.chat import JOBS, URL, Chat, offer, random_id
from harness.tickets import Tickets
from scripted import python, say

pytest_plugins = ["scripted.fixtures"]


# Sections that the cluster's RBAC guards, and whose own tests try them as a second user.
TESTED_ELSEWHERE = {"audit", "corrections", "deletions", "doctor"}
# Routes that name nothing of anybody's. They make something of the caller's own, or end the caller's session.
OWN = {"post /files", "post /uploads", "post /requests", "post /sign-in-links", "delete /session"}
BEFORE_SIGN_IN = {"get /session", "post /session"}


def try_every_route(owner, other, ids, **parts):
    """A route that the OpenAPI document gains fails here until it is given an id, or a place in a set above."""
    stranger = Chat()
    body = {"title": "theirs", "step": 1, "approved": True, "sha256": [], "verdict": "reject", "reason": "No."}
    paths = stranger.get("/openapi.json").json()["paths"]
    for method, template in [(method, template) for template, methods in paths.items() for method in methods]:
        route, section = f"{method} {template}", template.split("/")[1]
        if section in TESTED_ELSEWHERE or route in BEFORE_SIGN_IN:
            continue
        assert route in OWN or section in ids, f"no second user has tried {route}"
        path = template.format(**parts, **ids.get(section, {}))
        assert stranger.request(method, path, json=body).status_code == 401, route
        if method == "get":
            assert owner.get(path).raise_for_status().content not in (b"", b"[]"), route
        else:
            assert owner.request(method, path, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403, route
        if path != template:
            assert other.request(method, path, json=body).json()["code"] in {"NotFound", "Forbidden"}, route
        elif route not in OWN:
            assert (method, other.get(path).json()) == ("get", []), route
    assert stranger.get("/session").json()["name"] is None


@pytest.mark.local_node
def test_nobody_else_reaches_a_conversation_and_deleting_it_leaves_nothing(bunseki, model, site):
    team, alice, bob = unique("team"), Chat(), Chat.signed_in(bunseki)
    link = bunseki.user(unique("alice"), groups=[team]).plugin("chat").stdout.strip()
    alice.post("/session", json={"token": link.partition("#link=")[2]}).raise_for_status()
    secret, conversation, hold = random_id(), random_id(), threading.Event()
    model.play([python(f"open('out.txt', 'w').write('{secret}' * 2)"), say("One.\n\nTwo", hold=hold)])
    file = alice.upload("in.txt", secret.encode())
    profile = offer(bunseki, model=model.settings())
    request = alice.ask(secret, conversation=conversation, files=[file], profile=profile)

    # A second connection goes on from the first, on whichever replica.
    seen = alice.first(request, "draft")["id"]
    hold.set()
    later = [event for event in alice.events(request, after=seen) if event["id"]]
    assert [event["type"] for event in later if event["type"] != "draft"] == ["step", "answer"]

    events = alice.get(f"/conversations/{conversation}").json()["requests"][0]["events"]
    [result] = [file for event in events for file in event.get("files", [])]
    _, _, job, revision, _, entry, index = result["path"].split("/")
    tickets = Tickets.declare(bunseki, site)
    model.play(tickets.closer)
    reviewed = {"tools": [tickets.tool], "approval": {"reviewers": [{"groups": [team]}]}}
    bunseki.submit(question(bunseki.profile(model=model.settings(), **reviewed), "7"))
    bunseki.submit(steps("1", readers=[team], inputs=[{"name": "a", "upload": "0" * 64}]))
    [review], [shared] = (until(lambda it=it: alice.get(it).json(), it) for it in ("/reviews", "/shared"))
    recipe = alice.post(f"/conversations/{conversation}/recipe", json={"title": "mine"}).json()["id"]
    ids = {
        "conversations": {"id": conversation},
        "requests": {"id": request},
        "recipes": {"id": recipe},
        "uploads": {"id": alice.post("/uploads", json={"name": "a", "size": 1}).json()["id"]},
        "runs": {"job": job},
        "reviews": {"id": review["id"]},
        "shared": {"job": shared["id"].split("/")[0]},
    }
    try_every_route(alice, bob, ids, revision=revision, entry=entry, index=index, number=0)
    assert bob.get("/conversations", params={"search": secret}).json() == []
    assert bob.try_to_ask("hi", conversation=conversation).status_code == 404
    assert bob.try_to_ask("hi", files=[file]).json()["code"] == "UploadNotFound"
    as_admin = replace(bunseki, namespace=JOBS.namespace).plugin("logs", f"chat-{request}", check=False)
    assert "belongs to somebody else" in as_admin.stderr
    assert bunseki.run({"request": request}).answer.startswith("spec.request names no open request")

    # Bob holds a copy of the input, so only the result may go from storage.
    bob.upload("copy.txt", secret.encode())
    alice.delete(f"/conversations/{conversation}").raise_for_status()
    assert alice.get(f"/conversations/{conversation}").status_code == 404
    until(lambda: not sql("SELECT 1 AS one FROM journal WHERE strpos(event, %s) > 0", secret), "the journal to go")
    assert alice.get(result["path"]).status_code == 410
    assert JOBS.get("analysisjob", f"chat-{request}") == {}
    assert sql("SELECT id FROM chat_requests WHERE strpos(work || shown || words, %s) > 0", secret) == []
    assert alice.get(f"/recipes/{recipe}").json()["inputs"] == ["in.txt"]

    hashes = [file["sha256"], result["sha256"]]
    sql("UPDATE loose_blobs SET due_at = now() WHERE sha256 = ANY(%s)", hashes)
    spared = "SELECT shelf FROM loose_blobs WHERE sha256 = %s AND due_at > now() + interval '10 minutes'"
    until(lambda: sql(spared, result["sha256"]), "the new file to be spared for now")
    shelf = f"/proc/{node.process_id(system.pods('gateway')[0])}/root/var/lib/bunseki/files/files"
    node.run("touch", "--no-create", "--date=-1 hour", *(f"{shelf}/{sha256}" for sha256 in hashes))
    sql("UPDATE loose_blobs SET due_at = now() WHERE sha256 = ANY(%s) RETURNING sha256", hashes)
    until(lambda: not sql("SELECT shelf FROM loose_blobs WHERE sha256 = ANY(%s)", hashes), "files to be collected")
    assert set(hashes) & set(node.run("ls", shelf).stdout.split()) == {file["sha256"]}


def test_limits_refuse_clearly_and_a_request_that_cannot_run_says_why(bunseki):
    chat = Chat.signed_in(bunseki)
    stuck = offer(bunseki, wait=False, sandbox={"runtimeClassName": "missing"})
    fields = {"profile": stuck, "steps": [{"title": "Nothing", "code": "1"}]}
    with ThreadPoolExecutor(8) as pool:
        answers = [reply.json() for reply in pool.map(lambda _: chat.try_to_ask("hi", **fields), range(8))]
    assert sorted(answer.get("code", "") for answer in answers) == [""] * 5 + ["TooManyOpen"] * 3

    requests = [answer["id"] for answer in answers if "id" in answer]
    waits = (event["wait"] for event in chat.events(requests[0]) if event.get("wait"))
    assert any(wait["reason"] == "RuntimeClassNotFound" for wait in waits)
    conversation = chat.get("/conversations").json()[0]["id"]
    assert chat.try_to_ask("hi", conversation=conversation).json()["code"] == "Busy"
    for request in requests:
        chat.post(f"/requests/{request}/stop").raise_for_status()
    assert [chat.first(request, "answer")["phase"] for request in requests] == ["Cancelled"] * 5

    repeated = {"id": random_id(), "conversation": random_id(), "profile": stuck}
    assert chat.ask("hi", **repeated) == chat.ask("hi", **repeated)
    assert chat.first(repeated["id"], "answer")["reason"] == "NoModel"
    assert len(chat.get(f"/conversations/{repeated['conversation']}").json()["requests"]) == 1

    assert chat.try_to_ask("hi", profile=bunseki.profile(wait=False)).json()["code"] == "ProfileForbidden"
    assert chat.try_to_ask("あ" * 100_001).json()["code"] == "TextTooLong"
    assert chat.post("/uploads", json={"name": "a", "size": (2 << 30) + 1}).json()["code"] == "TooLarge"
    assert chat.post("/files", params={"name": "../a"}).json()["code"] == "Invalid"
    begun = [chat.post("/uploads", json={"name": "a", "size": 2 << 30}).json() for _ in range(11)]
    assert [upload.get("code") for upload in begun] == [None] * 10 + ["StorageFull"]


def test_a_queued_request_is_told_its_place(bunseki):
    chat = Chat.signed_in(bunseki)
    one_at_a_time = offer(bunseki, pool={"max": 1})
    fields = {"profile": one_at_a_time, "steps": [{"title": "Waiting", "code": "import time; time.sleep(600)"}]}
    assert chat.first(chat.ask("first", **fields), "step")["title"] == "Waiting"
    waits = (event["wait"] for event in chat.events(chat.ask("second", **fields)) if event.get("wait"))
    assert any((wait["reason"], wait["position"]) == ("Queued", 1) for wait in waits)


@pytest.mark.local_node
def test_a_request_outlasts_an_outage_and_its_conversation_expires(bunseki):
    chat, conversation = Chat.signed_in(bunseki), random_id()
    fields = {"steps": [{"title": "Sum", "code": "1 + 1"}]}
    with node.api_server_down():
        kept, withdrawn = chat.ask("kept", conversation=conversation, **fields), chat.ask("withdrawn", **fields)
        assert chat.first(kept, "waiting")["wait"]["reason"] == "Accepted"
        chat.post(f"/requests/{withdrawn}/stop").raise_for_status()
        assert chat.first(withdrawn, "answer")["phase"] == "Cancelled"
    assert chat.first(kept, "answer")["phase"] == "Succeeded"
    assert JOBS.get("analysisjob", f"chat-{withdrawn}") == {}

    sql("UPDATE chats SET last_used_at = now() - interval '30 days' WHERE id = %s RETURNING id", conversation)
    # A gateway looks for expired conversations as it starts.
    system.kill("gateway")
    until(lambda: not JOBS.get("analysisjob", f"chat-{kept}"), "the job to go")
    assert [summary["title"] for summary in chat.get("/conversations").json()] == ["withdrawn"]


def test_an_upload_counts_only_once_it_is_whole(bunseki):
    chat = Chat.signed_in(bunseki)
    contents = random_id().encode()
    promise = {"sha256": [hashlib.sha256(contents).hexdigest()]}
    upload = f"/uploads/{chat.post('/uploads', json={'name': 'a', 'size': len(contents)}).json()['id']}"
    for part, cause in [(None, "is missing"), (contents[1:], "wrong size"), (contents[::-1], "wrong checksum")]:
        if part:
            chat.put(f"{upload}/parts/0", content=part).raise_for_status()
        assert cause in chat.post(f"{upload}/complete", json=promise).json()["message"]
    assert chat.put(f"{upload}/parts/0", content=contents * 2).status_code == 413
    assert chat.try_to_ask("hi", files=[{"name": "a", "sha256": promise["sha256"][0]}]).status_code == 400

    chat.put(f"{upload}/parts/0", content=contents).raise_for_status()
    first, again = (chat.post(f"{upload}/complete", json=promise).json() for _ in range(2))
    assert chat.get(upload).status_code == 404
    assert first == again == {"name": "a", "sha256": promise["sha256"][0], "size": len(contents)}


def test_the_page_allows_only_its_own_origin():
    policy = Chat().get(URL).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert {word for rule in policy.split("; ") for word in rule.split()[1:]} == {"'none'", "'self'"}
