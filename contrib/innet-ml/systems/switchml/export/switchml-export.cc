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

#include <cstring>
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

/// Writes lab.json: the network as lab.py builds it, with nodes by number.
class LabPlan
{
  public:
    explicit LabPlan(const Document& design)
        : m_section(design.At("allreduce")),
          m_topology(ReadTopologyDocument(design.At("topology")))
    {
        for (const NodeId node : m_topology.GetSwitches())
        {
            m_switches.emplace(node, m_switches.size());
        }
    }

    /// @param loaded The export's topology.json, if BMv2 is to load what that names.
    Document Describe(const Document* loaded)
    {
        Document plan = Document::Map({{"format", 1},
                                       {"switch_ip", m_section.At("switch_ip")},
                                       {"switch_mac", FormatMac(pisa::SWITCH_MAC)},
                                       {"jobs", DescribeJobs()}});
        plan.Set("hosts", m_hosts);
        if (loaded != nullptr)
        {
            plan.Set("switches", DescribeSwitches(*loaded));
            plan.Set("links", DescribeLinks());
        }
        return plan;
    }

  private:
    Document DescribeEnd(NodeId node, uint32_t port) const
    {
        return Document::List({m_switches.at(node), port});
    }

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
            m_hosts.Append(Document::Map({{"name", node.name},
                                          {"ip", FormatIpv4(node.ip)},
                                          {"mac", FormatMac(port.mac)},
                                          {"port", DescribeEnd(port.peer, port.peerNumber)}}));
            m_wired[port.peer].push_back(port.peerNumber);
        }
        return found->second;
    }

    Document DescribeSwitches(const Document& loaded) const
    {
        Document switches = Document::List();
        for (const NodeId id : m_topology.GetSwitches())
        {
            const TopologyNode& node = m_topology.GetNode(id);
            Document ports =
                m_wired.count(id) != 0 ? Document::ListOf(m_wired.at(id)) : Document::List();
            for (const TopologyPort& port : node.ports)
            {
                if (m_switches.count(port.peer) != 0)
                {
                    ports.Append(port.number);
                }
            }
            Document& one = switches.Append(FindFiles(loaded.At("switches").At(node.name)));
            one.Set("ports", ports);
        }
        return switches;
    }

    /// topology.json names the compiled program, and the entries in one of their two forms.
    static Document FindFiles(const Document& loads)
    {
        const auto between = [](const std::string& text, size_t head, size_t tail) {
            return text.substr(head, text.size() - head - tail);
        };
        const std::string program =
            between(loads.At("program").AsText(), strlen("build/"), strlen(".json")) + ".p4";
        const Document* runtime = loads.Find("runtime_json");
        const std::string commands =
            runtime != nullptr
                ? between(runtime->AsText(), 0, strlen("runtime.json")) + "commands.txt"
                : loads.At("cli_input").AsText();
        return Document::Map({{"program", program}, {"commands", commands}});
    }

    Document DescribeLinks() const
    {
        Document links = Document::List();
        for (const NodeId id : m_topology.GetSwitches())
        {
            for (const TopologyPort& port : m_topology.GetNode(id).ports)
            {
                if (m_switches.count(port.peer) != 0 && id < port.peer)
                {
                    links.Append(Document::List(
                        {DescribeEnd(id, port.number), DescribeEnd(port.peer, port.peerNumber)}));
                }
            }
        }
        return links;
    }

    const Document& m_section;
    Topology m_topology;
    std::map<NodeId, size_t> m_switches;                         ///< Their numbers.
    std::map<std::pair<NodeId, uint32_t>, size_t> m_hostNumbers; ///< By node and port.
    std::map<NodeId, std::vector<uint32_t>> m_wired;             ///< Switch ports with a worker.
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
    const Document loaded =
        hasLab ? ReadJsonFile(folder.GetStaging() + "/topology.json") : Document();
    folder.Write("worker/lab.json", LabPlan(design).Describe(hasLab ? &loaded : nullptr).ToJson());
    if (hasLab)
    {
        folder.Write("worker/lab.py", LAB_SCRIPT);
    }
    return FillTemplate(WORKER_README, values) + (hasLab ? LAB_README : "");
}

const Registered<P4ExportAddition> SWITCHML_WORKER({{"allreduce", WriteWorker}});

} // namespace

} // namespace ns3::innet
