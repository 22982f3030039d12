"""Starting the user's program, with its arguments, streams, signals and exit status passed through."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

GRACE_SECONDS = 0.5  # from SIGTERM to SIGKILL
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)  # which sends them to the program too
_PASSED_ON = (*_FROM_TERMINAL, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


class ProgramError(Exception):
    """The program cannot be started. The text is a sentence for the user."""


def command_for(program: str, arguments: Sequence[str]) -> list[str]:
    if program.endswith(".py") and os.path.isfile(program):
        return [sys.executable, "--", program, *arguments]
    if shutil.which(program):
        return [program, *arguments]
    if shutil.which(os.path.abspath(program)):
        return [os.path.abspath(program), *arguments]
    if os.path.isdir(program):
        raise ProgramError(f"cannot run {program}: only `oclfpga run` takes a folder")
    if program.endswith(".cl"):
        raise ProgramError(f"cannot run {program}: give the host program that uses these kernels")
    problem = "it is neither a .py file nor executable" if os.path.exists(program) else "there is no such program"
    raise ProgramError(f"cannot run {program}: {problem}")


def become(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that would be inherited
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], list(command), environment)
    except OSError as error:
        raise _cannot_run(command[0], error) from None


def supervise(
    command: Sequence[str], environment: Mapping[str, str], timeout: float | None, grace: float = GRACE_SECONDS
) -> int | None:
    """The exit status, negative for a signal, or None if the program had to be stopped."""
    try:
        process = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise _cannot_run(command[0], error) from None

    def pass_on(number: int, _: object) -> None:
        if number not in _FROM_TERMINAL or not _in_foreground():
            process.send_signal(number)

    handlers = {number: signal.signal(number, pass_on) for number in _PASSED_ON}
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        family = list(_family(process.pid))
        _send(family, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
        _send(family, signal.SIGKILL)
        process.wait()
        return None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def exit_like(status: int) -> NoReturn:
    """End as a program did for which `supervise` gave `status`."""
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


def _cannot_run(program: str, error: OSError) -> ProgramError:
    reasons = {
        errno.ENOENT: "the interpreter that it names is missing, or its #! line ends in CRLF",
        errno.ENOEXEC: "it is neither a program for this machine nor a script with a #! line",
    }
    return ProgramError(f"cannot run {program}: {reasons.get(error.errno or 0, error.strerror)}")


def _in_foreground() -> bool:
    fields = _status(Path("/proc/self/stat"))
    return fields[2] == fields[5]  # our process group, and the terminal's


def _status(path: Path) -> list[bytes]:
    return path.read_bytes().rpartition(b")")[2].split()


def _family(root: int) -> Iterator[int]:
    """A process and its descendants. They share our process group, so that they can read the terminal."""
    children: dict[int, list[int]] = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            children.setdefault(int(_status(path)[1]), []).append(int(path.parent.name))
    unvisited = [root]
    while unvisited:
        yield (process := unvisited.pop())
        unvisited += children.get(process, [])


def _send(processes: Sequence[int], number: int) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, number)
