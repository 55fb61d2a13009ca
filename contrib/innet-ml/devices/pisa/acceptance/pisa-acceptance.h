// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ACCEPTANCE_H
#define INNET_PISA_ACCEPTANCE_H

#include "ns3/pisa-json.h"

namespace ns3::innet::pisa
{

/// The acceptance test of an exported switch.
struct AcceptanceTest
{
    std::string stf;     ///< in p4c's STF format; empty if there can be no test
    std::string summary; ///< what it holds, or why there is none
};

/**
 * @return packets for a switch that has just been loaded, and what the simulated one sends for
 * them. There is no test if that depends on time or chance, or if no packet was found to leave.
 * @param ports those that have a link; if none is known, the first four
 * @param onlyToPorts leaves out the packets that go elsewhere, which a chip need not send
 */
AcceptanceTest MakeAcceptanceTest(const SwitchDesign& design,
                                  const std::vector<uint32_t>& ports,
                                  bool onlyToPorts = false);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ACCEPTANCE_H
