"""The month-start rush, through the chat's API."""

import json
import math
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import polars as pl

from bench import memory
from bench.figure import Figure
from chaos import idle
from chaos.crowd import Request, Tab
from chaos.trial import Check, Trial
from harness import SANDBOXES, Object, system, until
from harness.chat import JOBS, Chat, offer, service_url
from harness.past import copies
from harness.pools import settle
from scripted import ModelRequest, ModelServer, Turn, python, say

RUNNING, QUEUED, STREAMS, FINISHED = 50, 500, 1000, 10_000
ARRIVALS_A_SECOND = 10
# gVisor that does not poll while it is idle.
RUNTIME_CLASS = "gvisor-ptrace"
# The rest of the requests are somebody's second, which the queue puts behind everybody's first.
PEOPLE_PER_REQUEST = 0.8
# Longer than the operator's slowest periodic task.
IDLE_SECONDS = 35


class Analyst:
    """A model that has each job compute a figure, and holds every answer back until it is released."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self.released = threading.Event()

    def __call__(self, request: ModelRequest) -> Turn:
        [number] = re.findall(r"Add (\d+) to the total", request.messages[0].text)
        if request.turn == 0:
            return python(f"import pandas as pd\nprint('result', pd.read_csv('sales.csv').amount.sum() + {number})")
        # Request 0 is the one that the finished jobs are copied from.
        if number != "0":
            self.held.add(number)
            self.released.wait()
        return say(f"It comes to {''.join(re.findall(r'result (\d+)', request.last))}.")


def run(trial: Trial) -> Iterator[Check | Figure]:
    """50 jobs running, 500 queued, 1,000 event streams open and 10,000 jobs finished, all at once"""
    running, queued, streams, finished = map(trial.count, (RUNNING, QUEUED, STREAMS, FINISHED))
    cleanup, analyst = trial.bunseki.cleanup, Analyst()
    model = cleanup.enter_context(ModelServer(analyst, key=None))
    cleanup.callback(analyst.released.set)
    profile = offer(
        trial.bunseki,
        model=model.settings(stallTimeout="30m"),
        pool={"size": 0, "max": running},
        sandbox={"runtimeClassName": RUNTIME_CLASS},
    )
    first, *requests = prepare(trial, profile, running + queued, streams)

    see_answered(trial, first, "job run, to be copied")
    cleanup.enter_context(copies(first.id, finished))
    trial.wait_for(finished, "finished jobs listed", lambda: job_phases()["Succeeded"])
    trial.say("Restarting the services, so that their peak includes reading those")
    with ThreadPoolExecutor() as pool:
        list(pool.map(system.kill, memory.SERVICES))
    second = Request(first.sender, first.fields, [Tab()], first.over)
    see_answered(trial, second, "job run after the restart")
    yield Figure("Send until a position is shown, straight after the restart", second.seconds_to_position or math.inf)
    settle()
    processes = service_processes()

    arrive(trial, requests[:running])
    trial.wait_for(running, "jobs running", lambda: len(analyst.held))
    arrive(trial, requests[running:])
    trial.wait_for(len(requests), "requests placed", lambda: sum(bool(it.seconds_to_position) for it in requests))
    phases = job_phases()
    yield Check.count("jobs run at once", min(phases["Running"], len(analyst.held)), running)
    yield Check.count("gVisor pods serve them", len(busy_pods()), running)
    yield Check.count("more jobs are queued", phases["Queued"], queued)
    yield Check.count("event streams are open", sum(tab.is_open for it in requests for tab in it.tabs), streams)
    yield Check.count("finished jobs are in the cluster", phases["Succeeded"], finished)
    waits = [request.seconds_to_position or math.inf for request in requests]
    yield Figure("Send until a position is shown", median(waits))
    yield Figure(f"  the slowest; {sum(wait > 1 for wait in waits)} were late", max(waits), 1)

    analyst.released.set()
    began = time.monotonic()
    trial.wait_for(len(requests), "jobs finished", lambda: answered(requests))
    yield Figure("Jobs finished while the queue drained", len(requests) / (time.monotonic() - began), unit="/s")
    yield Check("Every job finishes, and every stream gets its right answer", list(wrong_answers(trial, requests)))
    for fault, times in Counter(fault for request in requests for fault in request.faults).items():
        trial.say(f"Tried again {times} times after {fault}")

    trial.say("Waiting for the pools to settle, then watching the idle operator")
    settle()
    yield Check.count("jobs' statuses say so", job_phases()["Succeeded"] - phases["Succeeded"], len(requests))
    # For the kubelet's last Events, and the gateway's last seal of the audit trail.
    time.sleep(10)
    yield Check("An idle operator makes no writes but its Lease", idle.writes_within(IDLE_SECONDS))
    yield Check("Neither service has restarted", sorted(processes - service_processes()))
    yield from memory.peak(trial)


def prepare(trial: Trial, profile: str, jobs: int, streams: int) -> list[Request]:
    """Signs people in, and returns request 0 and `jobs` more, none of them sent."""
    url, contents, over = service_url(), trial.sales.read_bytes(), threading.Event()

    def sign_in(_: int) -> tuple[Chat, Object]:
        chat = Chat.signed_in(trial.bunseki, url)
        return chat, chat.upload("sales.csv", contents)

    with ThreadPoolExecutor(4) as pool:
        archivist, *people = pool.map(sign_in, range(1 + math.ceil(jobs * PEOPLE_PER_REQUEST)))
    trial.say(f"{len(people)} people signed in")
    trial.bunseki.cleanup.callback(over.set)
    senders = trial.dice("senders").sample((people * 2)[:jobs], jobs)
    tabs = Counter(1 + stream % jobs for stream in range(streams))
    return [
        Request(
            chat,
            {"text": f"Add {number} to the total.", "files": [file], "profile": profile},
            [Tab() for _ in range(tabs[number] or 1)],
            over,
        )
        for number, (chat, file) in enumerate([archivist, *senders])
    ]


def see_answered(trial: Trial, request: Request, what: str) -> None:
    request.send()
    if not trial.wait_for(1, what, lambda: answered([request])):
        raise RuntimeError(f"A job was not answered even before the rush: {request.faults}")


def arrive(trial: Trial, requests: list[Request]) -> None:
    """At random, and whether or not earlier ones have been served."""
    trial.say(f"Sending {len(requests)} requests, {ARRIVALS_A_SECOND} a second")
    dice = trial.dice("arrivals", len(requests))
    for request in requests:
        time.sleep(dice.expovariate(ARRIVALS_A_SECOND))
        request.send()


def answered(requests: list[Request]) -> int:
    return sum(all(tab.answer for tab in request.tabs) for request in requests)


def wrong_answers(trial: Trial, requests: list[Request]) -> Iterator[str]:
    total = int(pl.read_csv(trial.sales)["amount"].sum())
    for number, request in enumerate(requests, 1):
        for answer in (tab.answer for tab in request.tabs):
            shown = answer and (answer["phase"], re.sub("<[^>]*>", "", answer["html"]).strip())
            if shown != ("Succeeded", f"It comes to {total + number}."):
                yield f"chat-{request.id}: {shown or 'no answer'} {request.faults[-1:]}"
                break


def job_phases() -> Counter[str]:
    path = f"/apis/bunseki.dev/v1alpha1/namespaces/{JOBS.namespace}/analysisjobs"
    # An API server that is behind etcd answers with a timeout.
    jobs = json.loads(until(lambda: JOBS.kubectl("get", "--raw", path, check=False).stdout, "the jobs"))["items"]
    return Counter(job.get("status", {}).get("phase") for job in jobs)


def busy_pods() -> list[Object]:
    pods = SANDBOXES.all("pods", f"bunseki.dev/job-namespace={JOBS.namespace}")
    return [
        pod for pod in pods if pod["spec"]["runtimeClassName"] == RUNTIME_CLASS and pod["status"]["phase"] == "Running"
    ]


def service_processes() -> set[str]:
    pods = [pod for service in memory.SERVICES for pod in system.pods(service)]
    return {f"{pod['metadata']['name']} {pod['status']['containerStatuses'][0]['containerID']}" for pod in pods}
