// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_STF_H
#define INNET_PISA_STF_H

#include "ns3/pisa-engine.h"

namespace ns3::innet::pisa
{

/// The outcome of a packet test.
struct StfResult
{
    uint64_t packetsIn = 0;              ///< sent by `packet` lines
    uint64_t packetsOut = 0;             ///< that left the switch
    uint64_t packetsDropped = 0;         ///< of those sent, the ones of which nothing left
    uint64_t expectations = 0;           ///< `expect` lines
    std::vector<std::string> mismatches; ///< a located line each; none if the test passed
};

/**
 * Runs a test in p4c's STF format: `packet`, `expect`, `add`, `setdefault`, `wait`, and the
 * multicast, mirroring, register and meter commands of simple_switch_CLI. Packets are a microsecond
 * apart. As in p4c, each port that the file names must see just what is expected of it, in order,
 * and other ports are not watched. A line that cannot be understood throws InputError.
 */
StfResult RunStf(Engine& engine, const std::string& path);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_STF_H
