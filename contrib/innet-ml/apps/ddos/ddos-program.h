// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_PROGRAM_H
#define INNET_DDOS_PROGRAM_H

#include "ns3/pisa-program.h"

/**
 * @file
 * The switch program of a guard: a bump in the wire that counts each source's traffic, tells its
 * controller once a round, and drops a share of the packets at each level.
 *
 * The victim's reports are UDP datagrams to DDOS_REPORT_PORT. One from a source is dropped.
 *
 *     u32 source, or 0; i32 credit, in bytes; u16 load; u16 goodput (both in DDOS_UNITs)
 *
 * Source, credit and goodput come from the true labels, and are 0 unless the reward needs them.
 */

namespace ns3::innet
{

constexpr uint32_t DDOS_SOURCE_SIDE = 0;     ///< The guard's port towards the sources.
constexpr uint32_t DDOS_VICTIM_SIDE = 1;     ///< The other.
constexpr uint32_t DDOS_SLOTS = 4096;        ///< Sources tracked, by the low bits of the address.
constexpr uint16_t DDOS_REPORT_PORT = 16770; ///< UDP.
constexpr uint32_t DDOS_REPORT_BYTES = 12;   ///< Of a report's payload.
constexpr uint32_t DDOS_UNIT = 1024;         ///< Stands for 1 in a report.
constexpr uint32_t DDOS_CERTAIN = 32768;     ///< Stands for 1 in DDOS_CHANCES.

constexpr const char* DDOS_DIGEST = "judge";        ///< Carries a DdosField each.
constexpr const char* DDOS_RULES = "rules";         ///< Table: source to DDOS_RULE_ACTION.
constexpr const char* DDOS_RULE_ACTION = "punish";  ///< Takes a level.
constexpr const char* DDOS_LOCAL = "local_actions"; ///< Register: MakeLocalAction by slot.
constexpr const char* DDOS_CHANCES = "chances";     ///< Register: of a drop, by level.
constexpr const char* DDOS_ROUND = "round";         ///< Register: its number; 0 stops the digests.

/// The fields of the digest. Counts are the slot's, run on for ever, and wrap at 32 bits.
enum DdosField : uint8_t
{
    DDOS_SOURCE,     ///< Its address. It owns the slot until the slot's next digest.
    DDOS_LEVEL,      ///< The level in force.
    DDOS_BYTES_IN,   ///< Of frames from the owner, dropped or not.
    DDOS_PACKETS_IN, ///< Likewise.
    DDOS_BYTES_OUT,  ///< Of frames to the owner.
    DDOS_CREDIT,     ///< The sum of the credits reported for the owner.
    DDOS_STATUS,     ///< Of the last report: the load, and below it 16 bits of goodput.
    DDOS_TIME,       ///< Nanoseconds, in 48 bits: for a controller that gets its digests late.
    DDOS_FIELDS,     ///< How many there are.
};

/// How an agent's action sets a source's level.
enum class DdosActions : uint8_t
{
    RANKED,  ///< To a DdosRank. The first action makes a source that does not yield suspect.
    GUARDED, ///< Stay, up or down, along five levels (Simpson, Rogers and Pezaros, TNSM 2020).
    INSTANT, ///< Any of ten levels (likewise).
};

/// The levels of DdosActions::RANKED.
enum DdosRank : uint8_t
{
    DDOS_TRUSTED,  ///< Never dropped. Only for a source that yields.
    DDOS_ORDINARY, ///< Dropped last.
    DDOS_UNPROVEN, ///< Dropped before those. Every new source begins here.
    DDOS_SUSPECT,  ///< Dropped first.
    DDOS_RANKS,    ///< How many there are.
};

/// The levels of punishment, and how actions move between them.
struct DdosLevels
{
    /// The levels that go with @p actions.
    explicit DdosLevels(DdosActions actions);

    /// @return the actions that an agent chooses from
    uint32_t CountActions() const;

    /// @return the level that @p action leads to from @p level
    uint32_t Move(uint32_t level, uint32_t action) const;

    DdosActions kind;               ///< As given.
    std::vector<double> drops;      ///< By level: the chance of a drop; for ranks, to begin with.
    uint32_t first = DDOS_UNPROVEN; ///< The level of a source that has not been judged.
};

/// @return the cell of DDOS_LOCAL that puts @p source at @p level, ahead of any rule
uint64_t MakeLocalAction(uint32_t source, uint32_t level);

/**
 * The first packet of a slot in each round makes its source the slot's owner, and sends a digest.
 * The controller numbers the rounds. Each register is used once in a pass, as Tofino requires.
 */
pisa::Program MakeDdosProgram();

/// @return what a guard with @p levels starts with. It drops nothing until it has a controller.
pisa::Entries MakeDdosEntries(const DdosLevels& levels);

} // namespace ns3::innet

#endif // INNET_DDOS_PROGRAM_H
