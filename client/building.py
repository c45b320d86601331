"""Attempts and verdicts. A Ledger remembers the number of each attempt that it took."""

from __future__ import annotations

import os

from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .replies import Landed, OutsideClaims, Page, Proposal, Submitted, Taken, Verdict


class Building(Connection):
    def take(
        self,
        id: str | None = None,
        *,
        lease: str | None = None,
        can: Sequence[str] = (),
        any: bool = False,
        worktree: bool = False,
        here: bool = False,
        on: str | None = None,
    ) -> Taken:
        """Leases the next milestone of `id`, or of the best ready work. Raises NotFound when nothing is ready.

        A gap is proposed and taken in one step. With `any`, the best ready gap is, if no proposal is ready.
        A Work Unit goes only to a builder that has its capabilities, in `can` or in the agent's settings.
        `worktree` makes a branch and a worktree for it. `here` moves your running attempt to this worktree.
        `on` names submitted work that `id` waits for or stands beside, to start from its commit and land after it.
        """
        reply = self._call("take", id=id, lease=lease, can=can, any=any, worktree=worktree, here=here, on=on)
        return self._remember_attempt(reply)

    def renew(self, id: str, *, lease: str | None = None, attempt: int | None = None) -> Proposal:
        return self._call("renew", id=id, lease=lease, attempt=self._attempt(id, attempt))

    def release(self, id: str, *, attempt: int | None = None) -> Proposal:
        """Hands the work back. It does not count against the cap."""
        return self._call("release", id=id, attempt=self._attempt(id, attempt))

    def fail(self, id: str, reason: str, *, attempt: int | None = None) -> Proposal:
        return self._call("fail", id=id, reason=reason, attempt=self._attempt(id, attempt))

    def cancel(self, id: str) -> Proposal:
        """Ends someone's attempt, as the proposal's author or the ledger's owner."""
        return self._call("cancel", id=id)

    def retry(self, id: str) -> Proposal:
        """Gives stuck work a fresh set of attempts. It counts as a human intervention."""
        return self._call("retry", id=id)

    def submit(
        self,
        id: str,
        *,
        commit: str | None = None,
        sources: Sequence[str] = (),
        attempt: int | None = None,
        result: str | os.PathLike[str] | None = None,
    ) -> Submitted:
        """Reports a commit, by default HEAD, as the milestone's result. `sources` names an interface's files.

        `result` is a ResultManifest's file. Its artifacts are looked for from the worktree's root.
        """
        manifest = {}
        if result is not None:
            from pathlib import Path

            from ..schemas.artifacts import read_result_manifest

            root = Path(self._location.root or self._location.cwd)
            manifest = {"result": read_result_manifest(Path(result), root), "result_place": result}
        return self._call(
            "submit", id=id, commit=commit, sources=sources, attempt=self._attempt(id, attempt), **manifest
        )

    def outside_claims(self, id: str, files: Sequence[str]) -> OutsideClaims:
        """Those of `files`, named from the repository's root, that the proposal may not change."""
        return self._call("outside_claims", id=id, files=files)

    def accept(
        self,
        id: str,
        *,
        commit: str | None = None,
        submission: str | None = None,
        attest: Sequence[str] = (),
        evidence: dict[str, str] | None = None,
    ) -> Verdict:
        """Accepts landed work. `commit` names where it landed; `submission` is the hash of what was reviewed.

        For a Work Unit, `attest` names validators that no configured check runs and that the caller has seen pass,
        and `evidence` has a text for each type that is handed in.
        """
        return self._call("accept", id=id, commit=commit, submission=submission, attest=attest, evidence=evidence)

    def approve(
        self,
        id: str,
        *,
        submission: str | None = None,
        attest: Sequence[str] = (),
        evidence: dict[str, str] | None = None,
    ) -> Verdict:
        """As `accept`, before the merge. With enough approvals, the work is accepted when that submission lands."""
        return self._call("approve", id=id, submission=submission, attest=attest, evidence=evidence)

    def reject(
        self, id: str, reason: str, *, submission: str | None = None, rework: bool = False, counts: bool = True
    ) -> Verdict:
        """Ends the attempt, as a failure unless `counts` is false. With `rework` its builder goes on instead."""
        return self._call("reject", id=id, reason=reason, submission=submission, rework=rework, counts=counts)

    def verify(
        self,
        id: str,
        *,
        commit: str | None = None,
        submission: str | None = None,
        attest: Sequence[str] = (),
        evidence: dict[str, str] | None = None,
    ) -> Verdict:
        """Runs the target branch's checks on the change merged onto it, in this environment, and gives a verdict.

        If they pass before the work has landed, it records an approval and raises Refused (`not_landed`).
        `commit` names where the work landed, if it was changed on the way. That commit is then the one checked.
        """
        given = {"commit": commit, "submission": submission, "attest": attest, "evidence": evidence}
        return self._call("verify", id=id, environment=dict(os.environ), **given)

    def reopen(self, id: str, reason: str | None = None) -> Proposal:
        """Takes finished work back, as a verifier. It is ready to build again, and what depends on it waits."""
        return self._call("reopen", id=id, reason=reason)

    def sync(self) -> Page[Landed]:
        """Accepts submitted work that was merged, squashed or rebased onto the target branch."""
        return self._call("sync")
