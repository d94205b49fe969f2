"""Finds the local files that a kernel includes."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path

Note = Callable[[Path], None]  # is told of each file just before it is read or looked for

COMMENT_OR_STRING = re.compile(r'//[^\r\n]*|/\*.*?\*/|("[^"\r\n]*")', re.DOTALL)
INCLUDE = re.compile(r'(?:^|[\r\n])[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+)[">]')
INCLUDE_FOLDER = re.compile(r'(?:^|\s)-I\s*(?:"([^"]*)"|(\S+))')


def as_text(content: bytes) -> str:
    """Only to search and to show: the daemon gets the bytes."""
    return content.decode(json.detect_encoding(content), errors="replace")


def header_path(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*(part.replace("\\", "/") for part in parts)))


def find_headers(
    source: Path, options: str, given: Mapping[str, Path | str], note: Note
) -> dict[str, Path | str]:
    """`given` and what is missing from it, by the paths under which the daemon will look for them."""
    folders = [quoted or bare for quoted, bare in INCLUDE_FOLDER.findall(options)]
    headers = dict(given)
    # Each file's own folder, there and here.
    unread: list[tuple[str, Path, Path | str]] = [("", source.parent, source)]
    for path, header in given.items():
        local = header if isinstance(header, Path) else source.parent / path
        unread.append((posixpath.dirname(path), local.parent, header))
    while unread:
        folder, local_folder, file = unread.pop()
        places = [(folder, local_folder)]
        places += [(name, top / name) for name in folders for top in (Path(), source.parent)]
        places.append(("", source.parent))
        for name in _included(as_text(file.read_bytes()) if isinstance(file, Path) else file):
            for there, here in places:
                path, local = header_path(there, name), Path(os.path.normpath(here / header_path(name)))
                if path in headers:
                    break
                note(local)
                if os.path.isfile(local):
                    headers[path] = local
                    unread.append((posixpath.dirname(path), local.parent, local))
                    break
    return headers


def _included(text: str) -> list[str]:
    code = COMMENT_OR_STRING.sub(lambda found: found[1] or " ", re.sub(r"\\\r?\n", "", text))
    return INCLUDE.findall(code)
