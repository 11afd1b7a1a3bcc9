"""Results as HTML, for notebooks."""

from __future__ import annotations

from html import escape
from typing import Any

from ._core import digits
from ._result import caveats, channel_remark, channels_by_name, number, total_remark

FIGURE = ["joules", "low", "high", "watts"]
REGIONS_SHOWN = 200


def _row(tag: str, cells: list[str]) -> str:
    """Remarks wrap, so that a narrow page does not cut off a warning."""
    styles = ["left;white-space:pre", *["right"] * (len(cells) - 2), "left"]
    return "".join(
        f'<{tag} style="padding:0.2em 0.7em;text-align:{style}">{escape(cell)}</{tag}>'
        for style, cell in zip(styles, cells)
    )


def _table(titles: list[str], rows: list[list[str]], total: list[str] | None = None) -> str:
    body = "".join(f"<tr>{_row('td', row)}</tr>" for row in rows)
    last = f"<tr>{_row('th', total)}</tr>" if total else ""
    head = f"<thead><tr>{_row('th', titles)}</tr></thead>"
    return f'<table style="margin-bottom:1em">{head}<tbody>{body}{last}</tbody></table>'


def _figure(fields: dict[str, Any]) -> list[str]:
    return [digits(number(fields[key])) for key in FIGURE]


def _region_remark(region: dict[str, Any]) -> str:
    words = caveats(region) + ["regressed"] * (region["method"] == "regressed")
    words += ["unfinished"] * bool(region["unfinished"])
    if region["charged_joules"] not in (None, region["joules"]):
        words.append(f"charged {digits(region['charged_joules'])}")
    return ", ".join(words)


def _regions(document: dict[str, Any]) -> str:
    rows = [
        [
            "    " * (len(region["path"]) - 1) + region["name"],
            f"{region['calls']:.10g}",
            digits(region["seconds"]),
            *_figure(region),
            _region_remark(region),
        ]
        for region in document["regions"][:REGIONS_SHOWN]
    ]
    for part in "idle", "unattributed":
        joules = document["charges"][f"{part}_joules"] if rows else None
        if joules is not None:
            rows.append([f"({part})", "", "", digits(joules), "", "", "", ""])
    label = "(estimated)" if document["total"]["source"] == "estimated" else ""
    return _table(["region", "calls", "seconds", *FIGURE, label], rows) if rows else ""


def summary_html(document: dict[str, Any], text: str) -> str:
    """The heading and all that follows the tables come from the text, so nothing goes unsaid."""
    heading, _, *rest = text.strip("\n").split("\n\n")
    if document["regions"]:
        rest[0] = rest[0].splitlines()[-1] if len(document["regions"]) > REGIONS_SHOWN else ""
    rows = [
        [name, *_figure(channel), channel_remark(channel)]
        for name, channel in channels_by_name(document).items()
    ]
    total = ["total", *_figure(document["total"]), total_remark(document["total"])]
    channels = _table(["channel", *FIGURE, "source"], rows, total)
    lines = "<br>".join(escape(line.strip()) for part in rest for line in part.splitlines())
    # Jupyter would read dollar signs in users' names as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(heading)}</p>'
        f"{channels}{_regions(document)}<p><small>{lines}</small></p></div>"
    )
