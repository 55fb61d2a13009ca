// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_JSON_H
#define INNET_PISA_JSON_H

/**
 * @file
 * The stored form of programs and entries. It mirrors the structs: keys are their members' names in
 * snake case, enumerators are their names in lower case, and members at their default are left out.
 * Any other key is refused.
 */

#include "pisa-program.h"

#include "ns3/innet-document.h"

#include <memory>

namespace ns3::innet::pisa
{

/// The version that is written, and the newest that is read.
constexpr int JSON_FORMAT = 1;

/// One switch of a design.
struct SwitchDesign
{
    std::string name;                       ///< its name in the topology
    std::shared_ptr<const Program> program; ///< may be shared with other switches
    Entries entries;                        ///< what is loaded into it
    uint32_t pipes = 1;                     ///< how many pipes it uses
    std::string target;                     ///< the profile that it was simulated with
};

/// @return the stored form of @p program
Document ToDocument(const Program& program);
/// @return the stored form of @p entries
Document ToDocument(const Entries& entries);
/// @return the program in @p document, validated
Program ReadProgram(const Document& document);
/// @return the entries in @p document
Entries ReadEntries(const Document& document);

/// @return the section "switches" of design.json, in which equal programs are stored once
Document DescribeSwitches(const std::vector<SwitchDesign>& switches);
/// @return the switches of such a section
std::vector<SwitchDesign> ReadSwitches(const Document& section);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_JSON_H
