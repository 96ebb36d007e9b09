"""Build the plugin's ZIP (`zip FOLDER`), or copy the plugin to a QGIS profile (`install NAME`)."""

from __future__ import annotations

import configparser
import os
import shutil
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FILES = ("__init__.py", "plugin.py", "metadata.txt", "requirements.txt", "LICENSE", "README.md")
FOLDERS = ("core", "processing_provider", "ui", "resources", "i18n")
#: For publication, these are taken from the environment variables of the same names in capitals.
LINKS = ("repository", "tracker", "homepage", "email")


def shipped() -> list[Path]:
    inside = (path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*")))
    found = [path for path in inside if path.is_file() and "__pycache__" not in path.parts]
    return [*map(Path, FILES), *(path.relative_to(ROOT) for path in found)]


def build_zip(folder: Path) -> None:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"geoholdout-{metadata['general']['version']}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in shipped():
            if path.name != "metadata.txt":
                archive.write(ROOT / path, "geoholdout" / path)
        links = [
            f"{key}={os.environ[key.upper()]}\n" for key in LINKS if os.environ.get(key.upper())
        ]
        text = (ROOT / "metadata.txt").read_text(encoding="utf-8")
        archive.writestr("geoholdout/metadata.txt", text + "".join(links))
    print(target)


def settings_folders() -> list[Path]:
    """Where QGIS keeps its profiles: one folder per major version that has been run."""
    if "QGIS_CUSTOM_CONFIG_PATH" in os.environ:
        return [Path(os.environ["QGIS_CUSTOM_CONFIG_PATH"])]
    home = Path.home()
    data = {
        "win32": Path(os.environ.get("APPDATA", home)),
        "darwin": home / "Library" / "Application Support",
    }.get(sys.platform, Path(os.environ.get("XDG_DATA_HOME", home / ".local" / "share")))
    return sorted(data.glob("QGIS/QGIS[34]")) or [data / "QGIS" / "QGIS3"]


def install(profile: str) -> None:
    for settings in settings_folders():
        target = settings / "profiles" / profile / "python" / "plugins" / "geoholdout"
        if target.is_symlink() or (target / ".git").exists():
            sys.exit(f"{target} is a checkout or a link, so it is left alone. Move it away first.")
        if target.exists():
            shutil.rmtree(target)
        for path in shipped():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / path, target / path)
        print(f"Installed in {target}")
    # Debian's qgis_process wrapper passes an option that the program rejects.
    program = "qgis_process.bin" if shutil.which("qgis_process.bin") else "qgis_process"
    print(f"Enable it in QGIS's plugin manager, or run: {program} plugins enable geoholdout")


if __name__ == "__main__":
    action, argument = sys.argv[1:]
    if action == "zip":
        build_zip(Path(argument))
    else:
        install(argument)
