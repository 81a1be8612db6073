"""A copy of the whole state, streamed to and from the supervisor.

In order, it holds pickles of the library versions and loaded modules, of the state and of its fingerprints; then the
files; and last a checksum of all that.
"""

import contextlib
import importlib
import io
import os
import pickle
import stat
import sys
import traceback
import warnings
from collections.abc import Buffer, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import xxhash

from bunseki import environment, fonts
from bunseki.channel import MAX_CHUNK, Channel
from bunseki.charts import Charts
from bunseki.interpreter import Namespace
from bunseki.restore import pickling
from bunseki.restore.fingerprints import Difference, compare
from bunseki.restore.libraries import LibraryState
from bunseki.restore.recorder import Recorder


class Refused(Exception):
    """The state cannot be captured whole, or the checkpoint cannot be loaded."""


@dataclass(frozen=True)
class State:
    work: Path
    namespace: Namespace
    libraries: LibraryState
    charts: Charts
    recorder: Recorder


@contextlib.contextmanager
def _refusing_on_failure() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (Refused, MemoryError):
        raise
    except Exception as error:
        # Not the message, which might quote a job's data.
        place = traceback.extract_tb(error.__traceback__)[-1].name
        raise Refused(f"the state could not be copied ({type(error).__name__} in {place})") from error


def save(channel: Channel, state: State, inputs: list[str]) -> None:
    filters = warnings.filters[:]
    stream = _Outgoing(channel)
    # Closing the stream first keeps a failure from flushing the buffer after the refusal has been sent.
    file = io.BufferedWriter(stream, MAX_CHUNK)
    with _refusing_on_failure(), stream:
        if obstacle := next(state.libraries.obstacles(str(state.work)), None):
            raise Refused(obstacle)
        pickle.dump((_build(), list(sys.modules)), file)
        variables = {name: value for name, value in state.namespace.items() if name != "__builtins__"}
        seeded = state.recorder.entropy.generators_seeded
        whole = (variables, state.libraries.capture(), filters, state.charts.latest, seeded)
        pickling.Pickler(file, state.namespace).dump(whole)
        pickle.dump(state.recorder.variables.all(), file)
        left_out = {state.work / name for name in inputs} | {environment.TEMPORARY / fonts.PRIVATE_FOLDER}
        for root in (state.work, environment.TEMPORARY):
            _save_folder(file, root, left_out)
        pickle.dump(None, file)
        file.flush()
        channel.send_data(memoryview(stream.hash.digest()))


def load(channel: Channel, state: State) -> list[Difference]:
    stream = _Incoming(channel)
    try:
        with _refusing_on_failure():
            file = io.BufferedReader(stream)
            build, modules = pickle.load(file)
            if build != _build():
                raise Refused("the checkpoint was made by another image")
            _import(modules)
            variables, settings, filters, state.charts.latest, seeded = pickling.Unpickler(file).load()
            expected = pickle.load(file)
            _load_files(file)
            file.read()
            if not stream.is_intact():
                raise Refused("the checkpoint is damaged")
            # Loading a function has put the globals that it uses here already, and out of their order.
            state.namespace.clear()
            state.namespace.update(variables, __builtins__=sys.modules["builtins"])
            state.libraries.restore(settings)
            state.recorder.entropy.generators_seeded = seeded
            # A value without a fingerprint is as sure as its pickle.
            differences = [found for found in compare(expected, state.recorder.variables.all()) if "changed" in found]
            # Replay would be exact, but is not worth its time for the order of a set.
            if not all(isinstance(state.namespace.get(found["changed"]), set | frozenset) for found in differences):
                raise Refused("a variable did not come back as it was")
    finally:
        stream.discard_rest()
    warnings.resetwarnings()
    vars(warnings)["filters"].extend(filters)
    return differences


def _build() -> tuple[dict[str, str], int]:
    """Pickles hold the insides of libraries and of this package, so only the same versions may load them."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return environment.library_versions(), xxhash.xxh3_64_intdigest(b"".join(map(Path.read_bytes, sources)))


def _import(modules: list[str]) -> None:
    """`import scipy.stats` binds only `scipy`, and importing may register things."""
    for name in modules:
        # Some entries are made by other modules, and cannot be imported by name.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def _save_folder(file: IO[bytes], folder: Path, left_out: set[Path]) -> None:
    for path in folder.iterdir():
        if path in left_out:
            continue
        status = path.lstat()
        is_link = stat.S_ISLNK(status.st_mode)
        pickle.dump((path, status, path.readlink() if is_link else None), file)
        if stat.S_ISDIR(status.st_mode):
            _save_folder(file, path, left_out)
        elif stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
            with path.open("rb") as content:
                _copy(content, file, status.st_size)
        elif not is_link:
            raise Refused("a step left a hard link, a pipe or a socket")


def _load_files(file: IO[bytes]) -> None:
    loaded: list[tuple[Path, os.stat_result]] = []
    while entry := pickle.load(file):
        path, status, link_target = entry
        if link_target:
            path.symlink_to(link_target)
            continue
        if stat.S_ISDIR(status.st_mode):
            path.mkdir(exist_ok=True)
        else:
            with path.open("xb") as content:
                _copy(file, content, status.st_size)
        loaded.append((path, status))
    for path, status in reversed(loaded):
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        path.chmod(stat.S_IMODE(status.st_mode))


def _copy(source: IO[bytes], destination: IO[bytes], size: int) -> None:
    while size:
        chunk = source.read(min(size, MAX_CHUNK))
        if not chunk:
            raise EOFError
        size -= destination.write(chunk)


class _Outgoing(io.RawIOBase):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.hash = xxhash.xxh3_64()

    def writable(self) -> bool:
        return True

    def write(self, data: Buffer) -> int:
        view = memoryview(data)
        self.hash.update(view)
        self._channel.send_data(view)
        return len(view)


class _Incoming(io.RawIOBase):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._has_ended = False
        self._hash = xxhash.xxh3_64()
        # The last bytes seen, which are the checksum if nothing follows, and so are not hashed yet.
        self._trailer = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer)
        count = 0 if self._has_ended else self._channel.receive_data_into(target)
        self._has_ended = not count
        size = self._hash.digest_size
        if count >= size:
            self._hash.update(self._trailer)
            pending = target[:count]
        else:
            pending = memoryview(self._trailer + target[:count])
        self._hash.update(pending[:-size])
        self._trailer = bytes(pending[-size:])
        return count

    def is_intact(self) -> bool:
        return self._hash.digest() == self._trailer

    def discard_rest(self) -> None:
        while self.read(MAX_CHUNK):
            pass
