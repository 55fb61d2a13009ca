// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_SETTINGS_H
#define INNET_ROCE_SETTINGS_H

#include "roce-dcqcn.h"

namespace ns3::innet
{

/// How lost packets are sent again.
enum class RoceRecovery : uint8_t
{
    GO_BACK_N, ///< the receiver discards all past a gap, as InfiniBand has it
    SELECTIVE, ///< it keeps and names them, as in IRN (Mittal et al., SIGCOMM 2018)
};

/// How a connection behaves. Both of its ends must have the same.
struct RoceSettings
{
    static constexpr uint32_t LEAST_MTU = 256;   ///< InfiniBand's smallest
    static constexpr uint32_t MOST_MTU = 16'384; ///< beyond any Ethernet's frames
    /// 4.096 us times 2^14, which is perftest's default.
    static constexpr Picoseconds NIC_TIMEOUT = (4096 * NANOSECOND) << 14;
    /// IRN's, for a fabric with no PFC.
    static constexpr Picoseconds IRN_TIMEOUT = 320 * MICROSECOND;

    uint32_t mtu = 4096;                             ///< payload of a full packet; whole words
    RoceRecovery recovery = RoceRecovery::GO_BACK_N; ///< how losses are mended
    bool spray = false;                              ///< whether each packet takes its own path
    uint32_t ackEvery = 16;                          ///< packets, for go-back-N; else each one
    /// The most payload in flight, or 0 for no limit. RoceNetwork takes none as no limit for
    /// go-back-N, and else as the path's bandwidth-delay product.
    std::optional<uint64_t> window;
    Picoseconds timeout = NIC_TIMEOUT;          ///< at least three of the longest round trips
    uint32_t retries = 7;                       ///< timeouts in a row that a connection survives
    Picoseconds cnpInterval = 0;                ///< the least time between a connection's CNPs
    uint32_t cnpPriority = 6;                   ///< the class of CNPs
    CongestionFactory congestion = MakeDcqcn(); ///< empty for the link's rate
};

/// What a NIC has done, or the sum over several.
struct RoceCounters
{
    uint64_t dataPackets = 0;     ///< sent, those sent again included
    uint64_t retransmissions = 0; ///< data packets sent again
    uint64_t timeouts = 0;        ///< expiries of a sender's timer
    uint64_t naks = 0;            ///< sent
    uint64_t cnps = 0;            ///< sent
    uint64_t invalidPackets = 0;  ///< received with a wrong ICRC, or not understood
    uint64_t failures = 0;        ///< connections that ran out of retries

    /// Adds @p other to these counters.
    RoceCounters& operator+=(const RoceCounters& other)
    {
        dataPackets += other.dataPackets;
        retransmissions += other.retransmissions;
        timeouts += other.timeouts;
        naks += other.naks;
        cnps += other.cnps;
        invalidPackets += other.invalidPackets;
        failures += other.failures;
        return *this;
    }
};

} // namespace ns3::innet

#endif // INNET_ROCE_SETTINGS_H
