// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_AGENT_H
#define RL_AGENT_H

#include "ns3/traced-callback.h"
#include "ns3/type-id.h"

#include <cstdint>
#include <functional>
#include <vector>

namespace ns3::innet
{

/// What an agent sees: one fixed-point value per dimension.
using StateVector = std::vector<int32_t>;

/// A learner with no notion of time: rewards and states in, actions out.
class Agent
{
  public:
    virtual ~Agent() = default;

    /// Record the reward for the last action under @p key. It stands until overwritten.
    virtual void Reward(int32_t value, int32_t key) = 0;

    /// Choose an action for @p state, then learn from the step that led to it.
    virtual uint32_t Act(const StateVector& state) = 0;

    /// @return how often a value has passed the range of its fixed-point format
    virtual uint64_t GetOverflows() const
    {
        return 0;
    }
};

/// An agent's answer to one state.
struct AgentAction
{
    StateVector state;  ///< The state that it answers.
    uint32_t action{0}; ///< The choice.
    uint64_t tag{0};    ///< The tag that the state was submitted with.
};

/**
 * An agent that runs on some device and answers on its own clock.
 *
 * It takes the payloads of rl-packet.h. Each site (SmartNIC, host, FPGA, ...) charges its own
 * transport and compute between Submit() and the action callback.
 */
class AgentEndpoint
{
  public:
    using ActionCallback = std::function<void(const AgentAction&)>; ///< Receives an action.
    using DoneCallback = std::function<void()>; ///< Told that a payload has been dealt with.

    using StateTracedCallback = void (*)(const StateVector& state, uint64_t tag); ///< Of State.
    using ActionTracedCallback = void (*)(const AgentAction& action);             ///< Of Action.
    using TagTracedCallback = void (*)(uint64_t tag); ///< Of Update and Drop.

    virtual ~AgentEndpoint() = default;

    /**
     * Hand over a payload now. One that is malformed is counted and dropped by the agent.
     * @param payload a state, a reward, or a control message of the agent's own
     * @param tag returned with the action, to match answers to requests
     * @return false if a full queue dropped it
     */
    virtual bool Submit(const std::vector<uint8_t>& payload, uint64_t tag) = 0;

    /// Call @p callback when an action is back where its state was submitted.
    void SetActionCallback(ActionCallback callback)
    {
        m_onAction = std::move(callback);
    }

    /// Call @p callback once per accepted payload, when all work on it (learning too) is over.
    void SetDoneCallback(DoneCallback callback)
    {
        m_onDone = std::move(callback);
    }

  protected:
    /// @return @p type, with the trace sources that every agent has
    static TypeId AddTraceSources(TypeId type);

    /// Deliver @p action to the user.
    void NotifyAction(const AgentAction& action) const
    {
        m_actionTrace(action);
        if (m_onAction)
        {
            m_onAction(action);
        }
    }

    /// Tell the user that one payload has been dealt with.
    void NotifyDone() const
    {
        if (m_onDone)
        {
            m_onDone();
        }
    }

    TracedCallback<const StateVector&, uint64_t> m_stateTrace; ///< With the state's tag.
    TracedCallback<const AgentAction&> m_actionTrace;          ///< When the user can have it.
    TracedCallback<uint64_t> m_updateTrace; ///< With the tag of the state that caused it.
    TracedCallback<uint64_t> m_dropTrace;   ///< With the payload's tag.

  private:
    ActionCallback m_onAction; ///< May be empty.
    DoneCallback m_onDone;     ///< May be empty.
};

} // namespace ns3::innet

#endif // RL_AGENT_H
