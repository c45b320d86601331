// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {MAX_NODES, MAX_PATHS, MAX_SEGMENTS, MAX_TOTAL_SEGMENTS, Stance} from "../Types.sol";

/// @notice Path claims as a tree of hashed segments. Each node counts the proposals that claim exactly it, and
/// those that claim something inside it, so an overlap is found by walking one path, whatever the ledger's size.
/// @dev Nothing here can overflow: a count is at most the number of proposals, and the rest count calldata.
library PathTree {
    /// @dev The word holds two sets of proposals, EXACT and INSIDE, each as a 32-bit count and one 32-bit member.
    /// Further members are in `others`, so a node that nobody shares fills a single slot. The upper half of the word
    /// has, for each set, how many of its members are shared and how many are exclusive.
    struct Node {
        uint256 word;
        mapping(uint256 kindAndId => bool) others;
        mapping(bytes32 segment => Node) children;
    }

    // Each set's bit offset in the word.
    uint256 private constant EXACT = 0;
    uint256 private constant INSIDE = 64;
    // From a set's offset to those of its further counts.
    uint256 private constant SHARED = 128;
    uint256 private constant EXCLUSIVE = 160;
    uint256 private constant FIELD = type(uint32).max;

    /// @notice Reverts unless every proposal that overlaps one of `paths`, and obstructs `stance`, is in `allowed`.
    /// @param allowed Proposals that obstruct `stance`, without repeats.
    /// @param trusted A proposal whose present paths were checked before and are passed over, or zero.
    function requireClear(
        Node storage root,
        bytes32[] calldata paths,
        Stance stance,
        uint32[] memory allowed,
        uint256 trusted
    ) internal view {
        Node storage node = root;
        bool clear = true;
        uint256 pathIndex = 0;
        for (uint256 i = 0; i < paths.length; ++i) {
            uint256 word = node.word;
            if (word & FIELD != 0 && clear) clear = _within(node, word, EXACT, stance, allowed);
            bytes32 segment = paths[i];
            if (segment != 0) {
                node = node.children[segment];
                continue;
            }
            if (trusted == 0 || !_has(node, word, EXACT, trusted)) {
                clear = clear && (word == 0 || _within(node, word, INSIDE, stance, allowed));
                require(clear, Errors.Overlap(pathIndex));
            }
            (node, clear) = (root, true);
            ++pathIndex;
        }
    }

    function hold(Node storage root, bytes32[] calldata paths, uint256 id, Stance stance) internal {
        uint256 one = _one(stance);
        Node storage node = root;
        uint256 pathStart = 0;
        uint256 pathCount = 0;
        uint256 joined = 0;
        unchecked {
            for (uint256 i = 0; i < paths.length; ++i) {
                bytes32 segment = paths[i];
                if (_add(node, segment == 0 ? EXACT : INSIDE, id, one)) {
                    // Checked as it goes, so that the refusal comes before the gas runs out.
                    require(++joined <= MAX_NODES, Errors.TooLarge("files and folders", MAX_NODES));
                }
                if (segment != 0) {
                    node = node.children[segment];
                    continue;
                }
                require(i - pathStart <= MAX_SEGMENTS, Errors.TooLarge("segments in a path", MAX_SEGMENTS));
                (node, pathStart) = (root, i + 1);
                ++pathCount;
            }
        }
        require(pathStart == paths.length, Errors.Malformed("a path must end with zero"));
        require(pathCount <= MAX_PATHS, Errors.TooLarge("paths", MAX_PATHS));
        require(paths.length - pathCount <= MAX_TOTAL_SEGMENTS, Errors.TooLarge("segments", MAX_TOTAL_SEGMENTS));
    }

    function free(Node storage root, bytes32[] calldata paths, uint256 id, Stance stance) internal {
        uint256 one = _one(stance);
        Node storage node = root;
        for (uint256 i = 0; i < paths.length; ++i) {
            bytes32 segment = paths[i];
            _remove(node, segment == 0 ? EXACT : INSIDE, id, one);
            node = segment == 0 ? root : node.children[segment];
        }
    }

    function countsAt(Node storage root, bytes32[] calldata segments) internal view returns (uint32, uint32) {
        Node storage node = root;
        for (uint256 i = 0; i < segments.length; ++i) {
            node = node.children[segments[i]];
        }
        return (uint32(node.word >> EXACT), uint32(node.word >> INSIDE));
    }

    /// @notice Whether a holder keeps out a claim of this stance, unless the two are ordered or one names the other.
    function obstructs(Stance holder, Stance stance) internal pure returns (bool) {
        if (stance == Stance.Default) return holder != Stance.Shared;
        return stance == Stance.Exclusive || holder == Stance.Exclusive;
    }

    function _add(Node storage node, uint256 kind, uint256 id, uint256 one) private returns (bool joined) {
        uint256 word = node.word;
        if (word != 0 && _has(node, word, kind, id)) return false;
        if (_first(word, kind) == 0) word |= id << 32 << kind;
        else node.others[_member(kind, id)] = true;
        unchecked {
            node.word = word + (one << kind);
        }
        return true;
    }

    function _remove(Node storage node, uint256 kind, uint256 id, uint256 one) private {
        uint256 word = node.word;
        if (!_has(node, word, kind, id)) return;
        if (_first(word, kind) == id) word ^= id << 32 << kind;
        else delete node.others[_member(kind, id)];
        unchecked {
            node.word = word - (one << kind);
        }
    }

    function _has(Node storage node, uint256 word, uint256 kind, uint256 id) private view returns (bool) {
        uint256 first = _first(word, kind);
        if (first == id) return true;
        bool hasOthers = word >> kind & FIELD > (first == 0 ? 0 : 1);
        return hasOthers && node.others[_member(kind, id)];
    }

    /// @dev Whether all of a node's holders of one kind that obstruct `stance` are among `ids`.
    function _within(Node storage node, uint256 word, uint256 kind, Stance stance, uint32[] memory ids)
        private
        view
        returns (bool)
    {
        uint256 unmatched = word >> kind >> (stance == Stance.Shared ? EXCLUSIVE : 0) & FIELD;
        unchecked {
            if (stance == Stance.Default) unmatched -= word >> kind >> SHARED & FIELD;
            for (uint256 i = 0; unmatched != 0 && unmatched <= ids.length - i; ++i) {
                if (_has(node, word, kind, ids[i])) --unmatched;
            }
        }
        return unmatched == 0;
    }

    /// @dev What one member of this stance adds to the counts of the set at offset zero.
    function _one(Stance stance) private pure returns (uint256) {
        if (stance == Stance.Default) return 1;
        return 1 | 1 << (stance == Stance.Shared ? SHARED : EXCLUSIVE);
    }

    function _first(uint256 word, uint256 kind) private pure returns (uint256) {
        return word >> kind >> 32 & FIELD;
    }

    function _member(uint256 kind, uint256 id) private pure returns (uint256) {
        return kind << 32 | id;
    }
}
