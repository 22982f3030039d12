"""What has been built, in the user's cache folder, named by a hash of what it was made from.

An entry is one file, renamed into place whole, so processes need no lock to share the cache. It ends with its own
checksum, which an ELF loader ignores, so a damaged entry is only a miss. A cache that cannot be written slows builds
down but fails none.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

MIB = 1 << 20

LIMIT_BYTES = {"build": 512 * MIB, "simulators": 256 * MIB, "testbenches": 256 * MIB, "icd": 16 * MIB}
_SHARDS = 16  # of `build`, by the key's first digit; a write has to look through only one
_SLACK = 1 / 32  # of a folder's limit: how much is written, on average, between two looks through it
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def key_of(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()


def cached(key: str, make: Callable[[], bytes], *, slow: bool = False) -> bytes:
    """Returns the entry for `key`, made if it is missing. One process makes a `slow` entry while the others wait."""
    path = user_cache_path("oclfpga") / "build" / key[0] / key
    return _entry(path, LIMIT_BYTES["build"] // _SHARDS, make, slow)[0]


def cached_executable(kind: str, name: str, make: Callable[[], bytes]) -> Path:
    """Returns the path of a program or shared library, which one process makes while the others wait.

    If the cache cannot keep it, the path lasts only as long as this process.
    """
    path = user_cache_path("oclfpga") / kind / name
    data, is_kept = _entry(path, LIMIT_BYTES[kind], make, slow=True)
    return path if is_kept else _in_memory(data)


@cache
def _in_memory(data: bytes) -> Path:
    """Makes a file that needs no disk or tidying. Programs that this process starts or becomes can open it too."""
    descriptor = os.memfd_create("oclfpga", flags=0)
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
    return Path(f"/proc/{os.getpid()}/fd/{descriptor}")


def _entry(path: Path, limit: int, make: Callable[[], bytes], slow: bool) -> tuple[bytes, bool]:
    """Reads or makes an entry, and returns its data and whether the file at `path` now holds it."""
    if (data := _read(path)) is not None:
        return data, True
    with _alone(path) if slow else ExitStack():
        if (data := _read(path)) is not None:
            return data, True
        data = make()
        with suppress(OSError):
            if (room := limit - len(data) - _CHECKSUM_BYTES) >= 0:
                path.parent.mkdir(parents=True, exist_ok=True)
                if _is_time_to_shrink(path, len(data) + _CHECKSUM_BYTES, limit):
                    _shrink(path.parent, room)
                _write(path, data)
                return data, True
    return data, False


@contextmanager
def _alone(entry: Path) -> Iterator[None]:
    """Locks an entry. A folder's entries share sixteen locks, since a lock's file can never be safely removed."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(FileLock(entry.with_name(f"{key_of(entry.name)[0]}.lock")))
        yield


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    data, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    if hashlib.sha256(data).digest() != checksum:
        return None
    with suppress(OSError):
        os.utime(path)
    return data


def _write(path: Path, data: bytes) -> None:
    descriptor, partial = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(data + hashlib.sha256(data).digest())
        os.chmod(partial, 0o755)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _is_time_to_shrink(entry: Path, size: int, limit: int) -> bool:
    """Looking through a full folder costs as much as a small build, so entries draw lots, weighted by their sizes."""
    return int(key_of(entry.name), 16) % limit * _SLACK < size


def _shrink(folder: Path, room: int) -> None:
    """Drops the least recently used files until the rest fit in `room`, and so too what a killed process left."""
    files = []
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            if entry.is_file() and not entry.name.endswith(".lock"):
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            Path(path).unlink(missing_ok=True)
