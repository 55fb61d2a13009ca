// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_MODEL_H
#define OPAL_MODEL_H

#include "opal-packets.h"
#include "opal-schedule.h"

#include "ns3/rl-sarsa.h"

namespace ns3::innet
{

/// What a payload turned out to be.
enum class OpalMessage : uint8_t
{
    MALFORMED, ///< Dropped; nothing has changed.
    SETUP,
    TILING,
    POLICY,
    STATE,
    REWARD,
};

/// What became of a state.
struct OpalDecision
{
    uint32_t action{0};  ///< The choice.
    bool updated{false}; ///< Whether the weights were updated too.
};

/**
 * An OPaL agent's memory: configuration, weights, traces and rewards, with no notion of time.
 * Each site drives it task by task, in its own order and at its own cost.
 *
 * It can run a serial SarsaAgent beside itself, which sees the same requests in the order in
 * which they took effect, and count where the two disagree.
 */
class OpalModel
{
  public:
    /// A blank agent, as after the firmware has been loaded. @throws InputError for a bad build
    explicit OpalModel(const OpalBuild& build);

    /// Take @p config as if its packets had arrived. @throws InputError if it cannot run
    void Load(const OpalConfig& config);

    /**
     * Act on a payload other than a state. A setup keeps the weights if it keeps their shape, and
     * drops a tiling that no longer suits it. A tiling that changes clears the weights.
     */
    OpalMessage Control(const AgentPayload& payload);

    /// @return the state in @p payload, if it is one that this agent can act on
    std::optional<StateVector> ReadState(const AgentPayload& payload) const;

    /// @return the weights, one per action, of the tile that @p state hits in @p task
    const int32_t* GetTile(size_t task, const StateVector& state) const;

    /// @return the sum of those over all tasks; one that wraps is counted
    std::vector<int32_t> SumTiles(const StateVector& state);

    /// Choose from the @p values that were summed for @p state.
    SarsaChoice Choose(const StateVector& state, const std::vector<int32_t>& values);

    /// Store a step. @return the update that must now be applied to every task, or null
    const SarsaUpdate* Learn(const StateVector& state, const SarsaChoice& choice);

    /// Apply @p update to one task.
    void Apply(size_t task, const SarsaUpdate& update);

    /// Sum, choose, learn and apply at once, for a site that does not time them task by task.
    OpalDecision Decide(const StateVector& state);

    /// Explore by the sequence that @p seed names.
    void Seed(uint64_t seed);

    /// Turn the comparison with a serial agent on or off.
    void SetChecked(bool checked);

    /// @return what the firmware was compiled with
    const OpalBuild& GetBuild() const;

    /// @return the setup, tiling and weights now in force; parts that never came are empty
    const OpalConfig& GetConfig() const;

    /// @return the tasks; none until a setup and a tiling have arrived
    const std::vector<OpalTask>& GetTasks() const;

    /// @return a number that changes whenever the policy changes shape
    uint64_t GetShapeVersion() const;

    /// @return how often a weight, a sum or an error has wrapped
    uint64_t GetOverflows() const;

    /// @return the actions that differed from the serial agent's
    uint64_t GetWrongActions() const;

    /// @return the weights that differ from the serial agent's; no update may be under way
    uint64_t CountWrongWeights() const;

  private:
    /// @return whether @p setup was sound, and so taken
    bool TakeSetup(const OpalSetup& setup);

    /// @return whether @p tiling was sound, and so taken
    bool TakeTiling(const OpalTiling& tiling);

    /// @return whether @p block lay within one location of the policy, and so was taken
    bool TakeBlock(const OpalPolicyBlock& block);

    /// @return whether @p reward had a slot, and so was taken
    bool TakeReward(AgentReward reward);

    /// Rebuild what follows from setup and tiling; if @p reshaped, from weights of zero.
    void Rebuild(bool reshaped);

    /// @return the serial agent, started afresh after each reconfiguration; null if unchecked
    SarsaAgent* GetSerial();

    OpalBuild m_build;                  ///< Fixed.
    OpalConfig m_config;                ///< As it stands.
    std::optional<TileCoder> m_coder;   ///< Once there is a tiling.
    std::vector<OpalTask> m_tasks;      ///< Likewise.
    SarsaLearner m_learner;             ///< Exploration, traces and rewards.
    uint64_t m_shapeVersion{0};         ///< Counts changes of shape.
    uint64_t m_overflows{0};            ///< Of weights and sums.
    bool m_checked{false};              ///< Whether to run m_serial.
    std::optional<SarsaAgent> m_serial; ///< The yardstick.
    uint64_t m_wrongActions{0};         ///< Disagreements with it.
};

} // namespace ns3::innet

#endif // OPAL_MODEL_H
