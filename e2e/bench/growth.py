"""Rows that time what users call at the usual size and at ten times it."""

import hashlib
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median

import psycopg

from bench.figure import Figure, timed
from bench.setting import Setting
from bench.speed import gaps
from harness import SYSTEM, sql, steps, until
from harness.bunseki import unique
from harness.chat import JOBS, Chat, random_id, service_url
from harness.past import copies
from harness.pools import settle
from scripted import python, say

# Room for noise and for a logarithm. What is quadratic misses by a factor of six.
SLACK = 1.5
FILE_BYTES = 20_000_000
CONVERSATIONS = 200
EXPIRING = 100
AUDIT_ROWS = 10_000
STEPS = 20
# Retention works in rounds that are 10 s apart.
PAUSE_SECONDS = 3

REMAINING = """SELECT count(*) FILTER (WHERE deleted_at IS NULL),
                      (SELECT count(*) FROM conversations WHERE name = ANY(%(ids)s)), count(*)
               FROM chats WHERE id = ANY(%(ids)s)"""
IS_SEALED = "SELECT (SELECT max(id) FROM audit) = max(ids[cardinality(ids)]) AS sealed FROM audit_seals"
# Each job has a requester and a file of its own.
ROWS_A_JOB = 20
ADD_AUDIT_ROWS = f"""
INSERT INTO audit (namespace, job, actor, action, step, attempt, subject, files, outcome)
SELECT %s, 'job-' || job, %s || job, 'python', n %% {ROWS_A_JOB} + 1, 1, repeat('print(sales.describe()) ', 10),
       jsonb_build_array(jsonb_build_object(
           'name', 'sales-' || job || '.csv', 'sha256', repeat(md5(job::text), 2), 'role', 'input')),
       'Succeeded'
FROM generate_series(%s::int, %s::int - 1) n, LATERAL (SELECT n / {ROWS_A_JOB} AS job) of_row
"""


def sizes(setting: Setting, usual: int) -> tuple[int, int]:
    return setting.count(usual), 10 * setting.count(usual)


def compared(label: str, times: list[float], work: float = 10) -> Iterator[Figure]:
    """`work` is how many times as much there is to do at the larger size."""
    usual, larger = times
    yield Figure(label, usual)
    yield Figure("  at ten times the size", larger, SLACK * work * usual, f"{SLACK * work:.3g} × the usual")


def typical(setting: Setting, action: Callable[[], object], samples: int = 5) -> float:
    return median(timed(action) for _ in range(setting.count(samples)))


def get(chat: Chat, path: str) -> bytes:
    return chat.get(path).raise_for_status().content


def upload(setting: Setting) -> Iterator[Figure]:
    """Uploading 20 MB and 200 MB in parts, as the chat's page does"""
    chat, dice = Chat.signed_in(setting.bunseki, service_url()), random.Random(setting.seed)

    def send(size: int) -> float:
        # New contents each time, since a file that is already stored may take less.
        contents = random_id().encode() + dice.randbytes(size - 32)
        began = time.perf_counter()
        plan = chat.post("/uploads", json={"name": "data.bin", "size": size}).raise_for_status().json()
        hashes = []
        for number, start in enumerate(range(0, size, plan["partSize"])):
            part = contents[start : start + plan["partSize"]]
            hashes.append(hashlib.sha256(part).hexdigest())
            chat.put(f"/uploads/{plan['id']}/parts/{number}", content=part).raise_for_status()
        chat.post(f"/uploads/{plan['id']}/complete", json={"sha256": hashes}).raise_for_status()
        return time.perf_counter() - began

    settle()
    times = [median(send(size) for _ in range(setting.count(3))) for size in sizes(setting, FILE_BYTES)]
    yield from compared("Upload 20 MB", times)


def download(setting: Setting) -> Iterator[Figure]:
    """kubectl bunseki download of a result of 20 MB and of 200 MB"""

    def fetch(job: str, size: int) -> float:
        folder = setting.bunseki.folder / unique("download")
        seconds = timed(partial(setting.bunseki.plugin, "download", job, "--to", folder))
        if (folder / "data.bin").stat().st_size != size:
            raise RuntimeError("The download is not whole")
        shutil.rmtree(folder)
        return seconds

    code = "import numpy as np, pathlib; pathlib.Path('data.bin').write_bytes(np.random.default_rng({}).bytes({}))"
    jobs = {size: setting.run(steps(code.format(setting.seed, size))).name for size in sizes(setting, FILE_BYTES)}
    settle()
    times = [median(fetch(job, size) for _ in range(setting.count(3))) for size, job in jobs.items()]
    yield from compared("Download 20 MB", times)


def play_analysis(setting: Setting, count: int) -> None:
    tables = [python(f"for row in range(50): print(row, {number} * row)") for number in setting.numbers(count)]
    setting.model.play([*tables, say("Done.")])


def converse(setting: Setting, chat: Chat, count: int) -> tuple[str, str]:
    """A conversation of one request with `count` code steps. Returns the ids of both."""
    SYSTEM.kubectl("label", "analysisprofile", setting.profile, "bunseki.dev/chat=true")
    play_analysis(setting, count)
    conversation = random_id()
    request = chat.ask("Print the tables.", conversation=conversation, profile=setting.profile)
    if (answer := chat.first(request, "answer"))["phase"] != "Succeeded":
        raise RuntimeError(f"A request did not succeed: {answer}")
    return conversation, request


def conversations(setting: Setting) -> Iterator[Figure]:
    """Listing and searching one person's 200 and 2,000 conversations"""
    chat = Chat.signed_in(setting.bunseki, service_url())
    _, request = converse(setting, chat, 1)
    pages, searches = [], []
    for count in sizes(setting, CONVERSATIONS):
        with copies(request, count):
            settle()
            # Seconds' worth, so that a moment's work elsewhere on the machine does not set the median.
            pages.append(typical(setting, partial(get, chat, "/conversations"), 3000))
            searches.append(typical(setting, partial(get, chat, "/conversations?search=nowhere"), 50))
    yield from compared("First page of 200 conversations", pages, work=1)
    yield from compared("Search 200 conversations", searches)


def time_at_work(ids: list[str]) -> float:
    """Until these conversations are gone, without the pauses between the gateway's rounds."""
    changes: list[float] = []
    deadline, before = time.perf_counter() + 180, (len(ids),) * 3
    with psycopg.connect(autocommit=True) as database:
        while any(before):
            if time.perf_counter() > deadline:
                raise TimeoutError(f"Of {len(ids)} expired conversations, (listed, stored, with a job) are {before}")
            # Counting takes longer with more rows, so this keeps its share of the CPU the same at both sizes.
            time.sleep(len(ids) / 5000)
            if (now := database.execute(REMAINING, {"ids": ids}).fetchall()[0]) != before:
                changes.append(time.perf_counter())
                before = now
    return sum(gap for gap in gaps(changes) if gap < PAUSE_SECONDS)


def retention(setting: Setting) -> Iterator[Figure]:
    """Deleting 100 and 1,000 conversations that expire together, with their jobs and journals"""
    _, request = converse(setting, Chat.signed_in(setting.bunseki, service_url()), 5)
    times = []
    for count in sizes(setting, EXPIRING):
        with copies(request, count) as ids:
            settle()
            sql("UPDATE chats SET last_used_at = now() - interval '10 years' WHERE id = ANY(%s)", ids)
            times.append(time_at_work(ids))
            if any(JOBS.get("analysisjob", f"chat-{id}") for id in (ids[0], ids[-1])):
                raise RuntimeError("An expired conversation's job is still there")
    yield from compared("Retention of 100 conversations", times)


def audit(setting: Setting) -> Iterator[Figure]:
    """Searching, exporting and verifying 10,000 and 100,000 audit rows, which stay in the trail"""
    # A namespace that no other row has written to.
    bunseki, actor = replace(setting.bunseki, namespace=unique("past")), unique("employee")
    searches = {"job": "job-0", "user": f"{actor}0", "file": "sales-0.csv"}
    times, trail, added = defaultdict[str, list[float]](list), [], 0

    def search(*options: str, rows: int) -> None:
        if (found := bunseki.plugin("audit", *options, "-o", "jsonl").stdout.count("\n")) != rows:
            raise RuntimeError(f"kubectl bunseki audit {' '.join(options)} gave {found} rows of {rows}")

    for count in sizes(setting, AUDIT_ROWS):
        sql(ADD_AUDIT_ROWS, bunseki.namespace, actor, added, count)
        sql("ANALYZE audit")
        added = count
        until(lambda: sql(IS_SEALED)[0]["sealed"], "the new audit rows to be sealed")
        settle()
        for name, value in searches.items():
            times[name].append(typical(setting, partial(search, f"--{name}={value}", rows=ROWS_A_JOB)))
        times["export"].append(typical(setting, partial(search, rows=count), 3))
        times["verify"].append(typical(setting, partial(bunseki.plugin, "audit", "verify"), 3))
        trail.append(sql("SELECT count(*) FROM audit")[0]["count"])
    for name in searches:
        yield from compared(f"Audit query by {name}, among 10,000 rows", times[name], work=1)
    yield from compared("Audit export of 10,000 rows", times["export"])
    yield from compared(f"Audit verify of all {trail[0]:,} rows", times["verify"], work=trail[1] / trail[0])


def export(setting: Setting) -> Iterator[Figure]:
    """Opening and exporting an analysis of 20 and of 200 code steps"""
    chat = Chat.signed_in(setting.bunseki, service_url())
    ids, jobs = [], []
    for count in sizes(setting, STEPS):
        ids.append(converse(setting, chat, count)[0])
        play_analysis(setting, count)
        jobs.append(setting.run({"prompt": "Print the tables.", "sandbox": {"scope": "Job"}}, settled=False).name)
    settle()
    for verb, path in [("Open", ""), ("Export a notebook of", "/notebook"), ("Export a report of", "/report")]:
        times = [typical(setting, partial(get, chat, f"/conversations/{id}{path}"), 15) for id in ids]
        yield from compared(f"{verb} a conversation of 20 steps", times)

    def export_case(job: str) -> None:
        setting.bunseki.plugin("export", job, "--to", setting.bunseki.folder / unique("case"))

    yield from compared(
        "kubectl bunseki export of 20 steps", [typical(setting, partial(export_case, job)) for job in jobs]
    )
