// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {GAP_KEY, Phase, Plan, Progress, Reason, Ref, Sharing, Stamp, Stance, State, Terms} from "../../src/Types.sol";
import {Deployed} from "./Deployed.sol";

/// @notice Short ways to bring a proposal to any state, and to say what must happen next.
abstract contract Base is Deployed {
    bytes32 internal constant FEES = "\x01fees";
    bytes32 internal constant TAXES = "\x01taxes";
    bytes32 internal constant WALLET = "\x02wallet";
    uint32 internal constant LEASE = 30 minutes;
    uint256 internal constant BOOK =
        uint256(keccak256(abi.encode(uint256(keccak256("workledger.book")) - 1))) & ~uint256(0xff);

    mapping(uint32 id => Ref) internal refs;
    mapping(uint32 id => bytes32[]) internal held;
    bytes32 internal submission; // the latest
    bytes32[] internal none;
    uint256 private _titles;
    uint32 private _gaps;

    /// @notice Terms with a fresh title, for paths written as "src/a docs". The root is ".".
    function _terms(string memory paths) internal returns (Terms memory terms) {
        terms.title = bytes32(++_titles);
        terms.document = ~terms.title;
        terms.paths = _words(paths);
    }

    function _providing(bytes32 key) internal returns (Terms memory terms) {
        terms = _terms("");
        terms.provides = _keys(key);
    }

    function _needing(string memory paths, bytes32 key) internal returns (Terms memory terms) {
        terms = _terms(paths);
        terms.needs = _keys(key);
    }

    function _after(string memory paths, uint32 id) internal returns (Terms memory terms) {
        terms = _terms(paths);
        terms.predecessors = _ids(id);
    }

    function _propose(string memory paths) internal returns (uint32) {
        return _propose(_terms(paths));
    }

    function _propose(Terms memory terms) internal returns (uint32) {
        return _propose(terms, _plan());
    }

    function _propose(Terms memory terms, Plan memory plan) internal returns (uint32 id) {
        _as(AUTHOR);
        id = ledger.propose(terms, plan);
        (refs[id], held[id]) = (ledger.refOf(id), terms.paths);
    }

    function _propose(string memory paths, Stance stance) internal returns (uint32) {
        return _propose(_terms(paths), _alone(stance));
    }

    function _propose(Terms memory terms, Sharing memory sharing) internal returns (uint32 id) {
        _as(AUTHOR);
        id = ledger.proposeWithStance(terms, _plan(), sharing);
        (refs[id], held[id]) = (ledger.refOf(id), terms.paths);
    }

    /// @notice Proposes, where a refusal is expected.
    function _offer(Terms memory terms) internal {
        _as(AUTHOR);
        ledger.propose(terms, _plan());
    }

    function _withdraw(uint32 id) internal {
        _as(AUTHOR);
        ledger.withdraw(refs[id], Reason.Abandoned, held[id]);
    }

    function _take(uint32 id) internal returns (uint32 attempt) {
        _as(WORKER);
        return ledger.take(refs[id], LEASE);
    }

    function _submit(uint32 id, uint32 attempt, bytes32[] memory interfaces) internal {
        ledger.submit(refs[id], attempt, "report", interfaces);
        submission = keccak256(abi.encode(refs[id].hash, ledger.eventCount(), bytes32("report"), interfaces));
    }

    function _build(uint32 id) internal {
        _submit(id, _take(id), none);
    }

    function _accept(uint32 id) internal {
        _as(JUDGE);
        ledger.accept(refs[id], submission, "evidence", held[id]);
    }

    function _finish(uint32 id) internal {
        _build(id);
        _accept(id);
    }

    function _publish(uint32 id, bytes32 document) internal {
        _submit(id, _take(id), _keys(document));
        _accept(id);
    }

    function _fail(uint32 id, uint256 times) internal {
        for (uint256 i = 0; i < times; ++i) {
            ledger.fail(refs[id], _take(id), "why");
        }
    }

    /// @notice Opens a gap whose title and document are both `title`.
    function _gap(bytes32 title) internal returns (bytes32 key) {
        _as(WORKER);
        ledger.reportGap(title, title, 0, refs[0], 0, false);
        return _gapKey(title, ++_gaps);
    }

    function _startRun(uint8 keyResults) internal returns (uint32) {
        _as(AUTHOR);
        return core.startRun("task id", "task", keyResults);
    }

    function _wait(uint256 time) internal {
        vm.warp(block.timestamp + time);
    }

    function _refuses(bytes4 selector) internal {
        vm.expectRevert(abi.encodePacked(selector));
    }

    function _refuses(bytes4 selector, uint256 argument) internal {
        vm.expectRevert(abi.encodePacked(selector, argument));
    }

    function _refuses(bytes4 selector, uint256 first, uint256 second) internal {
        vm.expectRevert(abi.encodePacked(selector, first, second));
    }

    function _refusesState(uint32 id, State state) internal {
        _refuses(Errors.WrongState.selector, id, uint8(state));
    }

    function _refusesRole(address key, uint8 lacking) internal {
        _as(key);
        _refuses(Errors.MissingRole.selector, lacking);
    }

    function _refusesStranger() internal {
        _as(STRANGER);
        _refuses(Errors.NotAMember.selector, uint160(STRANGER));
    }

    function _malformed(string memory what) internal {
        vm.expectRevert(abi.encodeWithSelector(Errors.Malformed.selector, what));
    }

    function _tooLarge(string memory what, uint256 limit) internal {
        vm.expectRevert(abi.encodeWithSelector(Errors.TooLarge.selector, what, limit));
    }

    /// @notice Expects the event that the test emits next to be the ledger's `nth` from now.
    function _emits(address actor, uint64 nth) internal returns (Stamp memory stamp) {
        stamp = Stamp(ledger.eventCount() + nth, uint40(block.timestamp), actor);
        _as(actor);
        vm.expectEmit(address(ledger));
    }

    function _coreEmits(address actor) internal returns (Stamp memory stamp) {
        stamp = Stamp(core.eventCount() + 1, uint40(block.timestamp), actor);
        _as(actor);
        vm.expectEmit(address(core));
    }

    function _assertState(uint32 id, State state) internal view {
        vm.assertEq(uint8(ledger.stateOf(id)), uint8(state));
    }

    function _assertFailures(uint32 id, uint8 failures) internal view {
        vm.assertEq(ledger.progressOf(id).failures, failures);
    }

    function _assertKey(bytes32 key, uint32 holder, uint32 deliveredBy, bytes32 published) internal view {
        (uint32 actualHolder, uint32 actualDeliveredBy, bytes32 actualPublished) = ledger.keyOf(key);
        vm.assertEq(actualHolder, holder);
        vm.assertEq(actualDeliveredBy, deliveredBy);
        vm.assertEq(actualPublished, published);
    }

    /// @notice Where the first milestone stands once the worker's first attempt has ended.
    function _ended(uint8 failures) internal pure returns (Progress memory) {
        return Progress(Phase.Open, 1, 1, failures, 0, WORKER, 0);
    }

    function _alone(Stance stance) internal pure returns (Sharing memory sharing) {
        sharing.stance = stance;
    }

    function _beside(uint32 id) internal pure returns (Sharing memory) {
        return Sharing(Stance.Default, _ids(id));
    }

    function _gapKey(bytes32 document, uint32 number) internal pure returns (bytes32) {
        return bytes32(abi.encodePacked(GAP_KEY, bytes27(document), number));
    }

    function _keys(bytes32 key) internal pure returns (bytes32[] memory keys) {
        keys = new bytes32[](1);
        keys[0] = key;
    }

    function _manyKeys(bytes1 kind, uint256 count) internal pure returns (bytes32[] memory keys) {
        keys = new bytes32[](count);
        for (uint256 i = 0; i < count; ++i) {
            keys[i] = kind | keccak256(abi.encode(i)) >> 8;
        }
    }

    function _ids(uint32 id) internal pure returns (uint32[] memory ids) {
        ids = new uint32[](1);
        ids[0] = id;
    }

    function _ids(uint32 first, uint32 second) internal pure returns (uint32[] memory ids) {
        ids = new uint32[](2);
        (ids[0], ids[1]) = (first, second);
    }

    function _idsUpTo(uint32 last) internal pure returns (uint32[] memory ids) {
        ids = new uint32[](last);
        for (uint32 i = 0; i < last; ++i) {
            ids[i] = i + 1;
        }
    }

    function _words(string memory paths) private pure returns (bytes32[] memory words) {
        if (bytes(paths).length == 0) return words;
        bytes memory text = bytes(string.concat(paths, " "));
        words = new bytes32[](2 * text.length);
        uint256 count;
        for (uint256 i = 0; i < text.length; ++i) {
            if (text[i] == "/") ++count;
            else if (text[i] == " ") count += words[count] == 0 ? 1 : 2;
            else if (text[i] != ".") words[count] = keccak256(abi.encode(words[count], text[i]));
        }
        assembly {
            mstore(words, count)
        }
    }
}
