// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_PROGRAM_H
#define INNET_DDOS_PROGRAM_H

#include "ns3/innet-quantity.h"
#include "ns3/pisa-program.h"

/**
 * @file
 * The switch program of a guard: a bump in the wire that measures each source, picks sources for
 * the agent to judge, and drops a share of their packets.
 *
 * The victim's reports are UDP datagrams to DDOS_REPORT_PORT, believed only from the victim's side:
 *
 *     u32 source, or 0; i32 credit, in bytes; u16 load; u16 goodput (both in DDOS_UNITs)
 */

namespace ns3::innet
{

constexpr uint32_t DDOS_SOURCE_SIDE = 0;     ///< The guard's port towards the sources.
constexpr uint32_t DDOS_VICTIM_SIDE = 1;     ///< The other.
constexpr uint32_t DDOS_SLOTS = 4096;        ///< Sources tracked, by the low bits of the address.
constexpr uint16_t DDOS_REPORT_PORT = 16770; ///< UDP.
constexpr uint32_t DDOS_REPORT_BYTES = 12;   ///< Of a report's payload.
constexpr uint32_t DDOS_UNIT = 1024;         ///< Stands for 1 in a report.

constexpr const char* DDOS_DIGEST = "judge";        ///< Carries a DdosField each.
constexpr const char* DDOS_RULES = "rules";         ///< Table: source to DDOS_RULE_ACTION.
constexpr const char* DDOS_RULE_ACTION = "punish";  ///< Takes a level.
constexpr const char* DDOS_LOCAL = "local_actions"; ///< Register: MakeLocalAction by slot.
constexpr const char* DDOS_QUOTA = "quota";         ///< Register: decisions in a step.

/// The fields of the digest. Counts are since the source was last judged, or first seen.
enum DdosField : uint8_t
{
    DDOS_SOURCE,     ///< Its address.
    DDOS_LEVEL,      ///< The level in force.
    DDOS_ELAPSED,    ///< Microseconds.
    DDOS_BYTES_IN,   ///< From it, dropped or not.
    DDOS_PACKETS_IN, ///< Likewise.
    DDOS_BYTES_OUT,  ///< To it.
    DDOS_LOAD,       ///< Of the victim's link, as last reported.
    DDOS_CREDIT,     ///< For the reward only: its useful bytes at the victim, less its junk.
    DDOS_VERDICT,    ///< For the reward only: the last credit reported for it, however long ago.
    DDOS_GOODPUT,    ///< For the reward only: of all users, as last reported.
};

/// How an agent's action sets a source's level (Simpson, Rogers and Pezaros, IEEE TNSM 2020).
enum class DdosActions : uint8_t
{
    GUARDED, ///< Stay, up or down, along five levels.
    INSTANT, ///< Any of ten levels.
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

    DdosActions kind;          ///< As given.
    std::vector<double> drops; ///< By level: the chance that a packet is dropped.
    uint32_t first;            ///< The level of a source that has not been judged.
};

/// @return the cell of DDOS_LOCAL that puts @p source at @p level, ahead of any rule
uint64_t MakeLocalAction(uint32_t source, uint32_t level);

/// Digests in a step, until an agent has shown its speed.
constexpr uint32_t DDOS_FIRST_QUOTA = 4;

/**
 * The program drops nothing until its controller, a DdosGuard, gives it levels.
 *
 * Sources are judged in rounds, by timed random sequential (TRS) scheduling: each once a round, at
 * its first packet that finds the step's quota unspent. A step with quota to spare ends the round.
 *
 * @param levels what is dropped
 * @param step at least 2 us
 * @return the program
 */
pisa::Program MakeDdosProgram(const DdosLevels& levels, Picoseconds step);

} // namespace ns3::innet

#endif // INNET_DDOS_PROGRAM_H
