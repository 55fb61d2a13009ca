// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_OPTIONS_H
#define SWITCHML_OPTIONS_H

#include "ns3/allreduce-settings.h"

#include <string>

namespace ns3::innet
{

/// What a switch program was built for, and its workers must keep to.
struct SwitchMlDesign
{
    uint32_t workers = 8;    ///< Of each job.
    uint32_t chunk = 32;     ///< Values in a packet.
    uint32_t slots = 128;    ///< Of each job.
    uint32_t jobs = 1;       ///< That share the switch.
    bool floats = false;     ///< Whether the switch finds the greatest exponent.
    uint16_t etherType = 0;  ///< Of raw frames.
    uint64_t switchMac = 0;  ///< Where those go.
    uint16_t workerPort = 0; ///< The UDP port of the first job's workers.
};

/// How one real worker takes part. Its sockets stay on loopback unless it is told otherwise.
struct SwitchMlSocketOptions
{
    /// A line for each option.
    static const char* const HELP;

    uint32_t rank = 0;                      ///< Its place in the job, from 0.
    uint32_t job = 0;                       ///< Its job's number.
    std::string switchIp = "127.0.0.1";     ///< The switch's IPv4 address.
    uint32_t switchPort = 0;                ///< Its UDP port; 0 for SwitchML's.
    std::string bind;                       ///< Its own address; empty to choose one.
    std::optional<uint32_t> port;           ///< Its own port, if not the design's.
    std::string interface;                  ///< For raw Ethernet frames; empty for UDP.
    Picoseconds timeout = 10 * MILLISECOND; ///< The wait before the first resend.
    Picoseconds patience = 60 * SECOND;     ///< The wait after which it gives up.
    uint32_t window = UINT16_MAX;           ///< The most packets that it has in flight.
    double loss = 0;                        ///< The share of packets that it drops, each way.
    double reorder = 0;                     ///< The share that it holds back, each way.

    /// Takes "name=value". @throws std::invalid_argument, which names the option
    void Set(const std::string& assignment);

    /// Takes each "name=value" in the variable SWITCHML_OPTIONS.
    void ReadEnvironment();
};

/// @return The number in "name=value". @throws std::invalid_argument unless it is within the bounds
double ReadOptionNumber(const std::string& assignment, double least, double most, bool whole);

} // namespace ns3::innet

#endif // SWITCHML_OPTIONS_H
