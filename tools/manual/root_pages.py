"""A hook of MkDocs that brings the README, the changelog and the licence into the site, though they lie above docs/."""

from pathlib import Path
from typing import Any

from mkdocs.structure.files import File  # type: ignore[import-not-found, unused-ignore]

PAGES = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "LICENSE": "licence.md"}


def on_files(files: Any, config: Any) -> Any:
    root = Path(config.config_file_path).parent
    for name, page in PAGES.items():
        files.append(File.generated(config, page, content=(root / name).read_text(encoding="utf-8")))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Links are written for the repository. In the site, all pages lie in one folder."""
    for name, page in PAGES.items():
        markdown = markdown.replace(f"](../{name}", f"]({page}").replace(f"]({name}", f"]({page}")
    return markdown.replace("](docs/", "](")
