// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {ICore} from "../../src/interfaces/ICore.sol";
import {IWorkLedger} from "../../src/interfaces/IWorkLedger.sol";
import {Phase, Plan, Progress, Reason, Ref, Sharing, Stance, State, Terms} from "../../src/Types.sol";
import {Model} from "./Model.sol";

/// @notice A member and its two agents work on a few paths and keys. Most calls are ones that should succeed;
/// now and then one leaves out an `after`, claims a held key, judges its own work or takes what is not ready.
contract Handler is Model {
    struct Draft {
        Terms terms;
        Sharing sharing;
        string[2] paths;
    }

    uint256 private constant MOST_LIVE = 6;

    address[3] private members = [PEER, address(0xB1), address(0xB2)];
    uint256 private _entropy;
    uint32 private _lastDone;
    uint256 public calls;
    uint256 public successes;
    uint256 public finished;
    mapping(bytes4 selector => uint256) public successesOf;

    constructor(ICore deployed) {
        (core, ledger) = (deployed, IWorkLedger(deployed.ledger()));
    }

    function step(uint256 seed) external {
        _entropy = uint256(keccak256(abi.encode(_entropy, seed)));
        if (live.length == 0 || (live.length < MOST_LIVE && _oneIn(4))) return _proposeSomething();
        uint32 id = live[_roll(live.length)];
        for (uint256 i = 0; i < live.length && ledger.stateOf(id) == State.Waiting && !_oneIn(6); ++i) {
            id = live[i];
        }
        uint256 choice = _roll(32);
        if (choice < 3) _amend(id);
        else if (choice == 3) _end(id);
        else if (choice == 4) _block(id);
        else if (choice == 5) _wait(LEASE);
        else if (choice < 8 && _lastDone != 0 && ledger.stateOf(_lastDone) == State.Done) _reopen(_lastDone);
        else _advance(id);
        vm.stopPrank();
    }

    function withdrawAll() external {
        while (live.length != 0) {
            _withdraw(live[0]);
            _forget(live[0]);
        }
    }

    function _proposeSomething() private {
        uint32 id = ledger.proposalCount() + 1;
        bytes32 key = _oneIn(2) ? keys[_roll(keys.length)] : bytes32(0);
        (uint32 holder, uint32 deliveredBy,) = ledger.keyOf(key);
        if (holder != 0 && !_oneIn(3)) key = 0;
        Draft memory draft = _draft(id, key);
        if (key != 0) draft.terms.provides = _keys(key);
        if (deliveredBy != 0) draft.terms.supersedes = _ids(deliveredBy);
        Plan memory plan = Plan(0, 0, _oneIn(4) ? 2 : 1, uint8(1 + _roll(2)), _oneIn(4) ? 2 : 1);

        bytes memory data = draft.sharing.stance == Stance.Default && draft.sharing.beside.length == 0
            ? abi.encodeCall(ledger.propose, (draft.terms, plan))
            : abi.encodeCall(ledger.proposeWithStance, (draft.terms, plan, draft.sharing));
        if (_send(AUTHOR, data)) {
            _record(id, draft, AUTHOR);
            works[id].verifiers = plan.verifiers;
            (refs[id], works[id].key, works[id].cap) = (ledger.refOf(id), key, plan.maxAttempts);
            live.push(id);
        }
        vm.stopPrank();
    }

    function _amend(uint32 id) private {
        (Draft memory draft, uint16 revision) = (_draft(id, works[id].key), works[id].revision);
        bytes memory data = draft.sharing.stance == works[id].stance && draft.sharing.beside.length == 0
            ? abi.encodeCall(ledger.amend, (refs[id], revision, 0, held[id], draft.terms))
            : abi.encodeCall(ledger.amendWithStance, (refs[id], revision, 0, held[id], draft.terms, draft.sharing));
        address sender = _oneIn(4) ? FOUNDER : AUTHOR;
        if (!_send(sender, data)) return;
        ++works[id].revision;
        _record(id, draft, sender);
    }

    function _end(uint32 id) private {
        bytes memory data = _oneIn(2)
            ? abi.encodeCall(ledger.withdraw, (refs[id], Reason.Abandoned, held[id]))
            : abi.encodeCall(ledger.park, (refs[id], "parked", held[id]));
        if (_send(AUTHOR, data)) _forget(id);
    }

    function _block(uint32 id) private {
        bytes32 title = bytes32(_roll(2 ** 128) + 1);
        if (_send(AUTHOR, abi.encodeCall(ledger.reportGap, (title, title, 0, refs[id], 0, true)))) ++works[id].revision;
    }

    function _advance(uint32 id) private {
        State state = ledger.stateOf(id);
        Progress memory progress = ledger.progressOf(id);
        uint32 base = state == State.Waiting || state == State.Ready ? _submittedWork() : 0;
        if (progress.attempt != 0 && _oneIn(20)) _submitLanded(id, progress);
        else if (base != 0 && _oneIn(4)) _begin(id, progress, base);
        else if (progress.phase == Phase.Building && works[id].isPaused && _oneIn(2)) _work(id, progress);
        else if (_oneIn(16) || state == State.Ready) _begin(id, progress, 0);
        else if (state == State.Building) _work(id, progress);
        else if (state == State.Submitted && works[id].base != 0 && !_oneIn(4)) _advance(works[id].base);
        else if (state == State.Submitted) _judge(id, progress);
        else if (state == State.Waiting) _amend(id);
        else if (_send(_member(), abi.encodeCall(ledger.retry, (refs[id])))) works[id].counted = 0;
    }

    function _begin(uint32 id, Progress memory progress, uint32 base) private {
        address builder = _member();
        bytes memory data = base == 0
            ? abi.encodeCall(ledger.take, (refs[id], LEASE))
            : abi.encodeCall(ledger.takeOn, (refs[id], LEASE, refs[base], works[base].submission));
        if (!_send(builder, data)) return;
        Work storage work = works[id];
        if (progress.phase == Phase.Building && !work.isPaused) ++work.counted;
        if (work.counted >= work.cap) ++attemptsPastTheCap;
        work.builtBy[progress.milestone][builder] = true;
        (work.isPaused, work.base, work.ranAhead) = (false, base, base != 0);
    }

    function _work(uint32 id, Progress memory progress) private {
        (Ref memory ref, address builder, uint32 attempt) = (refs[id], progress.builder, progress.attempt);
        uint256 choice = _roll(20);
        if (choice == 0) {
            _send(builder, abi.encodeCall(ledger.release, (ref, attempt)));
        } else if (choice == 1) {
            if (_send(builder, abi.encodeCall(ledger.renew, (ref, attempt, LEASE)))) works[id].isPaused = false;
        } else if (choice == 2) {
            _send(AUTHOR, abi.encodeCall(ledger.cancel, (ref)));
        } else if (choice < 5) {
            if (_send(builder, abi.encodeCall(ledger.fail, (ref, attempt, "why")))) ++works[id].counted;
        } else if (choice < 7) {
            if (_send(builder, abi.encodeCall(ledger.pause, (ref, attempt)))) works[id].isPaused = true;
        } else if (choice == 7) {
            _handOver(id, progress);
        } else {
            _submit(id, builder, abi.encodeCall(ledger.submit, (ref, attempt, "report", _interfaces(id))));
        }
    }

    function _handOver(uint32 id, Progress memory progress) private {
        address to = _member();
        if (!_send(progress.builder, abi.encodeCall(ledger.handOver, (refs[id], progress.attempt, to)))) return;
        works[id].builtBy[progress.milestone][to] = true;
    }

    function _submitLanded(uint32 id, Progress memory progress) private {
        bytes memory data =
            abi.encodeCall(ledger.submitLanded, (refs[id], progress.attempt, "report", _interfaces(id)));
        if (_submit(id, JUDGE, data)) works[id].ranAhead = true;
    }

    function _submit(uint32 id, address sender, bytes memory data) private returns (bool) {
        if (!_send(sender, data)) return false;
        Work storage work = works[id];
        work.submission = keccak256(abi.encode(refs[id].hash, ledger.eventCount(), bytes32("report"), _interfaces(id)));
        (work.approvals, work.isPaused) = (0, false);
        return true;
    }

    function _judge(uint32 id, Progress memory progress) private {
        (Ref memory ref, Work storage work) = (refs[id], works[id]);
        address judge = _oneIn(5) ? _member() : _oneIn(2) ? JUDGE : FOUNDER;
        uint256 choice = _roll(12);
        bytes memory data = abi.encodeCall(ledger.accept, (ref, work.submission, "evidence", held[id]));
        if (choice == 0) data = abi.encodeCall(ledger.reject, (ref, work.submission, "why"));
        if (choice == 1) data = abi.encodeCall(ledger.sendBack, (ref, work.submission, "why", _oneIn(2) ? LEASE : 0));
        if (choice == 2 || choice == 3) data = abi.encodeCall(ledger.approve, (ref, work.submission, "evidence"));
        bool finishes = choice == 4 || (choice > 4 && work.approvals >= work.verifiers && !_oneIn(4));
        if (finishes) data = abi.encodeCall(ledger.finish, (ref, work.submission, "where", held[id]));
        if (!_send(judge, data)) return;

        if (work.builtBy[progress.milestone][judge]) ++selfAcceptances;
        if (choice == 0 && work.counted < work.cap) ++work.counted;
        if (choice < 2) return;
        if (!finishes) ++work.approvals;
        Phase phase = ledger.progressOf(id).phase;
        if (phase == Phase.Submitted) return;
        if (work.approvals < work.verifiers || work.base != 0 || choice < 4) ++earlyAcceptances;
        (work.counted, work.ranAhead) = (0, false);
        if (phase != Phase.Done) return _landed(id);
        ++finished;
        _forget(id);
        _lastDone = id;
    }

    function _reopen(uint32 id) private {
        Draft memory draft = _draft(id, works[id].key);
        if (!_send(JUDGE, abi.encodeCall(ledger.reopen, (refs[id], 1, "why", draft.terms, draft.sharing)))) return;
        ++works[id].revision;
        _record(id, draft, JUDGE);
        for (uint256 i = 0; i < live.length; ++i) {
            if (works[live[i]].isAfter[id]) works[live[i]].ranAhead = true;
        }
        uint256 place = live.length; // `live` ascends, as the lists that are drawn from it must
        for (live.push(); place != 0 && live[place - 1] > id; --place) {
            live[place] = live[place - 1];
        }
        live[place] = id;
    }

    /// @dev New paths, a stance and perhaps a need: ahead of those who wait for it, and after or beside the others.
    function _draft(uint32 id, bytes32 key) private returns (Draft memory draft) {
        draft.paths = _oneIn(3) ? works[id].paths : [_path(), _path()];
        if (bytes(draft.paths[0]).length == 0 && !_oneIn(8)) draft.paths = [_path(), _path()];
        draft.sharing.stance = _oneIn(2) ? works[id].stance : Stance(_roll(3));
        Terms memory terms = draft.terms = _terms("");
        terms.paths = _claimed(draft.paths);
        if (_oneIn(5)) terms.needs = _keys(keys[_roll(keys.length)]);
        for (uint256 i = 0; i < live.length; ++i) {
            Work storage other = works[live[i]];
            if (live[i] == id || !_overlap(draft.paths, other.paths) || _oneIn(16)) continue;
            if (_mingle(draft.sharing.stance, other.stance) && !_oneIn(4)) continue;
            if (_oneIn(other.stance == Stance.Exclusive ? 8 : 3)) {
                draft.sharing.beside = _with(draft.sharing.beside, live[i]);
            } else if (other.isAfter[id] || (key != 0 && other.need == key && _oneIn(2))) {
                terms.followers = _with(terms.followers, live[i]);
            } else {
                terms.predecessors = _with(terms.predecessors, live[i]);
            }
        }
    }

    function _record(uint32 id, Draft memory draft, address sender) private {
        (Work storage work, Terms memory terms) = (works[id], draft.terms);
        (work.paths, work.stance, held[id]) = (draft.paths, draft.sharing.stance, terms.paths);
        work.need = terms.needs.length == 0 ? bytes32(0) : terms.needs[0];
        for (uint32 other = ledger.proposalCount(); other != 0; --other) {
            work.isAfter[other] = false;
        }
        for (uint256 i = 0; i < terms.predecessors.length; ++i) {
            work.isAfter[terms.predecessors[i]] = true;
        }
        for (uint256 i = 0; i < terms.followers.length; ++i) {
            Work storage follower = works[terms.followers[i]];
            if (!follower.isAfter[id]) ++follower.revision;
            follower.isAfter[id] = true;
        }
        for (uint256 i = 0; i < draft.sharing.beside.length; ++i) {
            uint32 other = draft.sharing.beside[i];
            bool wasAgreed = works[other].hasNamed[id] || work.hasNamed[other];
            if (works[other].stance == Stance.Exclusive && !wasAgreed && sender != FOUNDER) ++intrusions;
            work.hasNamed[other] = true;
        }
    }

    function _submittedWork() private view returns (uint32) {
        for (uint256 i = 0; i < live.length; ++i) {
            if (ledger.stateOf(live[i]) == State.Submitted) return live[i];
        }
        return 0;
    }

    function _interfaces(uint32 id) private view returns (bytes32[] memory) {
        return works[id].key == WALLET ? _keys("version") : none;
    }

    /// @dev First the same call comes from a non-member: a stranger, or the sender while its member is removed.
    function _send(address sender, bytes memory data) private returns (bool succeeded) {
        if (sender == FOUNDER || _oneIn(2)) {
            _intrude(STRANGER, data);
        } else {
            (address member, uint8 roles) = (core.memberOf(sender), core.rolesOf(sender));
            _as(FOUNDER);
            core.remove(member);
            _intrude(sender, data);
            _as(FOUNDER);
            core.admit(member, roles, "back");
        }
        _as(sender);
        (succeeded,) = address(ledger).call(data);
        ++calls;
        if (!succeeded) return false;
        ++successes;
        ++successesOf[bytes4(data)];
    }

    function _intrude(address key, bytes memory data) private {
        _as(key);
        (bool succeeded,) = address(ledger).call(data);
        if (succeeded) ++writesByNonMembers;
    }

    function _member() private returns (address) {
        return members[_roll(members.length)];
    }

    /// @dev Deep paths come more often than the root, or nothing would ever run side by side.
    function _path() private returns (string memory) {
        return universe[_oneIn(4) ? _roll(universe.length) : 3 + _roll(universe.length - 3)];
    }

    function _oneIn(uint256 count) private returns (bool) {
        return _roll(count) == 0;
    }

    function _roll(uint256 count) private returns (uint256) {
        _entropy = uint256(keccak256(abi.encode(_entropy)));
        return _entropy % count;
    }

    function _with(uint32[] memory ids, uint32 id) private pure returns (uint32[] memory) {
        return abi.decode(abi.encodePacked(uint256(32), ids.length + 1, ids, uint256(id)), (uint32[]));
    }
}
