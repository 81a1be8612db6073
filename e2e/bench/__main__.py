import argparse
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import agent, chat, files, growth, memory, recovery, speed
from bench.figure import Figure
from bench.setting import Setting
from harness import Bunseki

# Memory comes late, so that the other rows are its load. After it come those that restart a service.
ROWS: dict[str, Callable[[Setting], Iterable[Figure]]] = {
    "step": speed.trivial_step,
    "start": speed.first_step,
    "five-steps": speed.five_steps,
    "pod-per-step": speed.pod_per_step,
    "pod-rate": speed.pod_rate,
    "thinking": agent.thinking,
    "turn": agent.turn,
    "follow-up": files.follow_up,
    "stored-file": files.stored_file,
    "read-table": files.read_table,
    "chat-send": chat.first_event,
    "chat-token": chat.token,
    "plugin": speed.plugin,
    "upload": growth.upload,
    "download": growth.download,
    "conversations": growth.conversations,
    "export": growth.export,
    "retention": growth.retention,
    "audit": growth.audit,
    "cancel": recovery.cancel,
    "idle-memory": memory.idle,
    "peak-memory": memory.peak,
    "fail-over": recovery.fail_over,
}


def parse_arguments() -> argparse.Namespace:
    rows = "\n".join(f"  {name:15}{row.__doc__}" for name, row in ROWS.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench", epilog=f"rows:\n{rows}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", choices=ROWS, metavar="ROW", help="by default all")
    parser.add_argument("--seed", type=int, default=1, help="varies the data and the statements")
    parser.add_argument("--smoke", action="store_true", help="tiny counts and files: shows only that the rows run")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    print(f"Seed {arguments.seed}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. Medians, unless it says so.")
    missed = []
    with tempfile.TemporaryDirectory() as folder, Bunseki.session(Path(folder)) as bunseki:
        setting = Setting(bunseki, arguments.seed, arguments.smoke)
        for name in arguments.rows or ROWS:
            try:
                for figure in ROWS[name](setting):
                    print(figure, flush=True)
                    if figure.missed and not arguments.smoke:
                        missed.append(name)
            except Exception:
                traceback.print_exc()
                missed.append(name)
    if missed:
        print(f"Missed: {' '.join(dict.fromkeys(missed))}")
    return 1 if missed else 0


sys.exit(main())
