"""The keys of boards on a network, one for each address, in the user's own configuration folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from platformdirs import user_config_path

from oclfpga.hw.boards.datagrams import KEY_BYTES
from oclfpga.hw.boards.description import BoardError
from oclfpga.support.stored import Invalid, like, parse_toml, read_text, require, restored

FILE_VERSION = 1


@dataclass(frozen=True)
class _File:
    key: Annotated[str, like(f"[0-9a-f]{{{2 * KEY_BYTES}}}", "0123456789abcdef")]


def key_file(address: str) -> Path:
    return user_config_path("oclfpga") / "keys" / f"{address}.toml"


def read_key(address: str) -> bytes:
    try:
        values = parse_toml(read_text(key_file(address)))
        version = values.pop("version", None)
        require(version == FILE_VERSION, f"version is {version!r}, and this oclfpga reads version {FILE_VERSION}")
        return bytes.fromhex(restored(_File, values).key)
    except Invalid as error:
        raise BoardError(f"{key_file(address)}: {error}") from None


def ensure_key(address: str) -> bytes:
    """Returns the address's key, made at random if it has none. None is ever replaced, since a board may need it."""
    file = key_file(address)
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:  # which only its owner can read
            print(f'version = {FILE_VERSION}\nkey = "{secrets.token_hex(KEY_BYTES)}"', file=draft, flush=True)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):  # another process was quicker
                os.link(draft.name, file)
    return read_key(address)
