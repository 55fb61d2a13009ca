// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_OPTIONS_H
#define ALLREDUCE_OPTIONS_H

#include "ns3/allreduce-settings.h"
#include "ns3/allreduce-transport.h"
#include "ns3/type-id.h"

#include <any>
#include <map>
#include <optional>
#include <string>

namespace ns3::innet
{

class Flags;

/// How AllReduce is done on a network. AllReduceHelper works out what is left unset.
struct AllReduceOptions
{
    static constexpr Picoseconds LONGEST_TIMEOUT = 10 * SECOND;      ///< Given or worked out.
    static constexpr Picoseconds LONGEST_PATIENCE = 100000 * SECOND; ///< Likewise.

    /// Whether every packet is simulated.
    enum class Fidelity : uint8_t
    {
        PACKET, ///< It is.
        FAST,   ///< Only until the rate is steady.
    };

    /// Which hosts several jobs run on.
    enum class Placement : uint8_t
    {
        SHARED,   ///< All on the same ones.
        SEPARATE, ///< Each on its own.
    };

    std::string algorithm;                        ///< By default, the first that is listed.
    std::optional<uint32_t> workers;              ///< Of each job; by default, all hosts.
    ElementType type = ElementType::UINT32;       ///< Of the elements.
    uint32_t chunk = 32;                          ///< Elements in a packet.
    std::optional<uint32_t> slots;                ///< Of each job; by default, enough for the link.
    TransportKind transport = TransportKind::UDP; ///< How workers reach the wire.
    Picoseconds hostCost = 0;                     ///< To receive a packet and send one.
    std::optional<Picoseconds> timeout;           ///< By default, three loaded round trips.
    std::optional<Picoseconds> patience;          ///< By default, 10,000 such timeouts.
    std::string target = "tofino";                ///< What the switches are.
    uint32_t pipes = 1;                           ///< Of each switch.
    uint32_t jobs = 1;                            ///< That run at once.
    Placement placement = Placement::SHARED;      ///< Of the jobs.
    Fidelity fidelity = Fidelity::PACKET;         ///< Of the simulation.
    uint32_t sharers = 0; ///< Other senders on a worker's link, for the defaults; it has no flag.
    std::map<std::string, std::any> own; ///< By algorithm: what its own flags are bound to.

    /// @return The type whose attributes, like those of its children, stand for flags.
    static TypeId GetTypeId();

    /// Declares a flag for each, and those of every algorithm.
    void AddFlags(Flags& flags);

    /**
     * Takes each attribute that the user has set: HostCost as --host-cost, and so on. Throws
     * InputError if it contradicts a flag that was @p given or, with none, a changed member.
     */
    void AdoptAttributes(const Flags* given = nullptr);

    /// @return The hosts that the jobs need, if @c workers is set.
    uint32_t CountHosts() const;
};

} // namespace ns3::innet

#endif // ALLREDUCE_OPTIONS_H
