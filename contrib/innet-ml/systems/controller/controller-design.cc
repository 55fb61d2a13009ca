// SPDX-License-Identifier: GPL-2.0-only

#include "controller-design.h"

#include <algorithm>
#include <array>

namespace ns3::innet
{
namespace
{

constexpr int FORMAT = 1;

/// By PlacementPolicy.
constexpr std::array<std::string_view, 3> POLICY_NAMES = {"worst-fit", "first-fit", "ecmp"};

PlacementPolicy
ReadPolicy(const Document& name)
{
    const auto* found = std::find(POLICY_NAMES.begin(), POLICY_NAMES.end(), name.AsText());
    if (found == POLICY_NAMES.end())
    {
        name.Fail("expected worst-fit, first-fit or ecmp");
    }
    return static_cast<PlacementPolicy>(found - POLICY_NAMES.begin());
}

} // namespace

ControllerDesign
ControllerDesign::Read(const Document& section)
{
    section.RequireFormat(FORMAT);
    ControllerDesign design;
    design.ports = static_cast<int32_t>(section.At("ports").AsInteger(2, FlowScheduler::MAX_PORTS));
    if (design.ports % 2 != 0)
    {
        section.At("ports").Fail("expected an even number");
    }
    design.batch = section.At("batch").AsInteger(1, MAX_BATCH);
    design.policy = ReadPolicy(section.At("scheduler"));
    design.capacity = static_cast<Capacity>(section.At("capacity").AsInteger(1, INT32_MAX));
    if (const Document* seed = section.Find("capacity_seed"))
    {
        design.capacitySeed = seed->AsUnsigned();
    }
    for (const Document& row : section.At("flows").GetItems())
    {
        const auto below = [&row](size_t column, int32_t count) {
            return static_cast<uint16_t>(row.At(column).AsInteger(0, count - 1));
        };
        design.flows.push_back({below(0, design.ports),
                                below(1, design.ports / 2),
                                below(2, design.ports),
                                below(3, design.ports / 2),
                                static_cast<Capacity>(row.At(4).AsInteger(0, INT32_MAX))});
    }
    return design;
}

Document
ControllerDesign::Describe() const
{
    Document section =
        Document::Map({{"format", FORMAT},
                       {"ports", ports},
                       {"batch", batch},
                       {"scheduler", std::string(POLICY_NAMES.at(static_cast<size_t>(policy)))},
                       {"capacity", capacity}});
    if (capacitySeed)
    {
        section.Set("capacity_seed", *capacitySeed);
    }
    Document& rows = section.Set("flows", Document::List());
    for (const FlowDemand& flow : flows)
    {
        rows.Append(
            Document::List({flow.srcPod, flow.srcEdge, flow.dstPod, flow.dstEdge, flow.demand}));
    }
    return section;
}

FlowScheduler
ControllerDesign::MakeLinks() const
{
    FlowScheduler links(ports, policy);
    capacitySeed ? links.FillRandomly(*capacitySeed, capacity) : links.Fill(capacity);
    return links;
}

} // namespace ns3::innet
