// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

uint256 constant FORMAT_VERSION = 2;

uint8 constant PROPOSER = 1;
uint8 constant BUILDER = 2;
uint8 constant VERIFIER = 4;
uint8 constant ANY_ROLE = PROPOSER | BUILDER | VERIFIER;
/// @dev Reported by `rolesOf` for the owner. It cannot be granted.
uint8 constant OWNER = 8;

uint256 constant MAX_PATHS = 256;
uint256 constant MAX_SEGMENTS = 32;
// These two keep the release of any admitted claim well inside one transaction, however often it was amended.
uint256 constant MAX_TOTAL_SEGMENTS = 4096;
uint256 constant MAX_NODES = 640;
uint256 constant MAX_LIST = 64;
uint256 constant MAX_FOLLOWERS = 256;
uint256 constant MAX_BESIDE = 256;
uint256 constant MAX_BASES = 16; // unlanded work under one attempt
uint256 constant MAX_MILESTONES = 32;
uint256 constant MAX_NAME_BYTES = 128;
uint256 constant MAX_LEASE_SECONDS = 365 days;

// A key's first byte is its kind. Any other kind is a plain deliverable.
bytes1 constant INTERFACE_KEY = 0x02;
bytes1 constant GAP_KEY = 0x03;

/// @dev What is stored. `State` is derived from it, from the time and from the dependencies.
enum Phase { None, Open, Building, Submitted, Stuck, Done, Withdrawn }
enum State { Waiting, Ready, Building, Submitted, Done, Stuck, Withdrawn }
enum Outcome { Released, Cancelled, Blocked, Failed, Rejected, Lapsed, Paused, Returned }
enum Reason { Abandoned, Duplicate, Unneeded, Parked }
enum GapState { None, Open, Closed }
enum GapOrigin { Reported, Parked, Imported }
enum Subject { Proposal, Gap, Run }
/// @dev Whether other work may overlap a proposal's paths without being ordered with it: see `Sharing`.
enum Stance { Default, Shared, Exclusive }

/// @dev Opens every event. Each contract numbers its own events from 1, so a lost log shows as a hole.
struct Stamp {
    uint64 sequence;
    uint40 time;
    address actor;
}

/// @dev Names a proposal so that a reorg cannot point a write at another.
struct Ref {
    uint32 id;
    bytes32 hash;
}

/// @dev The part of a proposal that an amendment may change.
struct Terms {
    bytes32 document; // SHA-256 of the stored text: the title, the body's hash and the claims as typed
    bytes32 title; // hash of the normalised title
    uint8 priority;
    uint16 sharedPaths; // how many declared paths conflict with nothing, and so are not in `paths`
    bytes32[] paths; // the hashes of each path's segments, then a zero; the root is a lone zero
    bytes32[] provides; // in an amendment, only the keys to add
    bytes32[] needs;
    uint32[] predecessors; // what it is `after`, ascending
    uint32[] followers; // what is, or is to be, directly after it; each waits for it or for an earlier follower
    uint32[] supersedes;
}

/// @dev Two proposals are side by side if one has named the other, or if one is shared and neither is exclusive.
struct Sharing {
    Stance stance;
    uint32[] beside; // ascending. Only the owner may be the first to name exclusive work
}

/// @dev The part of a proposal that is fixed.
struct Plan {
    uint32 run; // zero outside any run
    uint64 keyResults; // a bit for each key result of the run that it serves
    uint8 milestones;
    uint8 maxAttempts;
    uint8 verifiers;
}

/// @dev Where a proposal stands after an event, so that no reader has to repeat the rules.
struct Progress {
    Phase phase;
    uint8 milestone;
    uint32 attempt;
    uint8 failures;
    uint8 approvals;
    address builder;
    uint40 leaseEnd; // zero while the attempt is paused
}

struct ImportedGap {
    bytes32 source; // hash of its id in the tracker that it comes from
    bytes32 document;
    bool closed;
}

/// @dev Zero, or `None`, leaves that part as it is.
struct GapChange {
    bytes32 key;
    bytes32 document; // the fields that change, and no others
    bytes32 title; // hash of the normalised title under which reports are to reach it
    GapState state;
}
