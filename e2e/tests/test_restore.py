"""The same steps print the same thing in either scope and across lost pods, or the difference is named."""

import hashlib
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from harness import SANDBOXES, condition, node, sql, steps, until
from harness.volume import in_store
from scripted import ModelServer, python, say

sequences = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "sandbox/python/tests/runtime/sequences.py"))

# No seed covers this: a checkpoint keeps the value, and a replay cannot.
NOISE = "with open('/dev/urandom', 'rb') as device: noise = device.read(8).hex()\n"


@pytest.mark.parametrize("scope", ["Job", "Step"])
def test_generated_steps_print_what_plain_python_prints(bunseki, tmp_path, scope):
    statements = sequences.CAPTURABLE + sequences.UNPICKLABLE * 2
    codes = sequences.generate(seed=1, length=5, statements=statements, longest=12)
    spec = steps(*codes, scope=scope)
    for step in spec["steps"]:
        step["continueOnError"] = True

    outcome = bunseki.run(spec)

    printed = [sequences.as_printed(step.stdout, step.error) for step in outcome.steps]
    assert printed == sequences.in_plain_python(codes, tmp_path)
    assert len({step.pod for step in outcome.steps}) == (len(codes) if scope == "Step" else 1)


UNPICKLABLE = """
import datetime, random, sqlite3, uuid, duckdb, numpy as np
drawn = (random.random(), np.random.default_rng().random(), uuid.uuid4(), datetime.datetime.now())
numbers = (n for n in range(9)); next(numbers)
lite = sqlite3.connect(':memory:'); lite.execute('create table t as select 1 x')
duck = duckdb.connect(); duck.execute('create table t as select 2 x')
log = open('log.txt', 'a', buffering=1); log.write('once ')
print(drawn)
"""
CARRY_ON = """
log.write('twice\\n')
print(drawn, next(numbers), lite.execute('select x from t').fetchall(), duck.sql('from t').fetchall())
print(open('log.txt').read())
"""


@pytest.mark.local_node
def test_a_pod_killed_between_steps_costs_nothing_and_the_model_is_told_what_differs(bunseki):
    def pod_in_use():
        (job,) = bunseki.all("analysisjobs")
        return next((step["pod"] for step in job["status"].get("steps", []) if "pod" in step), None)

    def script(request):
        if request.turn == 0:
            return python(NOISE + UNPICKLABLE)
        if request.turn == 1:
            pod = until(pod_in_use, "the first step's pod")
            node.signal_pod(SANDBOXES.get("pod", pod), "SIGKILL")
            return python(CARRY_ON)
        return say("Done.")

    with ModelServer(script, key=None) as model:
        profile = bunseki.profile(model=model.settings("Anthropic"))
        outcome = bunseki.run({"prompt": "Go on.", "profile": profile, "sandbox": {"scope": "Job"}})

    before, after = outcome.printed[0], outcome.printed[-1]
    assert after == f"{before} 1 [(1,)] [(2,)]\nonce twice"
    told = model.requests[-1].last
    assert "differently from before: noise." in told
    assert "against their earlier values: duck." in told


def newest_checkpoint(bunseki):
    query = """SELECT sha256 FROM checkpoints JOIN conversations ON id = conversation_id
        WHERE namespace = %s ORDER BY position DESC"""
    return until(lambda: sql(query, bunseki.namespace), "a checkpoint")[0]["sha256"]


@pytest.mark.local_node
def test_a_follow_up_loads_the_checkpoint_and_replays_when_that_is_damaged(bunseki):
    slow = "import time, uuid; time.sleep(1); token = uuid.uuid4()\n"
    show = "print(token, noise)"
    first = bunseki.run(steps(NOISE + slow + show, conversation="review"))
    token, noise = first.printed[0].split()
    newest_checkpoint(bunseki)
    assert bunseki.run(steps(show, conversation="review")).printed == first.printed

    stored = node.run("find", "/var/volumes", "-name", newest_checkpoint(bunseki)).stdout.strip()
    node.run("dd", f"of={stored}", "bs=1", "seek=5000", "conv=notrunc", stdin="damage")
    replayed = bunseki.run(steps(show, conversation="review"))
    assert replayed.printed[0].startswith(token)
    assert noise not in replayed.printed[0]
    assert "differently from before: noise." in bunseki.plugin("logs", replayed.name).stdout


def test_a_follow_up_fails_when_a_stored_input_has_been_altered(bunseki, tmp_path):
    (file := tmp_path / "figures.txt").write_text(text := f"1000 {bunseki.namespace}")
    assert bunseki.run(steps("print(open('figures.txt').read())", conversation="altered"), file).printed == [text]
    in_store(f"truncate --size=0 files/{hashlib.sha256(text.encode()).hexdigest()}")
    follow_up = bunseki.run(steps("print(1)", conversation="altered"))
    assert condition(bunseki.get("analysisjob", follow_up.name))["reason"] == "RestoreFailed"


@pytest.fixture(scope="module")
def large_files(tmp_path_factory):
    """Two months of sales, each a CSV file of 300 MB, with their totals."""
    folder, totals, rows = tmp_path_factory.mktemp("large"), {}, 4_400_000
    for seed, month in enumerate(["2026-11", "2026-12"]):
        chance = np.random.default_rng(seed)

        def drawn_from(values, chance=chance):
            return pa.array(values).take(chance.integers(0, len(values), rows))

        amounts = chance.integers(100, 100_000, rows)
        columns = {
            "order": np.arange(rows) + 10**8,
            "day": drawn_from([f"{month}-{day:02}" for day in range(1, 31)]),
            "region": drawn_from(["北海道", "東北", "関東", "中部", "近畿", "九州"]),
            "product": drawn_from([f"商品 {number:04} standard" for number in range(2000)]),
            "customer": drawn_from([f"C{number:06}" for number in range(50_000)]),
            "amount": amounts,
        }
        pyarrow.csv.write_csv(pa.table(columns), path := folder / f"{month}.csv")
        assert path.stat().st_size > 300e6
        totals[path] = int(amounts.sum())
    yield totals
    for path in totals:
        path.unlink()


@pytest.mark.parametrize("scope", ["Job", "Step"])
def test_two_large_files_are_loaded_compared_and_followed_up_on_default_settings(bunseki, large_files, scope):
    november, december = large_files.values()
    load = "old, new = read_table('2026-11.csv'), read_table('2026-12.csv')"
    compare = "change = new.groupby('region').amount.sum() - old.groupby('region').amount.sum()\nchange.sum()"

    compared = bunseki.run(steps(load, compare, scope=scope, conversation="large"), *large_files)
    assert compared.printed == ["", str(december - november)]
    followed = bunseki.run(steps("print(len(change), new.amount.sum())", scope=scope, conversation="large"))
    assert followed.printed == [f"6 {december}"]
