// SPDX-License-Identifier: GPL-2.0-only
// The real worker, which goes with every export of SwitchML's switches.

#include "ns3/allreduce-transport.h"
#include "ns3/cli-export-files.h"
#include "ns3/cli-registered.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology-document.h"
#include "ns3/p4-export.h"
#include "ns3/pisa-forwarding.h"
#include "ns3/pisa-json.h"
#include "ns3/switchml-program.h"

#include <fmt/core.h>
#include <map>

namespace ns3::innet
{

namespace
{

/// Those under ns3/ are the simulator's own.
constexpr std::pair<const char*, const char*> WORKER_FILES[] = {
    {
        "ns3/innet-quantity.h",
#include "innet-quantity.h.inc"
    },
    {
        "ns3/net-bytes.h",
#include "net-bytes.h.inc"
    },
    {
        "ns3/allreduce-settings.h",
#include "allreduce-settings.h.inc"
    },
    {
        "ns3/allreduce-words.h",
#include "allreduce-words.h.inc"
    },
    {
        "ns3/allreduce-words.cc",
#include "allreduce-words.cc.inc"
    },
    {
        "ns3/switchml-wire.h",
#include "switchml-wire.h.inc"
    },
    {
        "ns3/allreduce-quantiser.h",
#include "allreduce-quantiser.h.inc"
    },
    {
        "ns3/allreduce-quantiser.cc",
#include "allreduce-quantiser.cc.inc"
    },
    {
        "ns3/switchml-protocol.h",
#include "switchml-protocol.h.inc"
    },
    {
        "switchml-client.cc",
#include "switchml-client.cc.inc"
    },
    {
        "switchml-client.h",
#include "switchml-client.h.inc"
    },
    {
        "switchml-link.cc",
#include "switchml-link.cc.inc"
    },
    {
        "switchml-link.h",
#include "switchml-link.h.inc"
    },
    {
        "switchml-options.cc",
#include "switchml-options.cc.inc"
    },
    {
        "switchml-options.h",
#include "switchml-options.h.inc"
    },
    {
        "switchml-bench.cpp",
#include "switchml-bench.cpp.inc"
    },
    {
        "switchml-c.cpp",
#include "switchml-c.cpp.inc"
    },
    {
        "switchml.py",
#include "switchml.py.inc"
    },
    {
        "example.py",
#include "switchml-example.py.inc"
    },
    {
        "Makefile",
#include "switchml-makefile.in.inc"
    },
};

constexpr const char* DESIGN_HEADER =
#include "switchml-design.h.in.inc"
    ;

constexpr const char* WORKER_README =
#include "switchml-readme.md.in.inc"
    ;

constexpr const char* LAB_README =
#include "switchml-lab.md.in.inc"
    ;

constexpr const char* LAB_SCRIPT =
#include "switchml-lab.py.inc"
    ;

/// Writes lab.json: each job's hosts, with their addresses and their switches' ports.
class LabPlan
{
  public:
    explicit LabPlan(const Document& design)
        : m_section(design.At("allreduce")),
          m_topology(ReadTopologyDocument(design.At("topology")))
    {
    }

    Document Describe()
    {
        Document plan = Document::Map({{"format", 1},
                                       {"switch_ip", m_section.At("switch_ip")},
                                       {"switch_mac", FormatMac(pisa::SWITCH_MAC)},
                                       {"chunk", m_section.At("chunk")},
                                       {"jobs", DescribeJobs()}});
        plan.Set("hosts", m_hosts);
        return plan;
    }

  private:
    /// @return For each job, the hosts of its ranks. Jobs may share hosts.
    Document DescribeJobs()
    {
        Document jobs = Document::List();
        for (const Document& job : m_section.At("jobs").GetItems())
        {
            Document& ranks = jobs.Append(Document::List());
            for (const Document& worker : job.GetItems())
            {
                ranks.Append(AddHost(m_topology.Find(worker.At("host").AsText()).value(),
                                     worker.At("port").AsUnsigned(UINT32_MAX)));
            }
        }
        return jobs;
    }

    size_t AddHost(NodeId id, uint32_t portNumber)
    {
        const TopologyNode& node = m_topology.GetNode(id);
        const TopologyPort& port = *node.FindPort(portNumber);
        const auto [found, isNew] =
            m_hostNumbers.emplace(std::pair{id, portNumber}, m_hostNumbers.size());
        if (isNew)
        {
            const std::string end =
                Concat(m_topology.GetNode(port.peer).name, "-p", port.peerNumber);
            m_hosts.Append(Document::Map({{"name", node.name},
                                          {"ip", FormatIpv4(node.ip)},
                                          {"mac", FormatMac(port.mac)},
                                          {"port", end}}));
        }
        return found->second;
    }

    const Document& m_section;
    Topology m_topology;
    std::map<std::pair<NodeId, uint32_t>, size_t> m_hostNumbers; ///< By node and port.
    Document m_hosts = Document::List();
};

/// @return What the README must add of a switch that does not tell copies by their rounds.
std::string
DescribeSlotLogic(const Document& design)
{
    const auto program = pisa::ReadSwitches(design.At("switches")).at(0).program;
    if (pisa::FindByName(program->registers, SWITCHML_ROUND_REGISTER) != pisa::NONE)
    {
        return "";
    }
    return "\n\n**This switch is not the one of `--slot-logic=sequence`.** If it has a bit for "
           "each "
           "worker, as published,\nthen a packet that its sender's next one overtakes corrupts "
           "sums. Try it with `--reorder=0`.";
}

TemplateValues
ListWorkerValues(const Document& design)
{
    const Document& section = design.At("allreduce");
    const bool floats = section.At("floats").AsBool();
    const std::vector<Document>& jobs = section.At("jobs").GetItems();
    return {{"WORKERS", Concat(jobs.at(0).GetItems().size())},
            {"JOBS", Concat(jobs.size())},
            {"CHUNK", Concat(section.At("chunk").AsUnsigned())},
            {"SLOTS", Concat(section.At("slots").AsUnsigned())},
            {"SLOT_LOGIC", DescribeSlotLogic(design)},
            {"FLOATS", Concat(floats)},
            {"TYPES",
             floats ? "float32, int32 and uint32"
                    : "int32 and uint32; for floats, export with `--dtype=float32`"},
            {"ETHER_TYPE", fmt::format("{:04x}", ALLREDUCE_ETHER_TYPE)},
            {"SWITCH_MAC", fmt::format("{:012x}", pisa::SWITCH_MAC)},
            {"SWITCH_MAC_TEXT", FormatMac(pisa::SWITCH_MAC)},
            {"SWITCH_IP", section.At("switch_ip").AsText()},
            {"WORKER_PORT", Concat(ALLREDUCE_WORKER_PORT)}};
}

std::string
WriteWorker(const Document& design, const std::string& target, OutputFolder& folder)
{
    const Document& section = design.At("allreduce");
    section.RequireFormat(1);
    if (section.At("algorithm").AsText() != "switchml")
    {
        return "";
    }
    for (const auto& [name, text] : WORKER_FILES)
    {
        folder.Write(Concat("worker/", name), text);
    }
    const TemplateValues values = ListWorkerValues(design);
    folder.Write("worker/switchml-design.h", FillTemplate(DESIGN_HEADER, values));
    const bool hasLab = target == "bmv2";
    folder.Write("worker/lab.json", LabPlan(design).Describe().ToJson());
    if (hasLab)
    {
        folder.Write("worker/lab.py", LAB_SCRIPT);
    }
    return FillTemplate(WORKER_README, values) + (hasLab ? LAB_README : "");
}

const Registered<P4ExportAddition> SWITCHML_WORKER({{"allreduce", WriteWorker}});

} // namespace

} // namespace ns3::innet
