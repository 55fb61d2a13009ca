// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_OPTIONS_H
#define INNET_DDOS_OPTIONS_H

#include "ns3/agent-options.h"
#include "ns3/ddos-guard.h"
#include "ns3/net-host-delay.h"

namespace ns3::innet
{

/// How attackers send.
enum class DdosAttack : uint8_t
{
    STEADY, ///< Without a pause.
    PULSED, ///< In pulses, each from new addresses.
};

/// The flags of the ddos scenario.
struct DdosOptions
{
    /// The attack begins after so many steps, by when the users' connections are up.
    static constexpr Picoseconds QUIET_STEPS = 10;

    AgentOptions agent;                         ///< Where agents run, and how they learn.
    DdosGuardSettings guard;                    ///< What they see and do.
    uint32_t agents = 4;                        ///< Edges of the tree, each with a guard.
    uint32_t sources = 8;                       ///< Hosts behind each.
    double attackers = 0.4;                     ///< Their share that floods.
    double tcp = 0.5;                           ///< The share of the others that uses TCP.
    double load = 0.6;                          ///< Of all users, over the victim's rate.
    double attackLoad = 3;                      ///< Of all attackers while they send, likewise.
    DdosAttack attack = DdosAttack::STEADY;     ///< How they send.
    Picoseconds pulse = 8 * MILLISECOND;        ///< The length of a pulse, and of a pause.
    Picoseconds renew = 50 * MILLISECOND;       ///< For which a steady attacker keeps an address.
    Picoseconds delay = 5 * MICROSECOND;        ///< Of each link.
    Picoseconds hostDelay = DEFAULT_HOST_DELAY; ///< Of the sources and the victim, each way.
    Picoseconds duration = 400 * MILLISECOND;   ///< Of the run.
    std::optional<Picoseconds> deadline;        ///< Of the guards; by default, their step.
    Picoseconds installDelay = MILLISECOND;     ///< What the controller takes over a batch.
    uint32_t fleet = 0;                         ///< Agents that learn for all; 0 for lone learners.
    Picoseconds syncPeriod = 25 * MILLISECOND;  ///< Between the fleet's sums.

    /// Declares a flag for each.
    void AddFlags(Flags& flags);

    /// Checks the flags of @p run against each other, and settles what follows.
    /// @return the agents' design
    AgentDesign Settle(RunRecord& run);

    /// @return the victim's link, in bits per second
    uint64_t GetCapacity() const;

    /// @return when the attack begins
    Picoseconds GetAttackStart() const;

    /// @return the number of the pulse at @p instant, if attackers are sending; 0 if steadily
    std::optional<int64_t> GetPulse(Picoseconds instant) const;
};

} // namespace ns3::innet

#endif // INNET_DDOS_OPTIONS_H
