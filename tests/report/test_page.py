"""The report in a real browser."""

import os
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright
from support.study import normal, table

HOSTILE = ["<script>alert(1)</script>", "$x^$", "=1+1", "鶴と亀", "a very long label " * 6 + "ends"]
# Each text of an SVG that leaves its figure, or runs into another.
CLIPPED_OR_OVERLAPPING = """() => {
  const page = document.documentElement.getBoundingClientRect();
  const texts = [...document.querySelectorAll("text")];
  const boxes = texts.map(text => text.getBoundingClientRect());
  const outside = a =>
    a.left < page.left || a.right > page.right || a.top < page.top || a.bottom > page.bottom;
  const meet = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  const isFaulty = (a, i) => outside(a) || boxes.slice(0, i).some(b => meet(a, b));
  return texts.filter((_, i) => isFaulty(boxes[i], i)).map(text => text.textContent);
}"""


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def build_hostile(study):
    study.write(
        "y.csv", table(**{"g": HOSTILE * 4, "甲羅 $": [1e9 + i * i % 7 for i in range(20)]})
    )
    keys = {"title": "蟹 <b>$5 & up</b>", "unit": "<i>$", "by": "g", "contrasts": "pairs"}
    study.configure(
        {"a": normal(column="甲羅 $", **keys), "b": normal(column="甲羅 $")}, title="</title>題"
    )
    study.run("all", *(f"results/a/figures/groups.{kind}" for kind in ("png", "pdf")))


@pytest.fixture
def hostile(once):
    return once("hostile", build_hostile)


def opened(browser, study, width=1280):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("dialog", "pageerror", "console"):
        page.on(event, lambda happening: events.append(happening))
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or events.append(request),
    )
    page.goto((study.results / "report.html").as_uri())
    assert events == []
    return page


def test_the_first_screen_has_every_answer_and_its_caution(browser, shipped):
    page = opened(browser, shipped)
    for words in (
        "about 31.28 mm",
        "mostly the prior's doing",
        "about 31.91 mm",
        "56 cranes and 40 turtles",
    ):
        box = page.locator("#answers").get_by_text(words).first.bounding_box()
        assert box["y"] + box["height"] < 800
    assert (shipped.results / "report.html").stat().st_size < 3e6


def test_every_figure_loads_with_a_caption_and_every_link_has_a_target(browser, shipped):
    page = opened(browser, shipped)
    images = page.eval_on_selector_all("figure img", "all => all.map(i => [i.naturalWidth, i.alt])")
    assert len(images) == len(list(shipped.results.glob("*/figures/*.svg")))
    assert all(width > 0 and len(alt) > 20 for width, alt in images)
    assert page.eval_on_selector_all("a", "all => all.every(a => document.querySelector(a.hash))")


@pytest.mark.parametrize("name", ["shipped", "hostile"])
def test_it_fits_a_phone_and_prints_its_folded_parts(browser, request, name):
    page = opened(browser, request.getfixturevalue(name), width=375)
    folded = page.get_by_text("Every check, the most urgent first").first
    assert not folded.is_visible()
    page.emulate_media(media="print")
    assert folded.evaluate("caption => caption.checkVisibility()")
    page.emulate_media(media="screen")
    page.eval_on_selector_all("details", "all => all.forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("name", ["shipped", "hostile"])
def test_no_label_is_clipped_or_overlaps(browser, request, name):
    page, faults = browser.new_page(), {}
    for figure in request.getfixturevalue(name).results.glob("*/figures/*.svg"):
        page.goto(figure.as_uri())
        if found := page.evaluate(CLIPPED_OR_OVERLAPPING):
            faults[f"{figure.parts[-3]}/{figure.name}"] = found
    assert faults == {}


def test_users_text_stays_text(browser, hostile):
    page = opened(browser, hostile)
    assert page.title() == "</title>題"
    assert page.locator("script, h2 b, td i").count() == 0
    assert all(label in page.text_content("main") for label in [*HOSTILE, "蟹 <b>$5 & up</b>"])
    svg = ElementTree.parse(hostile.results / "a/figures/groups.svg")
    assert set(HOSTILE[:4]) <= {text.text for text in svg.findall(".//{*}text")}
    assert hostile.rows("a/summary", group="'=1+1")


def test_japanese_has_glyphs_in_every_format(hostile):
    assert not any(
        "Glyph" in log.read_text() for log in hostile.folder.glob("logs/*/figures/*.log")
    )
    assert b"IPAexGothic" in (hostile.results / "a/figures/groups.pdf").read_bytes()
