"""Every error's `code`, under the exit code that it comes with. Nothing imports this while a command runs.

To add one, put it in its place in the alphabet and run `scripts/generate_errors_page.py`, which writes docs/errors.md.
tests/release/test_error_codes.py refuses a code that is raised and not listed here, or listed and never raised.
"""

from .errors import BadInput, Failure, NotFound, Refused

_FAILURE = {
    "bad_hook_input": "A hook's standard input is not what the agent program should send",
    "body_altered": "A stored body does not have its hash",
    "body_malformed": "A body has its hash, and is not the kind of document that it should be",
    "body_missing": "No store within reach has the body",
    "cannot_listen": "`serve` cannot use that address or port",
    "cannot_run": "A program could not be started",
    "chain_error": "The node or the contract gave an answer that was not expected",
    "chain_timeout": "The network did not mine or show a write in time",
    "chain_unreachable": "The node or the serving machine does not answer",
    "daemon": "The daemon could not be started or reached, or it stopped during the call",
    "damaged": "A file of the ledger is damaged or missing. The message names it",
    "demo": "The demo cannot run here",
    "disk": "A file cannot be read or written, as on a full disk",
    "failure": "Any other failure",
    "git": "A git command failed",
    "index": "The write is on the chain, and the index could not follow it",
    "internal": "A fault in WorkLedger itself",
    "missing_extra": "An optional package is not installed",
    "newer_format": "A later WorkLedger wrote this: upgrade",
    "no_key": "A signing key is missing or damaged",
    "no_url": "The variable that holds the ledger's URL is not set",
    "old_git": "The git on the PATH is older than WorkLedger needs",
    "other_version": "The daemon is of another release. The client replaces it by itself",
    "pruned": "The node has dropped blocks that the index needs",
    "reorganised": "The network undid the write",
    "store_error": "The store of bodies refused the request",
    "store_unreachable": "The store of bodies does not answer",
    "unauthorized": "The node or the serving machine refused the token",
    "unconfirmed": "The lease is on the chain, and the blocks that would confirm it have not come",
    "unfunded": "The key cannot pay for the write",
    "unknown_contract": "What is at that address or URL is not a ledger that this release knows",
    "unreachable": "The guard cannot reach the ledger, and the settings say to block",
    "wrong_chain": "The URL leads to another chain than the ledger's",
}

_BAD_INPUT = {
    "ambiguous_interface": "Several files could be the interface: name them with `--source`",
    "bad_archive": "The file is not a whole export of a ledger",
    "bad_input": "Any other malformed request",
    "bad_key": "A private key, or the variable that names it, cannot be used",
    "commands_not_allowed": "An experiment would run commands, and `--allow-commands` was not given",
    "file_exists": "The output file exists already",
    "gave_up": "An agent in the loop gave up",
    "needs_answers": "A migration needs facts that the old document does not hold",
    "no_answer": "An agent in the loop failed, or gave no answer in time",
    "no_change": "A builder in the loop changed nothing",
    "no_issue": "A line of an imported backlog is not an issue. The import skips it",
    "no_model": "No model is named, or the one named cannot be used",
    "secret_url": "The URL may hold a secret, so it must be given through a variable",
    "too_large": "Past a [limit](operations.md#limits)",
    "unknown_commit": "The revision names no commit",
    "unknown_target": "The target names no branch",
    "unreadable": "The answer of an agent in the loop cannot be read",
    "usage": "The command line cannot be parsed, or its flags do not go together",
}

_REFUSED = {
    "base_not_landed": "The work was started on a submission that must land first, or that was dropped",
    "checks_not_passed": "A check that the proposal names has not passed on this submission",
    "conflict": "The submission cannot be merged onto the target",
    "cycle": "The proposals would wait for each other",
    "delivered": "Finished work has delivered that key: use it, or give `--supersedes`",
    "different_tasks": "The runs are of different tasks, and cannot be compared",
    "downgrade": "The contracts are of a release that this one does not know",
    "duplicate": "Live work has that title or deliverable, or the member exists already",
    "ledger_exists": "There is a ledger here already",
    "needs_review": "The submission may not land before a verifier approves it",
    "needs_upgrade": "The ledger's contracts are older than the feature: its owner must run `upgrade`",
    "no_checks": "The target's settings lack the checks to run",
    "no_evidence": "Evidence that the Work Unit asks for is missing",
    "no_interface": "Milestone 0 does not publish every interface of the proposal",
    "not_allowed": "This agent may not do that",
    "not_landed": "The work is not on the target",
    "not_ready": "The proposal or gap is not in a state that allows it",
    "other_worktree": "The attempt, or the agent, belongs to another worktree",
    "out_of_scope": "The change touches files that the work does not claim, or may not change",
    "others_work": "A git command would discard, move or rewrite another agent's work",
    "overlap": "Live work holds the path",
    "refused": "Any other refusal",
    "run_ended": "The run has ended",
    "self_acceptance": "A builder cannot judge its own work",
    "stale_attempt": "The attempt is over, or is not this agent's in this worktree",
    "stale_submission": "The work was submitted again since it was reviewed",
    "taken": "Another has it in hand",
    "target_fails": "A check fails, and not because of the submission, which stays submitted",
    "undoes_landed": "The change takes back work that has landed, in files that it does not claim",
    "unneeded": "The proposal serves no unmet key result of its run and no open gap",
}

_NOT_FOUND = {
    "cannot_run": "The program given to `exec` does not exist",
    "no_ledger": "This folder has no ledger, or its ledger is on another machine",
    "not_found": "What was named does not exist",
    "nothing_ready": "No work is ready to take",
}

CODES: dict[int, dict[str, str]] = {
    Failure.exit_code: _FAILURE,
    BadInput.exit_code: _BAD_INPUT,
    Refused.exit_code: _REFUSED,
    NotFound.exit_code: _NOT_FOUND,
}
