// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-agent.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/qtaccel-design.h"

namespace ns3::innet
{

namespace
{

constexpr unsigned TAG_BITS = 33; ///< A key, and whether the place is taken.

void
CheckLearning(const QtaccelAgentSettings& settings)
{
    settings.learning.Check();
    if (settings.learning.HasProbabilityTable() || settings.learning.pipelines != 1 ||
        settings.learning.noise > 0)
    {
        throw InputError("an agent is one pipeline of Q-learning or SARSA, without noise");
    }
    if (settings.space.actions < 2 || settings.space.actions > QtaccelWorld::MAX_ACTIONS)
    {
        throw InputError(Concat("an agent has 2 to ", QtaccelWorld::MAX_ACTIONS, " actions"));
    }
    for (const KeySource& key : {settings.stateKey, settings.rewardKey})
    {
        if (key.kind == KeySource::FIELD && static_cast<uint32_t>(key.body) >= settings.bins.size())
        {
            throw InputError(Concat("the state has no dimension ", key.body, " to take as a key"));
        }
    }
}

} // namespace

uint32_t
QtaccelAgentSettings::CountStates() const
{
    CheckLearning(*this);
    if (bins.size() != space.mins.size() || bins.size() != space.maxes.size())
    {
        throw InputError("an agent needs a number of bins and two bounds for each dimension");
    }
    uint64_t states = 1;
    for (std::size_t i = 0; i < bins.size(); ++i)
    {
        const bool hasRange = space.mins[i] < space.maxes[i];
        if (bins[i] == 0 || (bins[i] > 1 && !hasRange))
        {
            throw InputError(Concat("dimension ", i, " needs a bin, and a range to have more"));
        }
        states *= bins[i];
        if (states > QtaccelWorld::MAX_STATES)
        {
            throw FitError(Concat("the bins make more than ", QtaccelWorld::MAX_STATES, " states"));
        }
    }
    return states;
}

FpgaNeeds
QtaccelAgentSettings::GetNeeds(const FpgaProfile& profile) const
{
    const unsigned stateBits = GetAddressBits(CountStates());
    FpgaNeeds needs = GetQtaccelLearningNeeds(learning, profile, 1U << stateBits, space.actions);
    if (learning.exactMax)
    {
        // It reads the rows of two states at once, and finds the best of one without a Qmax.
        needs.memories.resize(1);
        needs.memories[0].copies = 2;
    }
    const unsigned stepBits = stateBits + GetAddressBits(space.actions);
    needs.memories.push_back({"traces", uint64_t{1} << GetTraceBits(), TAG_BITS + stepBits});
    needs.memories.push_back(
        {"rewards", uint64_t{1} << GetRewardBits(), TAG_BITS + learning.format.bits});
    return needs;
}

unsigned
QtaccelAgentSettings::GetTraceBits() const
{
    return GetAddressBits(stateKey.kind == KeySource::FIELD ? traces : 1);
}

unsigned
QtaccelAgentSettings::GetRewardBits() const
{
    return GetAddressBits(rewardKey.kind == KeySource::SHARED ? 1 : rewards);
}

QtaccelAgent::QtaccelAgent(QtaccelAgentSettings settings)
    : m_settings(std::move(settings)),
      m_tables(m_settings.CountStates(), m_settings.space.actions),
      m_update(m_settings.learning),
      m_random(m_settings.learning, 0, 1, m_settings.space.actions),
      m_traces(m_settings.GetTraceBits()),
      m_rewards(m_settings.GetRewardBits())
{
    SetEpsilon(m_settings.learning.epsilon);
}

void
QtaccelAgent::Reward(int32_t value, int32_t key)
{
    const FixedFormat format = m_settings.learning.format;
    const double real = m_settings.packetFormat.ToDouble(value);
    m_overflows += m_learning && std::abs(real) > -format.ToDouble(format.Min()) ? 1 : 0;
    m_rewards.Put(m_settings.rewardKey.kind == KeySource::SHARED ? 0 : key,
                  ToQtaccelValue(real, format));
}

uint64_t
QtaccelAgent::GetOverflows() const
{
    return m_overflows;
}

uint32_t
QtaccelAgent::Act(const StateVector& state)
{
    const QtaccelSettings& learning = m_settings.learning;
    const uint32_t row = GetRow(state);
    const QtaccelDraw draw = m_random.Draw();
    const QtaccelBest best = m_tables.GetBest(row);
    const bool explore = draw.fraction % QTACCEL_RATE_ONE < (m_chance >> CHANCE_FRACTION_BITS);
    m_chance -= std::min(m_chance, m_chanceStep);
    const uint32_t action = explore ? draw.action : best.action;

    const int32_t key = m_settings.stateKey.KeyOf(state);
    const Trace* last = m_traces.Find(key);
    const int32_t* reward = m_rewards.Find(m_settings.rewardKey.KeyOf(state));
    m_updated = m_learning && last != nullptr && reward != nullptr;
    if (m_updated)
    {
        const bool follows = learning.algorithm == QtaccelAlgorithm::SARSA && explore;
        const int32_t future = follows ? m_tables.GetRow(row)[action] : best.q;
        const int64_t q = m_update(m_tables.GetRow(last->row)[last->action], *reward, future);
        m_overflows += learning.format.Fits(q) ? 0 : 1;
        m_tables.Store(last->row, last->action, learning.format.Saturate(q), learning.exactMax);
    }
    m_traces.Put(key, {row, action});
    return action;
}

void
QtaccelAgent::Resume(const StateVector& state, uint32_t action)
{
    const uint32_t row = GetRow(state);
    if (action >= m_settings.space.actions)
    {
        throw InputError(Concat("the agent has no action ", action));
    }
    m_traces.Put(m_settings.stateKey.KeyOf(state), {row, action});
}

uint32_t
QtaccelAgent::GetRow(const StateVector& state) const
{
    const std::vector<uint32_t>& bins = m_settings.bins;
    if (state.size() != bins.size())
    {
        throw InputError(Concat("a state needs ", bins.size(), " values, not ", state.size()));
    }
    uint32_t row = 0;
    for (std::size_t i = bins.size(); i-- > 0;)
    {
        if (bins[i] > 1)
        {
            const double least = m_settings.space.mins[i];
            const double share = (m_settings.packetFormat.ToDouble(state[i]) - least) /
                                 (m_settings.space.maxes[i] - least);
            const double bin = std::clamp(share * bins[i], 0.0, bins[i] - 1.0);
            row = row * bins[i] + static_cast<uint32_t>(bin);
        }
    }
    return row;
}

const QtaccelAgentSettings&
QtaccelAgent::GetSettings() const
{
    return m_settings;
}

QtaccelTables&
QtaccelAgent::GetTables()
{
    return m_tables;
}

const QtaccelTables&
QtaccelAgent::GetTables() const
{
    return m_tables;
}

void
QtaccelAgent::SetEpsilon(double epsilon)
{
    m_settings.learning.epsilon = std::clamp(epsilon, 0.0, 1.0);
    const double chance =
        std::ldexp(m_settings.learning.epsilon, QTACCEL_RATE_FRACTION_BITS + CHANCE_FRACTION_BITS);
    const uint32_t actions = m_settings.exploreActions;
    // Half a unit more, so that cutting off the extra bits rounds.
    m_chance = std::llround(chance) + (uint64_t{1} << (CHANCE_FRACTION_BITS - 1));
    m_chanceStep = actions == 0 ? 0 : std::llround(chance / (actions + 1.0));
}

bool
QtaccelAgent::IsLearning() const
{
    return m_learning;
}

uint64_t
QtaccelAgent::GetChance() const
{
    return m_chance;
}

uint64_t
QtaccelAgent::GetChanceStep() const
{
    return m_chanceStep;
}

std::vector<int32_t>
QtaccelAgent::GetPolicy() const
{
    const int32_t* first = m_tables.GetRow(0);
    return {first, first + std::size_t{m_tables.GetStates()} * m_tables.GetActions()};
}

void
QtaccelAgent::SetPolicy(const std::vector<int32_t>& q)
{
    const FixedFormat format = m_settings.learning.format;
    const uint32_t actions = m_tables.GetActions();
    for (uint32_t i = 0; i < q.size(); ++i)
    {
        if (!format.Fits(q[i]))
        {
            throw InputError(Concat(q[i], " does not fit a table of ", format.bits, " bits"));
        }
        m_tables.Store(i / actions, i % actions, q[i], true);
    }
}

void
QtaccelAgent::SetLearning(bool learning)
{
    m_learning = learning;
}

} // namespace ns3::innet
