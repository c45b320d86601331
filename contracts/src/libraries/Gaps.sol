// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {
    ANY_ROLE, GAP_KEY, GapChange, GapOrigin, GapState, ImportedGap, MAX_LIST, Outcome, Phase, PROPOSER, Ref, VERIFIER
} from "../Types.sol";
import {Book, Key, Proposal} from "./Book.sol";
import {Claims} from "./Claims.sol";
import {Lease} from "./Lease.sol";
import {Lists} from "./Lists.sol";
import {Schedule} from "./Schedule.sol";

/// @notice Work that was found and is not yet claimed. A linked library: see IWorkLedger.
library Gaps {
    using Book for Proposal;

    function report(bytes32 title, bytes32 document, uint32 run, Ref calldata foundIn, uint32 attempt, bool blocks)
        external
    {
        uint8 roles = Book.authorize(ANY_ROLE);
        require(title != 0, Errors.Malformed("title"));
        Book.requireRun(run);
        // slither-disable-next-line unused-return (it is called for its revert)
        if (foundIn.id != 0 || blocks) Book.find(foundIn);
        bytes32 key = merge(title, document, GapOrigin.Reported, run, foundIn.id);
        if (blocks) _blockOn(key, foundIn.id, attempt, roles);
    }

    function importAll(ImportedGap[] calldata gaps) external {
        Book.requireRole(PROPOSER);
        require(gaps.length <= MAX_LIST, Errors.TooLarge("gaps", MAX_LIST));
        for (uint256 i = 0; i < gaps.length; ++i) {
            ImportedGap calldata gap = gaps[i];
            if (Book.open().imported[gap.source]) continue;
            Book.open().imported[gap.source] = true;
            bytes32 key = _open(gap.document, GapOrigin.Imported, 0);
            if (gap.closed) Claims.closeGap(key, 0);
        }
    }

    function close(bytes32 key) external {
        Book.requireRole(VERIFIER);
        _setState(key, GapState.Closed);
    }

    function change(GapChange[] calldata changes) external {
        uint8 roles = Book.authorize(PROPOSER | VERIFIER);
        require(changes.length <= MAX_LIST, Errors.TooLarge("gaps", MAX_LIST));
        for (uint256 i = 0; i < changes.length; ++i) {
            GapChange calldata gap = changes[i];
            Key storage entry = _known(gap.key);
            if (gap.document != 0) emit Events.GapAmended(Book.stamp(), uint32(uint256(gap.key)), gap.document);
            if (gap.state != GapState.None) {
                require(roles & VERIFIER != 0, Errors.MissingRole(VERIFIER));
                _setState(gap.key, gap.state);
            }
            if (gap.title == 0) continue;
            entry.title = gap.title;
            if (_openUnder(gap.title) == 0) Book.open().gapsByTitle[gap.title] = gap.key;
        }
    }

    function note(bytes32 key, bytes32 text) external {
        Book.requireRole(ANY_ROLE);
        _known(key);
        emit Events.GapNoted(Book.stamp(), uint32(uint256(key)), text);
    }

    /// @notice Reports under the open gap with this title, opening one if there is none.
    function merge(bytes32 title, bytes32 document, GapOrigin origin, uint32 run, uint32 foundIn)
        internal
        returns (bytes32 key)
    {
        key = _openUnder(title);
        if (key == 0) {
            key = _open(document, origin, run);
            Book.open().gapsByTitle[title] = key;
        }
        emit Events.GapReported(Book.stamp(), uint32(uint256(key)), document, foundIn);
    }

    /// @dev A gap's key is its kind, 27 bytes of its document's hash and its number, so a reorg cannot confuse two.
    function _open(bytes32 document, GapOrigin origin, uint32 run) private returns (bytes32 key) {
        uint32 number = ++Book.open().gapCount;
        key = bytes32(bytes.concat(GAP_KEY, bytes27(document), bytes4(number)));
        Book.open().keys[key].gap = GapState.Open;
        emit Events.GapOpened(Book.stamp(), number, key, document, origin, run);
    }

    function _setState(bytes32 key, GapState state) private {
        bool isOpen = _known(key).gap == GapState.Open;
        if (state == GapState.Open) {
            require(!isOpen, Errors.GapOpen(key));
            Claims.reopenGap(key);
        } else {
            require(isOpen, Errors.GapClosed(key));
            Claims.closeGap(key, 0);
        }
    }

    // slither-disable-next-line timestamp (it writes the time, and compares none)
    function _blockOn(bytes32 key, uint32 id, uint32 attempt, uint8 roles) private {
        Proposal storage proposal = Book.get(id);
        if (attempt != 0) Lease.requireLatest(proposal, id, attempt);
        else require(proposal.isRunBy(roles), Errors.NotAuthorOrOwner(id));
        if (!proposal.isLive() || proposal.phase == Phase.Submitted) Schedule.refuseState(id);

        if (!Lists.includes(proposal.needs, key)) {
            require(proposal.needs.length < MAX_LIST, Errors.TooLarge("needs", MAX_LIST));
            proposal.needs.push(key);
            proposal.touchedAt = uint40(block.timestamp);
            emit Events.NeedAdded(Book.stamp(), id, key, proposal.revise());
        }
        if (proposal.phase == Phase.Building && !Schedule.isMet(key, id)) Lease.end(proposal, id, Outcome.Blocked, 0);
    }

    function _known(bytes32 key) private view returns (Key storage entry) {
        entry = Book.open().keys[key];
        require(entry.gap != GapState.None, Errors.UnknownGap(key));
    }

    /// @dev The open gap that reports of this title reach, or zero. One that has another title by now is passed over.
    function _openUnder(bytes32 title) private view returns (bytes32 key) {
        key = Book.open().gapsByTitle[title];
        Key storage entry = Book.open().keys[key];
        if (entry.gap != GapState.Open || (entry.title != 0 && entry.title != title)) return 0;
    }
}
