// SPDX-License-Identifier: GPL-2.0-only

#include "opal-model.h"

#include <algorithm>

namespace ns3::innet
{

OpalModel::OpalModel(const OpalBuild& build)
    : m_build(build),
      m_learner(0, build.limits.traces, build.limits.rewards)
{
    CheckBuild(build);
    m_config.setup.sarsa.format = {build.bits, 1};
}

void
OpalModel::Load(const OpalConfig& config)
{
    CheckConfig(config, m_build);
    TakeSetup(config.setup);
    TakeTiling(SortTiling(config.tiling));
    std::copy(config.policy.begin(), config.policy.end(), m_config.policy.begin());
}

OpalMessage
OpalModel::Control(const AgentPayload& payload)
{
    const FixedFormat format = m_config.setup.sarsa.format;
    if (const auto reward = DecodeReward(payload, format))
    {
        return TakeReward(*reward) ? OpalMessage::REWARD : OpalMessage::MALFORMED;
    }
    if (const auto block = DecodePolicyBlock(payload, format))
    {
        return TakeBlock(*block) ? OpalMessage::POLICY : OpalMessage::MALFORMED;
    }
    if (const auto setup = DecodeSetup(payload, m_build.bits))
    {
        return TakeSetup(*setup) ? OpalMessage::SETUP : OpalMessage::MALFORMED;
    }
    const auto tiling = DecodeTiling(payload);
    return tiling && TakeTiling(*tiling) ? OpalMessage::TILING : OpalMessage::MALFORMED;
}

bool
OpalModel::TakeSetup(const OpalSetup& setup)
{
    if (FindFault(setup, m_build.limits))
    {
        return false;
    }
    const auto shape = [](const OpalSetup& s) {
        return std::tuple(s.mins.size(), s.tilesPerDim, s.tilingsPerSet, s.actions);
    };
    const bool reshaped = shape(setup) != shape(m_config.setup);
    m_config.setup = setup;
    m_learner.Configure(setup.sarsa);
    if (FindFault(m_config.tiling, setup, m_build.limits))
    {
        m_config.tiling.clear();
    }
    Rebuild(reshaped);
    return true;
}

bool
OpalModel::TakeTiling(const OpalTiling& tiling)
{
    if (m_config.setup.mins.empty() || FindFault(tiling, m_config.setup, m_build.limits))
    {
        return false;
    }
    const bool reshaped = EncodeTiling(tiling) != EncodeTiling(m_config.tiling);
    m_config.tiling = tiling;
    Rebuild(reshaped);
    return true;
}

bool
OpalModel::TakeBlock(const OpalPolicyBlock& block)
{
    uint64_t tierEnd = 0;
    for (const uint64_t values : CountTierValues(m_config.setup, m_config.tiling))
    {
        tierEnd += block.offset >= tierEnd ? values : 0;
    }
    if (block.offset + block.values.size() > tierEnd)
    {
        return false;
    }
    std::copy(block.values.begin(), block.values.end(), &m_config.policy[block.offset]);
    m_serial.reset();
    return true;
}

bool
OpalModel::TakeReward(AgentReward reward)
{
    if (m_config.setup.sarsa.rewardKey.kind == KeySource::VALUE &&
        static_cast<uint32_t>(reward.key) >= m_build.limits.rewards)
    {
        return false;
    }
    m_learner.Reward(reward.value, reward.key);
    if (m_serial)
    {
        m_serial->Reward(reward.value, reward.key);
    }
    return true;
}

void
OpalModel::Rebuild(bool reshaped)
{
    m_serial.reset();
    m_coder.reset();
    m_tasks = ListTasks(m_config.setup, m_config.tiling);
    if (!m_tasks.empty())
    {
        m_coder.emplace(MakeTileCoding(m_config.setup, m_config.tiling));
    }
    if (reshaped)
    {
        m_config.policy.assign(CountPolicyValues(m_config.setup, m_config.tiling), 0);
        m_learner.ForgetTraces();
        ++m_shapeVersion;
    }
}

std::optional<StateVector>
OpalModel::ReadState(const AgentPayload& payload) const
{
    auto state = DecodeState(payload, m_config.setup.sarsa.format);
    return m_coder && state && state->size() == m_config.setup.mins.size() ? std::move(state)
                                                                           : std::nullopt;
}

const int32_t*
OpalModel::GetTile(size_t task, const StateVector& state) const
{
    return &m_config.policy[m_coder.value().Hit(task, state)];
}

std::vector<int32_t>
OpalModel::SumTiles(const StateVector& state)
{
    std::vector<int64_t> sums(m_config.setup.actions);
    for (size_t task = 0; task < m_tasks.size(); ++task)
    {
        const int32_t* tile = GetTile(task, state);
        for (size_t action = 0; action < sums.size(); ++action)
        {
            sums[action] += tile[action];
        }
    }
    std::vector<int32_t> values(sums.begin(), sums.end());
    m_overflows += std::equal(values.begin(), values.end(), sums.begin()) ? 0 : 1;
    return values;
}

SarsaAgent*
OpalModel::GetSerial()
{
    if (m_checked && !m_serial)
    {
        SarsaAgent& serial = m_serial.emplace(MakeTileCoding(m_config.setup, m_config.tiling),
                                              m_config.setup.sarsa,
                                              0);
        serial.SetPolicy(m_config.policy);
        serial.GetLearner() = m_learner;
    }
    return m_serial ? &*m_serial : nullptr;
}

SarsaChoice
OpalModel::Choose(const StateVector& state, const std::vector<int32_t>& values)
{
    SarsaAgent* serial = GetSerial();
    const SarsaChoice choice = m_learner.Choose(values);
    if (serial)
    {
        const SarsaChoice expected = serial->GetLearner().Choose(serial->Evaluate(state));
        m_wrongActions +=
            expected.action != choice.action || expected.value != choice.value ? 1 : 0;
    }
    return choice;
}

const SarsaUpdate*
OpalModel::Learn(const StateVector& state, const SarsaChoice& choice)
{
    if (SarsaAgent* serial = GetSerial())
    {
        if (const SarsaUpdate* update = serial->GetLearner().Learn(state, choice))
        {
            serial->Apply(*update);
        }
    }
    return m_learner.Learn(state, choice);
}

void
OpalModel::Apply(size_t task, const SarsaUpdate& update)
{
    int32_t& weight = m_config.policy[m_coder.value().Hit(task, update.state) + update.action];
    const int64_t sum = int64_t{weight} + update.delta;
    weight = m_config.setup.sarsa.format.Wrap(sum);
    m_overflows += weight != sum ? 1 : 0;
}

OpalDecision
OpalModel::Decide(const StateVector& state)
{
    const SarsaChoice choice = Choose(state, SumTiles(state));
    const SarsaUpdate* update = Learn(state, choice);
    for (size_t task = 0; update && task < m_tasks.size(); ++task)
    {
        Apply(task, *update);
    }
    return {choice.action, update != nullptr};
}

void
OpalModel::Seed(uint64_t seed)
{
    m_learner.Seed(seed);
    m_serial.reset();
}

void
OpalModel::SetChecked(bool checked)
{
    m_checked = checked;
    m_serial.reset();
}

const OpalBuild&
OpalModel::GetBuild() const
{
    return m_build;
}

const OpalConfig&
OpalModel::GetConfig() const
{
    return m_config;
}

const std::vector<OpalTask>&
OpalModel::GetTasks() const
{
    return m_tasks;
}

uint64_t
OpalModel::GetShapeVersion() const
{
    return m_shapeVersion;
}

uint64_t
OpalModel::GetOverflows() const
{
    return m_overflows + m_learner.GetOverflows();
}

uint64_t
OpalModel::GetWrongActions() const
{
    return m_wrongActions;
}

uint64_t
OpalModel::CountWrongWeights() const
{
    uint64_t wrong = 0;
    for (size_t index = 0; m_serial && index < m_config.policy.size(); ++index)
    {
        wrong += m_serial->GetPolicy()[index] != m_config.policy[index] ? 1 : 0;
    }
    return wrong;
}

} // namespace ns3::innet
