// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-reference.h"

#include "qtaccel-image.h"
#include "qtaccel-policy.h"

#include <numeric>

namespace ns3::innet
{

namespace
{

/// A value on its way to the Q table.
struct Result
{
    uint32_t state = 0;  ///< The row.
    uint32_t action = 0; ///< The column.
    int32_t q = 0;       ///< The value.
};

/// An agent that walks through its environment.
class Walker
{
  public:
    Walker(const QtaccelSettings& settings, const QtaccelWorld& world, uint32_t pipeline)
        : m_settings(settings),
          m_image(world, settings.format),
          m_update(settings),
          m_policy(settings, world.GetActions()),
          m_random(settings, pipeline, world.GetAddresses(), world.GetActions()),
          m_weights(world.GetActions()),
          m_state(m_random.GetFirstState())
    {
    }

    /// A step of Q-learning or SARSA.
    Result Step(const QtaccelTables& tables)
    {
        const QtaccelDraw draw = m_random.Draw();
        const QtaccelImage::Move move = m_image.GetMove(m_state, m_action);
        const bool restart = EndsEpisode(move);

        int32_t future = move.terminal ? 0 : tables.GetBest(move.next).q;
        uint32_t nextAction = draw.action;
        if (m_settings.algorithm == QtaccelAlgorithm::SARSA && !restart)
        {
            if (draw.explore)
            {
                future = tables.GetRow(move.next)[nextAction];
            }
            else
            {
                nextAction = tables.GetBest(move.next).action;
            }
        }

        const Result result{m_state, m_action, Learn(tables, move, future)};
        m_state = restart ? draw.state : move.next;
        m_action = nextAction;
        return result;
    }

    /// A step of Boltzmann or EXP3: weighs the actions anew, and goes through them one by one.
    void StepByWeight(QtaccelTables& tables)
    {
        const QtaccelDraw draw = m_random.Draw();
        int32_t* row = tables.GetRow(m_state);
        m_policy.Weigh(row, m_weights.data());
        const uint32_t total = std::accumulate(m_weights.begin(), m_weights.end(), 0U);
        uint32_t point = QtaccelPolicy::Scale(draw.fraction, total);
        for (m_action = 0; point >= m_weights[m_action]; ++m_action)
        {
            point -= m_weights[m_action];
        }

        const QtaccelImage::Move move = m_image.GetMove(m_state, m_action);
        if (m_settings.algorithm == QtaccelAlgorithm::EXP3)
        {
            const int32_t reward = m_random.AddNoise(move.reward);
            m_policy.Reinforce(row, m_action, reward, m_weights[m_action], total);
        }
        else
        {
            row[m_action] = Learn(tables, move, move.terminal ? 0 : tables.GetBest(move.next).q);
        }
        tables.Store(m_state, m_action, row[m_action], true);
        m_state = EndsEpisode(move) ? draw.state : move.next;
    }

  private:
    bool EndsEpisode(const QtaccelImage::Move& move)
    {
        const bool ends = move.terminal || ++m_steps == m_settings.episodeSteps;
        m_steps = ends ? 0 : m_steps;
        return ends;
    }

    int32_t Learn(const QtaccelTables& tables, const QtaccelImage::Move& move, int32_t future)
    {
        const int32_t old = tables.GetRow(m_state)[m_action];
        return m_settings.format.Saturate(m_update(old, m_random.AddNoise(move.reward), future));
    }

    QtaccelSettings m_settings;
    QtaccelImage m_image;
    QtaccelUpdate m_update;
    QtaccelPolicy m_policy;
    QtaccelRandom m_random;
    std::vector<uint32_t> m_weights;
    uint32_t m_state;
    uint32_t m_action = 0;
    uint32_t m_steps = 0;
};

} // namespace

QtaccelTables
RunQtaccelReference(const QtaccelDesign& design, uint32_t learner, uint64_t samples)
{
    const QtaccelSettings& settings = design.settings;
    const QtaccelWorld& world = design.GetWorld(learner);
    QtaccelTables tables(world.GetAddresses(), world.GetActions());
    const auto store = [&](const Result& result) {
        tables.Store(result.state, result.action, result.q, settings.exactMax);
    };

    Walker first(settings, world, learner * settings.GetLanes());
    std::optional<Walker> second;
    if (settings.sharedTable)
    {
        second.emplace(settings, world, learner * settings.GetLanes() + 1);
    }
    for (uint64_t sample = 0; sample < samples; ++sample)
    {
        if (settings.HasProbabilityTable())
        {
            first.StepByWeight(tables);
        }
        else if (!second)
        {
            store(first.Step(tables));
        }
        else
        {
            const Result early = first.Step(tables);
            const Result late = second->Step(tables);
            if (early.state != late.state)
            {
                store(early);
            }
            store(late);
        }
    }
    return tables;
}

} // namespace ns3::innet
