// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-description.h"

#include "ns3/net-topology-document.h"
#include "ns3/pisa-json.h"

namespace ns3::innet
{
namespace
{

/// Only those who export the switches hear of it.
void
NoticeForExport(RunRecord& run, const std::string& text)
{
    run.Describe("export_notices", [&] { return Document::Map({{"switches", text}}); });
}

/// @return the switches of a small tree, or two of a large one, each with the flows' rules; none
/// if one has no room for them
std::vector<pisa::SwitchDesign>
DesignSwitches(RunRecord& run, const ControllerDesign& design, const std::string& target)
{
    const FabricPlan plan(design.ports);
    const auto program = std::make_shared<const pisa::Program>(MakeFabricProgram());
    std::map<uint32_t, pisa::SwitchDesign> switches;
    for (uint32_t number = 0; number < plan.GetSwitchCount(); ++number)
    {
        const FabricSwitch which = plan.GetSwitch(number);
        if (plan.GetPorts() <= ClosedLoopOptions::MAX_PORTS ||
            (which.tier != FabricSwitch::CORE && which.pod == 0 && which.index == 0))
        {
            switches[number] = {FabricPlan::GetName(which),
                                program,
                                MakeFabricEntries(plan, which),
                                1,
                                target};
        }
    }

    FlowScheduler links = design.MakeLinks();
    const WorkloadDraws draws;
    FlowKeyMaker keys(plan);
    std::vector<uint32_t> ruleCounts(plan.GetSwitchCount());
    for (size_t i = 0; i < design.flows.size(); ++i)
    {
        const FabricFlowKey key = keys.Next(design.flows[i]);
        const int32_t path =
            links.Place(design.flows[i], draws.Uniform(WorkloadDraws::HASH, i)).path;
        for (const FabricRule& rule :
             path == NO_PATH ? std::vector<FabricRule>{} : MakePathRules(plan, key, path))
        {
            const auto found = switches.find(rule.switchNumber);
            const uint32_t count = ++ruleCounts[rule.switchNumber];
            if (found != switches.end() && count <= FABRIC_FLOW_TABLE_SIZE)
            {
                found->second.entries.tables.push_back(rule.entry);
            }
            else if (found != switches.end())
            {
                NoticeForExport(run,
                                Concat(found->second.name,
                                       " has room for the rules of only the first ",
                                       i,
                                       " flows"));
                return {};
            }
        }
    }
    std::vector<pisa::SwitchDesign> list;
    list.reserve(switches.size());
    for (auto& [number, one] : switches)
    {
        list.push_back(std::move(one));
    }
    return list;
}

} // namespace

void
DescribeController(RunRecord& run, const ControllerDesign& design, const FabricSettings& settings)
{
    const FabricPlan plan(design.ports);
    run.Describe("controller", [&] { return design.Describe(); });
    const std::vector<pisa::SwitchDesign> switches = DesignSwitches(run, design, settings.target);
    if (switches.empty())
    {
        return;
    }
    run.Describe("switches", [&] { return pisa::DescribeSwitches(switches); });
    if (plan.GetPorts() <= ClosedLoopOptions::MAX_PORTS)
    {
        run.Describe("topology", [&] {
            return DescribeTopology(plan.MakeTopology(settings.data, settings.control));
        });
        return;
    }
    NoticeForExport(run,
                    Concat("above ",
                           ClosedLoopOptions::MAX_PORTS,
                           " ports, a P4 export holds only the first edge and aggregation switch"));
}

} // namespace ns3::innet
