"""The page, in a real browser."""

import shutil

import pytest
from render.samples import COMMANDS, MARKUP, comparison, everywhere, failure, grouping, report, results, show
from support import require, require_module

from firstfault.model import Known


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    require_module("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result. Any error, dialog, breach of the page's policy or request fails the test."""
    pages, problems = [], []

    def visit(result, fragment="", **settings):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(show(result, "html"), encoding="utf-8")
        page = browser.new_page(offline=True, **settings)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request))
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    for page in pages:
        page.close()
    assert problems == []


def titles(page):
    return page.locator(".cause:not([hidden]) > summary .title").all_inner_texts()


def test_every_kind_of_result_loads_and_fits_a_phone(visit):
    for name in ("report", "unknown", "diff", "no groups"):
        page = visit(results()[name], viewport={"width": 380, "height": 700})
        assert page.locator("#search").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_bars_are_as_long_as_their_causes_are_large(visit):
    widths = [
        bar.bounding_box()["width"] for bar in visit(grouping((8, 4, 2, 2))).locator(".chart rect").all()
    ]
    assert [round(8 * width / widths[0]) for width in widths] == [8, 6, 2]  # the second bar is a theme
    page = visit(comparison())
    assert page.locator(".chart .count").all_text_contents()[:2] == ["before 0", "after 3"]
    assert titles(page) == [f"KeyError: 'rate{id}'" for id in (3, 4, 5, 1, 2)]


def test_search_and_filters_narrow_causes_and_jobs(visit):
    page = visit(comparison())
    page.fill("#search", "MENDED")
    assert titles(page) == ["KeyError: 'rate2'"]
    assert page.locator("#causes [role=status]").inner_text() == "1 of 5 match"
    page.fill("#search", "runner.py rate5")  # a folded frame, and a title
    assert titles(page) == ["KeyError: 'rate5'"]
    page.fill("#search", "")
    page.select_option("#state", "persisting")
    assert titles(page) == ["KeyError: 'rate1'"]
    page.select_option("#outcome", "broke")
    assert page.locator("tr.item:visible td:first-child").all_inner_texts() == ["a", "b", "c", "d"]
    page = visit([report(failure(), failure(2, category="network"), failure(3, known=Known()))])
    page.select_option("#state", "not known")
    page.select_option("#category", "exception")
    assert titles(page) == ["KeyError: 'rate1'"]


def test_it_works_by_keyboard_alone(visit):
    page = visit(grouping())
    page.keyboard.press("/")
    page.keyboard.type("rate4")
    assert titles(page) == ["KeyError: 'rate4'"]
    cause = page.locator(".cause:visible")
    folded, excerpt = cause.locator(".fold pre").first, cause.locator("mark")
    assert not folded.is_visible() and not excerpt.is_visible()
    for key in (
        "Tab",
        "Tab",
        "Tab",
        "Enter",
        "Tab",
        "Tab",
        "Enter",
    ):  # two filters, the cause, its stack, a fold
        page.keyboard.press(key)
    assert "_pytest/runner.py:341" in folded.inner_text()
    cause.get_by_text("The log's lines").press("Enter")
    assert excerpt.inner_text().split() == ["80", "KeyError:", "'rate4'"]


def test_a_link_opens_its_cause_even_past_a_filter_or_the_first_page(visit):
    page = visit(grouping([1] * 150))
    link = "#" + page.locator(".cause").last.get_attribute("id")
    assert visit(grouping([1] * 160), link).locator(f"{link} .culprit").is_visible()
    page.fill("#search", "rate99")
    page.locator(".chart a").nth(2).click()
    assert page.locator(".cause:target .culprit").is_visible()
    assert "rate4" in page.evaluate("document.activeElement.textContent")


def test_the_theme_follows_the_system_and_the_button(visit):
    def brightness(page):
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    assert brightness(visit(grouping(), color_scheme="light")) > 200
    page = visit(grouping(), color_scheme="dark")
    assert brightness(page) < 50
    page.get_by_role("button", name="Light theme").press("Enter")
    assert brightness(page) > 200


def test_it_can_be_read_without_scripts(visit):
    page = visit(grouping([1] * 102), java_script_enabled=False)
    assert page.locator(".cause:visible").count() == page.locator("tr.item:visible").count() == 102
    page.locator(".cause > summary").last.click()
    assert page.locator(".culprit").last.is_visible()
    assert not page.locator("#search").is_visible()


def test_five_thousand_logs_are_shown_a_page_at_a_time(visit):
    page = visit([report(failure(index % 700 + 1), log=f"job-{index}.log") for index in range(5_000)])
    assert len(titles(page)) == page.locator("tr.item:not([hidden])").count() == 100
    page.locator("#causes .more").click()
    assert len(titles(page)) == 600
    page.fill("#search", "job-4999.log")
    assert titles(page) == ["KeyError: 'rate100'"]
    assert page.locator("tr.item:not([hidden])").count() == 1


def test_log_text_stays_text(visit):
    text = " ".join(part for part in (MARKUP[8], *MARKUP, *COMMANDS) if part.isprintable())
    for result in everywhere(text).values():
        page = visit(result)
        assert page.locator("img, #injected, a:not([href^='#'])").count() == 0
        assert page.locator("script").count() == 1
        assert text in page.locator(".cause dd code").all_text_contents()


def test_a_cause_past_the_first_page_is_searched_and_opened_as_text(visit):
    text = "</noscript><img src=x> a&b 'c'"
    page = visit([report(*map(failure, range(1, 101)), failure(101, test=text))])
    page.fill("#search", text)
    assert titles(page) == ["KeyError: 'rate101'"]
    page.locator(".cause:visible > summary").click()
    assert page.locator(".cause:visible dd code").nth(1).inner_text() == text
    assert page.locator("img").count() == 0


def test_the_policy_stops_any_other_script(browser):
    page = browser.new_page(offline=True)
    page.set_content(
        show(grouping(), "html").replace("</main>", "</main><script>document.title = 'ran'</script>")
    )
    assert page.title().endswith("firstfault")
    page.close()
