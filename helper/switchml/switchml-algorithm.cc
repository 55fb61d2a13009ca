// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/allreduce-algorithm.h"
#include "ns3/allreduce-quantiser.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-text.h"
#include "ns3/node.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-forwarding.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-router.h"
#include "ns3/pisa-switch.h"
#include "ns3/pisa-target.h"
#include "ns3/string.h"
#include "ns3/switchml-entries.h"
#include "ns3/switchml-program.h"
#include "ns3/switchml-worker.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// The values that one pass adds without pairs: 4 stateful ALUs in each of 8 stages.
constexpr uint32_t UNPAIRED_LANES = 32;

/// SwitchML's own flags.
struct SwitchMlOptions
{
    SlotLogic logic = SlotLogic::SEQUENCE; ///< Against copies.
    std::string program;                   ///< A file to run in place of ours.
    pisa::SourceOptions source;            ///< How that is preprocessed.
    std::string entries;                   ///< A file of that program's entries.

    static TypeId GetTypeId()
    {
        const auto none = MakeEmptyAttributeAccessor();
        const auto text = MakeStringChecker();
        static const TypeId type =
            TypeId("ns3::innet::SwitchMlOptions")
                .SetParent<AllReduceOptions>()
                .SetGroupName("InnetMl")
                .AddAttribute("SlotLogic",
                              "How the switch spots a copy: sequence or bitmap.",
                              StringValue("sequence"),
                              none,
                              text)
                .AddAttribute("Program", "A file with your own switch.", StringValue(), none, text)
                .AddAttribute("Entries", "A file with its entries.", StringValue(), none, text);
        return type;
    }
};

NS_OBJECT_ENSURE_REGISTERED(SwitchMlOptions);

const SwitchMlOptions&
GetOwn(const AllReducePlan& plan)
{
    return std::any_cast<const SwitchMlOptions&>(plan.options.own.at("switchml"));
}

/// A target with no limits takes any chunk in one pass, and BMv2 has but one pipe to export to.
bool
IsLimited(const pisa::Target& target)
{
    return target.stateful || target.rules.aggregations != pisa::UNLIMITED;
}

/// @return What our program is built for.
SwitchMlLayout
GetLayout(const AllReducePlan& plan)
{
    const AllReduceOptions& options = plan.options;
    const bool limited = IsLimited(*plan.target);
    SwitchMlLayout layout;
    layout.chunk = options.chunk;
    layout.pipes = limited ? options.pipes : 1;
    layout.paired = limited && options.chunk > UNPAIRED_LANES * layout.pipes;
    layout.floats = options.type == ElementType::FLOAT32;
    layout.logic = GetOwn(plan).logic;
    layout.jobs = options.jobs;
    layout.slots = plan.settings.slots;
    layout.workers = plan.settings.workers;
    layout.routes = pisa::CountRoutes(*plan.topology);
    layout.address = plan.switchAddress;
    layout.onRails = plan.onRails;
    layout.children = 0;
    for (const AggregationTree& tree : plan.trees)
    {
        layout.racks = layout.racks || tree.members.size() > 1;
        for (const auto& member : tree.members)
        {
            const uint32_t children = CountEarlierChildren(plan.trees, options.jobs, member.first);
            layout.children = std::max(layout.children, children);
        }
    }
    return layout;
}

/// Reads from the switches' registers whose packets for a round have not come.
std::string
Diagnose(const AllReducePlan& plan, uint32_t job, uint16_t slot, uint32_t round)
{
    if (!GetOwn(plan).program.empty() || GetOwn(plan).logic != SlotLogic::SEQUENCE ||
        Processes::GetCount() > 1)
    {
        return "";
    }
    const SwitchMlLayout layout = GetLayout(plan);
    const uint32_t bits = layout.GetSlotBits();
    std::vector<uint32_t> ranks;
    for (const auto& [node, member] : plan.trees[job].members)
    {
        const pisa::Engine& engine =
            plan.network->GetNode(node)->GetObject<PisaSwitch>()->GetEngine();
        uint32_t number = CountEarlierChildren(plan.trees, job, node);
        for (const AggregationTree::Child& child : member.children)
        {
            const uint32_t index = number++ << bits | (slot & ((1U << bits) - 1));
            if (!plan.topology->GetNode(child.node).isSwitch &&
                engine.ReadRegister(SWITCHML_ROUND_REGISTER, index).Word() < round)
            {
                ranks.push_back(child.ranks[0]);
            }
        }
    }
    std::sort(ranks.begin(), ranks.end());
    if (ranks.empty())
    {
        return "; every worker had reached its switch, but the sum did not come back";
    }
    return Concat("; the slot was waiting for worker ", ranks[0]) +
           (ranks.size() > 1 ? Concat(" and ", ranks.size() - 1, " more") : "");
}

/// AllReduce in the switches: our SwitchML program or, with --program, a user's own.
class SwitchMlAlgorithm : public AllReduceAlgorithm
{
    void AddFlags(Flags& flags, std::any& kept) const override
    {
        auto& own = kept.has_value() ? std::any_cast<SwitchMlOptions&>(kept)
                                     : kept.emplace<SwitchMlOptions>();
        flags.AddChoice("slot-logic",
                        "How the switch spots a copy; the published bitmap fails under reordering",
                        own.logic,
                        {{"sequence", SlotLogic::SEQUENCE}, {"bitmap", SlotLogic::BITMAP}});
        flags.AddInput("program",
                       "Your own SwitchML switch: P4 source, or p4c's BMv2 JSON",
                       own.program);
        flags.Add("include", pisa::SourceOptions::INCLUDE_HELP, own.source.includes);
        flags.Add("define", pisa::SourceOptions::DEFINE_HELP, own.source.defines);
        flags.AddInput("entries",
                       "Its entries: simple_switch_CLI commands or runtime JSON",
                       own.entries);
    }

    std::vector<std::string> Review(const AllReducePlan& plan) const override
    {
        const SwitchMlOptions& own = GetOwn(plan);
        const bool chosen = plan.options.algorithm == "switchml";
        if (own.program.empty() && !own.entries.empty())
        {
            throw InputError(
                "--entries belongs to a program of your own; give that with --program");
        }
        if (own.program.empty() && !(own.source.includes.empty() && own.source.defines.empty()))
        {
            throw InputError(
                "--include and --define belong to a program of your own; give that with --program");
        }
        if (!chosen && !own.program.empty())
        {
            throw InputError(
                "--program replaces SwitchML's switch, so it needs --algorithm=switchml");
        }
        const bool builtIn = chosen && own.program.empty();
        if (!builtIn && own.logic != SlotLogic::SEQUENCE)
        {
            return {"--slot-logic has no effect outside the built-in SwitchML program"};
        }
        if (builtIn && GetLayout(plan).pipes != plan.options.pipes)
        {
            return {"--pipes has no effect on a target that takes any chunk in one pass"};
        }
        return {};
    }

    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        const SwitchMlLayout layout = GetLayout(plan);
        AllReduceTraits traits;
        traits.headerBytes = SWITCHML_HEADER_BYTES;
        traits.mostSlots = 1U << SWITCHML_SLOT_BITS;
        traits.fixedProgram = !GetOwn(plan).program.empty();
        traits.passes = layout.pipes + static_cast<uint32_t>(layout.GetHarvest().size());
        if (plan.onRails)
        {
            traits.loopedShare = 1 - static_cast<double>(layout.GetLanes()) / layout.chunk;
        }
        traits.quantises = true;
        traits.tolerance = {GetQuantisedError(plan.settings.workers), 0};
        return traits;
    }

    /// The published 256 values through four pipes, or 64 where a pipe's port numbers are too few.
    void TuneForRails(AllReducePlan& plan) const override
    {
        std::map<NodeId, std::size_t> ports;
        std::size_t most = 0;
        for (const AggregationTree& tree : plan.trees)
        {
            for (const auto& member : tree.members)
            {
                const std::size_t linked =
                    std::max<std::size_t>(plan.topology->GetNode(member.first).ports.size(),
                                          pisa::RecirculationPort(0));
                most = std::max(most, linked + (ports[member.first] += 2));
            }
        }
        const bool folds =
            plan.target->stateful && plan.target->pipes >= 4 && most <= pisa::PORTS_PER_PIPE;
        plan.options.pipes = folds ? 4 : 1;
        plan.options.chunk =
            2 * UNPAIRED_LANES * (IsLimited(*plan.target) ? plan.options.pipes : 4);
    }

    AllReduceLoads ListLoads(const AllReducePlan& plan, uint32_t job) const override
    {
        return ListTreeLoads(plan, job);
    }

    pisa::Program MakeProgram(const AllReducePlan& plan) const override
    {
        if (GetOwn(plan).program.empty())
        {
            return MakeSwitchMlProgram(GetLayout(plan));
        }
        if (plan.topology->GetSwitches().size() > 1)
        {
            throw InputError(
                "--program needs a --topology with one switch, since it has one --entries");
        }
        CheckSwitchMlSlots(plan.options.jobs, plan.settings.slots);
        pisa::SourceOptions source = GetOwn(plan).source;
        source.forTofino2 = plan.target->architecture == "t2na";
        return WithContext("--program",
                           [&] { return pisa::LoadP4Program(GetOwn(plan).program, source); });
    }

    pisa::Entries MakeEntries(const AllReducePlan& plan,
                              const pisa::Program& program,
                              NodeId node) const override
    {
        if (!GetOwn(plan).program.empty())
        {
            const std::string& path = GetOwn(plan).entries;
            return path.empty() ? pisa::Entries() : pisa::ReadEntriesFile(path, program);
        }
        const Topology& topology = *plan.topology;
        pisa::Entries entries = pisa::MakeRouterEntries(topology, *plan.routes, node);
        AddSwitchMlEntries(entries, GetLayout(plan), topology, plan.trees, node);
        return entries;
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t job) const override
    {
        const auto worker = CreateObject<SwitchMlWorker>();
        worker->SetSwitch({pisa::SWITCH_MAC, plan.switchAddress, SWITCHML_UDP_PORT},
                          static_cast<uint16_t>(job * plan.settings.slots),
                          [&plan, job](uint16_t slot, uint32_t round) {
                              return Diagnose(plan, job, slot, round);
                          });
        return worker;
    }
};

[[maybe_unused]] const bool g_switchMlRegistered =
    (RegisterAllReduceAlgorithm("switchml", std::make_shared<SwitchMlAlgorithm>(), true), true);

} // namespace

} // namespace ns3::innet
