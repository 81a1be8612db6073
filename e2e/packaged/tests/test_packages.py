"""Bunseki as a user gets it: published by ./dev package, and installed from there with nothing from the checkout."""

import base64
import json
import os
import shutil
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from harness import SANDBOXES, SYSTEM, Bunseki, Outcome, node, system, until
from harness.doctor import findings, having
from harness.process import run, serving
from harness.release import Release, helm
from harness.weed import free_ports
from scripted import KEY, ModelServer, by_turn, python, say

CHECKOUT = Path(__file__).parents[3]
COMPONENTS = ["operator", "gateway", "sandbox"]
USER, PASSWORD = "bunseki", "only-for-tests"
PASSWORD_HASH = "$2b$04$Bc44qnx4l1evsjv5ngXf3.2mv.H.BMGqPqfEwmFXu9FM7hXogNHrq"
# Not the local cluster's port, so that the tests have to forward one as they would to any other cluster.
PUBLIC_URL = "http://127.0.0.1:8786"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The working directory, outside the checkout."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("DOCKER_CONFIG", str(folder))
        yield folder


@pytest.fixture(scope="module")
def registry(home):
    """It asks for a password. It listens on the node's loopback, from which containerd pulls without TLS."""
    host = f"127.0.0.1:{free_ports(1)[0]}"
    (home / "users").write_text(f"{USER}:{PASSWORD_HASH}\n")
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    (home / "config.json").write_text(json.dumps({"auths": {host: {"auth": login}}}))
    settings = {
        "version": 0.1,
        "http": {"addr": host},
        "storage": {"filesystem": {"rootdirectory": str(home / "registry")}},
        "auth": {"htpasswd": {"realm": "tests", "path": str(home / "users")}},
    }
    (home / "registry.yaml").write_text(yaml.safe_dump(settings))

    def asks_for_password():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{host}/v2/").status_code == 401

    command = ["docker-registry", "serve", "registry.yaml"]
    with serving(command, home / "registry.log", asks_for_password):
        yield f"{host}/company"
    shutil.rmtree(home / "registry", ignore_errors=True)


@pytest.fixture(scope="module")
def dist(home, registry):
    run(CHECKOUT / "dev", "package", "--no-build", "--to", home / "dist", "--push", registry)
    yield home / "dist"
    shutil.rmtree(home / "dist")


@pytest.fixture(scope="module")
def plugin(home, dist):
    (archive,) = dist.glob("kubectl-bunseki-*.tar.gz")
    shutil.unpack_archive(archive, home / "bin", filter="data")
    return home / "bin" / "kubectl-bunseki"


@pytest.fixture(scope="module")
def local_values(home):
    """Those of the checkout's release, which is uninstalled meanwhile."""
    with Release.borrowed() as release:
        helm("uninstall", "bunseki", "--wait")
        yield release.original
    ctr = ["ctr", "--namespace=k8s.io", "images"]
    if pulled := [name for name in node.run(*ctr, "list", "--quiet").stdout.split() if "/company/" in name]:
        node.run(*ctr, "remove", *pulled)


@pytest.fixture(scope="module")
def model():
    chart = (
        "totals = read_table('sales.csv').groupby('region').amount.sum()\nprint(totals.to_dict())\ntotals.plot.bar()"
    )
    with ModelServer(by_turn(python(chart), say("East sold 103 and West 20."))) as server:
        yield server


@pytest.fixture(scope="module")
def installed(home, registry, dist, local_values, model):
    values = {
        "images": {"pullSecrets": ["registry"]},
        "gateway": {"publicUrl": PUBLIC_URL},
        "postgres": {"image": local_values["postgres"]["image"]},
        "profile": {"modelApiKey": KEY, "spec": local_values["profile"]["spec"] | {"model": model.settings()}},
    }
    SYSTEM.kubectl(
        "create", "secret", "docker-registry", "registry", f"--from-file=.dockerconfigjson={home}/config.json"
    )
    try:
        options = ["--plain-http", "--values", dist / "images.yaml", "--values=-"]
        helm("install", "bunseki", f"oci://{registry}/bunseki", *options, stdin=json.dumps(values))
        SYSTEM.kubectl("rollout", "status", "statefulset,deployment", "--timeout=180s")
        until(lambda: SYSTEM.holds("analysisprofile", "default", "Ready"), "the default profile")
        yield
    finally:
        SYSTEM.delete("secret", "registry")
        SANDBOXES.delete("secret", "registry")


def test_the_archives_match_their_checksums_and_what_was_published(dist, registry, plugin):
    checked = subprocess.run(["sha256sum", "--check", "SHA256SUMS"], cwd=dist, capture_output=True, text=True)
    assert sorted(checked.stdout.splitlines()) == sorted(f"{it.name}: OK" for it in dist.glob("*.*"))
    assert {it.name for it in plugin.parent.iterdir()} == {plugin.name, "kubectl_complete-bunseki", "LICENSE"}

    version = run(plugin, "--version").stdout.split()[1]
    assert yaml.safe_load(helm("show", "chart", dist / f"bunseki-{version}.tgz"))["appVersion"] == version
    images = yaml.safe_load((dist / "images.yaml").read_text())["images"]
    crane = Path(os.environ["BUNSEKI_CACHE"]) / "crane/bin/crane"
    for name in COMPONENTS:
        with tarfile.open(dist / f"bunseki-{name}-{version}.tar") as archive:
            archived = json.load(archive.extractfile("index.json"))["manifests"][0]["digest"]
        published = run(crane, "digest", f"{registry}/bunseki-{name}:{version}").stdout.strip()
        assert archived == published == images[name]["digest"]
    run(crane, "export", f"{registry}/kubectl-bunseki:{version}", "plugin.tar")
    with tarfile.open("plugin.tar") as archive:
        assert archive.extractfile(plugin.name).read() == plugin.read_bytes()


def test_doctor_examines_a_cluster_without_bunseki(plugin, local_values):
    image = f"localhost/bunseki-sandbox:{local_values['images']['sandbox']['tag']}"
    done = run(plugin, "doctor", "--image", image, "--output=json", check=False)
    expected = {
        "Kubernetes",
        "Rights",
        "Installation",
        "Storage class",
        "RuntimeClass gvisor",
        "gVisor",
        "NetworkPolicy",
    }
    assert having("Passed", findings(done)).keys() == expected, done.stderr
    assert json.loads(done.stdout)["installed"] is False

    done = run(plugin, "doctor", "--storage-class=fast", "--runtime-class=absent", "--output=json", check=False)
    failed = having("Failed", findings(done))
    assert failed.keys() == {"Storage class", "RuntimeClass absent"}
    assert "one of: local" in failed["Storage class"]
    assert "Creating" not in done.stderr


def test_the_images_hold_nothing_of_the_machine_that_built_them(installed):
    script = """
        ls -d /machine.crt /etc/pip.conf /etc/apt/apt.conf.d/99* /usr/local/share/ca-certificates/* 2>/dev/null
        apt-config dump Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date
        env | grep -i _proxy=
        cat /usr/share/ca-certificates/*/* | sort | sha256sum
        sort /etc/ssl/certs/ca-certificates.crt | sha256sum
    """
    sandbox = until(lambda: [pod for pod in SANDBOXES.all("pods") if system.is_ready(pod)], "a sandbox")[0]
    for pod in [*system.pods("operator"), *system.pods("gateway"), sandbox]:
        place = [f"--namespace={pod['metadata']['namespace']}", pod["metadata"]["name"]]
        *found, debians, trusted = run("kubectl", "exec", *place, "--", "sh", "-c", script).stdout.splitlines()
        assert found == []
        assert trusted == debians


@pytest.mark.parametrize("origin", ["archive", "cargo install"])
def test_the_published_bunseki_answers_a_question(installed, home, dist, registry, plugin, origin):
    if origin == "cargo install":
        plugin = Path(os.environ["BUNSEKI_CACHE"]) / "plugin/bin/kubectl-bunseki"
    (home / "sales.csv").write_text("region,amount\nEast,100\nWest,20\nEast,3\n")
    with Bunseki.session(home) as admin:
        options = ["--namespace", admin.namespace, "--file=sales.csv", f"--save={origin}", "--output=json"]
        outcome = Outcome.parse(run(plugin, "run", "Chart the sales by region.", *options))
        (ran_in,) = {row["image"] for row in admin.audit(outcome.name) if row["image"]}
    assert outcome.answer == "East sold 103 and West 20."
    assert outcome.printed[0].startswith("{'East': 103, 'West': 20}")
    assert [path.read_bytes()[:4] for path in (home / origin).iterdir()] == [b"\x89PNG"]

    images = yaml.safe_load((dist / "images.yaml").read_text())["images"]
    used = [system.pods(name)[0]["spec"]["containers"][0]["image"] for name in ("operator", "gateway")] + [ran_in]
    assert used == [f"{registry}/bunseki-{name}@{images[name]['digest']}" for name in COMPONENTS]


def test_the_cluster_tests_run_against_it_as_against_any_cluster(installed):
    given = {"BUNSEKI_KUBECONFIG": os.environ["KUBECONFIG"], "BUNSEKI_NODE_ADDRESS": node.ADDRESS}
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "KUBE", "BUNSEKI"))}
    chosen = "declared_steps_run or only_an_admin or pages_become_files or survives_the_operator"
    command = [CHECKOUT / "e2e/cluster/existing", "-k", chosen]
    done = subprocess.run(command, env=kept | given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 3 passed" in done.stdout
