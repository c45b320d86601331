// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {Events} from "../../src/Events.sol";
import {ICore} from "../../src/interfaces/ICore.sol";
import {IWorkLedger} from "../../src/interfaces/IWorkLedger.sol";
import {ANY_ROLE, OWNER, Stamp} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract InitializeTest is Base {
    function testCoreAndItsLedgerKnowEachOther() public view {
        vm.assertEq(core.owner(), FOUNDER);
        vm.assertEq(ledger.core(), address(core));
        vm.assertEq(core.rolesOf(FOUNDER), ANY_ROLE | OWNER);
        vm.assertEq(core.formatVersion(), 2);
        vm.assertEq(ledger.formatVersion(), 2);
    }

    function testFoundingNamesTheLedger() public {
        bytes memory found = abi.encodeCall(ICore.initialize, (_create("WorkLedger", ""), "founder", false, 60));
        bytes memory arguments = abi.encode(_create("Core", ""), found);
        uint256 before = vm.snapshotState();
        address proxy = _create("ERC1967Proxy", arguments);
        address itsLedger = ICore(proxy).ledger();
        vm.revertToState(before);

        vm.expectEmit(proxy);
        emit Events.Founded(Stamp(2, uint40(block.timestamp), address(this)), itsLedger);
        _create("ERC1967Proxy", arguments);
    }

    function testNeitherProxyIsInitializedTwice() public {
        _refuses(Initializable.InvalidInitialization.selector);
        core.initialize(address(ledger), "again", false, 0);
        _refuses(Initializable.InvalidInitialization.selector);
        ledger.initialize(false, 0);
    }

    function testNeitherImplementationCanBeInitialized() public {
        (address bareCore, address bareLedger) = (_create("Core", ""), _create("WorkLedger", ""));
        _refuses(Initializable.InvalidInitialization.selector);
        ICore(bareCore).initialize(bareLedger, "direct", false, 0);
        _refuses(Initializable.InvalidInitialization.selector);
        IWorkLedger(bareLedger).initialize(false, 0);
    }
}
