// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_OPTIONS_H
#define INNET_DDOS_OPTIONS_H

#include "ddos-attack.h"

#include "ns3/agent-options.h"
#include "ns3/ddos-guard.h"
#include "ns3/net-host-delay.h"

namespace ns3::innet
{

/// The flags of the ddos scenario.
struct DdosOptions
{
    /// The attack begins after so many steps, by when the users' connections are up.
    static constexpr Picoseconds QUIET_STEPS = 10;

    AgentOptions agent;                         ///< Where agents run, and how they learn.
    DdosGuardSettings guard;                    ///< What they see and do.
    uint32_t agents = 4;                        ///< Edges of the tree, each with a guard.
    double attackers = 0.4;                     ///< Their share that floods.
    double tcp = 0.5;                           ///< The share of the others that uses TCP.
    double oneWay = 0.5;                        ///< The share of the rest that gets no answers.
    double load = 0.6;                          ///< Of all users, over the victim's rate.
    double attackLoad = 3;                      ///< Of all attackers while they send, likewise.
    DdosAttack attack = DdosAttack::STEADY;     ///< How they send.
    DdosSchedule schedule;                      ///< When.
    Picoseconds renew = 50 * MILLISECOND;       ///< For which an address is kept, but in pulses.
    std::optional<Picoseconds> session;         ///< The same for users of UDP; by default, renew.
    Picoseconds delay = 5 * MICROSECOND;        ///< Of each link.
    Picoseconds hostDelay = DEFAULT_HOST_DELAY; ///< Of the sources and the victim, each way.
    Picoseconds duration = 400 * MILLISECOND;   ///< Of the run.
    std::optional<Picoseconds> deadline;        ///< Of the guards; by default, their step.
    Picoseconds installDelay = MILLISECOND;     ///< What the controller takes over a batch.
    uint32_t fleet = 0;                         ///< Agents that learn for all; 0 for lone learners.
    Picoseconds syncPeriod = 25 * MILLISECOND;  ///< Between the fleet's sums.

    std::string controller; ///< A Python file that takes the agents' place.
    std::string program;    ///< With one: the guards' P4, in place of ours.

    /// Of a shifting attack. Neither the learner nor the rule was tuned on this order.
    std::string kinds = "mimic-tcp+steady+mimic-one-way+pulsed+mimic";

    /// Declares a flag for each.
    void AddFlags(Flags& flags);

    /// Checks the flags of @p run against each other, and settles what follows.
    /// @return the agents' design
    AgentDesign Settle(RunRecord& run);

    /// @return the victim's link, in bits per second
    uint64_t GetCapacity() const;
};

} // namespace ns3::innet

#endif // INNET_DDOS_OPTIONS_H
