// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_FLEET_H
#define INNET_DDOS_FLEET_H

#include "ns3/agent-policy-file.h"
#include "ns3/allreduce-helper.h"
#include "ns3/net-endpoint.h"

namespace ns3::innet
{

class RunRecord;

/**
 * Agents that share one policy, over a management network of their own: a SwitchML switch with a
 * link to each agent's host.
 *
 * Once a period, the learners sum what each has changed. Each of them adds the mean change to the
 * common policy and writes that to its NIC, and the first sends it to the other agents. Both use
 * OPaL's policy packets. What a learner learns while the sum is under way is lost.
 */
class AgentFleet : private FrameReceiver
{
  public:
    /**
     * @param agents tile-coded ones, which must outlive it; all start from the first one's policy
     * @param learners how many of them, from the first, learn
     * @param design theirs
     * @param period between sums
     * @param link from each host to the switch
     */
    AgentFleet(const SiteAgents& agents,
               uint32_t learners,
               const AgentDesign& design,
               Picoseconds period,
               const LinkSpec& link);

    /// Sets the fleet's metrics, and fails the run if a sum was wrong or stalled.
    void Report(RunRecord& run);

  private:
    struct Changes;

    /// Starts a sum, unless the last has yet to reach a learner's policy; now and in each period.
    void Sum();
    /// Gives learner @p rank, and from rank 0 the other agents too, the policy with the sum in it.
    void Distribute(uint32_t rank);
    /// Sends @p payload from the first host to that of @p agent.
    void Send(const AgentPayload& payload, uint32_t agent) const;
    /// Hands a policy packet to the agent numbered @p port.
    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

    /// What a learner's host holds.
    struct Learner
    {
        std::vector<int32_t> common; ///< The policy as of the last sum.
        std::vector<int32_t> sum;    ///< As it arrives.
        uint64_t loadedAt = 0;       ///< Its NIC has that policy once so many payloads are done.
    };

    const SiteAgents& m_agents;         ///< Learners first.
    OpalConfig m_config;                ///< The shape by which a policy is cut into packets.
    Picoseconds m_period;               ///< Between sums.
    Network m_network;                  ///< Host i is that of agent i.
    AllReduceHelper m_allReduce;        ///< One job, of the learners.
    std::shared_ptr<Changes> m_changes; ///< What is being summed.
    std::vector<Learner> m_learners;    ///< By rank.
    bool m_summing = false;             ///< Whether a sum is under way.
    Histogram m_sumTimes;               ///< Of those that are done.
    uint64_t m_policyPackets = 0;       ///< That crossed the network, and that a NIC took.
};

} // namespace ns3::innet

#endif // INNET_DDOS_FLEET_H
