// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-algorithm.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-forwarding.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

class RingAlgorithm : public AllReduceAlgorithm
{
  public:
    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        AllReduceTraits traits = AllReduceAlgorithm::GetTraits(plan);
        traits.windowsInJob = plan.settings.workers;
        return traits;
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan&, uint32_t /* job */) const override
    {
        return CreateRingWorker();
    }
};

class ParameterServerAlgorithm : public AllReduceAlgorithm
{
  public:
    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        // All push a chunk to one server at once, which answers all at once. On each of its four
        // links, a round trip can meet such a burst.
        AllReduceTraits traits = AllReduceAlgorithm::GetTraits(plan);
        traits.burstPackets = 4 * (plan.settings.workers - 1);
        traits.allToAll = true;
        return traits;
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan&, uint32_t /* job */) const override
    {
        return CreateParameterServerWorker();
    }
};

using Registry = std::vector<std::pair<std::string, std::shared_ptr<const AllReduceAlgorithm>>>;

Registry&
GetRegistry()
{
    static Registry registry = {{"ring", std::make_shared<RingAlgorithm>()},
                                {"ps", std::make_shared<ParameterServerAlgorithm>()}};
    return registry;
}

} // namespace

uint32_t
GetDirection(const Topology& topology, NodeId node, const TopologyPort& port)
{
    return 2 * port.link + (topology.GetLinks()[port.link].a == node ? 0 : 1);
}

AllReduceLoads
ListTreeLoads(const AllReducePlan& plan, uint32_t job)
{
    AllReduceLoads loads;
    for (const std::vector<uint32_t>& path : plan.trees[job].paths)
    {
        for (const uint32_t link : path)
        {
            loads[2 * link] = loads[2 * link + 1] = 1;
        }
    }
    return loads;
}

AllReduceTraits
AllReduceAlgorithm::GetTraits(const AllReducePlan& plan) const
{
    const uint32_t workers = plan.settings.workers;
    AllReduceTraits traits;
    traits.packetsPerChunk = std::max(1.0, 2.0 * (workers - 1) / workers);
    traits.betweenHosts = true;
    traits.crossings = 2;
    traits.windowsInQueue = 4;
    traits.tolerance = FloatTolerance::OfAddition(workers);
    return traits;
}

pisa::Program
AllReduceAlgorithm::MakeProgram(const AllReducePlan& plan) const
{
    return pisa::MakeForwardingProgram(*plan.topology);
}

pisa::Entries
AllReduceAlgorithm::MakeEntries(const AllReducePlan& plan,
                                const pisa::Program& /* program */,
                                NodeId node) const
{
    return pisa::MakeForwardingEntries(*plan.topology,
                                       *plan.routes,
                                       node,
                                       plan.options.transport == TransportKind::ETHERNET);
}

void
RegisterAllReduceAlgorithm(const std::string& name,
                           std::shared_ptr<const AllReduceAlgorithm> algorithm,
                           bool asDefault)
{
    const std::vector<std::string> names = ListAllReduceAlgorithms();
    if (std::find(names.begin(), names.end(), name) != names.end())
    {
        throw InputError("there is an algorithm called " + Quote(name) + " already");
    }
    Registry& registry = GetRegistry();
    registry.emplace(asDefault ? registry.begin() : registry.end(), name, std::move(algorithm));
}

const AllReduceAlgorithm&
FindAllReduceAlgorithm(const std::string& name)
{
    for (const auto& [known, algorithm] : GetRegistry())
    {
        if (known == name)
        {
            return *algorithm;
        }
    }
    throw InputError("unknown algorithm " + Quote(name) + Suggest(name, ListAllReduceAlgorithms()));
}

std::vector<std::string>
ListAllReduceAlgorithms()
{
    std::vector<std::string> names;
    for (const auto& entry : GetRegistry())
    {
        names.push_back(entry.first);
    }
    return names;
}

} // namespace ns3::innet
