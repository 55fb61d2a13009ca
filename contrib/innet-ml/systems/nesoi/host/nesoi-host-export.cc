// SPDX-License-Identifier: GPL-2.0-only
// Adds to the export of NESOI's switches the host that sends them samples.

#include "ns3/cli-registered.h"
#include "ns3/p4-export.h"

namespace ns3::innet
{
namespace
{

constexpr const char* HOST_PROGRAM =
#include "classify.py.inc"
    ;

std::string
WriteHost(const Document& design, const std::string& target, OutputFolder& folder)
{
    const Document& model = design.At("nesoi");
    model.RequireFormat(1);
    folder.Write("model.json", model.ToJson());
    folder.Write("classify.py", HOST_PROGRAM);
    return "## The host\n\n"
           "`model.json` has the scales of the features and the outputs, and the classes' names.\n"
           "`classify.py` reads it, sends samples from the host that it names, and prints their "
           "classes;\n"
           "run it there as `python3 classify.py model.json INTERFACE`, with a sample on each line "
           "of input.\n" +
           std::string(target == "bmv2" ? "In the shell of `bmv2_network.py`, put `on HOST` before "
                                          "that; the interface is `eth0`.\n"
                                        : "");
}

const Registered<P4ExportAddition> NESOI_HOST({{"nesoi", WriteHost}});

} // namespace
} // namespace ns3::innet
