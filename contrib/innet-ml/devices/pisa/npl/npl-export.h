// SPDX-License-Identifier: GPL-2.0-only
#ifndef NPL_EXPORT_H
#define NPL_EXPORT_H

#include "ns3/innet-document.h"
#include "ns3/innet-output-folder.h"

namespace ns3::innet
{

/**
 * Writes each switch of a design as NAME.npl and NAME-entries.txt, and the topology.
 * @param design all of design.json; it must have the section "switches"
 * @param target not used: NPL has one form
 * @param folder takes the files
 * @return notices for the user
 */
std::vector<std::string> ExportNpl(const Document& design,
                                   const std::string& target,
                                   OutputFolder& folder);

} // namespace ns3::innet

#endif // NPL_EXPORT_H
