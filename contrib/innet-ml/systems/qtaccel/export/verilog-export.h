// SPDX-License-Identifier: GPL-2.0-only

#ifndef VERILOG_EXPORT_H
#define VERILOG_EXPORT_H

#include <string>
#include <utility>
#include <vector>

namespace ns3::innet
{

struct QtaccelDesign;

/// The names and contents of the files of an export.
using VerilogFiles = std::vector<std::pair<std::string, std::string>>;

/**
 * Prints a design as Verilog, with memory images, scripts, a test bench and what the model expects.
 * Throws an InputError if the design does not fit, or uses something that only the model has.
 */
VerilogFiles ExportVerilog(const QtaccelDesign& design);

} // namespace ns3::innet

#endif // VERILOG_EXPORT_H
