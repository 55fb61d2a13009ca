// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-image.h"
#include "qtaccel-learner.h"
#include "qtaccel-policy.h"

#include <array>
#include <numeric>

namespace ns3::innet
{

namespace
{

/**
 * A pipeline that draws its actions from a table with the running sums of each state's weights.
 *
 * A sample holds stage 1 while the row is read and searched, at a comparison a cycle, and for EXP3
 * while the divider works. It then passes the other three stages. Sums are not forwarded, so a
 * sample waits until every earlier write to its state's row has landed.
 */
class Sampler : public QtaccelLearner
{
  public:
    Sampler(const QtaccelDesign& design, uint32_t learner)
        : m_settings(design.settings),
          m_pipeline(learner),
          m_actions(design.GetWorld().GetActions()),
          m_image(design.GetWorld(learner), m_settings.format),
          m_update(m_settings),
          m_policy(m_settings, m_actions),
          m_random(m_settings, learner, design.GetWorld().GetAddresses(), m_actions),
          m_tables(design.GetWorld().GetAddresses(), m_actions),
          m_sums(std::size_t{m_tables.GetStates()} * m_actions),
          m_state(m_random.GetFirstState())
    {
        for (uint32_t state = 0; state < m_tables.GetStates(); ++state)
        {
            WriteSums(state);
        }
    }

    uint64_t Advance(uint64_t cycles) override
    {
        const uint64_t begin = m_cycle;
        m_free = std::max(m_free, begin);
        for (; m_requested > 0 && m_free - begin < cycles; --m_requested)
        {
            TakeSample();
        }
        const uint64_t left = std::max(m_writes.back().landed, begin) - begin;
        m_cycle += m_requested > 0 ? cycles : std::min(cycles, left);
        return m_cycle - begin;
    }

    QtaccelTables ReadTables() const override
    {
        return m_tables;
    }

  private:
    static constexpr unsigned LATER_STAGES = 3;

    /// A row that is being written.
    struct Pending
    {
        uint32_t state = 0;
        uint64_t landed = 0; ///< The first cycle that can read it.
    };

    uint32_t* GetSums(uint32_t state)
    {
        return &m_sums[std::size_t{state} * m_actions];
    }

    void WriteSums(uint32_t state)
    {
        uint32_t* sums = GetSums(state);
        m_policy.Weigh(m_tables.GetRow(state), sums);
        std::partial_sum(sums, sums + m_actions, sums);
    }

    /// @return The cycle in which the present state's row can be read.
    uint64_t WaitForRow()
    {
        uint64_t cycle = m_free;
        for (const Pending& write : m_writes)
        {
            cycle = write.state == m_state ? std::max(cycle, write.landed) : cycle;
        }
        m_counters.stalls += cycle - m_free;
        return cycle;
    }

    /// @return The first action whose sum is above @p point. Each probe takes a cycle.
    uint32_t Search(const uint32_t* sums, uint32_t point)
    {
        uint32_t low = 0;
        uint32_t high = m_actions - 1;
        for (; low < high; ++m_free)
        {
            const uint32_t middle = (low + high) / 2;
            const bool isAbove = sums[middle] > point;
            high = isAbove ? middle : high;
            low = isAbove ? low : middle + 1;
        }
        return low;
    }

    void Learn(uint32_t action, const QtaccelImage::Move& move)
    {
        const int32_t reward = m_random.AddNoise(move.reward);
        int32_t* row = m_tables.GetRow(m_state);
        if (m_settings.algorithm == QtaccelAlgorithm::EXP3)
        {
            const uint32_t* sums = GetSums(m_state);
            const uint32_t weight = sums[action] - (action == 0 ? 0 : sums[action - 1]);
            m_policy.Reinforce(row, action, reward, weight, sums[m_actions - 1]);
            m_free += QtaccelPolicy::QUOTIENT_BITS;
        }
        else
        {
            const int32_t future = move.terminal ? 0 : m_tables.GetBest(move.next).q;
            const int64_t sum = m_update(row[action], reward, future);
            row[action] = m_settings.format.Saturate(sum);
            m_counters.saturations += row[action] != sum ? 1 : 0;
        }
        m_tables.Store(m_state, action, row[action], true);
        WriteSums(m_state);
        m_counters.reward += reward;
        ++m_counters.updates;
    }

    void TakeSample()
    {
        const uint64_t first = WaitForRow();
        m_free = first + 1;
        const QtaccelDraw draw = m_random.Draw();
        const uint32_t* sums = GetSums(m_state);
        const uint32_t action =
            Search(sums, QtaccelPolicy::Scale(draw.fraction, sums[m_actions - 1]));
        const QtaccelImage::Move move = m_image.GetMove(m_state, action);
        const QtaccelBest before = m_tables.GetBest(m_state);
        Learn(action, move);

        m_writes = {m_writes.back(), Pending{m_state, m_free + LATER_STAGES}};
        if (m_observer)
        {
            const QtaccelBest best = m_tables.GetBest(m_state);
            const bool unchanged = best == before;
            Notify({first,
                    m_writes.back().landed - 1,
                    m_pipeline,
                    m_state,
                    action,
                    m_tables.GetRow(m_state)[action],
                    !unchanged,
                    best});
        }
        const bool restart = move.terminal || m_step + 1 == m_settings.episodeSteps;
        m_state = restart ? draw.state : move.next;
        m_step = restart ? 0 : m_step + 1;
    }

    QtaccelSettings m_settings;
    uint32_t m_pipeline;
    uint32_t m_actions;
    QtaccelImage m_image;
    QtaccelUpdate m_update;
    QtaccelPolicy m_policy;
    QtaccelRandom m_random;
    QtaccelTables m_tables;
    std::vector<uint32_t> m_sums;      ///< The probability table.
    std::array<Pending, 2> m_writes{}; ///< A sample takes two cycles or more, so two are enough.
    uint32_t m_state;
    uint32_t m_step = 0;
    uint64_t m_free = 0;  ///< The first cycle in which stage 1 is free.
    uint64_t m_cycle = 0; ///< Cycles that have passed.
};

} // namespace

std::unique_ptr<QtaccelLearner>
MakeQtaccelSampler(const QtaccelDesign& design, uint32_t learner)
{
    return std::make_unique<Sampler>(design, learner);
}

} // namespace ns3::innet
