// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_DRIVER_H
#define OPAL_DRIVER_H

#include "ns3/opal-agent.h"
#include "ns3/rl-environment.h"

namespace ns3::innet
{

/// How requests arrive.
struct OpalLoad
{
    uint64_t requests{1000}; ///< States in all.
    /// States a second, as a Poisson process; or 0, to send each when an earlier one is done.
    double arrivalRate{0};
    uint32_t outstanding{1}; ///< Without an arrival rate, the states under way at once.
};

/**
 * Lets an agent play an environment in simulated time.
 *
 * One request at a time, it is the textbook loop: state, action, step, reward. Otherwise the
 * environment does not wait: at each new request it steps with the latest action that is back.
 * A reward is sent only while the agent learns, under the key of the state that follows it,
 * and only if it differs from the last.
 */
class OpalDriver
{
  public:
    /// Carries a payload and its tag toward the agent.
    using Transport = std::function<void(const AgentPayload&, uint64_t)>;

    /// Take over the record and drop callbacks of @p agent. @p environment must outlive the run.
    OpalDriver(Ptr<OpalAgent> agent, Environment& environment, OpalLoad load);
    OpalDriver(const OpalDriver&) = delete;
    OpalDriver& operator=(const OpalDriver&) = delete;

    /// Send by @p transport, and not straight into the IN ring.
    void SetTransport(Transport transport);

    /// Send @p payloads, one after another, once @p requests states have been sent.
    void SendAfter(uint64_t requests, const std::vector<AgentPayload>& payloads);

    /// Begin when the simulator next runs. Payloads that are due before any state go first.
    void Start();

    /// @return the states sent so far; each is tagged with its number
    uint64_t GetSent() const;

    /// @return whether every payload has been sent, and has been dealt with or dropped
    bool IsFinished() const;

    /// @return whether it has a request scheduled, which does not depend on any answer
    bool IsWaitingForArrival() const;

    /// Fix the stream of the arrivals. @return how many were used
    int64_t AssignStreams(int64_t stream);

    std::function<void(const OpalRecord&)> onRecord; ///< Told of each payload that is done.
    std::function<void(const StepResult&)> onStep;   ///< Told of each step of the environment.

  private:
    /// Send @p payload with @p tag.
    void Send(const AgentPayload& payload, uint64_t tag);

    /// Let the environment step with the latest action, and observe it if a state is to follow.
    void Step();

    /// Send the reward of the last step if need be. @return whether it was sent
    bool SendReward();

    /// Send the state that was observed.
    void SendState();

    /// Send whatever may be sent now.
    void Proceed();

    /// A request arrives of its own accord.
    void Arrive();

    /// The payload of @p record is done, and its action is back.
    void Settle(const OpalRecord& record);

    /// A full ring has dropped the payload with @p tag.
    void Lose(uint64_t tag);

    Ptr<OpalAgent> m_agent;                ///< Who plays.
    Environment& m_environment;            ///< What is played.
    OpalLoad m_load;                       ///< How often.
    Transport m_transport;                 ///< Empty for the ring.
    Ptr<ExponentialRandomVariable> m_gaps; ///< Between arrivals.
    /// Payloads to come, each with the number of states that go before it; in order.
    std::deque<std::pair<uint64_t, AgentPayload>> m_control;
    bool m_controlUnderWay{false};  ///< The first of them has been sent.
    bool m_arriving{false};         ///< Arrivals have begun.
    uint64_t m_sent{0};             ///< States.
    uint64_t m_steps{0};            ///< Of the environment.
    uint64_t m_underWay{0};         ///< Payloads that are neither done nor dropped.
    uint32_t m_action{0};           ///< The latest.
    std::optional<double> m_reward; ///< Of the last step.
    std::vector<double> m_state;    ///< Observed, and not yet sent; or empty.
    AgentPayload m_rewardSent;      ///< The last that the agent took.
};

} // namespace ns3::innet

#endif // OPAL_DRIVER_H
