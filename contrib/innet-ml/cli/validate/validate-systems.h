// SPDX-License-Identifier: GPL-2.0-only

#ifndef VALIDATE_SYSTEMS_H
#define VALIDATE_SYSTEMS_H

#include "ns3/cli-comparison.h"

namespace ns3::innet
{

/// A model that can be set beside published figures.
struct Validation
{
    std::string name;        ///< What `innet validate` takes.
    std::string description; ///< One line, for --help.
    /// Simulates afresh, on a clock of picoseconds, and leaves the simulator destroyed.
    std::vector<Comparison> (*run)();
};

/// @return every model that can be validated
const std::vector<Validation>& GetValidations();

/// A Tofino from port to port, and round its recirculation port.
std::vector<Comparison> ValidateTofino();

/// The default of --host-delay.
std::vector<Comparison> ValidateHosts();

/// OPaL on the NFP-6480, and on hosts.
std::vector<Comparison> ValidateOpal();

/// The flow scheduler on a GT 640 and a Core i5.
std::vector<Comparison> ValidateController();

/// QTAccel on the XCVU13P.
std::vector<Comparison> ValidateQtaccel();

} // namespace ns3::innet

#endif // VALIDATE_SYSTEMS_H
