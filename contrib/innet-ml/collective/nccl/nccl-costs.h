// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_COSTS_H
#define INNET_NCCL_COSTS_H

#include "ns3/collective-host-profile.h"

#include <array>

namespace ns3::innet
{

/// How a receiver learns that data has come.
enum class NcclProtocol : uint8_t
{
    LL,     ///< From a flag beside every 4 bytes.
    LL128,  ///< From a flag in every line of 128 bytes.
    SIMPLE, ///< From a counter, after a memory fence.
};

constexpr std::size_t NCCL_PROTOCOLS = 3; ///< How many there are.
constexpr uint32_t NVLS_CHANNELS = 16;    ///< Unless the user sets another number.

/// @return "LL", "LL128" or "Simple".
const char* GetName(NcclProtocol protocol);

/// @return The bytes that links carry for each of the buffer's.
double GetFlagFactor(NcclProtocol protocol);

/// What NCCL's work costs on a host: the table [nccl] of its profile, in seconds and bytes.
struct NcclCosts
{
    /// Throws an InputError with the file and key.
    explicit NcclCosts(const GpuHostProfile& host);

    /// The costs of one protocol.
    struct Protocol
    {
        double step;    ///< For each slice: LL's wait for a flag, or the others' stall.
        double network; ///< For each message, in the proxy threads and NICs at both ends.
        double rate;    ///< The bytes a second that one channel's thread block copies.
    };

    /// @return Those of @p protocol.
    const Protocol& Get(NcclProtocol protocol) const;

    std::array<Protocol, NCCL_PROTOCOLS> protocols{}; ///< By NcclProtocol.
    double launch;                                    ///< Of a kernel.
    double peerLaunch;     ///< Further, for each peer that a rank sends to and receives from.
    double llNetworkRate;  ///< The bytes a second that a channel of LL hands to a NIC.
    double nicEfficiency;  ///< The share of a NIC's time that carries the messages' packets.
    double peerEfficiency; ///< The share of a link's rate that sends' small chunks reach.
    bool ll128SystemFence; ///< Whether LL128 needs Simple's fence before it hands a NIC a slice.

    double nvlsLaunch;     ///< Of an NVLS kernel. Only a host with NVLS needs this and the rest.
    double nvlsCopyRate;   ///< The bytes a second that a channel copies to or from its buffers.
    double nvlsSumRate;    ///< Those that a channel of one GPU has added or multicast.
    double nvlsEfficiency; ///< The share of NVLink's rate that sums and multicasts reach.
};

/// What NCCL believes of a host when it chooses: the table [nccl.choice]. No time comes from it.
struct NcclBeliefs
{
    /// Throws an InputError with the file and key.
    explicit NcclBeliefs(const GpuHostProfile& host);

    using ByNodes = std::array<double, 3>; ///< GB/s on one node, on two, and on more.

    double nvlink;        ///< GB/s of a GPU's links.
    double postMicros;    ///< To post a message to a NIC.
    ByNodes ll{};         ///< The most of LL.
    ByNodes ringLl128{};  ///< The most of one of the search's channels.
    ByNodes treeLl128{};  ///< Likewise.
    ByNodes treeSimple{}; ///< Likewise.
};

} // namespace ns3::innet

#endif // INNET_NCCL_COSTS_H
