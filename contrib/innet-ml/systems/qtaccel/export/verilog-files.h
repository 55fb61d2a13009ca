// SPDX-License-Identifier: GPL-2.0-only

#ifndef VERILOG_FILES_H
#define VERILOG_FILES_H

#include "verilog-export.h"

#include "ns3/cli-export-files.h"
#include "ns3/fpga-resources.h"
#include "ns3/qtaccel-tables.h"

/// @file
/// What the exports of the core and of a network agent have in common.

namespace ns3::innet
{

/// The caveat that goes with every export.
constexpr const char* VERILOG_UNTESTED =
    "no tool has seen this design yet: `make test` in its folder compares it with the simulator. "
    "None of our Verilog has been through Vivado or onto a device";

/// The tables behind the registers.
struct VerilogShape
{
    bool isAgent;      ///< Whether it is a network agent, and not the core.
    uint32_t tables;   ///< Q tables.
    uint32_t states;   ///< Rows of each.
    uint32_t actions;  ///< Values in a row.
    unsigned moveBits; ///< Of a move in the core's environment.
};

/// @return The values of the marks that both kinds of export have.
TemplateValues ListVerilogValues(const VerilogShape& shape,
                                 const QtaccelSettings& settings,
                                 const FpgaProfile& profile,
                                 const FpgaUse& use);

/// @return The modules, the driver and the scripts that both have, with @p values filled in.
VerilogFiles ListCommonFiles(const TemplateValues& values);

/// @return A Q table as the host program reads it.
std::string PrintQTable(const QtaccelTables& tables);

} // namespace ns3::innet

#endif // VERILOG_FILES_H
