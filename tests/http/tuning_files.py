"""Tuning files made as docs/formats.md describes them, which put the built-ins in a test's own shapes."""

import ctypes


def xxh32(text):
    data = text.encode()
    return f"{ctypes.CDLL('libxxhash.so.0').XXH32(data, ctypes.c_size_t(len(data)), 0) % 2**32:08x}"


def write_winners(cache, device, winners):
    """Each winner is a dict of an entry's fields, in their order."""
    platform = device["platform"]
    heading = (
        f"clserve tuning 1\ndevice {device['name']}\nplatform {platform['name']}, {platform['version']}\n"
        f"driver {device['driver_version']}\n"
    )
    text = heading
    for fields in winners:
        entry = " ".join(
            ["shape", *(f"{name}={value}" for name, value in fields.items()), "kernels=84adf680"]
        )
        text += f"{entry} check={xxh32(entry)}\n"
    (cache / "tuning").mkdir(parents=True, exist_ok=True)
    (cache / f"tuning/{xxh32(heading)}.txt").write_text(text)
