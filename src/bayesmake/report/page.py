"""report.html: one file that loads nothing and runs nothing."""

import base64
import html
import re
from pathlib import Path
from typing import NamedTuple

import jinja2

from bayesmake.report import answers, cautions, methods, rows_used, tables
from bayesmake.report.comparisons import comparison_answers
from bayesmake.report.results import AnalysisResults, Results

HERE = Path(__file__).parent


class Image(NamedTuple):
    address: str
    caption: str


def image(analysis: AnalysisResults, name: str) -> Image | None:
    """None for a figure that the analysis does not have, or that had nothing to show."""
    if name not in analysis.figure_names:
        return None
    svg = (analysis.folder / "figures" / f"{name}.svg").read_bytes()
    caption = re.search(rb"<dc:description>(.*?)</dc:description>", svg, re.DOTALL)
    if not caption:
        return None
    address = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return Image(address, html.unescape(caption[1].decode()))


def render(results: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = {"answers": answers, "cautions": cautions, "methods": methods, "tables": tables}
    return environment.get_template("page.html").render(
        results=results,
        image=image,
        comparison_answers=comparison_answers,
        rows_used=rows_used,
        **helpers,
    )
