"""The production values, with everything that they name outside the cluster served by the test."""

import hashlib
import json
from contextlib import closing

import httpx
import jwt
import psycopg
import pytest
import zstandard

from harness import SANDBOXES, SYSTEM, Kube, node, question, steps, system
from harness.chat import URL
from harness.company import OWNER_PASSWORD, Certificate, Proxy, postgres
from harness.process import run
from harness.release import CHART, Release
from harness.weed import BUCKET, CREDENTIALS, Weed
from scripted import Hit, Response, html, python, read_file, say, web_search
from scripted.cloud import GOOGLE_TOKEN, GoogleStorage, Identities

pytest_plugins = ["scripted.fixtures"]
pytestmark = pytest.mark.local_node

ISSUER = "https://login.company.test"
COPY = "import shutil; shutil.copy('in.txt', 'out.txt')"


@pytest.fixture(scope="module")
def identities():
    with Identities(CREDENTIALS) as server:
        yield server


def secret(name, **entries):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": entries}


def name_the_node(bunseki):
    """Gives the node's address the names outside.NAMESPACE and outside.NAMESPACE.svc."""
    metadata = {"apiVersion": "v1", "metadata": {"name": "outside"}}
    bunseki.apply(metadata | {"kind": "Service", "spec": {"clusterIP": "None"}})
    bunseki.apply(metadata | {"kind": "Endpoints", "subsets": [{"addresses": [{"ip": node.ADDRESS}]}]})
    return f"outside.{bunseki.namespace}"


def outside_database(bunseki):
    certificate = Certificate.issue(bunseki.folder / "database-ca", f"IP:{node.ADDRESS}")
    port = bunseki.cleanup.enter_context(postgres(bunseki.folder, certificate))
    owners = Kube("bunseki-owner")
    owners.apply(secret("outside", password=OWNER_PASSWORD))
    bunseki.cleanup.callback(owners.delete, "secret", "outside")
    authority = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "bunseki-postgres-ca"}}
    bunseki.own(authority | {"data": {"ca.crt": certificate.authority.read_text()}})
    return port


def borrow_release(bunseki):
    """The audit chain's anchor belongs to the bundled database, so it is put back before that is in use again."""
    release = bunseki.cleanup.enter_context(Release.borrowed())
    anchor = SYSTEM.get("configmap", "bunseki-audit-anchor")

    @bunseki.cleanup.callback
    def put_back():
        system.scale("gateway", 0)
        SYSTEM.delete("configmap", "bunseki-audit-anchor")
        if anchor:
            SYSTEM.apply(anchor | {"metadata": {"name": "bunseki-audit-anchor"}})

    return release


def test_the_production_values_work_behind_a_proxy(bunseki, identities, model, search, site, tmp_path):
    host, enter = name_the_node(bunseki), bunseki.cleanup.enter_context
    company = Certificate.issue(tmp_path / "company-ca", "DNS:*.company.test", f"DNS:{host}")
    proxy, weed, google = enter(closing(Proxy(company))), enter(Weed.start(tmp_path)), enter(GoogleStorage())
    servers = {"model": model.url, "s3": weed.endpoint, "google": google.url, "login": site.url}
    proxy.routes = {f"{name}.company.test:443": url for name, url in servers.items()} | {
        f"{node.ADDRESS}:443": site.url
    }
    port = outside_database(bunseki)
    bunseki.own(secret("bunseki-oidc", clientSecret="only-for-tests"))
    bunseki.own(secret("bunseki-model", key="only-for-tests"))
    held = bunseki.own(secret("company", url=proxy.url, **{"ca.crt": company.authority.read_text()}))
    SYSTEM.kubectl("label", "nodes", "--all", "--overwrite", "bunseki.dev/sandboxes=true")
    bunseki.cleanup.callback(SYSTEM.kubectl, "label", "nodes", "--all", "bunseki.dev/sandboxes-")

    s3, gcs = "https://s3.company.test", "https://google.company.test"
    spec = {
        "pool": {"size": 1},
        "model": model.settings() | {"url": model.settings()["url"].replace(model.url, "https://model.company.test")},
        "search": search.settings() | {"url": search.settings()["url"].replace(node.ADDRESS, f"{host}.svc")},
        "fetchableNetworks": [f"{node.ADDRESS}/32"],
        "buckets": [
            {"name": "amazon", "url": f"s3://{BUCKET}/inputs", "endpoint": s3},
            {"name": "google", "url": "gs://company/results", "endpoint": gcs, "access": "Write"},
        ],
    }
    values = {
        "gateway": {
            "publicUrl": "https://bunseki.company.test",
            "s3": {"bucket": BUCKET, "prefix": "bunseki", "endpoint": s3},
            "env": identities.env(f"{host}.svc"),
        },
        "postgres": {"url": f"postgres://{node.ADDRESS}:{port}/bunseki", "owner": {"passwordSecret": "outside"}},
        "chat": {"oidc": {"issuer": ISSUER}},
        "proxy": {"urlSecret": held},
        "companyCa": {"secret": held},
        "profile": {"spec": spec},
    }
    borrow_release(bunseki).install(values, CHART / "values-production.yaml")
    bunseki.cleanup.callback(bunseki.kubectl, "delete", "analysisjobs", "--all")

    weed.put("inputs/in.txt", b"sales")
    search.hits, site.pages["/cpi"] = (
        [Hit("Prices", f"https://{host}/cpi")],
        html("Prices", "<p>Rice rose by 12.4%.</p>"),
    )
    model.play([web_search("rice"), read_file("s1"), python(COPY), say("Copied.")])
    taken = [{"name": "in.txt", "bucket": {"name": "amazon", "path": "in.txt"}}]
    with SANDBOXES.recording("/api/v1/namespaces/{}/pods") as pods:
        out = bunseki.run(question("default", inputs=taken, output={"bucket": {"name": "google", "path": "a"}}))

    assert (out.phase, bunseki.download(out.name)["out.txt"]) == ("Succeeded", b"sales")
    assert "12.4%" in model.requests[-1].results[1]
    assert google.objects["company/results/a/out.txt"] == b"sales"
    assert google.tokens("company") == {GOOGLE_TOKEN}
    [sandbox] = {step.pod for step in out.steps if step.pod}
    assert pods[sandbox]["spec"]["nodeSelector"] == {"bunseki.dev/sandboxes": "true"}

    endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
    discovered = {"issuer": ISSUER} | {name: f"{ISSUER}/{path}" for name, path in endpoints.items()}
    site.pages["/.well-known/openid-configuration"] = Response.json(discovered)
    assert httpx.get(f"{URL}/sign-in").headers["location"].startswith(f"{ISSUER}/authorize")
    # The page by its checked address, and the search provider, which is a Service, not at all.
    assert proxy.asked == set(proxy.routes)

    assert [len(system.pods(component)) for component in ("operator", "gateway", "postgres")] == [2, 2, 0]
    logins = "SELECT DISTINCT usename, ssl FROM pg_stat_activity JOIN pg_stat_ssl USING (pid) WHERE datname = 'bunseki'"
    with psycopg.connect(f"postgres://postgres@127.0.0.1:{port}/postgres") as database:
        assert database.execute(logins).fetchall() == [("bunseki_service", True)]


def test_files_can_lie_in_google_cloud_storage(bunseki, identities, tmp_path):
    google = bunseki.cleanup.enter_context(GoogleStorage())
    private = run("openssl", "genpkey", "-algorithm", "RSA").stdout
    key = {"client_email": "reports@company.test", "private_key": private, "private_key_id": "1"}
    named = bunseki.own(secret("google", **{"key.json": json.dumps(key, indent=2)}))
    gcs = {"bucket": "files", "prefix": "bunseki", "endpoint": google.url}
    bunseki.cleanup.enter_context(Release.borrowed()).install(
        {"gateway": {"gcs": gcs, "env": identities.env(node.ADDRESS)}}
    )
    reports = {"name": "reports", "url": "gs://reports", "access": "Write", "endpoint": google.url}
    profile = bunseki.profile(wait=False, buckets=[reports | {"credentialsSecret": named}])
    (tmp_path / "in.txt").write_text("sales")

    spec = steps(COPY, profile=profile, output={"bucket": {"name": "reports", "path": "a"}})
    assert bunseki.download(bunseki.run(spec, tmp_path / "in.txt").name) == {"out.txt": b"sales"}

    stored = google.objects[f"files/bunseki/files/{hashlib.sha256(b'sales').hexdigest()}"]
    assert zstandard.decompress(stored) == b"sales"
    assert google.objects["reports/a/out.txt"] == b"sales"
    assert google.tokens("files/") == {GOOGLE_TOKEN}
    signers = {jwt.decode(token, options={"verify_signature": False})["iss"] for token in google.tokens("reports/")}
    assert signers == {key["client_email"]}
