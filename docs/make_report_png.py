"""Remakes report.png from the project's examples. It needs Playwright, and Chromium on PATH."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from firstfault import analyze
from firstfault.render import Options, render
from firstfault.runs.grouping import group_reports

DOCS = Path(__file__).resolve().parent
FORMATS = ("asan", "julia", "pytest", "python", "torchrun", "ubsan", "valgrind")
SHOWN = "heap-use-after-free"

os.chdir(DOCS.parent / "tests" / "examples")
reports = [analyze(log) for name in FORMATS for log in sorted(Path(name).glob("*.log"))]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 800}, color_scheme="light", offline=True)
    page.set_content(render(group_reports(reports), Options(format="html")))
    page.fill("#search", SHOWN)
    cause = page.locator(".cause:visible").first
    cause.evaluate("cause => cause.open = true")
    box = cause.bounding_box()
    clip = {"x": 0, "y": 0, "width": 1100, "height": box["y"] + box["height"] + 7}
    page.screenshot(path=DOCS / "report.png", full_page=True, clip=clip)
