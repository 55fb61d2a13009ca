// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-fleet.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-schedule.h"
#include "ns3/opal-packets.h"
#include "ns3/rl-frame.h"

namespace ns3::innet
{

namespace
{

AllReduceOptions
MakeSumOptions(uint32_t learners)
{
    AllReduceOptions options;
    options.algorithm = "switchml";
    options.workers = learners;
    options.type = ElementType::INT32;
    return options;
}

} // namespace

/// What each learner has added to the common policy.
struct AgentFleet::Changes : TensorSource
{
    void Read(const TensorSpan& span, uint32_t* words) const override
    {
        std::copy_n(&byRank[span.rank][span.first], span.count, words);
    }

    std::vector<std::vector<uint32_t>> byRank; ///< In two's complement.
};

AgentFleet::AgentFleet(const SiteAgents& agents,
                       uint32_t learners,
                       const AgentDesign& design,
                       Picoseconds period,
                       const LinkSpec& link)
    : m_agents(agents),
      m_config(MakeTiledConfig(design)),
      m_period(period),
      m_network(MakeStar(agents.size(), link)),
      m_allReduce(m_network, MakeSumOptions(learners)),
      m_changes(std::make_shared<Changes>())
{
    const std::vector<int32_t> first = agents[0]->GetPolicy();
    m_learners.assign(learners, {first, first});
    m_changes->byRank.assign(learners, std::vector<uint32_t>(first.size()));
    m_allReduce.Install(m_changes);
    for (uint32_t agent = 1; agent < agents.size(); ++agent)
    {
        agents[agent]->SetPolicy(first);
        if (agent >= learners)
        {
            const auto endpoint = CreateObject<BypassEndpoint>();
            endpoint->Open(m_network.GetDevice(agent), this, agent);
            endpoint->AcceptUdpPort(AGENT_PORT);
        }
    }
    AllReduceObserver observer;
    observer.onResult = [this](const TensorSpan& span, const uint32_t* words) {
        std::copy_n(words, span.count, &m_learners[span.rank].sum[span.first]);
    };
    observer.onWorker = [this](uint32_t rank, const AllReduceResult&) { Distribute(rank); };
    observer.onOperation = [this](const AllReduceResult& result) {
        m_summing = false;
        m_sumTimes.Add(result.end - result.start);
    };
    m_allReduce.GetJob(0).SetObserver(observer);
    ScheduleAt(std::max(period, m_allReduce.GetReadyTime()), [this] { Sum(); });
}

void
AgentFleet::Sum()
{
    ScheduleAt(NowPicoseconds() + m_period, [this] { Sum(); });
    for (uint32_t rank = 0; rank < m_learners.size(); ++rank)
    {
        if (m_summing || m_agents[rank]->GetDone() < m_learners[rank].loadedAt)
        {
            return;
        }
    }
    m_summing = true;
    for (uint32_t rank = 0; rank < m_learners.size(); ++rank)
    {
        const std::vector<int32_t> policy = m_agents[rank]->GetPolicy();
        std::transform(policy.begin(),
                       policy.end(),
                       m_learners[rank].common.begin(),
                       m_changes->byRank[rank].begin(),
                       std::minus<uint32_t>());
    }
    for (uint32_t rank = 0; rank < m_learners.size(); ++rank)
    {
        m_allReduce.GetJob(0).GetWorker(rank).Submit(m_changes->byRank[rank].size());
    }
}

void
AgentFleet::Distribute(uint32_t rank)
{
    // Learners correct much the same errors, so the whole sum would overshoot.
    Learner& learner = m_learners[rank];
    const auto learners = static_cast<int32_t>(m_learners.size());
    for (size_t i = 0; i < learner.common.size(); ++i)
    {
        learner.common[i] = AGENT_FORMAT.Add(learner.common[i], learner.sum[i] / learners);
    }
    m_config.policy = learner.common;
    for (const OpalPolicyBlock& block : SplitPolicy(m_config))
    {
        const AgentPayload payload = EncodePolicyBlock(block, AGENT_FORMAT);
        m_agents[rank]->Submit(payload);
        for (uint32_t agent = learners; rank == 0 && agent < m_agents.size(); ++agent)
        {
            Send(payload, agent);
        }
    }
    learner.loadedAt = m_agents[rank]->GetAccepted();
}

void
AgentFleet::Send(const AgentPayload& payload, uint32_t agent) const
{
    const TopologyNode& from = m_network.GetTopology().GetNode(0);
    const std::vector<uint8_t> bytes = BuildAgentFrame(
        payload,
        {from.mac, from.ip, AGENT_SENDER.port},
        {from.ports[0].peerMac, m_network.GetTopology().GetNode(agent).ip, AGENT_PORT});
    GetFramePort(m_network.GetDevice(0))
        .Send(Frame::Copy(bytes.data(), bytes.size()), NowPicoseconds());
}

void
AgentFleet::ReceiveFrame(Frame frame, uint32_t port, Picoseconds /* now */)
{
    const auto payload = ParseAgentFrame(frame.Data(), frame.Size());
    m_policyPackets += payload && m_agents[port]->Submit(*payload) ? 1 : 0;
}

void
AgentFleet::Report(RunRecord& run)
{
    const AllReduceJob& job = m_allReduce.GetJob(0);
    const uint64_t wrong = job.GetFindings().wrong;
    run.SetMetric("fleet_sums", m_sumTimes.GetCount());
    if (m_sumTimes.GetCount() > 0)
    {
        run.SetMetric("fleet_sum_p50_us", ToMicroseconds(m_sumTimes.GetPercentile(50)));
    }
    run.SetMetric("wrong_fleet_elements", wrong);
    run.SetMetric("fleet_policy_packets", m_policyPackets);
    if (wrong > 0 || !job.GetFailure().empty())
    {
        run.Fail("the fleet's sum failed: " + (wrong > 0 ? "wrong elements" : job.GetFailure()));
    }
}

} // namespace ns3::innet
