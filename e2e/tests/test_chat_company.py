"""The chat as a company sets it up: an OIDC provider, S3-compatible storage and two replicas."""

import hashlib
import json
import random
import socket
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from harness import Bunseki, node, system
from harness.chat import URL, Chat, offer
from harness.process import serving
from harness.release import Release
from harness.tickets import Tickets
from harness.weed import BUCKET, CREDENTIALS, Weed, free_ports
from scripted import python, say

pytest_plugins = ["scripted.fixtures", "harness.browser"]
pytestmark = pytest.mark.local_node

PEOPLE = [
    {"sub": "hanako", "email": "hanako@example.com", "groups": ["staff", "finance"]},
    {"sub": "taro", "email": "taro@example.com", "groups": ["staff"]},
    {"sub": "guest", "groups": ["system:masters"]},
]


@contextmanager
def provider(folder):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((node.ADDRESS, port)) == 0

    [port] = free_ports(1)
    options = ["--host", node.ADDRESS, "--port", str(port), "--require-registration=true", "--require-nonce=true"]
    command = ["oidc-provider-mock", *options, *(f"--user-claims={json.dumps(person)}" for person in PEOPLE)]
    with serving(command, folder / "provider.log", listens):
        yield f"http://{node.ADDRESS}:{port}"


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    with provider(folder) as issuer, Weed.start(folder) as weed, Bunseki.session(folder) as admin:
        client = httpx.post(f"{issuer}/oauth2/clients", json={"redirect_uris": [f"{URL}/sign-in/callback"]}).json()
        entries = CREDENTIALS | {"clientSecret": client["client_secret"]}
        secret = admin.own(
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "company"}, "stringData": entries}
        )
        oidc = {
            "issuer": issuer,
            "clientId": client["client_id"],
            "clientSecretName": secret,
            "allowedGroups": ["staff"],
            "clusterName": {"claim": "email", "prefix": "oidc:"},
        }
        s3 = {"bucket": BUCKET, "prefix": "bunseki", "endpoint": weed.endpoint, "credentialsSecret": secret}
        values = {"gateway": {"replicas": 2, "s3": s3}, "chat": {"oidc": oidc, "requestsPerMinute": 2}}
        with Release.borrowed() as release:
            release.install(values)
            yield {issuer, weed.endpoint}


@pytest.fixture
def sign_in(company, window):
    window.allowed_origins |= company

    def as_person(subject):
        page = window(URL)
        # The provider's form is posted directly, since its page loads a style sheet from the internet.
        authorize = page.request.get(f"{URL}/sign-in", max_redirects=0).headers["location"]
        page.goto(httpx.post(authorize, data={"sub": subject}).headers["location"])
        return page

    return as_person


def api_of(page, url=URL):
    chat = Chat(url)
    chat.headers["Cookie"] = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in page.context.cookies())
    return chat


def test_a_file_goes_straight_to_storage_and_reaches_the_code(bunseki, model, sign_in, tmp_path):
    profile = offer(bunseki, model=model.settings(), access={"groups": ["bunseki:chat:finance"]})
    page = sign_in("hanako")
    expect(page.locator("#account")).to_have_text("hanako@example.com")
    page.locator("#profile").select_option(profile)
    contents, puts = random.Random(1).randbytes(9 << 20), []
    (tmp_path / "売上.bin").write_bytes(contents)
    page.on("request", lambda request: request.method == "PUT" and puts.append(request.url))
    page.locator("#picker").set_input_files(tmp_path / "売上.bin")
    expect(page.locator("#attachments [data-state=ready]")).to_be_visible()

    first_part = next(url for url in puts if "/0?" in url)
    assert not any(url.startswith(URL) for url in puts)
    assert httpx.put(first_part, content=bytes(8 << 20), timeout=60).is_success
    assert httpx.put(first_part, content=b"another size").status_code == 403

    model.play([python("import shutil; shutil.copy('売上.bin', 'copy.bin')"), say("Copied.")])
    page.locator("#text").fill("Copy it.")
    page.keyboard.press("Enter")
    address = page.get_by_role("link", name="copy.bin").get_attribute("href").removeprefix("/api/v1")
    for pod in system.pods("gateway"):
        copy = api_of(page, f"http://{pod['status']['podIP']}:8080").get(address).content
        assert hashlib.sha256(copy).digest() == hashlib.sha256(contents).digest()

    colleague = api_of(sign_in("taro"))
    assert colleague.get(address).status_code == 403
    assert colleague.try_to_ask("hi", profile=profile).json()["code"] == "ProfileForbidden"
    without_model = offer(bunseki, wait=False)
    codes = [colleague.try_to_ask("hi", profile=without_model).json().get("code") for _ in range(3)]
    assert codes == [None, None, "TooFast"]


def test_kubectl_does_not_let_somebody_approve_what_they_asked_in_the_chat(bunseki, model, site, sign_in):
    tickets, team = Tickets.declare(bunseki, site), bunseki.namespace
    model.play(tickets.closer)
    approval = {"reviewers": [{"groups": [team]}]}
    chat = api_of(sign_in("hanako"))
    request = chat.ask("7", profile=offer(bunseki, model=model.settings(), tools=[tickets.tool], approval=approval))
    chat.first(request, "review")

    names = ["oidc:hanako@example.com", "hanako-admin", "oidc:taro@example.com"]
    herself, maybe_herself, colleague = (bunseki.user(name, groups=[team], roles=[]) for name in names)
    [item] = json.loads(colleague.plugin("approvals", "-o", "json").stdout)["items"]
    assert item["displayName"] == "hanako@example.com"
    assert "nobody approves their own" in herself.plugin("approve", item["id"], check=False).stderr
    assert "could be your own request" in maybe_herself.plugin("approve", item["id"], check=False).stderr
    assert site.received == []
    colleague.plugin("approve", item["id"])
    assert (chat.first(request, "answer")["phase"], len(site.received)) == ("Succeeded", 1)


def test_there_is_no_other_way_in(bunseki, sign_in, window):
    expect(sign_in("guest").get_by_role("alert")).to_contain_text("not in a group that may use")
    assert "until OIDC is set up" in bunseki.plugin("chat", check=False).stderr

    # A sign-in that somebody else began cannot be finished in this browser.
    authorize = httpx.get(f"{URL}/sign-in").headers["location"]
    page = window(httpx.post(authorize, data={"sub": "taro"}).headers["location"])
    expect(page.get_by_role("alert")).to_contain_text("Signing in did not work")
    expect(page.get_by_role("link", name="Sign in")).to_have_attribute("href", "/sign-in")
