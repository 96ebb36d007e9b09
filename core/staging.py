"""Files that appear whole or not at all: written in a hidden folder, then moved into place."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
import tempfile
from pathlib import Path

from .errors import InputError

#: What other programs keep beside a file, and would apply to its successor.
_SIDECARS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_BESIDE_SHAPEFILES = (".dbf", ".shx", ".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")


class Staging:
    """The output files of one run, as drafts until `commit`. Call `discard` at the end, always."""

    def __init__(self) -> None:
        #: For each output folder, the hidden folder that holds its drafts.
        self._drafts: dict[Path, Path] = {}
        #: The folders that `discard` removes: always, and unless the run was committed.
        self._scratch: list[Path] = []
        self._new: list[Path] = []

    def new_folder(self, prefix: str, among: Path) -> Path:
        """Return a new folder inside `among`, which stays only if the run succeeds."""
        self._new.append(Path(tempfile.mkdtemp(prefix=prefix, dir=among)))
        return self._new[-1]

    def draft(self, path: Path) -> Path:
        """Return where to write what is to become `path`. Files beside the draft move with it."""
        path = path.resolve()
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        if path.parent not in self._drafts:
            self._drafts[path.parent] = self.scratch(path)
        return self._drafts[path.parent] / path.name

    def draft_folder(self, folder: Path) -> Path:
        """Return the folder in which to write files for `folder`, which need not exist yet."""
        folder = folder.resolve()
        if folder not in self._drafts:
            existing = next(path for path in (folder, *folder.parents) if path.exists())
            self._drafts[folder] = self.scratch(existing / folder.name)
        return self._drafts[folder]

    def scratch(self, beside: Path) -> Path:
        """Return an empty hidden folder next to a path, which is removed when the run ends.

        It has its parent's rights. On Windows, files would keep a temporary folder's private ones.
        """
        folder = beside.parent / f".geoholdout-{secrets.token_hex(4)}"
        try:
            folder.mkdir()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(beside)) from None
        self._scratch.append(folder)
        return folder

    def replaced(self) -> list[Path]:
        """Return the paths that the drafts so far will take."""
        return [
            folder / draft.name
            for folder, drafts in self._drafts.items()
            for draft in drafts.iterdir()
        ]

    def commit(self) -> None:
        """Move every draft into place. If one cannot be moved, all earlier files come back."""
        moves: list[tuple[Path, Path]] = []
        for folder, drafts in self._drafts.items():
            new = sorted(drafts.iterdir())
            backup = self.scratch(drafts)
            old = {file for draft in new for file in _with_sidecars(folder / draft.name)}
            moves += [(path, backup / path.name) for path in sorted(old) if path.is_file()]
            moves += [(draft, folder / draft.name) for draft in new]
        for done, (source, target) in enumerate(moves):
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
            except OSError:
                for origin, destination in reversed(moves[:done]):
                    destination.replace(origin)
                raise
        self._new.clear()

    def discard(self) -> None:
        """Remove the hidden folders, and the new folders too if nothing was committed."""
        for folder in self._scratch + self._new:
            shutil.rmtree(folder, ignore_errors=True)

    def named(self, path: str | None) -> str:
        """Return the path that a draft was meant for, for a message. Others stay as they are."""
        destinations = {drafts: folder for folder, drafts in self._drafts.items()}
        draft = Path(path or "")
        if draft.parent in destinations:
            return str(destinations[draft.parent] / draft.name)
        return path or ""


def check_replaceable(path: Path) -> None:
    """Refuse a path whose file, or one of its sidecar files, is open in a program.

    The test is to move each onto itself, which Windows allows for no open file.
    """
    for file in filter(Path.is_file, _with_sidecars(path)):
        try:
            file.replace(file)
        except PermissionError:
            raise InputError(
                "{file} is open in QGIS or another program, so it cannot be replaced. Remove its "
                "layer from the project, or choose another file.",
                file=file.name,
            ) from None


def _with_sidecars(path: Path) -> list[Path]:
    endings = _BESIDE_SHAPEFILES if path.suffix.lower() == ".shp" else ()
    sidecars = [path.with_name(path.name + ending) for ending in _SIDECARS]
    return [path, *sidecars, *map(path.with_suffix, endings)]
