// SPDX-License-Identifier: GPL-2.0-only
//
// An AllReduce protocol of your own: sums go up a binary tree of workers, and the result comes
// back down. It gets every flag, topology, fault and workload, and its sums are checked.
//
//   ./innet run scratch/tree-allreduce.cc --loss=0.01
//   ./innet sweep scratch/tree-allreduce.cc --algorithm=tree,ring,switchml --workload=googlenet

#include "ns3/allreduce-peer-worker.h"
#include "ns3/training-own-algorithm.h"

#include <map>
#include <vector>

using namespace ns3;
using namespace ns3::innet;

/// Worker r has the children 2r + 1 and 2r + 2. PeerWorker delivers each message exactly once.
class TreeWorker : public PeerWorker
{
    static constexpr uint32_t UP = 0;
    static constexpr uint32_t DOWN = 1;

    /// A chunk that still lacks this worker's values or a child's.
    struct Partial
    {
        std::vector<uint32_t> sums;
        uint32_t parts = 0;
    };

    void StartOperation(Picoseconds now) override
    {
        m_next = 0;
        m_free = GetSettings().slots;
        Contribute(now);
    }

    void ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now) override
    {
        message.step == UP ? Add(message.chunk, words, now) : Spread(message.chunk, words, now);
        Contribute(now);
    }

    /// Keeps --slots of this worker's chunks on the way.
    void Contribute(Picoseconds now)
    {
        std::vector<uint32_t> words(GetSettings().chunk);
        for (; m_free > 0 && m_next < GetChunks(); --m_free, ++m_next)
        {
            ReadChunk(m_next, words.data());
            Add(m_next, words.data(), now);
        }
    }

    void Add(uint64_t chunk, const uint32_t* words, Picoseconds now)
    {
        Partial& partial = m_partials[chunk];
        partial.sums.resize(GetSettings().chunk);
        AddChunk(words, partial.sums.data());
        if (++partial.parts == 1 + CountChildren())
        {
            GetRank() == 0 ? Spread(chunk, partial.sums.data(), now)
                           : SendChunk({(GetRank() - 1) / 2, UP, chunk}, partial.sums.data(), now);
            m_partials.erase(chunk);
        }
    }

    void Spread(uint64_t chunk, const uint32_t* sums, Picoseconds now)
    {
        for (uint32_t child = 1; child <= CountChildren(); ++child)
        {
            SendChunk({2 * GetRank() + child, DOWN, chunk}, sums, now);
        }
        WriteChunk(chunk, sums, now);
        ++m_free;
    }

    uint32_t CountChildren() const
    {
        const uint32_t workers = GetSettings().workers;
        return std::min(workers, 2 * GetRank() + 3) - std::min(workers, 2 * GetRank() + 1);
    }

    std::map<uint64_t, Partial> m_partials;
    uint64_t m_next = 0;
    uint32_t m_free = 0;
};

/// With no program of its own, an algorithm gets switches that only forward.
class TreeAlgorithm : public AllReduceAlgorithm
{
    /// These size the defaults of --slots and --timeout.
    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        AllReduceTraits traits = AllReduceAlgorithm::GetTraits(plan);
        traits.packetsPerChunk = 3; // One up and two down.
        for (uint32_t reach = 3; reach < plan.settings.workers; reach = 2 * reach + 1)
        {
            traits.crossings += 2;
        }
        return traits;
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan&, uint32_t /* job */) const override
    {
        return CreateObject<TreeWorker>();
    }
};

int
main(int argc, char** argv)
{
    return RunAllReduceAlgorithm("tree", std::make_shared<TreeAlgorithm>(), argc, argv);
}
