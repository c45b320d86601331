"""Make docs/board.png: scripted agents work on a real ledger, and Chromium takes the picture."""

import argparse
from contextlib import suppress
from pathlib import Path

from board_browser import chromium, served_board
from measuring import CHECKOUT, git, scratch_ledger
from workledger.client import Ledger, Refused, TaskId

TASK = """\
objective = "Take card payments at checkout"
key_results = [
  { id = "KR1", description = "A customer can pay by card, and is charged exactly once" },
  { id = "KR2", description = "Every payment has its fee and a receipt" },
  { id = "KR3", description = "Support can refund a payment in full or in part" },
  { id = "KR4", description = "Payouts are reconciled with the bank each night" },
]
"""
SETTINGS = 'CURRENCY = "EUR"\nREFUND_DAYS = 30\n'
BODY = """\
A retry after a timeout must never charge twice. Key each charge by `order_id` and attempt.

## Done when
- a repeated request returns the first charge
- keys expire after 24 hours

```
pytest tests/test_charges.py
```
"""


def play(folder: Path) -> None:
    owner, api, billing, web, support = (Ledger(folder, name) for name in ("owner", "api", "billing", "web", "support"))

    def submit(agent: Ledger, id: str, path: str, content: str = "VERSION = 1\n", *, merge: bool = True) -> None:
        agent.take(id)
        git(folder, "checkout", "-b", id)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
        git(folder, "add", path)
        git(folder, "commit", f"--message=Build {id}")
        agent.submit(id)
        git(folder, "checkout", "main")
        if merge:
            git(folder, "merge", id)
            owner.accept(id)

    (folder / "settings.py").write_text(SETTINGS)
    git(folder, "add", "settings.py")
    git(folder, "commit", "--message=Add the settings")
    (task := folder / "task.toml").write_text(TASK)
    owner.start_run(task, TaskId.from_task(task))
    gateway = "interface:CardGateway"
    for agent, title, path, key_result, terms in [
        (api, "Card gateway client", "src/gateway", "KR1", {"provides": [gateway]}),
        (api, "Idempotent charges", "src/charges.py", "KR1", {"needs": [gateway], "body": BODY, "priority": 1}),
        (web, "Card form at checkout", "web/checkout", "KR1", {"needs": [gateway]}),
        (web, "3-D Secure challenge", "web/checkout/secure.ts", "KR1", {"queue": True, "after": ["P2"]}),
        (billing, "Fee schedule by card network", "src/fees", "KR2", {"provides": ["work:fees"]}),
        (billing, "Email receipts", "src/receipts.py", "KR2", {"needs": ["work:fees"]}),
        (support, "Refund endpoint", "src/refunds.py", "KR3", {"after": ["P2"]}),
        (support, "Refund button in the admin", "web/admin/refunds", "KR3", {"after": ["P7"], "needs": ["work:roles"]}),
        (billing, "Refund ledger entries", "src/ledger/refunds.py", "KR3", {}),
        (web, "Saved cards", "web/account/cards", "KR1", {}),
    ]:
        agent.propose(title, paths=[path], key_results=[key_result], **terms)
    submit(api, "P1", "src/gateway/card_gateway.py", "class CardGateway:\n    def charge(self, cents: int): ...\n")
    submit(billing, "P5", "src/fees/schedule.py")
    submit(billing, "P6", "src/receipts.py")
    owner.meet("KR2", evidence="Receipts show the fee on main")
    api.take("P2")
    owner.note("P2", "The gateway times out after 30 seconds, so test a reply that arrives later.")
    for title, terms in [
        ("Add payment fees", {"provides": ["work:fees"], "key_results": ["KR1"]}),
        ("Rewrite the logger", {"paths": ["src/log.py"]}),
    ]:
        with suppress(Refused):
            support.propose(title, **terms)
    api.report_gap("Audit the payment path", labels=["security"], type="epic", priority=0)
    submit(billing, "P9", "src/ledger/refunds.py", merge=False)
    web.take("P3")
    with suppress(Refused):
        support.propose("Restyle the pay button", paths=["web/checkout/button.ts"], key_results=["KR1"])
    web.report_gap("Amounts are rounded twice in the basket", paths=["web/basket.ts"], labels=["bug"], parent="G1")
    support.propose("Nightly bank export", paths=["src/payouts"], key_results=["KR4"], max_attempts=1)
    billing.fail(billing.take("P11")["id"], reason="The bank's sandbox rejects our certificate")
    for name, title, days in (("support", "Allow refunds for 90 days", 90), ("api", "Match the card networks", 120)):
        id = Ledger(folder, name).propose(title, paths=["settings.py"], key_results=["KR3"], share=True)["id"]
        worktree = Path(Ledger(folder, name).take(id, worktree=True)["worktree"])
        (worktree / "settings.py").write_text(SETTINGS.replace("30", str(days)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=CHECKOUT / "docs/board.png")
    output = parser.parse_args().output
    with scratch_ledger("checkout") as folder:
        play(folder)
        with served_board(folder) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1360, "height": 900}, device_scale_factor=1.5)
            page.goto(url)
            page.wait_for_selector(".key-result")
            page.screenshot(path=output)


if __name__ == "__main__":
    main()
