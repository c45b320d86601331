// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {Sharing, Stance, State, Terms} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract StancesTest is Base {
    mapping(uint32 id => mapping(uint16 revision => bytes32[])) private pathsAt;

    function testEachPairOfStancesAboveAtAndInsideAPath() public {
        string[3] memory paths = ["src", "src/a", "src/a/x"];
        // By the holder's stance, then the newcomer's: default, shared, exclusive.
        bool[3][3] memory admitted = [[false, true, false], [true, true, false], [false, false, false]];
        for (uint256 i = 0; i < 27; ++i) {
            uint256 before = vm.snapshotState();
            _propose("src/a", Stance(i / 9));
            if (!admitted[i / 9][i / 3 % 3]) _refuses(Errors.Overlap.selector, 0);
            _offer(_terms(paths[i % 3]), _alone(Stance(i / 3 % 3)));
            vm.revertToState(before);
        }
    }

    function testNamingWorkThatIsNoObstacleExcusesNoOther() public {
        (uint32 gone, uint32 shared) = (_propose("src"), _propose("docs", Stance.Shared));
        _propose(_after("src", gone));
        _withdraw(gone); // which leaves a zero where the path kept its first holder
        _refuses(Errors.Overlap.selector, 0);
        ledger.proposeWithStance(_terms("src"), _plan(), _beside(shared));
    }

    function testBesidePermitsTheOverlapAndWaitsForNothing() public {
        uint32 first = _propose("src");
        Terms memory terms = _terms("src/a");
        emit Events.StanceSet(_emits(AUTHOR, 2), 2, Stance.Default, _ids(first));
        uint32 id = _propose(terms, _beside(first));
        _assertState(id, State.Ready);
        _refuses(Errors.Overlap.selector, 0);
        _offer(_terms("src/a"), _beside(first));
        _propose(_terms("src/a"), Sharing(Stance.Default, _ids(first, id)));
    }

    function testAStanceIsAnnouncedOnlyIfThereIsOne() public {
        uint64 events = ledger.eventCount();
        _propose("docs", Stance.Default);
        vm.assertEq(ledger.eventCount(), events + 1);
        Terms memory terms = _terms("src");
        emit Events.StanceSet(_emits(AUTHOR, 2), 2, Stance.Shared, new uint32[](0));
        uint32 id = _propose(terms, _alone(Stance.Shared));
        ledger.amend(refs[id], 0, 0, held[id], terms);
        pathsAt[id][1] = held[id];
        vm.assertEq(uint8(ledger.stanceOf(id)), uint8(Stance.Shared));
        emit Events.StanceSet(_emits(AUTHOR, 2), id, Stance.Default, new uint32[](0));
        _amend(id, 1, "src", _alone(Stance.Default));
    }

    function testNobodyIsCountedForAnother() public {
        (uint32 plain, uint32 shared) = (_propose("src"), _propose("src", Stance.Shared));
        _refuses(Errors.Overlap.selector, 0);
        _offer(_terms("src"), _beside(shared));
        _refuses(Errors.Overlap.selector, 0);
        _offer(_after("src", shared));
        _propose(_terms("src"), _beside(plain));
        _refuses(Errors.Overlap.selector, 0);
        _offer(_after("src", plain), _beside(plain));
    }

    function testExclusiveWorkIsWaitedForUnlessTheOwnerGoesBesideIt() public {
        uint32 holder = _propose("src", Stance.Exclusive);
        _refuses(Errors.Exclusive.selector, holder);
        _offer(_terms("src"), _beside(holder));
        _withdraw(_propose(_after("src", holder), _alone(Stance.Shared)));

        uint32 id = _propose("docs");
        _as(FOUNDER);
        _amend(id, 0, "src/a", _beside(holder));
        _as(AUTHOR);
        _amend(id, 1, "src/a src/b", _beside(holder));
    }

    function testEndedWorkMayBeNamedAndLeavesNoCount() public {
        (uint32 exclusive, uint32 shared) = (_propose("src/a", Stance.Exclusive), _propose("src/b", Stance.Shared));
        _withdraw(exclusive);
        _finish(shared);
        _propose(_terms("src"), _beside(exclusive));
        _refuses(Errors.Overlap.selector, 0);
        _offer(_terms("src/b"));
        _propose("src", Stance.Shared);
    }

    function testAChangeOfStanceChecksEveryPathAgain() public {
        (uint32 id, uint32 other) = (_propose("src", Stance.Shared), _propose("src/a"));
        _refuses(Errors.Overlap.selector, 0);
        _amend(id, 0, "src", _alone(Stance.Default));
        _refuses(Errors.Overlap.selector, 0);
        _amend(id, 0, "src", _alone(Stance.Exclusive));
        _amend(id, 0, "src", Sharing(Stance.Exclusive, _ids(other)));
        _refuses(Errors.Overlap.selector, 0);
        _offer(_terms("src/b"), _alone(Stance.Shared));
        _amend(other, 0, "src/a src/c", _beside(id));
    }

    function testNamingOthersDoesNotLetThemInOnceItIsExclusive() public {
        uint32 other = _propose("docs");
        uint32 id = _propose(_terms("src"), _beside(other));
        _amend(id, 0, "src", _alone(Stance.Exclusive));
        _refuses(Errors.Exclusive.selector, id);
        _amend(other, 0, "src", _beside(id));
    }

    function testPathsThatItHoldsNeedNoNamingAgain() public {
        uint32 id = _propose("src");
        uint32 other = _propose(_terms("src docs"), _beside(id));
        _amend(id, 0, "src lib", _alone(Stance.Default));
        _refuses(Errors.Overlap.selector, 1);
        _amend(id, 1, "src docs", _alone(Stance.Default));
        _amend(id, 1, "src docs", _beside(other));
    }

    function testTheListIsOfOthersThatExistAscendingAndLimited() public {
        (uint32 one, uint32 two) = (_propose("a"), _propose("b"));
        _malformed("beside must ascend");
        _offer(_terms("c"), Sharing(Stance.Default, _ids(two, two)));
        _malformed("beside itself");
        _amend(one, 0, "a", _beside(one));
        _refuses(Errors.UnknownProposal.selector, 9);
        _offer(_terms("c"), _beside(9));
        _tooLarge("beside", 256);
        _offer(_terms("c"), Sharing(Stance.Default, _idsUpTo(257)));
    }

    function _offer(Terms memory terms, Sharing memory sharing) private {
        _as(AUTHOR);
        ledger.proposeWithStance(terms, _plan(), sharing);
    }

    /// @dev Keeps the paths of each revision, since a refusal that was expected looks here like a success.
    function _amend(uint32 id, uint16 revision, string memory paths, Sharing memory sharing) private {
        Terms memory terms = _terms(paths);
        ledger.amendWithStance(refs[id], revision, 0, revision == 0 ? held[id] : pathsAt[id][revision], terms, sharing);
        pathsAt[id][revision + 1] = terms.paths;
    }
}
