// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_LOOP_H
#define INNET_AGENT_LOOP_H

#include "agent-options.h"

#include "ns3/innet-run-record.h"

namespace ns3::innet
{

/// Part of a running simulation that an agent controls. It goes on while the agent thinks.
class ControlledSystem
{
  public:
    virtual ~ControlledSystem() = default;

    /// @return the bounds of the state, the number of actions, and how to learn
    virtual AgentDesign GetDesign() const = 0;

    /// @return the present state, in real units
    virtual std::vector<double> Observe() = 0;

    /// @return the reward for the time since the last call
    virtual double TakeReward() = 0;

    /// Applies @p action, which has just come back from the agent.
    virtual void Apply(uint32_t action) = 0;
};

/**
 * Has one agent control a system: once a period it sends the state and the reward, unless the last
 * answer is still to come. It gives a script the agents' flags, learning.csv and the metrics.
 *
 * @code
 * AgentLoop loop(run);
 * run.Parse();
 * MySystem system;
 * loop.Run(system);
 * @endcode
 */
class AgentLoop
{
  public:
    /// Declares the flags of AgentOptions, and --period and --duration with these defaults.
    explicit AgentLoop(RunRecord& run,
                       Picoseconds period = MILLISECOND,
                       Picoseconds duration = SECOND);

    /// Runs the simulation, with the agent in control of @p system, and reports.
    void Run(ControlledSystem& system);

  private:
    /// Takes the reward and asks for an action, now and in each period.
    void Tick(ControlledSystem& system);

    /// Adds @p reward to the learning curve and to the final mean.
    void Record(double reward);

    RunRecord& m_run;                        ///< Flags and results.
    AgentOptions m_options;                  ///< From the flags.
    Picoseconds m_period;                    ///< Between states.
    Picoseconds m_duration;                  ///< Of the run.
    std::unique_ptr<AgentFactory> m_factory; ///< Outlives the agent.
    SiteAgents m_agents;                     ///< One, or none with --policy=none.
    CsvWriter* m_curve = nullptr;            ///< learning.csv
    bool m_waiting = false;                  ///< Whether an answer is due.
    uint64_t m_skipped = 0;                  ///< Periods in which one was.
    std::vector<double> m_rewards;           ///< Since the last row of the curve.
    double m_finalSum = 0;                   ///< Of the rewards in the second half.
    double m_finalCount = 0;                 ///< Their number.
};

} // namespace ns3::innet

#endif // INNET_AGENT_LOOP_H
