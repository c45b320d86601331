import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from support.tools import require_tool
from workledger.client import Refused, TaskId

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "<img src=x onerror=document.title='spoiled'><b>"
VIEWS = ("overview", "attention", "work", "sharing", "graph", "paths", "gaps", "refusals", "timeline")

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox-esr", marks=pytest.mark.long)])
def browser(request):
    program = require_tool(request.param)
    with sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        else:  # this channel drives an unpatched Firefox, by WebDriver BiDi
            browser = playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        with browser:
            yield browser


@pytest.fixture(scope="module")
def board(served, tmp_path_factory):
    """Markup stands wherever a user's text can."""
    project, url = served
    ledger, task = project.api(f"ada {MARKUP}"), tmp_path_factory.mktemp("task") / "task.toml"
    task.write_text(f'objective = "Pay {MARKUP}"\nkey_results = [{{id = "KR1", description = "Fees {MARKUP}"}}]')
    project.api().start_run(task, TaskId.from_task(task))
    body = f"# Plan\n{MARKUP} [a](javascript:alert(1))\n```\n</pre>{MARKUP}\n```"
    ledger.propose(f"Fees {MARKUP}", paths=[f"src/{MARKUP}"], key_results=["KR1"], body=body, take=True)
    ledger.propose("Receipts " + "x" * 500, paths=["y" * 200], key_results=["KR1"], after=["P1"], needs=["work:<b>"])
    ledger.note("P1", f"Note {MARKUP}")
    ledger.report_gap(f"Leak {MARKUP}", body=body)
    with pytest.raises(Refused):
        ledger.propose(f"Again {MARKUP}", paths=["src"], key_results=["KR1"])
    ledger.propose("Parser", paths=["parser"], key_results=["KR1"], max_attempts=1, take=True)
    ledger.fail("P3", reason=MARKUP)
    ledger.withdraw(ledger.propose("Lexer", paths=["lexer"], key_results=["KR1"])["id"])
    project.commit({"limits.py": "DAYS = 30\n"})
    for name in ("cy", "di"):
        tree = project.worktree(name, "main")
        terms = {"paths": ["limits.py"], "key_results": ["KR1"], "share": True, "take": True}
        tree.api(name).propose(f"Limits of {name}", **terms)
        tree.write({"limits.py": f"DAYS = '{name} {MARKUP}'\n"})
    issues = ({"id": f"bd-{n}", "title": f"Chore {n}", "priority": 3, "labels": [f"team-{n % 2}"]} for n in range(110))
    (backlog := task.with_name("issues.jsonl")).write_text("\n".join(map(json.dumps, issues)))
    project.api().import_beads(backlog)
    return project, url


@pytest.fixture
def page(browser, board):
    """It fails the test on any fault in the page, and on any request that leaves the board."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(board[1]) or faults.append(request.url))
        page.set_default_timeout(60_000)
        page.goto(board[1])
        yield page
        assert faults == []


def visit(page, name):
    page.locator("#tabs a", has_text=name).click()
    expect(page.locator("main")).to_have_attribute("data-view", name)


@pytest.mark.parametrize("width", [1280, 380])
def test_every_view_shows_text_as_text_and_fits(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    cut_off = "all => all.filter((it) => it.getBoundingClientRect().right > innerWidth).length"
    for name in VIEWS:
        visit(page, name)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".column, .command, .row").evaluate_all(cut_off) == 0
    visit(page, "overview")
    row = page.locator("section", has=page.get_by_role("heading", name="In progress")).locator(".row").first
    expect(row.locator(".agent bdi")).to_be_visible()
    assert row.bounding_box()["y"] < 800
    is_dark = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]) < 128"
    before = page.evaluate(is_dark)
    page.click("#theme")
    assert page.evaluate(is_dark) != before


def test_stuck_work_and_conflicts_say_what_to_do(page):
    stuck = page.locator(".wanted", has_text="Parser")
    stuck.get_by_role("button", name="Copy workledger retry P3").click()
    expect(stuck.locator("[data-said]")).to_have_count(1)
    page.locator("#search").focus()
    page.keyboard.press("Control+v")
    expect(page.locator("#search")).to_have_value("workledger retry P3")
    page.fill("#search", "limits.py")
    visit(page, "sharing")
    expect(page.locator(".conflict pre")).to_have_text([f"DAYS = '{name} {MARKUP}'" for name in ("cy", "di")])
    expect(page.locator(".shared .row .branch")).to_have_text(["cy", "di"])


def test_one_search_is_kept_from_view_to_view(page):
    page.fill("#search", "parser/grammar/rules.py")
    expect(page.locator("main .notice")).to_contain_text("is held")
    visit(page, "work")
    expect(page.locator("#search")).to_have_value("parser/grammar/rules.py")
    expect(page.locator(".card .id")).to_have_text(["P3"])
    expect(page.locator("#tabs a", has_text="gaps")).to_have_text("gaps0")


def test_paging_by_keyboard_keeps_the_focus_in_sight(page):
    visit(page, "gaps")
    following = page.get_by_role("link", name="Next")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.rel") == "next":
            break
    page.keyboard.press("Enter")
    expect(page.locator(".pager").first).to_contain_text("51\N{EN DASH}100")
    following.last.click()
    expect(page.locator(".pager").first).to_contain_text("101\N{EN DASH}")
    expect(following.first).to_be_focused()
    page.get_by_role("link", name="team-1").click()
    expect(page.locator(".pager").first).to_contain_text("1\N{EN DASH}50 of 55")
    page.locator("tbody a").nth(10).focus()
    page.evaluate("scrollBy(0, document.activeElement.getBoundingClientRect().top - 40)")
    page.keyboard.press("Shift+Tab")
    assert page.locator(":focus").bounding_box()["y"] >= page.locator("header").bounding_box()["height"]


def test_back_does_not_reopen_closed_details(page):
    visit(page, "work")
    details = page.locator("dialog")
    for close in (lambda: page.keyboard.press("Escape"), details.get_by_role("button", name="Close").click):
        page.locator(".card", has_text="Receipts").click()
        details.get_by_role("link", name="P1").first.click()
        expect(details.locator("h2")).to_contain_text("Fees")
        close()
        expect(details).to_be_hidden()
        page.wait_for_function("() => location.hash === '#view=work'")
    page.evaluate("history.back()")
    expect(page.locator("main")).to_have_attribute("data-view", "overview")
    expect(details).to_be_hidden()


# The page asks to wait for what follows an event only once it has dealt with that event.
NOTE_WHAT_IS_SEEN = """() => {
    const fetchAsUsual = fetch;
    window.fetch = (url, options) => {
        window.seen = Number(url.match(/since=(\\d+)/)?.[1] ?? window.seen);
        return fetchAsUsual(url, options);
    };
}"""


def test_a_click_and_the_focus_outlast_a_write(page, board):
    ledger = board[0].api("eve")
    terms = {"paths": [f"tax/{ledger.list()['total']}"], "key_results": ["KR1"]}
    id = ledger.propose(f"Tax in {terms['paths']}", **terms)["id"]
    visit(page, "work")
    card = page.locator(f".card:has(.id:text-is('{id}'))")
    card.focus()
    ledger.take(id)
    expect(page.locator("[aria-label=building]").locator(card)).to_be_focused()

    page.evaluate(NOTE_WHAT_IS_SEEN)
    card.hover()
    page.mouse.down()
    ledger.release(id)
    written = ledger.log(limit=1)["items"][-1]["number"]
    page.wait_for_function("number => window.seen >= number", arg=written)
    page.mouse.up()
    expect(page.locator("dialog .meta .id")).to_have_text(id)
    ledger.withdraw(id)


def test_a_proposal_opens_with_its_bodies_and_history(page):
    page.locator(".wanted a.title", has_text="Receipts").click()
    details = page.locator("dialog")
    expect(details).to_contain_text("It comes after P1, which is building")
    details.get_by_role("link", name="P1").first.click()
    for text in (f"Note {MARKUP}", f"</pre>{MARKUP}", "[a](javascript:alert(1))", "took it"):
        expect(details).to_contain_text(text)
    assert details.locator("img, b, a:not([href^='#'])").count() == 0
    page.evaluate("history.back()")
    details.get_by_role("link", name="See its dependencies").click()
    expect(page.locator(".node[aria-current]")).to_contain_text("P2")
    expect(page.locator(".edge")).to_have_count(2)
    page.fill("#search", "")
    visit(page, "gaps")
    page.get_by_role("link", name="Leak").click()
    expect(details).to_contain_text(f"</pre>{MARKUP}")
    page.keyboard.press("Escape")
    expect(details).to_be_hidden()


def test_it_follows_the_ledger_through_a_restart_while_a_search_is_typed(page, board, browser):
    ledger, word = board[0].api("bob"), f"refunds{browser.browser_type.name}"
    visit(page, "work")
    page.fill("#search", word)
    expect(page.locator("main")).to_contain_text("Nothing matches")
    ledger.stop_daemon()
    id = ledger.propose(word, paths=[word], key_results=["KR1"])["id"]
    expect(page.locator("[aria-label=ready] .card")).to_contain_text(word)
    ledger.take(id, lease="1h")
    expect(page.locator("[aria-label=building] .card")).to_contain_text(word)
    expect(page.locator("#search")).to_be_focused()
    ledger.withdraw(id)


def test_it_says_when_the_board_has_stopped_even_over_open_details(browser, board, serve):
    with serve(board[0], "--no-open") as (process, url), browser.new_page() as page:
        page.set_viewport_size({"width": 380, "height": 800})
        page.goto(f"{url}#open=P1")
        expect(page.locator("#live")).to_have_text("Live")
        process.kill()
        expect(page.locator("dialog").get_by_role("alert")).to_be_in_viewport()
        page.keyboard.press("Escape")
        expect(page.get_by_role("alert")).to_contain_text("The board has stopped")
        expect(page.get_by_role("alert")).to_be_in_viewport()


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><body>Another site")


READ = """async (url) => {
    const loads = (tag, src) => new Promise((done) => document.body.append(
        Object.assign(document.createElement(tag), {src, onload: () => done(true), onerror: () => done(false)})));
    await loads("iframe", url);
    const fetched = (mode) => fetch(url + "api/view", {mode}).then(() => true, () => false);
    const embedded = [loads("script", url + "route.js"), loads("img", url + "icon.svg")];
    return Promise.all([fetched("cors"), fetched("no-cors"), ...embedded]);
}"""


def test_another_site_reads_nothing_even_with_the_address(browser, board):
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{site.server_port}/")
            assert page.evaluate(READ, board[1]) == [False] * 4
            assert page.frames[1].locator("#tabs").count() == 0
        finally:
            site.shutdown()


def test_the_private_file_leads_to_the_board(browser, board, tmp_path):
    (file := tmp_path / "open.html").write_text(f'<meta http-equiv="refresh" content="0;url={board[1]}">')
    with browser.new_page() as page:
        page.goto(file.as_uri())
        expect(page.locator("#live")).to_have_text("Live")
