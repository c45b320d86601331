// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";
import {Errors} from "./Errors.sol";
import {Events} from "./Events.sol";
import {ICore} from "./interfaces/ICore.sol";
import {IWorkLedger} from "./interfaces/IWorkLedger.sol";
import {Attempts} from "./libraries/Attempts.sol";
import {Book, Key, Storage} from "./libraries/Book.sol";
import {Gaps} from "./libraries/Gaps.sol";
import {Gate} from "./libraries/Gate.sol";
import {PathTree} from "./libraries/PathTree.sol";
import {Records} from "./libraries/Records.sol";
import {Schedule} from "./libraries/Schedule.sol";
import {Verdicts} from "./libraries/Verdicts.sol";
import {Withdrawals} from "./libraries/Withdrawals.sol";
import {
    FORMAT_VERSION, GapChange, ImportedGap, Plan, Progress, Reason, Ref, Sharing, Stance, State, Subject, Terms
} from "./Types.sol";

/// @notice See IWorkLedger. The rules are in linked libraries, as one contract would pass the size limit.
contract WorkLedger is IWorkLedger, Initializable, UUPSUpgradeable {
    constructor() {
        _disableInitializers();
    }

    function initialize(bool caseSensitive, uint32 parkAfterSeconds) external initializer {
        Book.open().core = ICore(msg.sender);
        Book.open().caseSensitive = caseSensitive;
        _configure(parkAfterSeconds);
    }

    function setParkAfter(uint32 parkAfterSeconds) external {
        _requireOwner();
        _configure(parkAfterSeconds);
    }

    function propose(Terms calldata terms, Plan calldata plan) external returns (uint32 id) {
        return Gate.propose(terms, plan, _alone(Stance.Default));
    }

    function proposeWithStance(Terms calldata terms, Plan calldata plan, Sharing calldata sharing)
        external
        returns (uint32 id)
    {
        return Gate.propose(terms, plan, sharing);
    }

    function amend(
        Ref calldata ref,
        uint16 revision,
        uint32 attempt,
        bytes32[] calldata heldPaths,
        Terms calldata terms
    ) external {
        Sharing memory sharing = _alone(Book.open().proposals[ref.id].stance);
        Gate.amend(ref, revision, attempt, heldPaths, terms, sharing);
    }

    function amendWithStance(
        Ref calldata ref,
        uint16 revision,
        uint32 attempt,
        bytes32[] calldata heldPaths,
        Terms calldata terms,
        Sharing calldata sharing
    ) external {
        Gate.amend(ref, revision, attempt, heldPaths, terms, sharing);
    }

    function reopen(Ref calldata ref, uint8 milestone, bytes32 text, Terms calldata terms, Sharing calldata sharing)
        external
    {
        Gate.reopen(ref, milestone, text, terms, sharing);
    }

    function withdraw(Ref calldata ref, Reason reason, bytes32[] calldata heldPaths) external {
        Withdrawals.withdraw(ref, reason, heldPaths);
    }

    function park(Ref calldata ref, bytes32 gapDocument, bytes32[] calldata heldPaths) external {
        Withdrawals.park(ref, gapDocument, heldPaths);
    }

    function take(Ref calldata ref, uint32 leaseSeconds) external returns (uint32 attempt) {
        return Attempts.take(ref, leaseSeconds);
    }

    function takeOn(Ref calldata ref, uint32 leaseSeconds, Ref calldata base, bytes32 submission) external {
        Attempts.takeOn(ref, leaseSeconds, base, submission);
    }

    function renew(Ref calldata ref, uint32 attempt, uint32 leaseSeconds) external {
        Attempts.renew(ref, attempt, leaseSeconds);
    }

    function pause(Ref calldata ref, uint32 attempt) external {
        Attempts.pause(ref, attempt);
    }

    function handOver(Ref calldata ref, uint32 attempt, address to) external {
        Attempts.handOver(ref, attempt, to);
    }

    function release(Ref calldata ref, uint32 attempt) external {
        Attempts.release(ref, attempt);
    }

    function fail(Ref calldata ref, uint32 attempt, bytes32 text) external {
        Attempts.fail(ref, attempt, text);
    }

    function cancel(Ref calldata ref) external {
        Attempts.cancel(ref);
    }

    function retry(Ref calldata ref) external {
        Attempts.retry(ref);
    }

    function submit(Ref calldata ref, uint32 attempt, bytes32 report, bytes32[] calldata interfaces) external {
        Verdicts.submit(ref, attempt, report, interfaces);
    }

    function submitLanded(Ref calldata ref, uint32 attempt, bytes32 report, bytes32[] calldata interfaces) external {
        Verdicts.submitLanded(ref, attempt, report, interfaces);
    }

    function accept(Ref calldata ref, bytes32 submission, bytes32 evidence, bytes32[] calldata heldPaths) external {
        Verdicts.accept(ref, submission, evidence, heldPaths);
    }

    function approve(Ref calldata ref, bytes32 submission, bytes32 evidence) external {
        Verdicts.approve(ref, submission, evidence);
    }

    function finish(Ref calldata ref, bytes32 submission, bytes32 evidence, bytes32[] calldata heldPaths) external {
        Verdicts.finish(ref, submission, evidence, heldPaths);
    }

    function reject(Ref calldata ref, bytes32 submission, bytes32 text) external {
        Verdicts.reject(ref, submission, text);
    }

    function sendBack(Ref calldata ref, bytes32 submission, bytes32 text, uint32 reworkSeconds) external {
        Verdicts.sendBack(ref, submission, text, reworkSeconds);
    }

    function reportGap(bytes32 title, bytes32 document, uint32 run, Ref calldata foundIn, uint32 attempt, bool blocks)
        external
    {
        Gaps.report(title, document, run, foundIn, attempt, blocks);
    }

    function importGaps(ImportedGap[] calldata gaps) external {
        Gaps.importAll(gaps);
    }

    function closeGap(bytes32 key) external {
        Gaps.close(key);
    }

    function changeGaps(GapChange[] calldata changes) external {
        Gaps.change(changes);
    }

    function noteGap(bytes32 key, bytes32 text) external {
        Gaps.note(key, text);
    }

    function note(Ref calldata ref, bytes32 text) external {
        Records.note(ref, text);
    }

    function mark(Ref calldata ref, Reason judgement) external {
        Records.mark(ref, judgement);
    }

    function recordReasoning(Subject subject, uint32 number, bytes32 hash, bytes32 text, string calldata model)
        external
    {
        Records.reasoning(subject, number, hash, text, model);
    }

    function recordRefusal(uint32 run, string calldata code, bytes32 document) external {
        Records.refusal(run, code, document);
    }

    function core() external view returns (address) {
        return address(Book.open().core);
    }

    function eventCount() external view returns (uint64) {
        return Book.open().eventCount;
    }

    function proposalCount() external view returns (uint32) {
        return Book.open().proposalCount;
    }

    function refOf(uint32 id) external view returns (Ref memory) {
        return Ref({id: id, hash: Book.get(id).hash});
    }

    function stateOf(uint32 id) external view returns (State) {
        return Schedule.stateOf(id);
    }

    function progressOf(uint32 id) external view returns (Progress memory) {
        return Book.progress(Book.get(id));
    }

    function stanceOf(uint32 id) external view returns (Stance) {
        return Book.get(id).stance;
    }

    function keyOf(bytes32 key) external view returns (uint32 holder, uint32 deliveredBy, bytes32 published) {
        Key storage entry = Book.open().keys[key];
        return (entry.holder, entry.deliveredBy, Schedule.publishedAs(key));
    }

    function claimsAt(bytes32[] calldata segments) external view returns (uint32 exact, uint32 inside) {
        return PathTree.countsAt(Book.open().paths, segments);
    }

    function formatVersion() external pure returns (uint256) {
        return FORMAT_VERSION;
    }

    function _authorizeUpgrade(address implementation) internal override {
        _requireOwner();
        emit Events.UpgradeAuthorized(Book.stamp(), implementation);
    }

    function _configure(uint32 parkAfterSeconds) private {
        Storage storage book = Book.open();
        book.parkAfterSeconds = parkAfterSeconds;
        emit Events.Configured(Book.stamp(), book.caseSensitive, parkAfterSeconds);
    }

    function _requireOwner() private view {
        require(msg.sender == Book.open().core.owner(), Errors.NotOwner());
    }

    function _alone(Stance stance) private pure returns (Sharing memory) {
        return Sharing({stance: stance, beside: new uint32[](0)});
    }
}
