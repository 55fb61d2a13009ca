// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-forwarding.h"
#include "qtaccel-image.h"
#include "qtaccel-learner.h"

namespace ns3::innet
{

namespace
{

constexpr unsigned STAGES = 4;
constexpr unsigned OWN = 0;  ///< Qmax's port for the state that a sample updates.
constexpr unsigned NEXT = 1; ///< Its port for the state that follows.

uint64_t
Pack(QtaccelBest best)
{
    return uint64_t{best.action} << 32 | static_cast<uint32_t>(best.q);
}

QtaccelBest
Unpack(uint64_t word)
{
    return {static_cast<int32_t>(word), static_cast<uint32_t>(word >> 32)};
}

/// The registers of one pipeline, named as in qtaccel_pipeline.v: a digit is a stage.
struct Lane
{
    QtaccelRandom random;
    std::vector<int32_t> oldRow3; ///< Only for the exact maximum.

    uint32_t state1 = 0;
    uint32_t action1 = 0;
    uint32_t step1 = 0;

    uint32_t state2 = 0;
    uint32_t action2 = 0;
    int32_t reward2 = 0;
    bool terminal2 = false;
    bool greedy2 = false;
    bool explores2 = false;

    uint32_t state3 = 0;
    uint32_t action3 = 0;
    int32_t reward3 = 0;
    int32_t oldQ3 = 0;
    int32_t bestFuture3 = 0;
    QtaccelBest oldBest3{};
    bool explores3 = false;
};

/**
 * LANES pipelines on one table. For the EXACT maximum a state's Q values are read together, which
 * is modelled as a table for each action.
 *
 * A cycle is worked out from the last stage to the first, which is the way that results are
 * forwarded. So each stage may overwrite the registers of the one after it.
 */
template <unsigned LANES, bool EXACT>
class Pipeline : public QtaccelLearner
{
  public:
    Pipeline(const QtaccelDesign& design, uint32_t learner)
        : m_settings(design.settings),
          m_image(design.GetWorld(learner), m_settings.format),
          m_update(m_settings),
          m_addresses(design.GetWorld().GetAddresses()),
          m_actions(design.GetWorld().GetActions()),
          m_firstPipeline(learner * LANES),
          m_best(m_addresses, design.profile.GetMemory(m_settings.memory).rules)
    {
        const QTable table(EXACT ? m_addresses : m_image.GetAddress(m_addresses, 0),
                           design.profile.GetMemory(m_settings.memory).rules);
        m_q.assign(EXACT ? m_actions : 1, table);
        for (unsigned lane = 0; lane < LANES; ++lane)
        {
            const QtaccelRandom random(m_settings, m_firstPipeline + lane, m_addresses, m_actions);
            m_lanes.push_back({random, std::vector<int32_t>(m_actions), random.GetFirstState()});
        }
    }

    uint64_t Advance(uint64_t cycles) override
    {
        uint64_t done = 0;
        for (; done < cycles && (m_requested > 0 || m_valid != 0); ++done)
        {
            RunCycle();
        }
        return done;
    }

    QtaccelTables ReadTables() const override
    {
        QtaccelTables tables(m_addresses, m_actions);
        for (uint32_t state = 0; state < m_addresses; ++state)
        {
            tables.GetBest(state) = Unpack(m_best.Peek(state));
            for (uint32_t action = 0; action < m_actions; ++action)
            {
                const uint32_t word = m_q[Column(action)].Peek(Address(state, action));
                tables.GetRow(state)[action] = static_cast<int32_t>(word);
            }
        }
        return tables;
    }

  private:
    using QTable = QtaccelForwardedTable<uint32_t, LANES, 1>;

    static constexpr unsigned VALID3 = 2; ///< Stage 3's bit of m_valid.
    static constexpr unsigned VALID_MASK = (1U << (STAGES - 1)) - 1;

    static uint32_t Column(uint32_t action)
    {
        return EXACT ? action : 0;
    }

    uint32_t GetColumns() const
    {
        return EXACT ? m_actions : 1;
    }

    uint32_t Address(uint32_t state, uint32_t action) const
    {
        return EXACT ? state : m_image.GetAddress(state, action);
    }

    void RunCycle()
    {
        const bool run = m_requested > 0;
        for (unsigned lane = 0; lane < LANES && (m_valid & VALID3) != 0; ++lane)
        {
            Compute(lane);
        }
        for (unsigned lane = 0; lane < LANES; ++lane)
        {
            Receive(lane);
            Issue(lane, run);
        }
        for (uint32_t column = 0; column < GetColumns(); ++column)
        {
            m_q[column].Clock();
        }
        m_best.Clock();
        m_valid = (m_valid << 1 | (run ? 1 : 0)) & VALID_MASK;
        m_requested -= run ? 1 : 0;
        ++m_cycle;
    }

    /// Stage 3. The tables carry its result through stage 4.
    void Compute(unsigned index)
    {
        Lane& lane = m_lanes[index];
        m_counters.reward += lane.reward3;
        if (index + 1 < LANES && lane.state3 == m_lanes.back().state3)
        {
            ++m_counters.collisions;
            return;
        }
        // When SARSA explores, Q(s', a') is the entry that the next sample has just read.
        const int32_t future =
            lane.explores3 ? static_cast<int32_t>(m_q[Column(lane.action2)].GetStored(index, 0))
                           : lane.bestFuture3;
        const int64_t sum = m_update(lane.oldQ3, lane.reward3, future);
        const int32_t q = m_settings.format.Saturate(sum);
        m_q[Column(lane.action3)].Write(index, static_cast<uint32_t>(q));
        m_counters.saturations += q != sum ? 1 : 0;
        ++m_counters.updates;

        const QtaccelBest best = FindBest(lane, q);
        const bool writesBest = Pack(best) != Pack(lane.oldBest3);
        if (writesBest)
        {
            m_best.Write(index, Pack(best));
        }
        if (m_observer)
        {
            Notify({m_cycle - 2,
                    m_cycle + 1,
                    m_firstPipeline + index,
                    lane.state3,
                    lane.action3,
                    q,
                    writesBest,
                    best});
        }
    }

    QtaccelBest FindBest(Lane& lane, int32_t q) const
    {
        if constexpr (EXACT)
        {
            lane.oldRow3[lane.action3] = q;
            return FindQtaccelBest(lane.oldRow3.data(), m_actions);
        }
        return q > lane.oldBest3.q ? QtaccelBest{q, lane.action3} : lane.oldBest3;
    }

    /// Stage 2.
    void Receive(unsigned index)
    {
        Lane& lane = m_lanes[index];
        const QtaccelBest nextBest = Unpack(m_best.GetLatest(index, NEXT));
        lane.action1 = lane.greedy2 ? nextBest.action : lane.action1;

        lane.state3 = lane.state2;
        lane.action3 = lane.action2;
        lane.reward3 = lane.reward2;
        lane.explores3 = lane.explores2;
        lane.bestFuture3 = lane.terminal2 ? 0 : nextBest.q;
        lane.oldBest3 = Unpack(m_best.GetLatest(index, OWN));
        lane.oldQ3 = static_cast<int32_t>(m_q[Column(lane.action2)].GetLatest(index, 0));
        for (uint32_t action = 0; EXACT && action < m_actions; ++action)
        {
            lane.oldRow3[action] = static_cast<int32_t>(m_q[action].GetLatest(index, 0));
        }
    }

    /// Stage 1. It reads even while paused, since the last sample may need the Q value.
    void Issue(unsigned index, bool run)
    {
        Lane& lane = m_lanes[index];
        const uint32_t state = lane.state1;
        const uint32_t action = lane.action1;
        const QtaccelImage::Move move = m_image.GetMove(state, action);
        for (uint32_t column = 0; column < GetColumns(); ++column)
        {
            m_q[column].Read(index, 0, Address(state, action));
        }
        m_best.Read(index, OWN, state);
        m_best.Read(index, NEXT, move.next);
        lane.state2 = state;
        lane.action2 = action;
        lane.terminal2 = move.terminal;
        if (!run)
        {
            lane.greedy2 = lane.explores2 = false;
            return;
        }

        const QtaccelDraw draw = lane.random.Draw();
        const bool restart = move.terminal || lane.step1 + 1 == m_settings.episodeSteps;
        const bool onPolicy = m_settings.algorithm == QtaccelAlgorithm::SARSA && !restart;
        lane.reward2 = lane.random.AddNoise(move.reward);
        lane.greedy2 = onPolicy && !draw.explore;
        lane.explores2 = onPolicy && draw.explore;
        lane.state1 = restart ? draw.state : move.next;
        lane.action1 = draw.action;
        lane.step1 = restart ? 0 : lane.step1 + 1;
    }

    QtaccelSettings m_settings;
    QtaccelImage m_image;
    QtaccelUpdate m_update;
    uint32_t m_addresses;
    uint32_t m_actions;
    uint32_t m_firstPipeline;
    std::vector<Lane> m_lanes;
    std::vector<QTable> m_q;
    QtaccelForwardedTable<uint64_t, LANES, 2> m_best;
    unsigned m_valid = 0; ///< Whether stages 2 (the lowest bit), 3 and 4 hold a sample.
    uint64_t m_cycle = 0;
};

template <unsigned LANES>
std::unique_ptr<QtaccelLearner>
MakeWithLanes(const QtaccelDesign& design, uint32_t learner)
{
    if (design.settings.exactMax)
    {
        return std::make_unique<Pipeline<LANES, true>>(design, learner);
    }
    return std::make_unique<Pipeline<LANES, false>>(design, learner);
}

} // namespace

std::unique_ptr<QtaccelLearner>
MakeQtaccelPipeline(const QtaccelDesign& design, uint32_t learner)
{
    return design.settings.sharedTable ? MakeWithLanes<2>(design, learner)
                                       : MakeWithLanes<1>(design, learner);
}

} // namespace ns3::innet
