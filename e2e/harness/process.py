import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.waiting import until

type Argument = str | Path
type Completed = subprocess.CompletedProcess[str]


def run(*command: Argument, stdin: str = "", check: bool = True) -> Completed:
    """Run a command to its end. Unless `check` is false, a failure raises with what the command said."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(f"{shlex.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done


@contextmanager
def serving(command: Sequence[Argument], log: Path, is_ready: Callable[[], object]) -> Iterator[None]:
    """Keep a server running, from when it is ready until the block ends."""
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            until(is_ready, f"{command[0]} to be ready")
            yield
        finally:
            server.kill()
