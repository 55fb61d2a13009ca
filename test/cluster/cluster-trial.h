// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLUSTER_TRIAL_H
#define INNET_CLUSTER_TRIAL_H

#include "ns3/cluster-helper.h"
#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"
#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <numeric>

namespace ns3::innet
{

/// As in a scenario.
inline const bool COUNTS_IN_PICOSECONDS = (Time::SetResolution(Time::PS), true);

/// Does any operation in one step: each rank sends the others what they need of its input.
class DirectTask : public CollectiveTask
{
  public:
    /// What a test makes it do wrong.
    enum class Fault
    {
        NONE,
        DROPS_AN_ADDEND,
        ADDS_ONE_TWICE,
        SWAPS_HALVES,
        WRITES_HALF_TWICE,
        WRITES_HALF,
    };

    DirectTask(const CollectiveCall& call, Fault fault)
        : CollectiveTask(call),
          m_fault(fault)
    {
    }

    void Start() override
    {
        const CollectiveCall& call = GetCall();
        const CollectiveKind kind = call.collective.kind;
        const uint64_t shard = GetShardBytes();
        for (uint32_t peer = 0; peer < call.group->GetSize(); ++peer)
        {
            m_awaited += Sends(peer, call.position) ? 1 : 0;
        }
        const bool isIdle = m_awaited == 0;
        for (uint32_t peer = 0; peer < call.group->GetSize(); ++peer)
        {
            if (!Sends(call.position, peer))
            {
                continue;
            }
            const bool isSharded = call.collective.IsSharded();
            const uint64_t offset =
                (kind == CollectiveKind::ALL_GATHER ? call.position : peer) * shard;
            CollectiveMessage message;
            message.to = call.group->ranks[peer];
            message.tag = call.position;
            message.bytes = isSharded ? shard : call.collective.bytes;
            message.data = Read(isSharded ? offset : 0, message.bytes);
            if (peer == call.position)
            {
                After(0, [this, message] { Receive(message); });
            }
            else
            {
                Send(std::move(message));
            }
        }
        if (isIdle)
        {
            Finish();
        }
    }

    void Receive(CollectiveMessage message) override
    {
        const CollectiveCall& call = GetCall();
        const CollectiveKind kind = call.collective.kind;
        if (kind == CollectiveKind::ALL_GATHER || kind == CollectiveKind::ALL_TO_ALL)
        {
            Write(message.tag * GetShardBytes(), message.data);
        }
        else if (message.tag != 1 || m_fault != Fault::DROPS_AN_ADDEND)
        {
            AddElements(call.collective.type, message.data, m_sum);
        }
        if (message.tag == 1 && m_fault == Fault::ADDS_ONE_TWICE)
        {
            AddElements(call.collective.type, message.data, m_sum);
        }
        if (--m_awaited > 0)
        {
            return;
        }
        const auto middle = m_sum.begin() + static_cast<std::ptrdiff_t>(m_sum.size() / 2);
        if (m_fault == Fault::SWAPS_HALVES)
        {
            std::rotate(m_sum.begin(), middle, m_sum.end());
        }
        if (m_fault == Fault::WRITES_HALF || m_fault == Fault::WRITES_HALF_TWICE)
        {
            m_sum.erase(middle, m_sum.end());
            Write(0, m_fault == Fault::WRITES_HALF ? Elements() : m_sum);
        }
        Write(kind == CollectiveKind::REDUCE_SCATTER ? call.position * GetShardBytes() : 0, m_sum);
        Finish();
    }

  private:
    bool Sends(uint32_t from, uint32_t to) const
    {
        const Collective& collective = GetCall().collective;
        if (collective.kind == CollectiveKind::BROADCAST || collective.kind == CollectiveKind::SEND)
        {
            return from == collective.root && to != from;
        }
        return collective.kind != CollectiveKind::REDUCE || to == collective.root;
    }

    Fault m_fault;
    uint32_t m_awaited = 0;
    Elements m_sum;
};

/// The algorithm "direct", whose times have closed forms.
class DirectScheme : public CollectiveScheme, public CollectiveAlgorithm
{
  public:
    explicit DirectScheme(DirectTask::Fault fault = DirectTask::Fault::NONE)
        : m_fault(fault)
    {
    }

    std::vector<std::string> GetNames() const override
    {
        return {"direct"};
    }

    std::unique_ptr<CollectiveAlgorithm> Make(const std::string& /* name */,
                                              ClusterSite& /* site */) const override
    {
        return std::make_unique<DirectScheme>(m_fault);
    }

    std::string Refuse(const Collective& /* collective */,
                       const RankGroup& /* group */) const override
    {
        return "";
    }

    std::unique_ptr<CollectiveTask> MakeTask(const CollectiveCall& call) override
    {
        return std::make_unique<DirectTask>(call, m_fault);
    }

    std::string Describe(const Collective& /* collective */,
                         const RankGroup& /* group */) const override
    {
        return "direct";
    }

  private:
    DirectTask::Fault m_fault;
};

/// One simulation of a cluster, which ends with this object.
class ClusterTrial
{
  public:
    /// @return Options for the algorithm "direct".
    static ClusterOptions MakeOptions(uint32_t nodes,
                                      uint32_t gpus,
                                      DirectTask::Fault fault = DirectTask::Fault::NONE)
    {
        ClusterOptions options;
        options.schemes.push_back(std::make_shared<DirectScheme>(fault));
        options.algorithm = "direct";
        options.nodes = nodes;
        options.gpusPerNode = gpus;
        return options;
    }

    explicit ClusterTrial(ClusterOptions options, uint64_t seed = 1)
    {
        RngSeedManager::SetRun(seed);
        cluster = options.MakeCluster(nullptr);
        helper = std::make_unique<ClusterHelper>(options, cluster, nullptr);
    }

    ~ClusterTrial()
    {
        Simulator::Destroy();
        RngSeedManager::SetRun(1);
    }

    ClusterTrial(const ClusterTrial&) = delete;
    ClusterTrial& operator=(const ClusterTrial&) = delete;

    Communicator* operator->() const
    {
        return &helper->GetCommunicator();
    }

    /// @return A new group of all ranks.
    const RankGroup& AddAll() const
    {
        std::vector<Rank> ranks(cluster->CountRanks());
        std::iota(ranks.begin(), ranks.end(), 0);
        return (*this)->AddGroup(ranks);
    }

    /// Runs an operation that all members enter at once. @return How long it takes.
    Picoseconds Run(const RankGroup& group, const Collective& collective) const
    {
        const Picoseconds start = NowPicoseconds();
        Picoseconds end = start;
        for (uint32_t position = 0; position < group.GetSize(); ++position)
        {
            (*this)->Enter(group, position, collective, [&end] { end = NowPicoseconds(); });
        }
        Simulator::Run();
        return end - start;
    }

    std::shared_ptr<const GpuCluster> cluster;
    std::unique_ptr<ClusterHelper> helper;
};

} // namespace ns3::innet

#endif // INNET_CLUSTER_TRIAL_H
