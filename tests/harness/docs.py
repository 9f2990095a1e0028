"""The pages of the manual."""
import re

from .paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each is a page's name, a language and a text.
BLOCKS = [(page.name, *match.groups()) for page in PAGES
          for match in re.finditer(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)]


def example_test(text, **names):
    exec(text, names)
    (function,) = (value for name, value in names.items() if name.startswith("test_"))
    return function


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(pages):
    def is_broken(page, path, anchor):
        target = page.parent / path if path else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    return [f"{page.name}: {path}#{anchor}" for page in pages
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
            if is_broken(page, path, anchor)]
