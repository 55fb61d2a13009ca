// SPDX-License-Identifier: GPL-2.0-only

#ifndef VERILOG_EXPORT_H
#define VERILOG_EXPORT_H

#include <string>
#include <utility>
#include <vector>

namespace ns3::innet
{

class Document;
class OutputFolder;
struct QtaccelDesign;

/// The names and contents of the files of an export.
using VerilogFiles = std::vector<std::pair<std::string, std::string>>;

/**
 * Prints a design as Verilog, with memory images, scripts, a test bench and what the model expects.
 * Throws an InputError if the design does not fit, or uses something that only the model has.
 */
VerilogFiles ExportVerilog(const QtaccelDesign& design);

/// The target "fpga" of `innet export`: writes the design in a design.json. @return Notices.
std::vector<std::string> ExportFpga(const Document& design,
                                    const std::string& target,
                                    OutputFolder& folder);

} // namespace ns3::innet

#endif // VERILOG_EXPORT_H
