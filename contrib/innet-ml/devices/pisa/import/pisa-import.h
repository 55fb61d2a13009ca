// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_IMPORT_H
#define INNET_PISA_IMPORT_H

#include "ns3/pisa-source.h"

namespace ns3::innet
{
class Document;
}

namespace ns3::innet::pisa
{

/**
 * Reads a switch program, recognised by its content: P4-16 source, p4c's BMv2 JSON for v1model, or
 * our own JSON form. Whatever cannot be run exactly is refused by name, with InputError.
 */
Program LoadP4Program(const std::string& path, const SourceOptions& options = {});

/// @return the program in p4c's BMv2 JSON, validated; @p name is what messages and files call it
Program ImportBmv2(const Document& json, const std::string& name);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_IMPORT_H
