// SPDX-License-Identifier: GPL-2.0-only
//
// An aggregation scheme of your own, with a flag of its own: SwitchML whose workers do not wait for
// a timeout, but send a packet again once later ones have overtaken it. It runs on each rail of a
// GPU cluster, and its sums are checked. docs/start/aggregation.md goes through it.
//
//   ./innet run scratch/eager-switchml.cc --gpus-per-node=1 --loss=0.002 --timeout=1ms
//   ./innet sweep scratch/eager-switchml.cc --algorithm=eager,switchml,ring --fidelity=fast

#include "ns3/allreduce-algorithm.h"
#include "ns3/allreduce-job.h"
#include "ns3/allreduce-slot-worker.h"
#include "ns3/allreduce-words.h"
#include "ns3/cluster-benchmark.h"
#include "ns3/innet-run-record.h"
#include "ns3/switchml-wire.h"

using namespace ns3;
using namespace ns3::innet;

/// SlotWorker has the window, the timers and the floats' exponents. This has the packets.
class EagerWorker : public SlotWorker
{
  public:
    EagerWorker(uint32_t switchAddress, uint32_t overtaken)
        : SlotWorker(true),
          m_switch{0, switchAddress, SWITCHML_UDP_PORT},
          m_overtaken(overtaken)
    {
    }

  private:
    void SendRound(const SlotRound& round, const uint32_t* words, bool, Picoseconds now) override
    {
        const uint32_t chunk = GetSettings().chunk;
        const auto slot = static_cast<uint16_t>(GetFirstSlot() + round.slot);
        Frame payload = Frame::Allocate(SWITCHML_HEADER_BYTES + ELEMENT_BYTES * chunk);
        WriteSwitchMlHeader(payload.Data(),
                            {GetJob().GetNumber(), round.round, slot, round.exponent},
                            chunk);
        StoreWords(words, chunk, payload.Data() + SWITCHML_HEADER_BYTES);
        GetTransport().Send(std::move(payload), m_switch, now);
        m_sent.push_back(round);
    }

    void ReceivePayload(Frame payload, uint64_t /* source */, Picoseconds now) override
    {
        const SwitchMlHeader header = ReadSwitchMlHeader(payload.Data());
        const SlotRound round = {header.slot - GetFirstSlot(), header.round, header.exponent};
        if (GetAwaited(round.slot) != round.round)
        {
            return; // A copy.
        }
        TakeResult(round, payload, SWITCHML_HEADER_BYTES, now);

        // Results come in the order of the packets, so the oldest should have been answered now.
        const auto isAwaited = [this](const SlotRound& sent) {
            return GetAwaited(sent.slot) == sent.round;
        };
        if (!m_sent.empty() && isAwaited(m_sent.front()) && ++m_passed >= m_overtaken)
        {
            Resend(m_sent.front().slot, now);
            m_sent.pop_front();
            m_passed = 0;
        }
        for (; !m_sent.empty() && !isAwaited(m_sent.front()); m_sent.pop_front())
        {
            m_passed = 0;
        }
    }

    uint32_t GetFirstSlot() const
    {
        return GetJob().GetNumber() * GetSettings().slots;
    }

    UdpAddress m_switch;
    uint32_t m_overtaken;
    std::deque<SlotRound> m_sent; ///< Oldest first.
    uint32_t m_passed = 0;        ///< Results that have overtaken the oldest.
};

/// Its switches are SwitchML's. A program of your own would come from MakeProgram and MakeEntries.
class EagerAlgorithm : public AllReduceAlgorithm
{
    void AddFlags(Flags& flags, std::any& own) const override
    {
        auto& overtaken =
            own.has_value() ? std::any_cast<uint32_t&>(own) : own.emplace<uint32_t>(3);
        flags.Add("overtaken", "Later results after which a packet is sent again", overtaken)
            .AtLeast(1);
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t /* job */) const override
    {
        const auto overtaken = std::any_cast<uint32_t>(plan.options.own.at("eager"));
        return CreateObject<EagerWorker>(plan.switchAddress, overtaken);
    }

    pisa::Program MakeProgram(const AllReducePlan& plan) const override
    {
        return m_switchMl.MakeProgram(plan);
    }

    pisa::Entries MakeEntries(const AllReducePlan& plan,
                              const pisa::Program& program,
                              NodeId node) const override
    {
        return m_switchMl.MakeEntries(plan, program, node);
    }

    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        return m_switchMl.GetTraits(plan);
    }

    void TuneForRails(AllReducePlan& plan) const override
    {
        m_switchMl.TuneForRails(plan);
    }

    /// With no loss, each link of the tree carries each chunk once each way. That gives fast mode.
    AllReduceLoads ListLoads(const AllReducePlan& plan, uint32_t job) const override
    {
        return ListTreeLoads(plan, job);
    }

    const AllReduceAlgorithm& m_switchMl = FindAllReduceAlgorithm("switchml");
};

int
main(int argc, char** argv)
{
    return RunScenario("eager", argc, argv, [](RunRecord& run) {
        RegisterAllReduceAlgorithm("eager", std::make_shared<EagerAlgorithm>());

        // The rest is the scenario `collective`, with this as the default algorithm.
        CollectiveBenchmark benchmark;
        ClusterOptions options;
        options.algorithm = "eager";
        benchmark.AddFlags(run.GetFlags());
        options.AddFlags(run.GetFlags());
        run.Parse();

        const auto cluster = options.MakeCluster(&run);
        ClusterHelper helper(options, cluster, &run);
        benchmark.Install(run, helper);
        run.Simulate();

        benchmark.Report(run);
        helper.Report();
    });
}
