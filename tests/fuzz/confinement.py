"""Trials in a child process, under a cap on time and memory."""

import multiprocessing
import resource
import signal
import traceback

SILENT_SECONDS = 600  # a hang that uses no processor time
MEMORY_BYTES = 2 << 30


def _work(function, items, seconds, pipe):
    """The timer's signal ends the process."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for item in items:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            pipe.send((function(item), None))
        except Exception:
            pipe.send((None, traceback.format_exc(-4)))


def confined(function, items, seconds):
    """Each item with its result and its failure, from a child process that is replaced if it dies."""
    items = list(items)
    while items:
        ours, theirs = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=_work, args=(function, items, seconds, theirs))
        child.start()
        theirs.close()
        try:
            while items and ours.poll(SILENT_SECONDS):
                answer = ours.recv()
                yield items.pop(0), *answer
        except EOFError:
            child.join()
        finally:
            child.kill()
            child.join()
        if items:
            yield items.pop(0), None, f"it hung or crashed: exit code {child.exitcode}\n"
