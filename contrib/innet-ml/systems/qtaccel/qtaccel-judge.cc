// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-judge.h"

#include <limits>
#include <numeric>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_BACKUPS = 200'000'000; ///< Bounds the time that value iteration takes.
constexpr uint32_t MAX_SWEEPS = 100'000;      ///< Without a discount, values may never settle.
constexpr double SETTLED = 1e-12;             ///< Relative to the largest reward.
constexpr double TIE = 1e-8;                  ///< Likewise.

/// What is known of the path from a state.
enum class Path : uint8_t
{
    UNKNOWN,
    OPTIMAL,
    FLAWED,
};

/// @return Whether reaching a goal sooner pays no less than any detour, or than never arriving.
bool
FavoursShortestPaths(const QtaccelGridRewards& rewards, double gamma)
{
    const bool arrivingPays = rewards.goal * (1 - gamma) > rewards.step;
    return rewards.wall <= rewards.step &&
           (arrivingPays || (rewards.step == 0 && rewards.goal > 0));
}

} // namespace

QtaccelJudge::QtaccelJudge(const QtaccelWorld& world, double gamma)
    : m_world(world),
      m_optimal(std::size_t{world.GetAddresses()} * world.GetActions())
{
    if (world.GetGrid() != nullptr)
    {
        SearchMap();
    }
    else
    {
        m_judged.resize(world.GetWidth());
        std::iota(m_judged.begin(), m_judged.end(), 0);
    }
    if (world.GetGrid() == nullptr || !FavoursShortestPaths(world.GetGridRewards(), gamma))
    {
        IterateValues(gamma);
    }
    for (uint32_t state = 0; state < world.GetAddresses(); ++state)
    {
        m_cutOff += world.IsLive(state) ? 1 : 0;
    }
    m_cutOff -= m_judged.size();
}

bool
QtaccelJudge::IsOptimal(uint32_t state, uint32_t action) const
{
    return m_optimal[std::size_t{state} * m_world.GetActions() + action];
}

uint32_t
QtaccelJudge::GetCutOffStates() const
{
    return m_cutOff;
}

uint32_t
QtaccelJudge::GetLongestPath() const
{
    return m_longestPath;
}

QtaccelScore
QtaccelJudge::Score(const QtaccelTables& tables) const
{
    if (m_judged.empty())
    {
        return {};
    }
    const auto choose = [&](uint32_t state) {
        return FindQtaccelBest(tables.GetRow(state), tables.GetActions()).action;
    };
    std::vector<Path> paths(m_world.GetAddresses(), Path::UNKNOWN);
    std::vector<uint32_t> trail;
    double actions = 0;
    double optimal = 0;
    for (const uint32_t start : m_judged)
    {
        // A trail counts as optimal while it is followed, so that a loop of best actions is.
        uint32_t state = start;
        while (paths[state] == Path::UNKNOWN)
        {
            const uint32_t action = choose(state);
            const QtaccelMove move = m_world.GetMove(state, action);
            trail.push_back(state);
            paths[state] = IsOptimal(state, action) ? Path::OPTIMAL : Path::FLAWED;
            state = move.terminal || paths[state] == Path::FLAWED ? state : move.next;
        }
        for (; !trail.empty(); trail.pop_back())
        {
            paths[trail.back()] = paths[state];
        }
        actions += IsOptimal(start, choose(start)) ? 1 : 0;
        optimal += paths[start] == Path::OPTIMAL ? 1 : 0;
    }
    const auto states = static_cast<double>(m_judged.size());
    return {actions / states, optimal / states};
}

void
QtaccelJudge::SearchMap()
{
    const uint32_t actions = m_world.GetActions();
    std::vector<uint32_t> steps(m_world.GetAddresses()); // To a goal; zero until it is known.
    const auto offer = [&](uint32_t state, uint32_t action, uint32_t length) {
        if (steps[state] == 0)
        {
            steps[state] = m_longestPath = length;
            m_judged.push_back(state);
        }
        m_optimal[std::size_t{state} * actions + action] = steps[state] == length;
    };

    for (uint32_t state = 0; state < m_world.GetAddresses(); ++state)
    {
        for (uint32_t action = 0; action < actions && m_world.IsLive(state); ++action)
        {
            if (m_world.GetMove(state, action).terminal)
            {
                offer(state, action, 1);
            }
        }
    }
    // m_judged is the search's queue. Every move can be undone by the opposite action.
    std::size_t head = 0;
    while (head < m_judged.size())
    {
        const uint32_t state = m_judged[head++];
        for (uint32_t action = 0; action < actions; ++action)
        {
            const QtaccelMove move = m_world.GetMove(state, action);
            if (!move.terminal && move.next != state)
            {
                offer(move.next, (action + actions / 2) % actions, steps[state] + 1);
            }
        }
    }
}

void
QtaccelJudge::IterateValues(double gamma)
{
    const uint32_t states = m_world.GetAddresses();
    const uint32_t actions = m_world.GetActions();
    const double scale = m_world.GetLargestReward();
    std::vector<double> values(states);
    const auto getQ = [&](uint32_t state, uint32_t action) {
        const QtaccelMove move = m_world.GetMove(state, action);
        return move.reward + (move.terminal ? 0 : gamma * values[move.next]);
    };
    const auto getBest = [&](uint32_t state) {
        double best = std::numeric_limits<double>::lowest();
        for (uint32_t action = 0; action < actions; ++action)
        {
            best = std::max(best, getQ(state, action));
        }
        return best;
    };

    const uint64_t sweeps =
        std::min<uint64_t>(MAX_BACKUPS / (m_judged.size() * actions + 1), MAX_SWEEPS);
    double change = std::numeric_limits<double>::max();
    for (uint64_t sweep = 0; sweep < sweeps && change > SETTLED * scale; ++sweep)
    {
        change = 0;
        for (const uint32_t state : m_judged)
        {
            const double best = getBest(state);
            change = std::max(change, std::abs(best - values[state]));
            values[state] = best;
        }
    }
    for (const uint32_t state : m_judged)
    {
        const double enough = getBest(state) - TIE * scale;
        for (uint32_t action = 0; action < actions; ++action)
        {
            m_optimal[std::size_t{state} * actions + action] = getQ(state, action) >= enough;
        }
    }
}

} // namespace ns3::innet
