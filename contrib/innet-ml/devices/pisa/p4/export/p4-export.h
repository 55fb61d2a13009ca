// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_EXPORT_H
#define INNET_P4_EXPORT_H

#include "ns3/innet-document.h"
#include "ns3/innet-output-folder.h"

namespace ns3::innet
{

/// What a system adds to the export of its switches, as a `Registered` object.
struct P4ExportAddition
{
    const char* section; ///< it is written if design.json has this section

    /// Writes its files. @return Markdown for the README, from a second-level heading on.
    std::string (*write)(const Document& design, const std::string& target, OutputFolder& folder);
};

/// Writes each P4ExportAddition that @p design has a section for. @return Their Markdown.
std::string WriteExportAdditions(const Document& design,
                                 const std::string& target,
                                 OutputFolder& folder);

/// Writes bmv2_network.py, which starts the topology.json beside it on BMv2.
void WriteBmv2Network(OutputFolder& folder);

/**
 * Writes the switches of a design: each program as P4, each switch's entries, the topology, and a
 * page on how to load them. A program that does not fit the target is refused with a FitError.
 * @param design All of design.json; it must have the section "switches".
 * @param target "bmv2", "tofino" or "tofino2".
 * @param folder Takes the files.
 * @return Notices for the user.
 */
std::vector<std::string> ExportP4(const Document& design,
                                  const std::string& target,
                                  OutputFolder& folder);

} // namespace ns3::innet

#endif // INNET_P4_EXPORT_H
