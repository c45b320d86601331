// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {GAP_KEY, GapState, INTERFACE_KEY, MAX_LIST, Phase, Stance, Terms} from "../Types.sol";
import {Book, Key, Proposal} from "./Book.sol";
import {Lists} from "./Lists.sol";
import {PathTree} from "./PathTree.sol";

/// @notice Taking and freeing a proposal's title, keys and paths.
library Claims {
    using PathTree for PathTree.Node;

    function claimTitle(Proposal storage proposal, uint32 id, bytes32 title) internal {
        require(title != 0, Errors.Malformed("title"));
        uint32 holder = Book.open().titles[title];
        if (holder == id) return;
        require(holder == 0, Errors.DuplicateTitle(holder));
        if (proposal.title != 0) delete Book.open().titles[proposal.title];
        Book.open().titles[title] = id;
        proposal.title = title;
    }

    function claimKeys(Proposal storage proposal, uint32 id, Terms calldata terms)
        internal
        returns (bool hasInterface, bool fixesOpenGap)
    {
        bytes32[] calldata keys = terms.provides;
        require(proposal.provides.length + keys.length <= MAX_LIST, Errors.TooLarge("deliverables", MAX_LIST));
        require(terms.supersedes.length <= MAX_LIST, Errors.TooLarge("supersedes", MAX_LIST));
        for (uint256 i = 0; i < terms.supersedes.length; ++i) {
            Book.requireProposal(terms.supersedes[i]);
        }
        for (uint256 i = 0; i < keys.length; ++i) {
            bytes32 key = keys[i];
            Key storage entry = Book.open().keys[key];
            require(entry.holder == 0, Errors.DuplicateKey(key, entry.holder));
            if (entry.deliveredBy != 0) {
                require(Lists.includes(terms.supersedes, entry.deliveredBy), Errors.Delivered(key, entry.deliveredBy));
            } else if (key[0] == GAP_KEY) {
                require(entry.gap != GapState.None, Errors.UnknownGap(key));
                require(entry.gap == GapState.Open, Errors.GapClosed(key));
                fixesOpenGap = true;
            }
            hasInterface = hasInterface || key[0] == INTERFACE_KEY;
            entry.holder = id;
            proposal.provides.push(key);
        }
    }

    function holdPaths(Proposal storage proposal, uint32 id, Terms calldata terms, Stance stance) internal {
        bytes32[] calldata paths = terms.paths;
        require(paths.length != 0 || terms.sharedPaths != 0 || proposal.provides.length != 0, Errors.NoClaims());
        Book.open().paths.hold(paths, id, stance);
        if (stance != proposal.stance) proposal.stance = stance;
        proposal.pathsHash = keccak256(abi.encodePacked(paths));
    }

    function freePaths(Proposal storage proposal, uint32 id, bytes32[] calldata heldPaths) internal {
        require(keccak256(abi.encodePacked(heldPaths)) == proposal.pathsHash, Errors.WrongPaths(id));
        Book.open().paths.free(heldPaths, id, proposal.stance);
    }

    /// @notice Ends a proposal as Done or Withdrawn. Only done work leaves its keys delivered.
    // slither-disable-next-line timestamp (it writes the time, and compares none)
    function close(Proposal storage proposal, uint32 id, Phase ending, bytes32[] calldata heldPaths) internal {
        freePaths(proposal, id, heldPaths);
        delete Book.open().titles[proposal.title];
        proposal.phase = ending;
        proposal.touchedAt = uint40(block.timestamp);
        for (uint256 i = 0; i < proposal.provides.length; ++i) {
            bytes32 key = proposal.provides[i];
            Key storage entry = Book.open().keys[key];
            entry.holder = 0;
            if (ending != Phase.Done) continue;
            entry.deliveredBy = id;
            if (entry.metAt == 0) entry.metAt = uint40(block.timestamp);
            if (entry.gap == GapState.Open) closeGap(key, id);
        }
    }

    /// @notice Undoes what `close` did to the keys of done work.
    /// @return hasInterface Whether one of them is an interface.
    function undeliver(Proposal storage proposal, uint32 id, bool unpublishes) internal returns (bool hasInterface) {
        for (uint256 i = 0; i < proposal.provides.length; ++i) {
            bytes32 key = proposal.provides[i];
            Key storage entry = Book.open().keys[key];
            require(entry.holder == 0, Errors.DuplicateKey(key, entry.holder));
            require(entry.deliveredBy == id || entry.deliveredBy == 0, Errors.Delivered(key, entry.deliveredBy));
            if (entry.gap == GapState.Closed) reopenGap(key);
            (entry.holder, entry.deliveredBy, entry.metAt) = (id, 0, 0);
            if (unpublishes) delete proposal.published[key];
            hasInterface = hasInterface || key[0] == INTERFACE_KEY;
        }
    }

    function reopenGap(bytes32 key) internal {
        Key storage entry = Book.open().keys[key];
        (entry.gap, entry.deliveredBy) = (GapState.Open, 0);
        emit Events.GapReopened(Book.stamp(), uint32(uint256(key)));
    }

    function closeGap(bytes32 key, uint32 fixedBy) internal {
        Key storage entry = Book.open().keys[key];
        entry.gap = GapState.Closed;
        entry.metAt = uint40(block.timestamp);
        emit Events.GapClosed(Book.stamp(), uint32(uint256(key)), fixedBy);
    }
}
