// SPDX-License-Identifier: GPL-2.0-only
#include "npl-layout.h"
#include "npl-printer.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology-document.h"
#include "ns3/p4-export.h"
#include "ns3/pisa-acceptance.h"

namespace ns3::innet
{

namespace
{

constexpr const char* NPL_README_HEAD = R"(# This design in NPL

**No NPL compiler is public, so none has seen these programs.** innet-ml's tests run other programs
from the same printer on an interpreter of their own, which was written from the specification, 1.5.1.

| switch | program | entries | acceptance test |
|---|---|---|---|
)";

constexpr const char* NPL_README_STEPS = R"(
1. Bind `packet_forward` and `packet_drop`, which each program only declares, to your target's own.
2. Build the program with Broadcom's NPL tools, as their tutorials (nplang/NPL-Tutorials) build theirs.
3. Load the entries into the software model's shell with `rcload FILE`.
4. Send each `packet PORT BYTES` of the test. The `expect` lines just before it are what must leave.
)";

std::vector<uint32_t>
ListLinkedPorts(const Topology& topology, const std::string& name)
{
    std::vector<uint32_t> ports;
    if (const std::optional<NodeId> node = topology.Find(name))
    {
        for (const TopologyPort& port : topology.GetNode(*node).ports)
        {
            ports.push_back(port.number);
        }
    }
    return ports;
}

/// Writes one switch, with @p stem for its files. @return Its row of the README's table.
std::string
WriteNplSwitch(pisa::SwitchDesign design,
               const Topology& topology,
               const std::string& stem,
               OutputFolder& folder)
{
    const NplPrinter printer(*design.program);
    folder.Write(stem + ".npl", printer.PrintProgram());
    folder.Write(stem + "-entries.txt", printer.PrintEntries(design.entries));
    // A software model has no cable to loop a port with, so the test takes each pass by itself.
    std::vector<uint32_t> ports = std::exchange(design.entries.loopbackPorts, {});
    const std::vector<uint32_t> linked = ListLinkedPorts(topology, design.name);
    ports.insert(ports.end(), linked.begin(), linked.end());
    const pisa::AcceptanceTest test = pisa::MakeAcceptanceTest(design, ports);
    if (!test.stf.empty())
    {
        folder.Write("test/" + stem + ".stf", test.stf);
    }
    return Concat("| `", stem, "` | `", stem, ".npl` | `", stem, "-entries.txt` | ") +
           Concat(test.stf.empty() ? "" : "`test/" + stem + ".stf`: ", test.summary, " |\n");
}

std::vector<std::string>
ExportNpl(const Document& design, const std::string& target, OutputFolder& folder)
{
    const Document* stored = design.Find("topology");
    const Topology topology = stored ? ReadTopologyDocument(*stored) : Topology();
    std::vector<std::string> notices;
    std::string readme = NPL_README_HEAD;
    NplScope stems;
    for (const pisa::SwitchDesign& one : pisa::ReadSwitches(design.At("switches")))
    {
        const std::string stem = stems.Claim(one.name);
        readme += WriteNplSwitch(one, topology, stem, folder);
        for (const uint32_t port : one.entries.loopbackPorts)
        {
            notices.push_back(Concat(stem, ": port ", port, " must be in loopback"));
        }
    }
    readme += NPL_README_STEPS;
    if (stored)
    {
        folder.Write("topology.json", DescribeForTutorials(topology).ToJson());
        readme += "\n`topology.json` has the hosts, their addresses and the links.\n";
    }
    readme += WriteExportAdditions(design, target, folder);
    folder.Write("README.md",
                 readme +
                     (notices.empty() ? "" : "\n## Notices\n\n- " + Join(notices, "\n- ") + "\n"));
    notices.emplace_back("no NPL compiler is public, so none has checked these programs");
    return notices;
}

const Registered<ExportTarget> NPL_TARGET(
    {{"npl", "switches", "NPL, for programs that keep no state", ExportNpl}});

} // namespace

} // namespace ns3::innet
