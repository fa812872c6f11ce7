"""Writes a section's results into docs/performance.md."""

import re
import shutil
from pathlib import Path

from report import Report, summary

DOCS = Path(__file__).parent.parent / "docs"
PAGE = "performance.md"


def names(words: str) -> bool:
    return words in (DOCS / PAGE).read_text()


def split(page: str, section: str) -> list[str]:
    """What stands before, between and after the section's two marks."""
    parts = page.split(f"<!-- {section} -->\n")
    if len(parts) != 3:
        raise ValueError(f"{PAGE} needs two lines <!-- {section} -->")
    return parts


def with_text(page: str, section: str, text: str) -> str:
    before, _, after = split(page, section)
    return f"<!-- {section} -->\n".join([before, text.rstrip() + "\n", after])


def with_headlines(page: str, section: str, report: Report) -> str:
    """Each row of the opening table ends with a hidden note of the section that wrote it. The rows
    keep the order of the sections."""
    title, rule, *new = summary(report.headlines).splitlines()
    rows = [(f"{row.removesuffix('|')}<!-- {section} --> |", section) for row in new]
    old = re.findall(r"(?m)^(.*<!-- (\w+) --> \|)$", split(page, "summary")[1])
    rows += [(row, author) for row, author in old if author != section]
    rows.sort(key=lambda row: page.index(f"<!-- {row[1]} -->\n"))
    return with_text(page, "summary", "\n".join([title, rule, *(row for row, _ in rows)]))


def publish(docs: Path, section: str, report: Report) -> None:
    for picture in report.pictures:
        shutil.copy(picture, docs)
    if report.text:
        page = with_text((docs / PAGE).read_text(), section, report.text)
        (docs / PAGE).write_text(with_headlines(page, section, report))
