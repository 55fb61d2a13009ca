// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_UNITS_H
#define INNET_PISA_UNITS_H

/// @file
/// The controls as a tree of what is placed in stages.

#include "pisa-sides.h"
#include "pisa-stage-room.h"

#include <map>

namespace ns3::innet::pisa
{

/// A unit's need to come after another.
struct Precedence
{
    Id unit = 0;      ///< the other
    uint32_t gap = 0; ///< 1 for a later stage; 0 if the same will do
};

/// A register, a meter, or a table that is applied in several places: its users share a stage.
struct Tie
{
    uint64_t id = 0;  ///< the same for all of them
    std::string name; ///< "register count"
};

/// A condition, a table, or an action that is called. Units are numbered in the order written.
struct Unit
{
    std::string label;      ///< for people
    SourceLocation source;  ///< where it was written
    bool inEgress = false;  ///< else in ingress
    Id parent = NONE;       ///< the unit that chooses whether it runs
    uint32_t branch = 0;    ///< which of that one's choices leads here
    Id end = 0;             ///< one past the last unit in its own branches
    Id table = NONE;        ///< the one that it applies
    Id original = NONE;     ///< an earlier unit that applies the same table, and pays for it
    bool isGateway = false; ///< whether it is a condition
    bool exits = false;     ///< whether it can leave its control
    Touches touches;        ///< what it reads and writes
    std::map<uint32_t, Touches> leads; ///< by branch, if it follows only some of those

    Demand demand;                   ///< of each stage that it is in, besides its entries
    std::optional<TableShape> shape; ///< of a table with a key
    std::vector<Tie> ties;           ///< what holds it to the stage of other units
    uint32_t firstStage = NONE;      ///< if the program asks for one
    uint64_t priority = 0;           ///< likewise; the highest is placed first
    bool timedAsTcam = false;        ///< whether its match takes as long as a ternary one
    bool hasSelector = false;        ///< whether it has an action selector
    bool isStateful = false;         ///< whether it uses a stateful ALU

    std::vector<Precedence> after;   ///< earlier units, each once
    std::vector<Id> conflicts;       ///< units that write other bits of its containers
    std::vector<Id> firmConflicts;   ///< likewise, unless the chip is then too short
    std::vector<Id> likelyConflicts; ///< likewise, until the compiler packs fields with care
    bool opensBranch = false;        ///< whether it waits for nothing else in its branch

    std::vector<uint32_t> stages; ///< once placed; several for a table that is spread
    uint64_t microwatts = 0;      ///< once placed, over all of them
};

/// @return the units of both controls, after FormActions. @param untied Registers to leave so.
std::vector<Unit> BuildUnits(const Program& program,
                             const std::vector<bool>& untied,
                             const Target& target);

/// Finds what each unit must come after.
void FindDependencies(const Program& program, const Target& target, std::vector<Unit>& units);

/// Finds the units of @p side that write the same containers, and so cannot share a stage.
void FindNeighbours(const Program& program, const Side& side, std::vector<Unit>& units);

/// @return whether the program says that the tables of @p a and @p b do not depend on each other
bool AreIndependent(const Program& program, const Unit& a, const Unit& b);

/// @return whether no packet runs both @p a and @p b, which are in one control
bool AreExclusive(const std::vector<Unit>& units, Id a, Id b);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_UNITS_H
