// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {
    GapChange, ImportedGap, Plan, Progress, Reason, Ref, Sharing, Stance, State, Subject, Terms
} from "../Types.sol";

/// @title WorkLedger: claims, dependencies, attempts and gaps
/// @notice Two live proposals with overlapping paths are always ordered, or side by side: see `Sharing`.
/// @dev Callers make paths, keys and titles canonical before hashing them: the contract compares only hashes.
/// It keeps the hash of a proposal's paths, so a call that frees them passes `heldPaths` as last emitted.
/// It does not look for cycles through several proposals; those in one wait, and can be amended or withdrawn.
interface IWorkLedger {
    /// @notice Binds the ledger to the calling Core. The proxy's constructor calls it.
    function initialize(bool caseSensitive, uint32 parkAfterSeconds) external;

    /// @notice Sets how long work must lie untouched before anyone may park it. Owner only.
    function setParkAfter(uint32 parkAfterSeconds) external;

    /// @notice Registers a proposal whole, or reverts. Its cost does not grow with the ledger.
    /// @dev A plan of no milestones is for work that only defines an interface: milestone 0 finishes it.
    function propose(Terms calldata terms, Plan calldata plan) external returns (uint32 id);

    /// @notice As `propose`, which has the default stance and names nobody to be beside.
    function proposeWithStance(Terms calldata terms, Plan calldata plan, Sharing calldata sharing)
        external
        returns (uint32 id);

    /// @notice Replaces a proposal's terms, as its author, the owner or the builder of its latest attempt.
    /// @dev The gate applies again. A new unmet dependency ends the running attempt.
    /// @param revision Guards against overwriting a change that the caller has not seen.
    function amend(
        Ref calldata ref,
        uint16 revision,
        uint32 attempt,
        bytes32[] calldata heldPaths,
        Terms calldata terms
    ) external;

    /// @notice As `amend`, which keeps the stance and names nobody.
    /// @dev A path that it holds already is checked again only if the stance changes or a live `after` goes.
    /// For the paths that are checked, name also those who came beside it, as the contract cannot list them.
    function amendWithStance(
        Ref calldata ref,
        uint16 revision,
        uint32 attempt,
        bytes32[] calldata heldPaths,
        Terms calldata terms,
        Sharing calldata sharing
    ) external;

    /// @notice Takes a delivery back, as a verifier: the work is open again from `milestone`, and its dependents wait.
    /// @dev Its keys are undelivered, and the gaps that it closed are open. Milestone 0 unpublishes its interfaces.
    /// It then passes the gate with `terms`, as in an amendment. Attempts that others are making go on.
    function reopen(Ref calldata ref, uint8 milestone, bytes32 text, Terms calldata terms, Sharing calldata sharing)
        external;

    /// @notice Frees all claims. The author or owner may; so may a verifier, for a duplicate or unneeded proposal.
    function withdraw(Ref calldata ref, Reason reason, bytes32[] calldata heldPaths) external;

    /// @notice Withdraws a proposal and keeps it as a gap. The author or owner may at any time, and
    /// any member once it has been ready or stuck, and untouched, for `parkAfterSeconds`.
    function park(Ref calldata ref, bytes32 gapDocument, bytes32[] calldata heldPaths) external;

    /// @notice Leases the next milestone of ready work. Taking over a lapsed attempt counts against the cap.
    function take(Ref calldata ref, uint32 leaseSeconds) external returns (uint32 attempt);

    /// @notice As `take`, on top of submitted work. It need not wait for `base`, nor for what `base` is on.
    /// @dev The attempt cannot be accepted before that milestone of `base`, nor while it waits for anything.
    function takeOn(Ref calldata ref, uint32 leaseSeconds, Ref calldata base, bytes32 submission) external;

    /// @notice Moves the end of the lease. It works after a lapse or a pause too, if nobody took the work.
    function renew(Ref calldata ref, uint32 attempt, uint32 leaseSeconds) external;

    /// @notice Ends the lease and keeps the attempt. Taking it over does not count against the cap.
    function pause(Ref calldata ref, uint32 attempt) external;

    /// @notice Passes the caller's attempt, and its authorship if it has that, to another key of the same member.
    /// @param attempt Zero to pass the authorship alone.
    function handOver(Ref calldata ref, uint32 attempt, address to) external;

    /// @notice Hands the work back, without counting against the cap.
    function release(Ref calldata ref, uint32 attempt) external;

    /// @notice Gives up the attempt, counting against the cap.
    function fail(Ref calldata ref, uint32 attempt, bytes32 text) external;

    /// @notice Ends someone's attempt, as the author or owner, without counting against the cap.
    function cancel(Ref calldata ref) external;

    /// @notice Gives stuck work a fresh set of attempts. Readers count it as a human intervention.
    function retry(Ref calldata ref) external;

    /// @notice Reports the milestone as built, replacing any earlier submission and its approvals.
    /// @param interfaces Empty, or for each provided key the hash of the interface to publish, else zero.
    /// Milestone 0 must publish every interface that the proposal provides.
    function submit(Ref calldata ref, uint32 attempt, bytes32 report, bytes32[] calldata interfaces) external;

    /// @notice As `submit`, by a verifier on behalf of the milestone's latest attempt, which may have ended.
    /// @dev For work that is on the target although its builder did not say so. That is the caller's word.
    function submitLanded(Ref calldata ref, uint32 attempt, bytes32 report, bytes32[] calldata interfaces) external;

    /// @notice Approves a submission; enough approvals accept the milestone, and the last milestone ends the work.
    /// @dev No key that has held an attempt at the milestone may. `heldPaths` is read only when the work ends.
    function accept(Ref calldata ref, bytes32 submission, bytes32 evidence, bytes32[] calldata heldPaths) external;

    /// @notice The first half of `accept`, for work that has not landed: it approves, and never accepts.
    function approve(Ref calldata ref, bytes32 submission, bytes32 evidence) external;

    /// @notice The second half of `accept`, once approved work has landed. The caller's word adds no approval.
    function finish(Ref calldata ref, bytes32 submission, bytes32 evidence, bytes32[] calldata heldPaths) external;

    /// @notice Rejects a submission, counting against the cap.
    function reject(Ref calldata ref, bytes32 submission, bytes32 text) external;

    /// @notice Rejects a submission, without counting against the cap.
    /// @param reworkSeconds The lease with which its builder goes on with the attempt, or zero to end that.
    function sendBack(Ref calldata ref, bytes32 submission, bytes32 text, uint32 reworkSeconds) external;

    /// @notice Opens a gap, or adds a reporter to the open one with this title.
    /// @param foundIn The reporter's proposal, or zero. With `blocks` it comes to need the gap.
    function reportGap(bytes32 title, bytes32 document, uint32 run, Ref calldata foundIn, uint32 attempt, bool blocks)
        external;

    /// @notice Opens a gap for each source id that was never imported before.
    function importGaps(ImportedGap[] calldata gaps) external;

    /// @notice Closes a gap without a fix. Verifiers only.
    function closeGap(bytes32 key) external;

    /// @notice Amends gaps, as a proposer or verifier, and closes or reopens them, as a verifier.
    /// @dev No revision is asked for, so changes of different fields do not refuse each other. A title that another
    /// open gap has stays with that one. A reopened gap is undelivered, so that what needs it waits again.
    function changeGaps(GapChange[] calldata changes) external;

    function noteGap(bytes32 key, bytes32 text) external;

    function note(Ref calldata ref, bytes32 text) external;

    /// @notice Judges finished work as a duplicate or unneeded. Verifiers only.
    function mark(Ref calldata ref, Reason judgement) external;

    /// @notice Ties stated reasons to a proposal, gap or run. `model` must not be empty.
    /// @param hash The proposal's hash, where the subject is one.
    function recordReasoning(Subject subject, uint32 number, bytes32 hash, bytes32 text, string calldata model)
        external;

    /// @notice Records, on the caller's word, that the gate turned a proposal away.
    function recordRefusal(uint32 run, string calldata code, bytes32 document) external;

    function core() external view returns (address);

    /// @notice How many numbered events the ledger has emitted.
    function eventCount() external view returns (uint64);

    function proposalCount() external view returns (uint32);

    function refOf(uint32 id) external view returns (Ref memory);

    function stateOf(uint32 id) external view returns (State);

    function progressOf(uint32 id) external view returns (Progress memory);

    function stanceOf(uint32 id) external view returns (Stance);

    /// @notice The live proposal that holds a key, the one that last delivered it, and its published interface.
    function keyOf(bytes32 key) external view returns (uint32 holder, uint32 deliveredBy, bytes32 published);

    /// @notice How many live proposals claim exactly this path, and how many claim something inside it.
    function claimsAt(bytes32[] calldata segments) external view returns (uint32 exact, uint32 inside);

    function formatVersion() external pure returns (uint256);
}
