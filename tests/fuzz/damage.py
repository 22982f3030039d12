"""Random changes to bytes, and to the values in TOML and JSON, which get past the syntax."""

import json

_PIECES = [b"", b"\0", b"\xff", b"\xef\xbb\xbf", *(bytes([byte]) for byte in b"\r\n\"'\\#=[]{}.,:-e09")]
_NUMBERS = [0, 1, -1, 2, 3, 16, 100, 255, 1024, 4096, 1 << 16, 1 << 20, 1 << 30, (1 << 32) - 1, 1 << 32, 1 << 64]
_TEXTS = ["", "x", "a b", "é€", "\0", "\n", "$(x)", '"', "..", "../x", "x/", ".", "x" * 5000]
_EXTREMES = ["0x" + "f" * 5000, "9" * 5000, "[" * 5000 + "]" * 5000]
_TOML = [*map(json.dumps, [*_NUMBERS, *_TEXTS, True, False, [], [[]], ["A1"], 0.5]), "{}", "nan", "inf", "1979-05-27"]
_JSON = [*_NUMBERS, *_TEXTS, "\ud800", None, True, False, [], [0], [""], {}, {"x": 0}, 0.5, float("nan")]


def in_bytes(data, chooser):
    data = bytearray(data)
    for _ in range(chooser.choice((1, 1, 1, 2, 8))):
        at, length = chooser.randrange(len(data) + 1), chooser.choice((0, 1, 1, 1, 4, 40, len(data)))
        flipped = bytes(byte ^ 1 << chooser.randrange(8) for byte in data[at : at + min(length, 4)])
        data[at : at + length] = chooser.choice((flipped, flipped, data[at : at + length] * 2, chooser.choice(_PIECES)))
    return bytes(data)


def in_toml(text, chooser):
    if chooser.random() < 0.3:
        return in_bytes(text.encode(), chooser)
    lines = text.splitlines()
    for _ in range(chooser.choice((1, 1, 2, 3))):
        at = chooser.randrange(len(lines))
        key, _, old = lines[at].partition("=")
        values = chooser.choice([_TOML] * 9 + [_EXTREMES])
        if old.strip().isdigit() and len(old) < 20 and chooser.random() < 0.6:
            values = _near(int(old))
        changed = f"{key.strip('[]')} = {chooser.choice(values)}"
        lines[at] = chooser.choice([changed] * 8 + ["", chooser.choice(lines)])
    return "\n".join(lines).encode()


def in_json(data, chooser):
    if chooser.random() < 0.15:
        return in_bytes(data, chooser)
    root = [json.loads(data)]
    for _ in range(chooser.choice((1, 1, 2))):
        holder, key = chooser.choice(list(_places(root)))
        old, roll = holder[key], chooser.random()
        if roll < 0.1 and holder is not root:
            del holder[key]
        elif roll < 0.5 and type(old) is int:
            holder[key] = chooser.choice(_near(old))
        elif roll < 0.5 and type(old) is str:
            holder[key] = in_bytes(old.encode(errors="replace"), chooser).decode("latin-1")
        else:
            holder[key] = json.loads(json.dumps(chooser.choice(_JSON)))  # a copy, which the next change may alter
    return json.dumps(root[0]).encode()


def _near(number):
    return [number + 1, number - 1, number * 2, number // 2, number * 8, number // 8]


def _places(holder):
    """Of a long list or table, only the start."""
    for key in list(holder)[:20] if isinstance(holder, dict) else range(min(len(holder), 4)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
