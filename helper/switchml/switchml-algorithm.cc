// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-algorithm.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/node.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-router.h"
#include "ns3/pisa-switch.h"
#include "ns3/pisa-target.h"
#include "ns3/switchml-entries.h"
#include "ns3/switchml-forwarding.h"
#include "ns3/switchml-program.h"
#include "ns3/switchml-quantiser.h"
#include "ns3/switchml-worker.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// The values that one pass adds without pairs: 4 stateful ALUs in each of 8 stages.
constexpr uint32_t UNPAIRED_LANES = 32;

/// Reads the switches' registers. @return The workers whose packets for a round have not come.
std::vector<uint32_t>
FindMissing(const AllReducePlan& plan, uint32_t job, uint16_t slot, uint32_t round)
{
    const SwitchMlLayout layout = SwitchMlAlgorithm::GetLayout(plan);
    const uint32_t bits = layout.GetSlotBits();
    std::vector<uint32_t> ranks;
    for (const auto& [node, member] : plan.trees[job].GetMembers())
    {
        const pisa::Engine& engine =
            plan.network->GetNode(node)->GetObject<PisaSwitch>()->GetEngine();
        uint32_t number = CountEarlierChildren(plan.trees, job, node);
        for (const AggregationTree::Child& child : member.children)
        {
            const uint32_t index = number++ << bits | (slot & ((1U << bits) - 1));
            if (!plan.network->GetTopology().GetNode(child.node).isSwitch &&
                engine.ReadRegister(SWITCHML_ROUND_REGISTER, index).Word() < round)
            {
                ranks.push_back(child.ranks[0]);
            }
        }
    }
    std::sort(ranks.begin(), ranks.end());
    return ranks;
}

std::string
Diagnose(const AllReducePlan& plan, uint32_t job, uint16_t slot, uint32_t round)
{
    if (!plan.options.program.empty() || plan.options.slotLogic != SlotLogic::SEQUENCE)
    {
        return "";
    }
    const std::vector<uint32_t> ranks = FindMissing(plan, job, slot, round);
    if (ranks.empty())
    {
        return "; every worker had reached its switch, but the sum did not come back";
    }
    return Concat("; the slot was waiting for worker ", ranks[0]) +
           (ranks.size() > 1 ? Concat(" and ", ranks.size() - 1, " more") : "");
}

} // namespace

SwitchMlLayout
SwitchMlAlgorithm::GetLayout(const AllReducePlan& plan)
{
    const AllReduceOptions& options = plan.options;
    // A target with no limits takes any chunk in one pass, and BMv2 has but one pipe to export to.
    const bool limited =
        plan.target->stateful || plan.target->rules.aggregations != pisa::UNLIMITED;
    SwitchMlLayout layout;
    layout.chunk = options.chunk;
    layout.pipes = limited ? options.pipes : 1;
    layout.paired = limited && options.chunk > UNPAIRED_LANES * layout.pipes;
    layout.floats = options.type == ElementType::FLOAT32;
    layout.logic = options.slotLogic;
    layout.jobs = options.jobs;
    layout.slots = plan.settings.slots;
    layout.workers = plan.settings.workers;
    layout.routes = CountRoutes(plan.network->GetTopology());
    layout.address = plan.switchAddress;
    layout.children = 0;
    for (const AggregationTree& tree : plan.trees)
    {
        layout.racks = layout.racks || tree.GetMembers().size() > 1;
        for (const auto& member : tree.GetMembers())
        {
            const uint32_t children = CountEarlierChildren(plan.trees, options.jobs, member.first);
            layout.children = std::max(layout.children, children);
        }
    }
    return layout;
}

AllReduceTraits
SwitchMlAlgorithm::GetTraits(const AllReducePlan& plan) const
{
    const SwitchMlLayout layout = GetLayout(plan);
    AllReduceTraits traits;
    traits.headerBytes = SWITCHML_HEADER_BYTES;
    traits.mostSlots = 1U << SWITCHML_SLOT_BITS;
    traits.passes = layout.pipes + static_cast<uint32_t>(layout.GetHarvest().size());
    traits.tolerance = GetQuantisedTolerance(plan.settings.workers);
    return traits;
}

pisa::Program
SwitchMlAlgorithm::MakeProgram(const AllReducePlan& plan) const
{
    if (plan.options.program.empty())
    {
        return MakeSwitchMlProgram(GetLayout(plan));
    }
    if (plan.network->GetTopology().GetSwitches().size() > 1)
    {
        throw InputError(
            "--program needs a --topology with one switch, since it has one --entries");
    }
    CheckSwitchMlSlots(plan.options.jobs, plan.settings.slots);
    return WithContext("--program", [&] { return pisa::LoadP4Program(plan.options.program); });
}

pisa::Entries
SwitchMlAlgorithm::MakeEntries(const AllReducePlan& plan,
                               const pisa::Program& program,
                               NodeId node) const
{
    if (!plan.options.program.empty())
    {
        const std::string& path = plan.options.entries;
        return path.empty() ? pisa::Entries() : pisa::ReadEntriesFile(path, program);
    }
    const Topology& topology = plan.network->GetTopology();
    pisa::Entries entries = pisa::MakeRouterEntries(topology, plan.network->GetRoutes(), node);
    AddSwitchMlEntries(entries, GetLayout(plan), topology, plan.trees, node);
    return entries;
}

Ptr<AllReduceWorker>
SwitchMlAlgorithm::CreateWorker(const AllReducePlan& plan, uint32_t job) const
{
    const auto worker = CreateObject<SwitchMlWorker>();
    worker->SetSwitch(
        {ALLREDUCE_SWITCH_MAC, plan.switchAddress, SWITCHML_UDP_PORT},
        static_cast<uint16_t>(job * plan.settings.slots),
        [&plan, job](uint16_t slot, uint32_t round) { return Diagnose(plan, job, slot, round); });
    return worker;
}

} // namespace ns3::innet
