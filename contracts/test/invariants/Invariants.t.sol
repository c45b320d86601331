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

    /// @dev In one function, as forge plays all the runs again for each.
    function invariantEveryRuleHolds() public view {
        handler.checkOverlapsAreOrderedOrSideBySide();
        handler.checkEachKeyHasOneHolder();
        handler.checkCounters();
        handler.checkFailuresAreCounted();
        vm.assertTrue(handler.intrusions() == 0, "nobody comes beside exclusive work unasked");
        vm.assertTrue(handler.selfAcceptances() == 0, "builder and acceptor differ");
        vm.assertTrue(handler.earlyAcceptances() == 0, "work is accepted with its approvals, and after its base");
        vm.assertTrue(handler.attemptsPastTheCap() == 0, "attempts stay within the cap");
        vm.assertTrue(handler.writesByNonMembers() == 0, "a non-member changes nothing");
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
