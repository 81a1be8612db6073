import json
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from statistics import median

from bench.figure import MIB, Figure
from harness import SANDBOXES, SYSTEM, node, system, until
from harness.pools import settle

SERVICES: list[system.Component] = ["operator", "gateway"]
# Longer than the services take to return free memory.
REST_SECONDS = 12


def process_memory(component: system.Component, field: str) -> int:
    """One of the figures in /proc/PID/status, in bytes."""
    pid = node.process_id(system.pods(component)[0])
    [kibibytes] = re.findall(rf"{field}:\s+(\d+)", node.run("cat", f"/proc/{pid}/status").stdout)
    return int(kibibytes) * 1024


def sandbox_memory() -> list[int]:
    """The warm pods' working sets, gVisor included, as `kubectl top` would show them."""
    warm = {pod["metadata"]["name"] for pod in SANDBOXES.all("pods")}
    now = datetime.now(UTC)

    def fresh_figures() -> list[int] | None:
        summary = json.loads(SYSTEM.kubectl("get", "--raw", "/api/v1/nodes/node/proxy/stats/summary").stdout)
        figures = [pod["memory"] for pod in summary["pods"] if pod["podRef"]["name"] in warm and "memory" in pod]
        fresh = [figure["workingSetBytes"] for figure in figures if datetime.fromisoformat(figure["time"]) >= now]
        return fresh if len(fresh) == len(warm) else None

    return until(fresh_figures, "the kubelet's memory figures")


def idle(_: object) -> Iterator[Figure]:
    """Memory of the idle services, and of a ready sandbox"""
    settle()
    time.sleep(REST_SECONDS)
    for service in SERVICES:
        yield Figure(f"Memory of the idle {service}", process_memory(service, "VmRSS"), 50 * MIB, unit="MiB")
    yield Figure("Memory of one ready sandbox", median(sandbox_memory()), 300 * MIB, unit="MiB")


def peak(_: object) -> Iterator[Figure]:
    """The most memory that the services have held since they started"""
    for service in SERVICES:
        yield Figure(f"Peak memory of the {service}", process_memory(service, "VmHWM"), 250 * MIB, unit="MiB")
