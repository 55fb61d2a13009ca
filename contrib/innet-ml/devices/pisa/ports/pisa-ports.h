// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_PORTS_H
#define INNET_PISA_PORTS_H

/// @file
/// Whether a chip has the ports that a switch is cabled with, in the pipes that its program needs.

#include "ns3/pisa-fit.h"

namespace ns3::innet
{
class Topology;
} // namespace ns3::innet

namespace ns3::innet::pisa
{

struct SwitchDesign;

/// A port with a link.
struct LinkedPort
{
    uint32_t number = 0; ///< as the program knows it
    uint64_t rate = 0;   ///< bits a second; 0 if unknown
};

/// The limit that ports break which share state in the simulation, but cannot on the chip.
constexpr const char* PIPES_LIMIT = "chip.pipes";

/// @return the ports of the node called @p name, numbered as @p entries say; none if it is absent
std::vector<LinkedPort> PortsOf(const Topology& topology,
                                const std::string& name,
                                const Entries& entries = {});

/// @return whether @p program has registers or meters, which each pipe of a chip has for itself
bool KeepsStateInPipes(const Program& program);

/// @return why @p target cannot be the switch @p design with @p ports; nothing if it can
std::vector<Violation> CheckPorts(const SwitchDesign& design,
                                  const Target& target,
                                  const std::vector<LinkedPort>& ports);

/// Throws FitError with the first of those reasons, for the ports that @p topology gives it.
void RequirePorts(const SwitchDesign& design, const Target& target, const Topology& topology);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_PORTS_H
