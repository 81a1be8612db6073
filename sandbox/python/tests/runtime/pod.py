"""Plays the operator to a real supervisor, which runs as an ordinary process in a folder of its own."""

import hashlib
import itertools
import json
import os
import shutil
import struct
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import zstandard

PACKAGE_ROOT = Path(__file__).parents[2]
MIB = 1 << 20
LIMITS = {
    "memory_bytes": 2048 * MIB,
    "disk_bytes": 1024 * MIB,
    "processes": 64,
    "output_bytes": 64 << 10,
    "result_files": 100,
    "result_bytes": 256 * MIB,
}
END = object()


class Refused(Exception):
    pass


class Stream:
    """One `attach`."""

    def __init__(self, command):
        self.process = subprocess.Popen([*command, "attach"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def write(self, kind, payload):
        self.process.stdin.write(struct.pack(">cI", kind, len(payload)) + payload)
        self.process.stdin.flush()

    def send(self, request, data=None):
        self.write(b"M", json.dumps(request).encode())
        if data is not None:
            for start in range(0, len(data), MIB):
                self.write(b"D", zstandard.compress(data[start : start + MIB], 1))
            self.write(b"E", b"")

    def receive(self):
        header = self.process.stdout.read(5)
        if not header:
            raise EOFError
        kind, length = struct.unpack(">cI", header)
        payload = self.process.stdout.read(length)
        if kind != b"M":
            return zstandard.decompress(payload) if kind == b"D" else END
        response = json.loads(payload)
        if "refused" in response:
            raise Refused(response["refused"]["reason"])
        return response

    def ask(self, request, data=None):
        self.send(request, data)
        return self.receive()

    def download(self, request):
        self.send(request)
        return b"".join(iter(self.receive, END))

    def close(self):
        self.process.kill()
        self.process.communicate()


@dataclass
class Step:
    cell: int
    code: str
    ending: object
    stdout: str
    stderr: str
    summary: str | None
    files: dict[str, bytes]
    network_attempts: int
    record: str
    previews: list[str]

    @property
    def traceback(self):
        return self.ending["raised"]["traceback"]


class Pod:
    def __init__(self, folder, font_cache):
        # Successive pods of a test use the same paths, as real ones do.
        shutil.rmtree(folder, ignore_errors=True)
        self.work, self.temp = folder / "work", folder / "tmp"
        self.work.mkdir(parents=True)
        self.temp.mkdir()
        self.socket = f"bunseki-test-{uuid.uuid4()}"
        self.command = [os.environ["BUNSEKI_SANDBOX_BINARY"], "--socket", self.socket]
        self.streams = []
        self.supervisor = subprocess.Popen(
            [*self.command, "serve", "--work-dir", self.work, "--temp-dir", self.temp],
            env={
                "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
                "PYTHONPATH": PACKAGE_ROOT,
                "MPLCONFIGDIR": font_cache,
                "CLUSTER_SECRET": "not for steps",
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        # The socket opens within moments, long before Python is warm.
        while self.socket not in Path("/proc/net/unix").read_text():
            assert self.supervisor.poll() is None, self.stop()
            time.sleep(0.005)
        self.cells = itertools.count(1)

    def attach(self, key="key", epoch=0, version=1):
        stream = Stream(self.command)
        self.streams.append(stream)
        self.welcome = stream.ask({"hello": {"version": version, "key": key, "epoch": epoch}})["welcome"]
        self.stream = stream
        return stream

    def bind(self, **limits):
        self.stream.ask({"bind": {"epoch": 1, "settings": {"time_zone": "Asia/Tokyo", "limits": LIMITS | limits}}})

    def put(self, name, content):
        self.stream.ask({"put_input": {"name": name, "sha256": hashlib.sha256(content).hexdigest()}}, content)

    def start(self, task, attempt, timeout=60):
        self.stream.send({"run": {"attempt": attempt, "task": task, "timeout_ms": int(timeout * 1000)}})

    def finish(self, attempt, cell=0, code=""):
        previews = []
        while "output" in (response := self.stream.receive()):
            previews.append(response["output"]["text"])
        report = response["finished"]
        files = {file["name"]: self.stream.download({"fetch": {"name": file["name"]}}) for file in report["files"]}
        self.stream.send({"ack": {"attempt": attempt}})
        return Step(**report | {"cell": cell, "code": code, "files": files, "previews": previews})

    def run(self, code, timeout=60):
        cell = next(self.cells)
        self.start({"python": {"cell": cell, "code": code}}, f"cell-{cell}", timeout)
        return self.finish(f"cell-{cell}", cell, code)

    def output(self, code):
        step = self.run(code)
        assert (step.ending, step.stderr) == ("completed", "")
        return step.stdout.removesuffix("\n")

    def describe(self, name):
        attempt = str(uuid.uuid4())
        self.start({"describe": {"name": name, "sheet": None, "offset": None}}, attempt)
        return self.finish(attempt)

    def replay(self, steps):
        differences = []
        for step in steps:
            request = {"cell": step.cell, "code": step.code, "record": step.record, "timeout_ms": 60_000}
            differences += self.stream.ask({"replay": request})["replayed"]["differences"]
            self.cells = itertools.count(step.cell + 1)
        return differences

    def checkpoint(self):
        return self.stream.download("checkpoint")

    def load(self, checkpoint, next_cell):
        self.cells = itertools.count(next_cell)
        request = {"load_checkpoint": {"sha256": hashlib.sha256(checkpoint).hexdigest()}}
        return self.stream.ask(request, checkpoint)["replayed"]["differences"]

    def stop(self):
        """Returns what the supervisor wrote to the pod's log."""
        if self.supervisor.stdout.closed:
            return b""
        self.supervisor.terminate()
        log, _ = self.supervisor.communicate()
        for stream in self.streams:
            stream.close()
        return log
