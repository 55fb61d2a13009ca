// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/allreduce-algorithm.h"
#include "ns3/innet-error.h"
#include "ns3/pisa-router.h"
#include "ns3/pisa-switch.h"
#include "ns3/sharp-node.h"
#include "ns3/sharp-worker.h"

namespace ns3::innet
{

namespace
{

/// AllReduce by SHARP's streaming aggregation: a tree of fixed-function nodes in the switches.
class SharpAlgorithm : public AllReduceAlgorithm
{
    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        AllReduceTraits traits;
        traits.headerBytes = SHARP_HEADER_BYTES;
        traits.fixedProgram = true;
        traits.addsBfloat16 = true;
        traits.tolerance = FloatTolerance::OfAddition(plan.settings.workers);
        return traits;
    }

    void TuneForRails(AllReducePlan& plan) const override
    {
        plan.options.chunk = MAX_CHUNK;
    }

    AllReduceLoads ListLoads(const AllReducePlan& plan, uint32_t job) const override
    {
        return ListTreeLoads(plan, job);
    }

    pisa::Program MakeProgram(const AllReducePlan& plan) const override
    {
        if (plan.options.transport != TransportKind::UDP)
        {
            throw InputError("--transport: SHARP runs only over udp");
        }
        if (plan.options.pipes != 1)
        {
            throw InputError("--pipes: SHARP takes one pipe");
        }
        return MakeSharpRouter(*plan.topology);
    }

    pisa::Entries MakeEntries(const AllReducePlan& plan,
                              const pisa::Program& /* program */,
                              NodeId node) const override
    {
        return pisa::MakeRouterEntries(*plan.topology, *plan.routes, node);
    }

    void Equip(const AllReducePlan& plan, NodeId node, PisaSwitch& fabric) const override
    {
        const auto adder =
            std::make_shared<SharpNode>(*plan.topology,
                                        plan.trees,
                                        node,
                                        plan.settings.chunk,
                                        [&fabric](uint32_t port, Frame frame, Picoseconds readyAt) {
                                            fabric.GetPort(port)->Send(std::move(frame), readyAt);
                                        });
        fabric.SetCpuPort(SHARP_NODE_PORT, [adder](const Frame& frame, Picoseconds readyAt) {
            adder->Receive(frame, readyAt);
        });
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t /* job */) const override
    {
        return CreateObject<SharpWorker>(plan.switchAddress);
    }
};

[[maybe_unused]] const bool g_sharpRegistered =
    (RegisterAllReduceAlgorithm("sharp", std::make_shared<SharpAlgorithm>()), true);

} // namespace

} // namespace ns3::innet
