"""`oclfpga run`, which starts a program with only the chosen devices visible."""

import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from oclfpga.cli import supervisor
from oclfpga.runtime.icd.install import sole_device_environment
from oclfpga.runtime.links.stream_files import NO_STREAM_FILES, StreamFiles
from oclfpga.runtime.settings import Settings, SettingsError

TIMED_OUT = 124  # as for timeout(1)
_WAVES_GRACE_SECONDS = 30  # for the program to finish the file


def run_program(
    program: str,
    arguments: Sequence[str],
    settings: Settings,
    timeout: float | None,
    stream_in: Path | None = None,
    stream_out: Path | None = None,
) -> None:
    settings.check()
    if os.path.isdir(program):
        sys.exit(status_of(_run_on_chip(Path(program), arguments, settings, timeout, stream_in, stream_out), program))
    command, environment = supervisor.command_for(program, arguments), sole_device_environment(settings)
    check_writable(settings.waves, settings.trace)
    if timeout is None and not any(device.is_hardware for device in settings.devices):
        supervisor.become(command, environment)
    grace = _WAVES_GRACE_SECONDS if settings.waves else supervisor.GRACE_SECONDS
    status = supervisor.supervise(command, environment, timeout, grace)
    if status is None or status < 0:
        for device in settings.devices:
            device.stop()
    supervisor.exit_like(status_of(status, program))


def check_program(program: str, arguments: Sequence[str], settings: Settings, timeout: float | None) -> None:
    if os.path.isdir(program):
        raise SettingsError("--check is not available for a program that runs on the chip: check it as a PC program")
    with tempfile.TemporaryDirectory(prefix="oclfpga-") as folder, Path(folder, "findings").open("w+b") as findings:
        settings = replace(settings, findings=Path(findings.name))
        settings.check()
        command, environment = supervisor.command_for(program, arguments), sole_device_environment(settings)
        status = status_of(supervisor.supervise(command, environment, timeout), program)
        count = len(findings.readlines())
        is_whole = os.fstat(findings.fileno()).st_nlink > 0  # a driver that cannot write the file removes it
    verdict = f"found {count or 'no'} problem{'s' * (count != 1)}" if is_whole else "lost count of the problems"
    print(f"oclfpga: --check {verdict}", file=sys.stderr)
    supervisor.exit_like(status or int(count > 0 or not is_whole))


def _run_on_chip(
    directory: Path,
    arguments: Sequence[str],
    settings: Settings,
    timeout: float | None,
    stream_in: Path | None,
    stream_out: Path | None,
) -> int | None:
    from oclfpga.runtime import on_chip

    if settings.more_devices:
        raise SettingsError("a program that runs on the chip has that one device, so give --device once")
    if settings.waves or settings.trace:
        raise SettingsError("--waves and --trace are not available for a program that runs on the chip")
    soc = replace(settings, soc_file=settings.soc_file or on_chip.soc_file(directory)).soc
    if stream_in or stream_out:
        soc = replace(soc, user_ports=True)
        if settings.device.is_hardware or not settings.device.soc_for(soc).user_ports:
            raise SettingsError(NO_STREAM_FILES)
    if stream_in and stream_out and stream_out.is_file() and stream_out.samefile(stream_in):
        raise SettingsError(f"--stream-out would overwrite the input {stream_in}")
    status = None
    try:
        with ExitStack() as files:
            source = files.enter_context(stream_in.open("rb", buffering=0)) if stream_in else None
            sink = files.enter_context(stream_out.open("wb", buffering=0)) if stream_out else None
            streams = StreamFiles(source, sink) if source or sink else None
            status = on_chip.run(directory, settings.device, soc, arguments, timeout, streams)
    finally:
        if status is None:
            settings.device.stop()
    return status


def check_writable(*outputs: Path | None) -> None:
    """Fails now for an output that cannot be written, and not after a long run."""
    for output in filter(None, outputs):
        if not output.is_fifo():  # whose reader would take this for the end
            output.open("a").close()


def status_of(supervised: int | None, program: str) -> int:
    if supervised is None:
        print(f"oclfpga: {program} ran out of time, and was stopped", file=sys.stderr)
        return TIMED_OUT
    return supervised
