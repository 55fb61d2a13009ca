// SPDX-License-Identifier: GPL-2.0-only
#include "npl-layout.h"
#include "npl-printer.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology-document.h"
#include "ns3/pisa-json.h"

namespace ns3::innet
{

/// Writes each switch as NAME.npl and NAME-entries.txt, and the topology.
static std::vector<std::string>
ExportNpl(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    std::vector<std::string> notices{
        "no NPL compiler is public, so none has checked these programs"};
    NplScope stems;
    for (const pisa::SwitchDesign& one : pisa::ReadSwitches(design.At("switches")))
    {
        const NplPrinter printer(*one.program);
        const std::string stem = stems.Claim(one.name);
        folder.Write(stem + ".npl", printer.PrintProgram());
        folder.Write(stem + "-entries.txt", printer.PrintEntries(one.entries));
        for (const uint32_t port : one.entries.loopbackPorts)
        {
            notices.push_back(Concat(stem, ": port ", port, " must be in loopback"));
        }
    }
    if (design.Has("topology"))
    {
        folder.Write("topology.json",
                     DescribeForTutorials(ReadTopologyDocument(design.At("topology"))).ToJson());
    }
    return notices;
}

const Registered<ExportTarget> NPL_TARGET(
    {{"npl", "switches", "NPL, for programs that keep no state", ExportNpl}});

} // namespace ns3::innet
