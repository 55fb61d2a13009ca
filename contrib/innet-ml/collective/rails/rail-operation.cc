// SPDX-License-Identifier: GPL-2.0-only

#include "rail-operation.h"

#include "ns3/allreduce-words.h"
#include "ns3/allreduce-worker.h"
#include "ns3/innet-integer.h"
#include "ns3/net-schedule.h"

#include <numeric>

namespace ns3::innet
{

/// A member only enters; its node's lanes read and write for it.
class RailOperation::Task : public CollectiveTask
{
  public:
    Task(const CollectiveCall& call, std::shared_ptr<RailOperation> operation)
        : CollectiveTask(call),
          m_operation(std::move(operation))
    {
    }

    void Start() override
    {
        const uint32_t node = m_operation->m_layout.nodeOf[GetCall().position];
        m_operation->m_tasks[node].push_back(this);
        m_operation->m_carrier.Act(GetRank(), [&] { m_operation->m_run->Enter(node); });
    }

    void Receive(CollectiveMessage /* message */) override
    {
    }

  private:
    std::shared_ptr<RailOperation> m_operation;
};

/// The rails are a scheme's workers, whose values are the sums of their nodes.
class RailOperation::PacketRun : public RailRun
{
  public:
    PacketRun(const RailRecipe& recipe, RailOperation& operation)
        : RailRun(recipe, operation.m_carrier.GetLinks()),
          m_operation(operation)
    {
    }

  private:
    /// A head's buffer: each slice holds the node's sums, which the rail's replace chunk by chunk.
    class Head : public AllReduceStream
    {
      public:
        Head(PacketRun& run, uint32_t node, uint32_t rail)
            : slices(run.m_recipe.shares[rail].slices),
              m_run(run),
              m_node(node),
              m_rail(rail),
              m_sliceWords(run.m_recipe.shares[rail].sliceBytes / run.m_recipe.wordBytes),
              m_widens(run.m_recipe.wordBytes != ELEMENT_BYTES),
              m_written(slices.size())
        {
        }

        void Read(uint64_t first, uint32_t count, uint32_t* words) override
        {
            const uint8_t* bytes = count > 0 ? Find(first) : nullptr;
            if (bytes == nullptr)
            {
                std::fill_n(words, count, 0);
            }
            else if (!m_widens)
            {
                std::memcpy(words, bytes, std::size_t{count} * ELEMENT_BYTES);
            }
            else
            {
                for (std::size_t i = 0; i < count; ++i)
                {
                    words[i] = uint32_t{bytes[2 * i + 1]} << 24 | uint32_t{bytes[2 * i]} << 16;
                }
            }
        }

        void Write(uint64_t first, uint32_t count, const uint32_t* words, Picoseconds now) override
        {
            uint8_t* bytes = Find(first);
            if (bytes != nullptr && !m_widens)
            {
                std::memcpy(bytes, words, std::size_t{count} * ELEMENT_BYTES);
            }
            for (std::size_t i = 0; bytes != nullptr && m_widens && i < count; ++i)
            {
                StoreElement(DataType::BFLOAT16, FloatFromBits(words[i]), bytes + 2 * i);
            }
            m_written[first / m_sliceWords] += count;
            const uint32_t before = m_reduced;
            while (m_reduced < slices.size() &&
                   m_written[m_reduced] == CountWords(m_reduced + 1) - CountWords(m_reduced))
            {
                ++m_reduced;
            }
            if (m_reduced > before)
            {
                ScheduleAt(now, [this, reduced = m_reduced] {
                    const Rank head = m_run.m_recipe.layout.nodes[m_node].heads[m_rail];
                    m_run.m_operation.m_carrier.Act(head, [&] {
                        m_run.SetReduced(m_node, m_rail, reduced);
                    });
                });
            }
        }

        /// @return The words in the first @p count slices.
        uint64_t CountWords(uint32_t count) const
        {
            const RailRecipe& recipe = m_run.m_recipe;
            return DivideUp(recipe.shares[m_rail].GetBytes(count), recipe.wordBytes);
        }

        std::vector<Elements> slices; ///< Whole words; empty if values are left out.

      private:
        uint8_t* Find(uint64_t word)
        {
            Elements& slice = slices[word / m_sliceWords];
            return slice.empty() ? nullptr : &slice[word % m_sliceWords * m_run.m_recipe.wordBytes];
        }

        PacketRun& m_run;
        uint32_t m_node;
        uint32_t m_rail;
        uint64_t m_sliceWords;
        bool m_widens;                   ///< Whether a bfloat16 becomes a float32.
        std::vector<uint64_t> m_written; ///< By slice: its words that hold results.
        uint32_t m_reduced = 0;          ///< The first slice that lacks some.
    };

    void OnSummed(uint32_t node, uint32_t rail, uint32_t slices) override
    {
        const RailShare& share = m_recipe.shares[rail];
        AllReduceWorker& worker = *m_recipe.layout.rails[rail].workers[node];
        Head& head = m_heads.try_emplace({node, rail}, *this, node, rail).first->second;
        if (slices == 1)
        {
            worker.Stream(head, head.CountWords(share.slices), m_recipe.wordType);
        }
        const uint64_t begin = share.GetBytes(slices - 1);
        Elements& sums = head.slices[slices - 1];
        for (const CollectiveTask* task : m_operation.m_tasks[node])
        {
            AddElements(m_recipe.type,
                        task->Read(share.offset + begin, share.GetBytes(slices) - begin),
                        sums);
        }
        sums.resize(DivideUp(sums.size(), m_recipe.wordBytes) * m_recipe.wordBytes);
        worker.Offer(head.CountWords(slices));
    }

    void OnDelivered(uint32_t node, uint32_t rail, uint32_t slice) override
    {
        const RailShare& share = m_recipe.shares[rail];
        Elements sums = std::move(m_heads.at({node, rail}).slices[slice]);
        const uint64_t begin = share.GetBytes(slice);
        sums.resize(std::min<uint64_t>(sums.size(), share.GetBytes(slice + 1) - begin));
        for (CollectiveTask* task : m_operation.m_tasks[node])
        {
            task->Write(share.offset + begin, sums);
        }
    }

    void OnFinished(uint32_t node) override
    {
        m_operation.Finish(node);
    }

    RailOperation& m_operation;
    std::map<std::pair<uint32_t, uint32_t>, Head> m_heads; ///< By node and rail.
};

RailOperation::RailOperation(const RailRecipe& recipe, FastCarrier& carrier)
    : m_layout(recipe.layout),
      m_carrier(carrier),
      m_tasks(m_layout.nodes.size())
{
    if (!m_layout.rails[0].workers.empty())
    {
        m_run = std::make_unique<PacketRun>(recipe, *this);
        return;
    }
    std::vector<uint32_t> nodes(m_layout.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    m_run = std::make_unique<FluidRailRun>(recipe,
                                           carrier.GetLinks(),
                                           std::move(nodes),
                                           [this](uint32_t node) { Finish(node); });
}

std::unique_ptr<CollectiveTask>
RailOperation::MakeTask(const CollectiveCall& call)
{
    return std::make_unique<Task>(call, shared_from_this());
}

void
RailOperation::Finish(uint32_t node)
{
    for (CollectiveTask* task : m_tasks[node])
    {
        task->Finish();
    }
}

} // namespace ns3::innet
