// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {GapOrigin, Outcome, Plan, Progress, Reason, Stamp, Stance, Subject, Terms} from "./Types.sol";

/// @notice Every numbered event. Documents, notes, reports and evidence are SHA-256 hashes of stored bodies.
library Events {
    // slither-disable-start unindexed-event-address (readers scan every event, and filter by no address)
    // Core and WorkLedger
    event UpgradeAuthorized(Stamp stamp, address implementation);

    // Core
    event Founded(Stamp stamp, address ledger);
    event MemberSet(Stamp stamp, address key, address sponsor, uint8 roles, string name);
    event MemberRemoved(Stamp stamp, address key);
    // slither-disable-end unindexed-event-address
    event RunStarted(Stamp stamp, uint32 indexed run, bytes32 indexed taskId, bytes32 task, uint8 keyResults);
    event KeyResultSet(Stamp stamp, uint32 indexed run, uint8 index, bool met, bytes32 evidence);
    event RunEnded(Stamp stamp, uint32 indexed run);
    event Intervened(Stamp stamp, uint32 indexed run, bytes32 note);

    // WorkLedger: claims
    event Configured(Stamp stamp, bool caseSensitive, uint32 parkAfterSeconds);
    event Proposed(Stamp stamp, uint32 indexed id, bytes32 hash, Terms terms, Plan plan, uint8 milestone);
    event Amended(Stamp stamp, uint32 indexed id, Terms terms, uint16 revision);
    event StanceSet(Stamp stamp, uint32 indexed id, Stance stance, uint32[] beside);
    event Ordered(Stamp stamp, uint32 indexed id, uint32 predecessor, uint16 revision);
    event NeedAdded(Stamp stamp, uint32 indexed id, bytes32 key, uint16 revision);
    event Withdrawn(Stamp stamp, uint32 indexed id, Reason reason, bool judged);
    event Reopened(Stamp stamp, uint32 indexed id, bytes32 note, Progress progress);

    // WorkLedger: attempts
    event AttemptBegan(Stamp stamp, uint32 indexed id, Progress progress);
    event StartedOn(Stamp stamp, uint32 indexed id, uint32 base, bytes32 submission, Progress progress);
    event Renewed(Stamp stamp, uint32 indexed id, Progress progress);
    event Paused(Stamp stamp, uint32 indexed id, Progress progress);
    // slither-disable-next-line unindexed-event-address (readers scan every event, and filter by no address)
    event HandedOver(Stamp stamp, uint32 indexed id, address author, Progress progress);
    event AttemptEnded(Stamp stamp, uint32 indexed id, Outcome outcome, bytes32 note, Progress progress);
    event Retried(Stamp stamp, uint32 indexed id, Progress progress);
    event Submitted(Stamp stamp, uint32 indexed id, bytes32 submission, bytes32 report, Progress progress);
    event Approved(Stamp stamp, uint32 indexed id, bytes32 submission, bytes32 evidence, Progress progress);
    event Reworked(Stamp stamp, uint32 indexed id, bytes32 note, Progress progress);
    event Landed(Stamp stamp, uint32 indexed id, bytes32 submission, bytes32 evidence);
    event InterfacePublished(Stamp stamp, uint32 indexed id, bytes32 key, bytes32 document);
    event MilestoneAccepted(Stamp stamp, uint32 indexed id, uint8 milestone, Progress progress);

    // WorkLedger: gaps
    event GapOpened(Stamp stamp, uint32 indexed gap, bytes32 key, bytes32 document, GapOrigin origin, uint32 run);
    event GapReported(Stamp stamp, uint32 indexed gap, bytes32 document, uint32 foundIn);
    event GapClosed(Stamp stamp, uint32 indexed gap, uint32 fixedBy);
    event GapReopened(Stamp stamp, uint32 indexed gap);
    event GapAmended(Stamp stamp, uint32 indexed gap, bytes32 document);
    event GapNoted(Stamp stamp, uint32 indexed gap, bytes32 note);

    // WorkLedger: records
    event Noted(Stamp stamp, uint32 indexed id, bytes32 note);
    event Marked(Stamp stamp, uint32 indexed id, Reason reason);
    event Reasoned(Stamp stamp, Subject subject, uint32 number, bytes32 text, string model);
    event RefusalRecorded(Stamp stamp, uint32 indexed run, string code, bytes32 document);
}
