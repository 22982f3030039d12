import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from oclfpga.support import cache
from oclfpga.support.cache import cached, cached_executable, key_of

DAMAGE = [lambda data: data[:-1], lambda data: b"!" + data[1:], lambda _: b""]
SCRIPT = b"#!/bin/sh\nexit 7\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "oclfpga" / "build"


def test_an_entry_is_made_once():
    assert cached(key_of("a"), lambda: b"first") == b"first"
    assert cached(key_of("a"), lambda: b"second") == b"first"


def test_keys_tell_where_parts_end():
    assert key_of("ab", "c") != key_of("a", "bc")


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_made_again(folder, damage):
    cached("a1", lambda: b"first")
    entry = folder / "a" / "a1"
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached("a1", lambda: b"second") == b"second"
    assert cached("a1", lambda: b"third") == b"second"


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_executable_is_made_again(damage):
    path = cached_executable("testbenches", "t", lambda: SCRIPT)
    path.write_bytes(damage(path.read_bytes()))
    assert cached_executable("testbenches", "t", lambda: SCRIPT) == path
    assert subprocess.run([cached_executable("testbenches", "t", pytest.fail)]).returncode == 7


def test_the_least_recently_used_entries_go(folder, monkeypatch):
    monkeypatch.setitem(cache.LIMIT_BYTES, "build", 16 * 3500)
    for age, key in enumerate(["a3", "a2", "a1"]):
        cached(key, lambda: bytes(1000))
        os.utime(folder / "a" / key, (100 - age, 100 - age))
    cached("a1", bytes)
    cached("a4", lambda: bytes(1000))
    assert cached("a5", lambda: bytes(3500)) == bytes(3500)
    assert sorted(os.listdir(folder / "a")) == ["a1", "a3", "a4"]


def test_few_small_entries_look_through_their_folder_and_it_stays_near_its_limit(folder, monkeypatch):
    monkeypatch.setitem(cache.LIMIT_BYTES, "build", 16 * 50_000)
    looks, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: looks.append(path) or scandir(path))
    for number in range(1000):
        cached(f"a{number}", lambda: bytes(100 - 32))
    assert len(looks) < 100
    assert 500 <= len(os.listdir(folder / "a")) < 550


@pytest.mark.parametrize("kind", ["simulators", "testbenches", "icd"])
def test_executables_stay_within_their_limit(folder, monkeypatch, kind):
    monkeypatch.setitem(cache.LIMIT_BYTES, kind, 3500)
    for number in range(40):
        assert cached_executable(kind, str(number), lambda: bytes(1000)).exists()
    sizes = [path.stat().st_size for path in folder.with_name(kind).iterdir()]
    assert sum(sizes) <= 3500 and len(sizes) <= 3 + 16


def test_a_cache_that_cannot_be_written_fails_no_build(folder):
    folder.parent.write_text("a file, where a folder should be")
    assert cached("a1", lambda: b"made") == cached("a1", lambda: b"made", slow=True) == b"made"
    assert subprocess.run([cached_executable("icd", "t", lambda: SCRIPT)]).returncode == 7


def test_a_kill_before_the_rename_leaves_no_entry_and_no_lock():
    script = """
import os
from oclfpga.support.cache import cached
os.replace = lambda *_: os.kill(os.getpid(), 9)
cached("a1", lambda: b"first", slow=True)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert cached("a1", lambda: b"second", slow=True) == b"second"


def test_one_of_many_makes_a_slow_entry():
    made, together = [], threading.Barrier(8)

    def ask(number):
        together.wait()
        return cached("a1", lambda: made.append(number) or bytes(1 << 20), slow=True)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(ask, range(8))) == {bytes(1 << 20)}
    assert len(made) == 1
