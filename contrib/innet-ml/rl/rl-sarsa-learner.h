// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_SARSA_LEARNER_H
#define RL_SARSA_LEARNER_H

#include "rl-agent.h"
#include "rl-keyed-table.h"
#include "rl-random.h"

#include "ns3/innet-fixed.h"

#include <optional>

namespace ns3::innet
{

/// Which stored trace, or which reward, a state belongs with.
struct KeySource
{
    /// The numbers are those of OPaL's setup packet.
    enum Kind : uint8_t
    {
        SHARED = 0, ///< One for all states.
        FIELD = 1,  ///< The key is a dimension of the state, such as a flow's address.
        VALUE = 2,  ///< The key is a constant.
    };

    Kind kind{SHARED}; ///< Where the key comes from.
    int32_t body{0};   ///< The dimension, or the constant.

    /// @return the key for @p state
    int32_t KeyOf(const StateVector& state) const;
};

/// When a learning agent updates its policy. The numbers are those of OPaL's setup packet.
enum class UpdateRule : uint8_t
{
    WHEN_READY = 0, ///< When it has both an earlier step and a reward.
    NEVER = 1,      ///< Never, though it stores each step.
    ALWAYS = 2,     ///< Always, to time it. A missing reward is 0; a missing step changes nothing.
};

/// Sarsa's parameters, in fixed point.
struct SarsaSettings
{
    FixedFormat format;      ///< Of states, rewards, weights and the four parameters below.
    int32_t alpha{0};        ///< Step size, applied undivided to every tile hit.
    int32_t gamma{0};        ///< Discount.
    int32_t epsilon{0};      ///< Chance of a random action, at first.
    int32_t epsilonDecay{0}; ///< Taken off epsilon, while that is above 0 ...
    uint32_t decayPeriod{1}; ///< ... once in this many actions.
    bool learn{true};        ///< Online, or inference only.
    UpdateRule updateRule{UpdateRule::WHEN_READY}; ///< Applies only while learning.
    KeySource stateKey;                            ///< Separates the traces of different flows.
    KeySource rewardKey;                           ///< Picks the reward for a state.
};

/// An action and what it was chosen from.
struct SarsaChoice
{
    uint32_t action{0};   ///< The choice.
    int32_t value{0};     ///< Its summed value.
    bool explored{false}; ///< It was drawn at random.
    bool decayed{false};  ///< Epsilon was above 0, so the decay code ran.
};

/// A change to a policy: add delta to one action's value in every tile that a state hits.
struct SarsaUpdate
{
    StateVector state;  ///< The earlier state.
    uint32_t action{0}; ///< The action taken there.
    int32_t delta{0};   ///< alpha * (reward + gamma * new value - old value).
};

/**
 * The serial part of one-step Sarsa: epsilon-greedy choice with decay, keyed traces and rewards,
 * and the temporal difference. Summing and changing the weights is left to the caller, who may
 * spread it over many cores.
 */
class SarsaLearner
{
  public:
    /// Keep the last step of up to @p traces keys, and the reward of up to @p rewards.
    explicit SarsaLearner(uint64_t seed, size_t traces = 4096, size_t rewards = 16);

    /// Take new settings, which restart the decay. Traces and rewards stay.
    void Configure(const SarsaSettings& settings);

    /// Forget the stored steps, as when the policy changes shape.
    void ForgetTraces();

    /// Draw from the sequence that @p seed names from now on.
    void Seed(uint64_t seed);

    /// @return the settings
    const SarsaSettings& GetSettings() const
    {
        return m_settings;
    }

    /// @return epsilon as it has decayed. There is no floor, so it may end below 0.
    int32_t GetEpsilon() const
    {
        return m_epsilon;
    }

    /// @return the updates whose value or error wrapped
    uint64_t GetOverflows() const
    {
        return m_overflows;
    }

    /// File a reward.
    void Reward(int32_t value, int32_t key);

    /**
     * Choose among @p values, one per action, and let epsilon decay. The first maximum wins.
     * As in OPaL, a draw equal to epsilon explores, so epsilon 0 explores once in 2^n actions.
     */
    SarsaChoice Choose(const std::vector<int32_t>& values);

    /**
     * Store the step just taken, if learning.
     * @return the update that it completes, valid until the next call; or null
     */
    const SarsaUpdate* Learn(const StateVector& state, const SarsaChoice& choice);

  private:
    /// The last step under one key.
    struct Trace
    {
        StateVector state;  ///< Where.
        SarsaChoice choice; ///< What was chosen.
    };

    /// Count one action towards the next decay of epsilon.
    void Decay();

    SarsaSettings m_settings;      ///< As configured.
    RandomBits m_random;           ///< For exploration.
    int32_t m_epsilon{0};          ///< As decayed.
    uint32_t m_sinceDecay{0};      ///< Actions since it last decayed.
    uint64_t m_overflows{0};       ///< Updates that wrapped.
    KeyedTable<Trace> m_traces;    ///< By state key.
    KeyedTable<int32_t> m_rewards; ///< By reward key.
    SarsaUpdate m_update;          ///< What Learn() returns.
};

} // namespace ns3::innet

#endif // RL_SARSA_LEARNER_H
