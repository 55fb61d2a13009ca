// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CLASS_SETTINGS_H
#define INNET_NET_CLASS_SETTINGS_H

#include "ns3/innet-quantity.h"

#include <array>
#include <cstdint>
#include <optional>

namespace ns3::innet
{

/// The priorities of IEEE 802.1Q, each of which can be paused alone.
constexpr uint32_t TRAFFIC_CLASSES = 8;

/// For each class: its weight in a share by bytes of what the others leave, or 0 for strict
/// priority.
using ClassWeights = std::array<uint32_t, TRAFFIC_CLASSES>;

/// What a pause frame says: for each class that it names, a time in units of 512 bit times.
using PauseTimes = std::array<std::optional<uint16_t>, TRAFFIC_CLASSES>;

/// When a switch marks packets, by the bytes that a packet leaves behind in its queue. The defaults
/// are those of HPCC's simulator (Li et al., SIGCOMM 2019).
struct EcnProfile
{
    uint64_t minBytes = 400'000;     ///< Kmin: up to here none is marked
    uint64_t maxBytes = 1'600'000;   ///< Kmax: above it all are
    double probability = 0.2;        ///< Pmax: the chance at Kmax
    uint64_t rate = 100'000'000'000; ///< the port for which those hold; they scale unless it is 0
};

/// How the ports of a network treat the eight classes.
struct ClassSettings
{
    uint8_t lossless = 0;          ///< a bit for each class that PFC protects
    std::optional<EcnProfile> ecn; ///< none for no marking
    double pfcAlpha = 0.125;       ///< a port's class may hold this many times the free memory
    uint32_t largestFrame = 9216;  ///< the largest Frame::Size(), which headroom depends on
    ClassWeights weights{};        ///< of those without one, the highest goes first
};

/// What the classes of a port have done, or the sum over several ports.
struct ClassCounters
{
    uint64_t pausesSent = 0;    ///< pause frames that stop a class, repeats included
    uint64_t marks = 0;         ///< packets that it gave ECN's Congestion Experienced
    Picoseconds pausedTime = 0; ///< for how long the far end has kept any class paused
    uint64_t peakBytes = 0;     ///< the most that has waited; over several ports, the largest

    /// Adds @p other to these counters.
    ClassCounters& operator+=(const ClassCounters& other);
};

} // namespace ns3::innet

#endif // INNET_NET_CLASS_SETTINGS_H
