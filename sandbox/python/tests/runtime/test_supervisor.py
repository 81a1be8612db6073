"""The protocol's promises, the limits, and the barriers around step code."""

import contextlib
import hashlib
import socket
import subprocess
from pathlib import Path

import pytest
import zstandard
from pod import MIB, Refused

GATED = (
    "import os\nruns = globals().get('runs', 0) + 1\nprint('waiting')\nwhile not os.path.isdir('go'): pass\nprint(runs)"
)


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "(zombie)" not in Path(f"/proc/{int(pid)}/status").read_text()
    return False


def test_an_attempt_outlives_its_stream_and_runs_once(new_pod):
    pod = new_pod(bind=False)
    assert pod.welcome["libraries"].keys() >= {"python", "pandas", "duckdb"}
    with pytest.raises(Refused, match="not bound"):
        pod.run("1")
    pod.bind()
    task = {"python": {"cell": 1, "code": GATED}}
    pod.start(task, "once")
    assert "output" in pod.stream.receive()

    displaced = pod.stream
    pod.attach(epoch=2)
    with pytest.raises(EOFError):
        displaced.receive()
    pod.start(task, "another")
    with pytest.raises(Refused, match="still running"):
        pod.stream.receive()
    pod.start(task, "once")
    pod.stream.close()
    pod.streams.pop()
    (pod.work / "go").mkdir()

    pod.attach(epoch=3)
    pod.start(task, "once")
    assert pod.finish("once").stdout == "waiting\n1\n"
    pod.start(task, "once")
    with pytest.raises(Refused, match="has run"):
        pod.stream.receive()

    pod.start({"python": {"cell": 2, "code": "print(os.getpid())\nwhile True: pass"}}, "endless")
    python = pod.stream.receive()["output"]["text"]
    pod.stream.send("halt")
    assert pod.supervisor.wait() == 0
    assert not is_running(python)


@pytest.mark.parametrize(
    ("hello", "reason"),
    [({"key": "guess", "epoch": 9}, "wrong key"), ({"epoch": 0}, "older"), ({"version": 99, "epoch": 1}, "version")],
)
def test_a_refused_stream_displaces_nothing(pod, hello, reason):
    with pytest.raises(Refused, match=reason):
        pod.attach(**hello)
    assert pod.output("1") == "1"


def test_only_files_of_the_held_report_can_be_fetched(pod):
    pod.put("input", b"data")
    for name in ("input", "../tmp", "/etc/hostname"):
        with pytest.raises(Refused, match="no such file"):
            pod.stream.download({"fetch": {"name": name}})


def test_the_supervisor_reaches_a_listener_that_python_cannot(pod):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        step = pod.run(f"import urllib.request; urllib.request.urlopen('http://127.0.0.1:{port}')")
        assert "no network" in step.traceback
        assert step.network_attempts == 1
        connect = f"import socket; socket.socket().connect(('127.0.0.1', {port}))"
        assert pod.run(connect).network_attempts == 1
        child = pod.run(f"import subprocess, sys; subprocess.run([sys.executable, '-c', {connect!r}])")
        assert "PermissionError" in child.stderr
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

        inspection = pod.stream.ask({"inspect": {"canary": f"127.0.0.1:{port}"}})["inspected"]
    assert inspection["sockets_denied"]
    assert inspection["canary"] == ("reached" if len(socket.if_nameindex()) > 1 else "no_interface")
    assert "CLUSTER_SECRET" in inspection["credentials"]


SLEEPERS = "import subprocess, time\nchildren = [subprocess.Popen(['sleep', '60']) for _ in range(12)]\ntime.sleep(60)"
UNLINKED = """
import tempfile, time
files = [tempfile.TemporaryFile() for _ in 'abc']
for file in files: file.truncate(6 << 20)
time.sleep(60)
"""


@pytest.mark.parametrize(
    ("limits", "code", "limit"),
    [
        ({"memory_bytes": 400 * MIB}, "import time; held = b'x' * (500 << 20); time.sleep(60)", "memory"),
        ({}, "bytearray(1 << 60)", "memory"),
        ({"disk_bytes": 10 * MIB}, "with open('endless', 'wb') as f:\n    while True: f.write(b'x' * 65536)", "disk"),
        ({"disk_bytes": 10 * MIB}, UNLINKED, "disk"),
        ({"processes": 8}, SLEEPERS, "processes"),
        ({"result_files": 3}, "for name in 'abcd': open(name, 'w').close()", "result_files"),
        ({"result_bytes": 100}, "open('a', 'w').write('x' * 101)", "result_bytes"),
    ],
)
def test_a_limit_voids_the_step(new_pod, limits, code, limit):
    pod = new_pod(**limits)
    step = pod.run(code)
    assert (step.ending, step.files) == ({"stopped": {"limit": limit}}, {})
    with pytest.raises(Refused, match="unfit"):
        pod.run("1")


def test_the_deadline_ends_even_a_process_that_left_its_parent(new_pod):
    code = "import os\nos.system('setsid sleep 60 & echo $!')\nwhile True: pass"
    step = new_pod().run(code, timeout=1)
    assert step.ending == {"stopped": {"limit": "time"}}
    assert not is_running(step.stdout)


def test_a_segfault_is_a_failed_step(new_pod):
    step = new_pod().run("import ctypes; print('before'); ctypes.string_at(0)")
    assert "segmentation fault" in step.ending["broke"]["cause"]
    assert step.stdout == "before\n"


def test_a_step_that_alters_an_input_fails(new_pod):
    pod = new_pod()
    pod.put("sales.csv", b"1")
    code = """
import os
os.chmod('sales.csv', 0o644)
with open('sales.csv', 'w') as file: file.write('2')
os.chmod('sales.csv', 0o444)
"""
    assert "sales.csv" in pod.run(code).ending["broke"]["cause"]


def test_attach_fails_when_no_supervisor_listens(pod):
    attach = subprocess.run(
        [pod.command[0], "--socket", f"{pod.socket}-absent", "attach"], capture_output=True, check=False
    )
    assert attach.returncode == 1
    assert b"not listening" in attach.stderr


@pytest.mark.parametrize("piece", [zstandard.compress(b"other"), b"no piece"], ids=["altered", "unreadable"])
def test_no_step_runs_on_an_input_that_is_not_what_was_stored(new_pod, piece):
    pod = new_pod()
    pod.stream.send({"put_input": {"name": "input", "sha256": hashlib.sha256(b"data").hexdigest()}})
    for kind, payload in [(b"D", piece), (b"D", zstandard.compress(b"more")), (b"E", b"")]:
        pod.stream.write(kind, payload)
    assert pod.stream.receive() == "damaged"
    with pytest.raises(Refused, match="unfit"):
        pod.run("1")
