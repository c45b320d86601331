// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {ANY_ROLE} from "../../src/Types.sol";
import {Deployed} from "../support/Deployed.sol";
import {Handler} from "./Handler.sol";

contract InvariantsTest is Deployed {
    struct Selectors {
        address target;
        bytes4[] selectors;
    }

    Handler private handler;

    function setUp() public override {
        super.setUp();
        _as(PEER);
        core.enrol(address(0xB1), ANY_ROLE, "second");
        core.enrol(address(0xB2), ANY_ROLE, "third");
        vm.stopPrank();
        handler = new Handler(core);
    }

    function invariantOverlappingLiveProposalsAreOrderedOrSideBySide() public view {
        handler.checkOverlapsAreOrderedOrSideBySide();
        vm.assertEq(handler.intrusions(), 0);
    }

    function invariantADeliverableHasOneHolder() public view {
        handler.checkEachKeyHasOneHolder();
    }

    function invariantCountersCountOnlyLiveClaims() public view {
        handler.checkCounters();
    }

    function invariantBuilderAndAcceptorDiffer() public view {
        vm.assertEq(handler.selfAcceptances(), 0);
    }

    function invariantWorkIsAcceptedOnlyWithItsApprovalsAndAfterItsBase() public view {
        vm.assertEq(handler.earlyAcceptances(), 0);
    }

    function invariantAttemptsStayWithinTheCap() public view {
        vm.assertEq(handler.attemptsPastTheCap(), 0);
        handler.checkFailuresAreCounted();
    }

    function invariantANonMemberChangesNothing() public view {
        vm.assertEq(handler.writesByNonMembers(), 0);
    }

    /// @dev The invariants say nothing of a call that the handler never gets through.
    function testTheHandlerReachesEveryCallOfFormat2() public {
        for (uint256 seed = 0; seed < 800; ++seed) {
            handler.step(seed);
        }
        bytes4[10] memory selectors = [
            ledger.proposeWithStance.selector,
            ledger.amendWithStance.selector,
            ledger.reopen.selector,
            ledger.takeOn.selector,
            ledger.pause.selector,
            ledger.handOver.selector,
            ledger.submitLanded.selector,
            ledger.approve.selector,
            ledger.finish.selector,
            ledger.sendBack.selector
        ];
        for (uint256 i = 0; i < selectors.length; ++i) {
            vm.assertTrue(handler.successesOf(selectors[i]) != 0, "each succeeds at least once");
        }
    }

    /// @dev After each run: it did real work, and once all is withdrawn every counter is back at zero.
    function afterInvariant() public {
        vm.assertTrue(3 * handler.successes() > 2 * handler.calls(), "over two calls in three succeed");
        vm.assertTrue(handler.finished() != 0, "work gets done");
        handler.checkTheGateSeesEveryStance();
        handler.withdrawAll();
        handler.checkTheGateSeesEveryStance();
        handler.checkCounters();
        handler.checkEachKeyHasOneHolder();
    }

    function targetContracts() public view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    function targetSelectors() public view returns (Selectors[] memory targets) {
        targets = new Selectors[](1);
        targets[0] = Selectors(address(handler), new bytes4[](1));
        targets[0].selectors[0] = Handler.step.selector;
    }
}
