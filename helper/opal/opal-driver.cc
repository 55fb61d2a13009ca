// SPDX-License-Identifier: GPL-2.0-only

#include "opal-driver.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-ns3-versions.h"
#include "ns3/innet-text.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr uint64_t CONTROL_TAG = UINT64_MAX - 1;
constexpr uint64_t REWARD_TAG = UINT64_MAX - 2;

/// Picoseconds run out after 106 days.
constexpr double MAX_RUN_SECONDS = 1e5;

} // namespace

OpalDriver::OpalDriver(Ptr<OpalAgent> agent, Environment& environment, OpalLoad load)
    : m_agent(agent),
      m_environment(environment),
      m_load(load),
      m_gaps(CreateObject<ExponentialRandomVariable>())
{
    const uint32_t slots = agent->GetModel().GetBuild().limits.ringSlots;
    if (load.outstanding < 1 || load.outstanding > slots)
    {
        throw InputError(Concat("outstanding requests must be from 1 to the ring slots, ",
                                slots,
                                ", not ",
                                load.outstanding));
    }
    if (load.arrivalRate > 0 &&
        static_cast<double>(load.requests) / load.arrivalRate > MAX_RUN_SECONDS)
    {
        throw InputError(Concat("at this arrival rate, the requests would take more than ",
                                FormatRounded(MAX_RUN_SECONDS),
                                " s"));
    }
    agent->SetDropCallback([this](uint64_t tag) { Lose(tag); });
    agent->SetRecordCallback([this](const OpalRecord& record) {
        const Picoseconds wait = record.answered - NowPicoseconds();
        if (wait > 0)
        {
            Simulator::Schedule(FromPicoseconds(wait), &RunAction, [this, record] {
                Settle(record);
            });
            return;
        }
        Settle(record);
    });
}

void
OpalDriver::SetTransport(Transport transport)
{
    m_transport = std::move(transport);
}

void
OpalDriver::SendAfter(uint64_t requests, const std::vector<AgentPayload>& payloads)
{
    for (const AgentPayload& payload : payloads)
    {
        m_control.emplace_back(std::min(requests, m_load.requests), payload);
    }
    std::stable_sort(m_control.begin(), m_control.end(), [](const auto& a, const auto& b) {
        return a.first < b.first;
    });
}

void
OpalDriver::Start()
{
    Simulator::ScheduleNow(&OpalDriver::Proceed, this);
}

uint64_t
OpalDriver::GetSent() const
{
    return m_sent;
}

bool
OpalDriver::IsFinished() const
{
    return m_sent == m_load.requests && m_underWay == 0 && m_control.empty();
}

bool
OpalDriver::IsWaitingForArrival() const
{
    return m_arriving && m_sent < m_load.requests;
}

int64_t
OpalDriver::AssignStreams(int64_t stream)
{
    m_gaps->SetStream(stream);
    return 1;
}

void
OpalDriver::Send(const AgentPayload& payload, uint64_t tag)
{
    ++m_underWay;
    if (m_transport)
    {
        m_transport(payload, tag);
    }
    else
    {
        m_agent->Submit(payload, tag);
    }
}

void
OpalDriver::Step()
{
    if (!m_environment.IsBenchmark())
    {
        RequireNoOverflow(m_agent->GetModel().GetOverflows(), m_agent->GetFormat());
    }
    if (m_steps < m_sent)
    {
        ++m_steps;
        const StepResult result = m_environment.Step(m_action);
        m_reward = result.reward;
        if (onStep)
        {
            onStep(result);
        }
    }
    if (m_state.empty() && m_sent < m_load.requests)
    {
        m_state = m_environment.Observe();
    }
}

bool
OpalDriver::SendReward()
{
    const SarsaSettings& sarsa = m_agent->GetModel().GetConfig().setup.sarsa;
    // A state of the wrong length has no key; the agent will drop it.
    if (!m_reward || !sarsa.learn ||
        m_state.size() != m_agent->GetModel().GetConfig().setup.mins.size())
    {
        return false;
    }
    const AgentPayload payload =
        EncodeReward({QuantiseReward(*m_reward, sarsa.format),
                      sarsa.rewardKey.KeyOf(Quantise(m_state, sarsa.format))},
                     sarsa.format);
    if (payload == m_rewardSent)
    {
        return false;
    }
    m_rewardSent = payload;
    Send(payload, REWARD_TAG);
    return true;
}

void
OpalDriver::SendState()
{
    const FixedFormat format = m_agent->GetFormat();
    Send(EncodeState(Quantise(std::exchange(m_state, {}), format), format), m_sent++);
}

void
OpalDriver::Proceed()
{
    const bool controlDue = !m_control.empty() && m_control.front().first <= m_sent;
    if (controlDue && !m_controlUnderWay)
    {
        m_controlUnderWay = true;
        Send(m_control.front().second, CONTROL_TAG);
    }
    if (controlDue)
    {
        return;
    }
    if (m_load.arrivalRate > 0)
    {
        if (!m_arriving)
        {
            m_arriving = true;
            Arrive();
        }
        return;
    }
    while (m_sent < m_load.requests && m_underWay < m_load.outstanding &&
           (m_control.empty() || m_control.front().first > m_sent))
    {
        Step();
        if (!SendReward())
        {
            SendState();
        }
    }
}

void
OpalDriver::Arrive()
{
    if (m_sent == m_load.requests)
    {
        return;
    }
    Step();
    SendReward();
    SendState();
    if (m_sent < m_load.requests)
    {
        Simulator::Schedule(Seconds(m_gaps->GetValue(1 / m_load.arrivalRate, 0)),
                            &OpalDriver::Arrive,
                            this);
    }
}

void
OpalDriver::Settle(const OpalRecord& record)
{
    --m_underWay;
    if (record.tag == CONTROL_TAG)
    {
        m_controlUnderWay = false;
        m_control.pop_front();
    }
    else if (record.kind == OpalMessage::STATE)
    {
        m_action = record.action;
    }
    if (onRecord)
    {
        onRecord(record);
    }
    if (m_sent == m_load.requests && m_underWay == 0)
    {
        Step();
    }
    Proceed();
}

void
OpalDriver::Lose(uint64_t tag)
{
    // The ring is full, so something will be done soon, and then this is sent again.
    --m_underWay;
    m_controlUnderWay = m_controlUnderWay && tag != CONTROL_TAG;
    if (tag == REWARD_TAG)
    {
        m_rewardSent.clear();
    }
}

} // namespace ns3::innet
