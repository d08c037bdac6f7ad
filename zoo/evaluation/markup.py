"""Rendering cards and leaderboards, in which users' text stays text."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


def markdown_text(value: object) -> str:
    """One line of Markdown that shows `value` as it is: no links, images, HTML or table cells."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)", lambda mark: f"&#{ord(mark[0])};", " ".join(str(value).split()))


def render(template: str, **values: Any) -> str:
    """Fill a template. HTML is escaped everywhere; Markdown templates use the `text` filter."""
    pages = Environment(
        loader=PackageLoader("zoo.evaluation"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters["text"] = markdown_text
    pages.filters["python"] = lambda value: ascii(str(value)).replace("`", r"\x60")
    pages.filters["score"] = lambda value: f"{value:.3f}" if isinstance(value, int | float) else "–"
    return pages.get_template(template).render(**values)
