// SPDX-License-Identifier: GPL-2.0-only

#ifndef VERILOG_AGENT_H
#define VERILOG_AGENT_H

#include "ns3/innet-output-folder.h"
#include "ns3/qtaccel-agent.h"

/// @file
/// The export of an agent on the network. The names of its files begin with a prefix.

namespace ns3::innet
{

constexpr uint64_t VERILOG_AGENT_MAC = 0x0200'0000'0002; ///< Until the host sets another.

/// Writes all files of @p agent, which has not acted yet. @throws InputError if it does not fit.
void WriteAgentVerilog(const QtaccelAgent& agent,
                       const FpgaProfile& profile,
                       const std::string& prefix,
                       OutputFolder& folder);

/// Where a dimension enters another bin.
struct BinEdge
{
    int32_t value; ///< The least in that bin, as a packet holds it.
    uint32_t rows; ///< What the bin adds to the row of the least state.
};

/// @return The edges of dimension @p dim, rising, exactly as @p agent finds them.
std::vector<BinEdge> FindBinEdges(const QtaccelAgent& agent, size_t dim);

/// @return The body of the module qtaccel_bins.
std::string PrintBins(const QtaccelAgent& agent);

/// Writes frames for @p agent, and its answers and Q table: as it is, and while it explores.
void WriteAgentTests(const QtaccelAgent& agent, const std::string& prefix, OutputFolder& folder);

} // namespace ns3::innet

#endif // VERILOG_AGENT_H
