// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {ERC1967Proxy} from "@openzeppelin/contracts/proxy/ERC1967/ERC1967Proxy.sol";
import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";
import {Errors} from "./Errors.sol";
import {Events} from "./Events.sol";
import {ICore} from "./interfaces/ICore.sol";
import {IWorkLedger} from "./interfaces/IWorkLedger.sol";
import {ANY_ROLE, FORMAT_VERSION, MAX_LIST, MAX_NAME_BYTES, OWNER, PROPOSER, Stamp, VERIFIER} from "./Types.sol";

/// @notice See ICore. It stands behind a proxy, so storage may only ever be appended to.
contract Core is ICore, Initializable, UUPSUpgradeable {
    struct Member {
        uint8 roles;
        address sponsor; // zero for a member that the owner admitted
    }

    struct Run {
        bytes32 taskId;
        address starter;
        bool open;
        uint8 keyResults;
        uint64 met;
    }

    address public owner;
    uint64 public eventCount;
    uint32 private _runCount;
    address public ledger;
    mapping(address key => Member) private _members;
    mapping(uint32 run => Run) private _runs;

    constructor() {
        _disableInitializers();
    }

    function initialize(
        // slither-disable-next-line missing-zero-check (the proxy refuses an address without code)
        address ledgerImplementation,
        string calldata ownerName,
        bool caseSensitive,
        uint32 parkAfterSeconds
    ) external initializer {
        owner = msg.sender;
        _setMember(msg.sender, address(0), ANY_ROLE, ownerName);
        Stamp memory stamp = _stamp();
        bytes memory setUp = abi.encodeCall(IWorkLedger.initialize, (caseSensitive, parkAfterSeconds));
        ledger = address(new ERC1967Proxy(ledgerImplementation, setUp));
        emit Events.Founded(stamp, ledger);
    }

    function admit(address key, uint8 roles, string calldata name) external {
        require(msg.sender == owner, Errors.NotOwner());
        require(key != owner, Errors.AlreadyAMember(key));
        _setMember(key, address(0), roles, name);
    }

    function enrol(address key, uint8 roles, string calldata name) external {
        require(rolesOf(msg.sender) != 0, Errors.NotAMember(msg.sender));
        require(_members[msg.sender].sponsor == address(0), Errors.NotASponsor());
        require(_members[key].roles == 0, Errors.AlreadyAMember(key));
        _setMember(key, msg.sender, roles, name);
    }

    function remove(address key) external {
        require(_callerRoles() & OWNER != 0 || msg.sender == _members[key].sponsor, Errors.NotOwner());
        require(_members[key].roles != 0, Errors.NotAMember(key));
        require(key != owner, Errors.Malformed("the owner cannot be removed"));
        delete _members[key];
        emit Events.MemberRemoved(_stamp(), key);
    }

    function startRun(bytes32 taskId, bytes32 task, uint8 keyResults) external returns (uint32 run) {
        require(_callerRoles() & PROPOSER != 0, Errors.MissingRole(PROPOSER));
        require(taskId != 0, Errors.ZeroTaskId());
        require(keyResults != 0, Errors.Malformed("a run needs a key result"));
        require(keyResults <= MAX_LIST, Errors.TooLarge("key results", MAX_LIST));
        run = ++_runCount;
        _runs[run] = Run({taskId: taskId, starter: msg.sender, open: true, keyResults: keyResults, met: 0});
        emit Events.RunStarted(_stamp(), run, taskId, task, keyResults);
    }

    function setKeyResult(uint32 run, uint8 index, bool met, bytes32 evidence) external {
        require(_callerRoles() & VERIFIER != 0, Errors.MissingRole(VERIFIER));
        Run storage entry = _openRun(run);
        require(index < entry.keyResults, Errors.UnknownKeyResult(run));
        uint64 bit = uint64(1) << index;
        entry.met = met ? entry.met | bit : entry.met & ~bit;
        emit Events.KeyResultSet(_stamp(), run, index, met, evidence);
    }

    function endRun(uint32 run) external {
        uint8 roles = _callerRoles();
        Run storage entry = _openRun(run);
        require(msg.sender == entry.starter || roles & VERIFIER != 0, Errors.MissingRole(VERIFIER));
        entry.open = false;
        emit Events.RunEnded(_stamp(), run);
    }

    function intervene(uint32 run, bytes32 note) external {
        _callerRoles();
        if (run != 0) _openRun(run);
        emit Events.Intervened(_stamp(), run, note);
    }

    function runOf(uint32 run) external view returns (bytes32 taskId, bool open, uint8 keyResults, uint64 met) {
        Run storage entry = _knownRun(run);
        return (entry.taskId, entry.open, entry.keyResults, entry.met);
    }

    function memberOf(address key) external view returns (address) {
        address sponsor = _members[key].sponsor;
        return sponsor == address(0) ? key : sponsor;
    }

    function formatVersion() external pure returns (uint256) {
        return FORMAT_VERSION;
    }

    function rolesOf(address key) public view returns (uint8) {
        Member storage member = _members[key];
        if (member.sponsor == address(0)) return key == owner ? member.roles | OWNER : member.roles;
        Member storage sponsor = _members[member.sponsor];
        // A removed member that comes back as somebody's agent does not bring its own agents back.
        return sponsor.sponsor == address(0) ? member.roles & sponsor.roles : 0;
    }

    function _authorizeUpgrade(address implementation) internal override {
        require(msg.sender == owner, Errors.NotOwner());
        emit Events.UpgradeAuthorized(_stamp(), implementation);
    }

    function _setMember(address key, address sponsor, uint8 roles, string calldata name) private {
        require(key != address(0) && roles != 0 && roles <= ANY_ROLE, Errors.Malformed("member"));
        require(bytes(name).length <= MAX_NAME_BYTES, Errors.TooLarge("bytes in a name", MAX_NAME_BYTES));
        _members[key] = Member({roles: roles, sponsor: sponsor});
        emit Events.MemberSet(_stamp(), key, sponsor, roles, name);
    }

    function _stamp() private returns (Stamp memory) {
        return Stamp({sequence: ++eventCount, time: uint40(block.timestamp), actor: msg.sender});
    }

    function _callerRoles() private view returns (uint8 roles) {
        roles = rolesOf(msg.sender);
        require(roles != 0, Errors.NotAMember(msg.sender));
    }

    function _knownRun(uint32 run) private view returns (Run storage entry) {
        entry = _runs[run];
        require(entry.taskId != 0, Errors.UnknownRun(run));
    }

    function _openRun(uint32 run) private view returns (Run storage entry) {
        entry = _knownRun(run);
        require(entry.open, Errors.RunEnded(run));
    }
}
