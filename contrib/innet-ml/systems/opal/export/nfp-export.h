// SPDX-License-Identifier: GPL-2.0-only

#ifndef NFP_EXPORT_H
#define NFP_EXPORT_H

#include "ns3/innet-document.h"

#include <string>
#include <vector>

namespace ns3::innet
{

class OutputFolder;

/**
 * Write the OPaL agent of @p design for a Netronome card: the control tool's JSON, the control
 * packets, the P4 program with its rules, the build constants, and states to test the card with.
 * @return notices for the user
 */
std::vector<std::string> ExportNfp(const Document& design,
                                   const std::string& target,
                                   OutputFolder& folder);

} // namespace ns3::innet

#endif // NFP_EXPORT_H
