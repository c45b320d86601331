// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {GAP_KEY, Reason, Sharing, Stance, State, Terms} from "../../src/Types.sol";
import {Deployed} from "../support/Deployed.sol";

/// @notice For halmos, which tries every value of each argument. Each proposal here claims one path, or one key.
/// @dev Paths are compared before they are proposed: that splits the cases, and keeps the solver's work small.
contract GateProof is Deployed {
    /// @dev Each segment is any hash but zero, and depth zero is the root.
    struct Path {
        uint256 depth;
        bytes32[4] segments;
    }

    /// @dev The deepest path in a proof about two paths. One about three paths stops a segment sooner.
    uint256 private deepest;

    function setUp() public override {
        super.setUp();
        deepest = vm.envOr("PROOF_DEPTH", 2);
    }

    /// @notice A second proposal is admitted exactly if it is clear of the first or after it, and then it waits.
    function checkOverlapIsRefusedUnlessOrdered(Path memory one, Path memory other, bool isAfter) public {
        _admit(_terms("first", one, deepest));
        Terms memory terms = _terms("second", other, deepest);
        bool overlaps = _overlap(one, other);
        if (isAfter) {
            _admit(_after(1, terms));
            assert(ledger.stateOf(2) == State.Waiting);
        } else {
            assert(_isAdmitted(AUTHOR, terms) == !overlaps);
        }
    }

    /// @notice For each pair of stances, an unordered overlap is admitted exactly if the two are side by side.
    function checkStancesDecideAnOverlap(Path memory one, Path memory other, uint8[2] memory stances, bool names)
        public
    {
        (Sharing memory holder, Sharing memory newcomer) = (_sharing(stances[0], false), _sharing(stances[1], names));
        assert(_isAdmitted(_terms("first", one, deepest - 1), holder));
        Terms memory terms = _terms("second", other, deepest - 1);
        bool isClear = !_overlap(one, other);
        bool expected = names ? holder.stance != Stance.Exclusive : isClear || _mingle(holder.stance, newcomer.stance);

        assert(_isAdmitted(terms, newcomer) == expected);
    }

    /// @notice Shared work that others overlap takes another stance exactly if it names them.
    function checkAChangeOfStanceIsJudgedAnew(Path memory one, Path memory other, uint8 stance, bool names) public {
        _admit(_terms("first", one, deepest - 1));
        Terms memory terms = _terms("second", other, deepest - 1);
        bool isClear = !_overlap(one, other);
        assert(_isAdmitted(terms, Sharing(Stance.Shared, new uint32[](0))));
        Sharing memory sharing = _sharing(stance, names);
        bytes memory amendment =
            abi.encodeCall(ledger.amendWithStance, (ledger.refOf(2), 0, 0, terms.paths, terms, sharing));

        assert(_succeeds(AUTHOR, amendment) == (isClear || names || sharing.stance == Stance.Shared));
    }

    /// @notice A third proposal that is after one of two holders is admitted exactly if it is clear of the other.
    function checkEveryHolderMustBeNamed(Path memory one, Path memory two, Path memory three, bool afterOne) public {
        _admit(_terms("first", one, deepest - 1));
        Terms memory terms = _terms("second", two, deepest - 1);
        _overlap(one, two);
        _admit(_after(1, terms));
        terms = _terms("third", three, deepest - 1);
        (bool overlapsOne, bool overlapsTwo) = (_overlap(one, three), _overlap(two, three));

        assert(_isAdmitted(AUTHOR, _after(afterOne ? 1 : 2, terms)) == !(afterOne ? overlapsTwo : overlapsOne));
    }

    /// @notice An amendment that drops its `after` is admitted exactly if the path that it asks for is clear.
    function checkAnAmendmentKeepsTheOrder(Path memory one, Path memory held, Path memory wanted) public {
        _admit(_terms("first", one, deepest - 1));
        Terms memory terms = _terms("second", held, deepest - 1);
        _overlap(one, held);
        _admit(_after(1, terms));
        bytes memory amendment =
            abi.encodeCall(ledger.amend, (ledger.refOf(2), 0, 0, terms.paths, _terms("second", wanted, deepest - 1)));
        _overlap(held, wanted);
        bool overlaps = _overlap(one, wanted);

        assert(_succeeds(AUTHOR, amendment) == !overlaps);
    }

    /// @notice Once a proposal is withdrawn, its title and path stand in nobody's way.
    function checkWithdrawalFreesThePath(Path memory one, Path memory other) public {
        Terms memory terms = _terms("first", one, deepest);
        _admit(terms);
        assert(_succeeds(AUTHOR, abi.encodeCall(ledger.withdraw, (ledger.refOf(1), Reason.Abandoned, terms.paths))));
        terms = _terms("first", other, deepest);
        _overlap(one, other);

        _admit(terms);
    }

    /// @notice A second proposal is admitted exactly if both its title and its key, which is not a gap's, differ.
    function checkDuplicatesAreRefused(bytes32[2] memory titles, bytes32[2] memory keys) public {
        Terms[2] memory terms;
        for (uint256 i = 0; i < 2; ++i) {
            vm.assume(titles[i] != 0 && keys[i][0] != GAP_KEY);
            (terms[i].title, terms[i].provides) = (titles[i], new bytes32[](1));
            terms[i].provides[0] = keys[i];
        }
        _admit(terms[0]);

        assert(_isAdmitted(AUTHOR, terms[1]) == (titles[0] != titles[1] && keys[0] != keys[1]));
    }

    /// @notice Of all addresses, exactly the members with the proposer's role pass the gate.
    function checkOnlyProposersPass(address sender) public {
        Terms memory terms;
        (terms.title, terms.sharedPaths) = ("title", 1);

        assert(_isAdmitted(sender, terms) == (sender == FOUNDER || sender == AUTHOR || sender == PEER));
    }

    function _admit(Terms memory terms) private {
        assert(_isAdmitted(AUTHOR, terms));
    }

    function _isAdmitted(address sender, Terms memory terms) private returns (bool) {
        return _succeeds(sender, abi.encodeCall(ledger.propose, (terms, _plan())));
    }

    function _isAdmitted(Terms memory terms, Sharing memory sharing) private returns (bool) {
        return _succeeds(AUTHOR, abi.encodeCall(ledger.proposeWithStance, (terms, _plan(), sharing)));
    }

    function _succeeds(address sender, bytes memory data) private returns (bool succeeded) {
        _as(sender);
        (succeeded,) = address(ledger).call(data);
    }

    /// @dev Makes the depth a number from zero to `most`, since halmos cannot size an array by a symbol.
    function _terms(bytes32 title, Path memory path, uint256 most) private pure returns (Terms memory terms) {
        uint256 depth = 0;
        while (depth < most && depth != path.depth) ++depth;
        path.depth = depth;
        (terms.title, terms.paths) = (title, new bytes32[](depth + 1));
        for (uint256 i = 0; i < depth; ++i) {
            vm.assume(path.segments[i] != 0);
            terms.paths[i] = path.segments[i];
        }
    }

    /// @dev Splits the cases, as `_terms` does. It can name only the first proposal.
    function _sharing(uint8 stance, bool names) private pure returns (Sharing memory sharing) {
        if (stance == 1) sharing.stance = Stance.Shared;
        if (stance == 2) sharing.stance = Stance.Exclusive;
        if (!names) return sharing;
        sharing.beside = new uint32[](1);
        sharing.beside[0] = 1;
    }

    function _mingle(Stance one, Stance other) private pure returns (bool) {
        return (one == Stance.Shared || other == Stance.Shared) && one != Stance.Exclusive && other != Stance.Exclusive;
    }

    function _after(uint32 id, Terms memory terms) private pure returns (Terms memory) {
        terms.predecessors = new uint32[](1);
        terms.predecessors[0] = id;
        return terms;
    }

    function _overlap(Path memory one, Path memory other) private pure returns (bool) {
        for (uint256 i = 0; i < one.depth && i < other.depth; ++i) {
            if (one.segments[i] != other.segments[i]) return false;
        }
        return true;
    }
}
