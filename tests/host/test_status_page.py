"""The status page in headless Chromium and as text. Hosts with a PMU are simulated."""
import html
import json
import re

import pytest

from harness import BINARY, run

HOSTILE = '</td><script>document.title="run"</script><img src=x onerror=alert(1)>&amp;\x1b[2J'
CONFIG = json.dumps({"groups": [{"name": HOSTILE, "events": [{"name": HOSTILE, "event": "cs"},
                                                             {"name": HOSTILE + "!", "event": "nowhere/x/"}]}]})
SHOWN = HOSTILE.replace("\x1b", "\ufffd1b")


def simulated(form, cpu, n_cpus, config=""):
    return run(BINARY.parent / "tests/tools/simulated_status", form, cpu, n_cpus, config).stdout


def browse(tmp_path, url):
    """The document as Chromium has built it. It can reach no name, and no address but loopback."""
    return run("chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/profile",
               "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
               "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--allow-file-access-from-files",
               "--window-size=1920,1080", "--dump-dom", url).stdout


def test_a_hostile_name_stays_text_in_a_browser(start_daemon, tmp_path):
    document = browse(tmp_path, f"http://127.0.0.1:{start_daemon(CONFIG).port}/")
    assert "<title>pmustatd</title>" in document
    assert not re.search(r"<(script|img)|(src|href)=\"(https?:)?//|url\(", document)
    assert html.unescape(document).count(SHOWN) >= 2


def test_curl_gets_text_with_reasons_and_fixes_and_no_escape_codes(start_daemon):
    response = start_daemon(CONFIG).get("/", {"Accept": "*/*"})
    text = response.body.decode()
    assert response.headers["Content-Type"].startswith("text/plain") and "\x1b" not in text
    assert re.search(re.escape(SHOWN) + r"!: \w+: .*nowhere.*\n    \w.*\. \w.*\.\n", text)
    assert re.search(r"^system +100% +4$", text, re.MULTILINE)


@pytest.mark.parametrize("n_cpus", [4, 256])
def test_every_cpu_has_its_bars_and_the_page_fits_the_screen(tmp_path, n_cpus):
    (tmp_path / "page.html").write_text(simulated("html", "sapphirerapids", n_cpus))
    (tmp_path / "frame.html").write_text("""<iframe src=page.html width=1900 height=1000 onload='
        const page = contentDocument, root = page.documentElement;
        const rows = [...page.querySelectorAll("#rows tr:has(td)")].map(row => [
            row.cells[0].textContent,
            [...row.querySelectorAll(".stack i")].reduce((sum, part) => sum + part.getBoundingClientRect().width, 0)
                / row.querySelector(".stack").getBoundingClientRect().width]);
        document.write("<pre>" + JSON.stringify([root.scrollWidth, root.scrollHeight, rows]) + "</pre>")'></iframe>""")
    width, height, rows = json.loads(re.search("<pre>(.*)</pre>", browse(tmp_path, tmp_path / "frame.html"))[1])
    assert width <= 1900 and height <= 2000
    assert rows == [[str(cpu), pytest.approx(0 if cpu % 13 == 3 else 1, abs=0.01)] for cpu in range(n_cpus)]


def test_the_text_table_is_aligned_and_shows_what_is_absent_as_a_dash():
    header, *rows = simulated("text", "alderlake", 4).split("\n\n")[-1].splitlines()[:-1]
    assert header.split() == "cpu IPC FLOPS retiring bad speculation frontend backend".split()
    assert [row.split()[:2] for row in rows] == [["0", "cpu_core"], ["1", "cpu_core"], ["2", "cpu_atom"],
                                                 ["3", "cpu_atom"]]
    end = header.index("FLOPS") + len("FLOPS")
    assert [row[end - 1] for row in rows[::2]] == ["G", "-"]
    assert rows[0][len(header) - 1] == "%" and rows[3].split()[2:] == ["-"] * 6
