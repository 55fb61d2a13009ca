// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_TEST_BMV2_RUN_H
#define INNET_TEST_BMV2_RUN_H

#include "ns3/pisa-engine.h"

#include <optional>

namespace ns3::innet
{

/// What BMv2's simple_switch did with some packets.
struct Bmv2Run
{
    std::vector<pisa::Departure> departures; ///< by port, then in order
    double cpuSeconds = 0;                   ///< from the first packet on
};

/// The port by which RunOnBmv2 sends; it listens on ports 0 to 3.
constexpr uint32_t BMV2_INPUT_PORT = 1;

/**
 * Runs the real simple_switch on a program's JSON, after the simple_switch_CLI commands in a file.
 * @return nothing if FindOracle does not find both, or if there is no network namespace for it
 */
std::optional<Bmv2Run> RunOnBmv2(const std::string& json,
                                 const std::string& commands,
                                 const std::vector<std::vector<uint8_t>>& packets);

} // namespace ns3::innet

#endif // INNET_TEST_BMV2_RUN_H
