// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-output.h"

#include "nesoi-template.h"

#include "ns3/innet-text.h"
#include "ns3/nesoi-packets.h"
#include "ns3/nesoi-program.h"
#include "ns3/net-topology-document.h"
#include "ns3/npl-printer.h"
#include "ns3/p4-layout.h"

#include <algorithm>

namespace ns3::innet::nesoi
{
namespace
{

using Strings = std::map<std::string, std::string>;

template <typename Sections>
Strings
NameSections(const Sections& s)
{
    return {{"__PROGRAM__", s.headers + s.parser + s.ingress + s.egress + s.deparser},
            {"__HEADERS__", s.headers},
            {"__PARSER__", s.parser},
            {"__INGRESS__", s.ingress},
            {"__EGRESS__", s.egress},
            {"__DEPARSER__", s.deparser}};
}

/// A BF Runtime script reaches its program as `bfrt.NAME`, beside the chip's own tables.
std::string
NameProgram(const Site& site)
{
    std::string name = site.name.substr(0, 100);
    if (site.kind.language != "p4" || site.kind.arch == "v1model")
    {
        return name;
    }
    P4Scope taken(P4Scope::GLOBALS);
    for (const char* own : {"pre", "port", "mirror", "tf1", "tf2", "complete_operations"})
    {
        taken.Claim(own);
    }
    return taken.Claim(name);
}

class SwitchPrinter
{
  public:
    SwitchPrinter(const TrainedModel& model,
                  const Deployment& deployment,
                  const std::string& resources,
                  OutputFolder& folder)
        : m_model(model),
          m_deployment(deployment),
          m_resources(resources, model.network.name),
          m_folder(folder)
    {
    }

    /// @return the switch's keys in topology.json
    Strings Write(const Site& site)
    {
        const std::string stem = m_stems.Claim(NameProgram(site));
        const bool trained = m_model.weights.trained;
        const pisa::Entries& entries = site.design.entries;
        Strings keys{{"language", site.kind.language},
                     {"arch", site.kind.arch},
                     {"program", stem + "." + site.kind.language}};
        if (!entries.loopbackPorts.empty() && site.kind.arch != "v1model")
        {
            Notice(Concat("where a switch holds two layers in a row, its port ",
                          LOOP_PORT,
                          " must recirculate"));
        }
        if (site.kind.language == "npl")
        {
            const NplPrinter printer(*site.design.program);
            WriteProgram(site, stem, NameSections(printer.PrintSections()));
            if (trained)
            {
                m_folder.Write(keys["entries"] = stem + "-entries.txt",
                               printer.PrintEntries(entries));
            }
            Notice("no NPL compiler is public, so none has checked the NPL programs");
            return keys;
        }
        const bool isBmv2 = site.kind.arch == "v1model";
        const P4Architecture chip =
            site.kind.arch == "tna" ? P4Architecture::TNA : P4Architecture::T2NA;
        const P4Printer printer(*site.design.program,
                                isBmv2 ? P4Architecture::V1MODEL : chip,
                                isBmv2 ? P4Chip{1, entries.loopbackPorts} : P4Chip{});
        WriteProgram(site, stem, NameSections(printer.PrintSections()));
        for (const std::string& notice : printer.GetNotices())
        {
            Notice(notice);
        }
        keys["program"] = isBmv2 ? "build/" + stem + ".json" : keys["program"];
        if (!trained)
        {
            return keys;
        }
        if (!isBmv2)
        {
            m_folder.Write(keys["entries"] = stem + "-bfrt.py",
                           printer.PrintBfRuntime(entries, stem));
            return keys;
        }
        m_folder.Write(keys["runtime_json"] = stem + "-runtime.json",
                       printer.PrintRuntimeJson(entries, stem));
        m_folder.Write(stem + "-commands.txt", printer.PrintCommands(entries));
        return keys;
    }

    void Notice(const std::string& text)
    {
        if (std::find(m_notices.begin(), m_notices.end(), text) == m_notices.end())
        {
            m_notices.push_back(text);
        }
    }

    const std::vector<std::string>& GetNotices() const
    {
        return m_notices;
    }

  private:
    void WriteProgram(const Site& site, const std::string& stem, Strings builtIn)
    {
        const std::string& language = site.kind.language;
        const NeuronGroup* group =
            site.groups.empty() ? nullptr : &m_deployment.groups[site.groups.front()];
        const std::string kind =
            group == nullptr ? "transit" : GetLayerKind(m_model.network, group->layer);
        const std::string neurons = ListNeurons(m_deployment, site);
        LayerResources resources = m_resources.Get(language, site.kind.arch, kind);
        if (resources.programTemplate.origin.empty())
        {
            m_folder.Write(stem + "." + language,
                           Concat("// Network ",
                                  m_model.network.name,
                                  ", neurons: ",
                                  neurons.empty() ? "none" : neurons,
                                  "\n",
                                  builtIn["__PROGRAM__"]));
            return;
        }
        const std::string activation =
            group == nullptr ? "" : m_model.network.layers[group->layer].activation;
        builtIn.insert({{"__NETWORK__", m_model.network.name},
                        {"__SWITCH__", stem},
                        {"__LANGUAGE__", language},
                        {"__ARCH__", site.kind.arch},
                        {"__KIND__", kind},
                        {"__NEURONS__", neurons},
                        {"__LAYER__", group == nullptr ? "" : Concat(group->layer)},
                        {"__NEURON__", group == nullptr ? "" : Concat(group->neurons.front())},
                        {"__ACTIVATION_NAME__", activation.empty() ? "linear" : activation},
                        {"__ACTIVATION__", ""}});
        if (const auto code = m_resources.FindActivation(language, builtIn["__ACTIVATION_NAME__"]))
        {
            resources.placeholders.emplace("__ACTIVATION__", *code);
        }
        m_folder.Write(stem + "." + language, FillTemplate(resources, builtIn));
    }

    const TrainedModel& m_model;
    const Deployment& m_deployment;
    ResourceFolder m_resources;
    OutputFolder& m_folder;
    P4Scope m_stems{P4Scope::MEMBERS};
    std::vector<std::string> m_notices;
};

Document
DescribeAssignment(const TrainedModel& model, const Deployment& deployment)
{
    Document list = Document::List();
    for (const NeuronGroup& group : deployment.groups)
    {
        for (const size_t neuron : group.neurons)
        {
            list.Append(Document::Map({{"layer", group.layer},
                                       {"neuron", neuron},
                                       {"switch", deployment.switches[group.site].name}}));
        }
    }
    Document result = Document::Map({{"format", 1}});
    result.Set(model.network.name, std::move(list));
    return result;
}

bool
SuitsTutorials(const TopologyNode& node)
{
    return StartsWith(node.name, node.isSwitch ? "s" : "h") &&
           node.name.find('-') == std::string::npos;
}

} // namespace

std::vector<std::string>
WriteDeployment(const TrainedModel& model,
                const Deployment& deployment,
                const std::string& resources,
                OutputFolder& folder)
{
    SwitchPrinter printer(model, deployment, resources, folder);
    Topology topology = deployment.topology;
    for (const Site& site : deployment.switches)
    {
        topology.Annotate(site.node, 0, printer.Write(site));
    }
    if (!std::all_of(topology.GetNodes().begin(), topology.GetNodes().end(), SuitsTutorials))
    {
        printer.Notice(
            "the P4 tutorials' runner needs hosts named h... and switches named s..., with no '-'");
    }
    folder.Write("topology.json", DescribeForTutorials(topology).ToJson());
    folder.Write("assignment.json", DescribeAssignment(model, deployment).ToJson());
    if (model.weights.trained)
    {
        folder.Write("model.json", DescribeModel(model, deployment).ToJson());
    }
    return printer.GetNotices();
}

} // namespace ns3::innet::nesoi
