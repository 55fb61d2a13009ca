// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_VALIDATION_H
#define CLI_VALIDATION_H

#include "cli-comparison.h"

#include "ns3/cli-registered.h"

namespace ns3::innet
{

/// A model that `innet validate` can set beside published figures. See Registered.
struct Validation
{
    std::string name;        ///< What the command takes.
    std::string description; ///< One line, for --help.
    /// Simulates afresh, on a clock of picoseconds, and leaves the simulator destroyed.
    std::vector<Comparison> (*run)();
};

} // namespace ns3::innet

#endif // CLI_VALIDATION_H
