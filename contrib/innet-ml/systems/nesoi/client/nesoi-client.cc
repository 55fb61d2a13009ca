// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-client.h"

#include "ns3/innet-clock.h"
#include "ns3/log.h"
#include "ns3/net-device.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetInferenceClient");
NS_OBJECT_ENSURE_REGISTERED(InferenceClient);

TypeId
InferenceClient::GetTypeId()
{
    static TypeId type =
        TypeId("ns3::innet::InferenceClient")
            .SetParent<Application>()
            .SetGroupName("InnetMl")
            .AddConstructor<InferenceClient>()
            .AddAttribute("Timeout",
                          "How long a sample is waited for; 0 for a bound from the topology",
                          TimeValue(Seconds(0)),
                          MakeTimeAccessor(&InferenceClient::m_timeout),
                          MakeTimeChecker(Seconds(0), Seconds(100)))
            .AddAttribute("Interval",
                          "The least time between two samples",
                          TimeValue(Seconds(0)),
                          MakeTimeAccessor(&InferenceClient::m_interval),
                          MakeTimeChecker(Seconds(0), Seconds(1)))
            .AddTraceSource("Answer",
                            "All outputs of a sample have arrived",
                            MakeTraceSourceAccessor(&InferenceClient::m_answerTrace),
                            "ns3::innet::InferenceClient::AnswerTracedCallback")
            .AddTraceSource("Loss",
                            "A sample is given up",
                            MakeTraceSourceAccessor(&InferenceClient::m_lossTrace),
                            "ns3::innet::InferenceClient::LossTracedCallback");
    return type;
}

void
InferenceClient::Setup(const Ptr<NetDevice>& device,
                       const nesoi::TrainedModel& model,
                       const nesoi::Deployment& deployment,
                       Picoseconds timeout)
{
    m_format.emplace(model, deployment);
    m_samples = model.samples.rows.size();
    m_outputs = model.network.layers.back().size;
    m_slots = deployment.slots;
    m_bound = timeout;
    m_endpoint = CreateObject<BypassEndpoint>();
    m_endpoint->Open(device, this);
    m_endpoint->AcceptEtherType(nesoi::ETHER_TYPE);
}

Picoseconds
InferenceClient::GetTimeout() const
{
    return m_timeout.IsZero() ? m_bound : m_timeout.GetPicoSeconds();
}

void
InferenceClient::StartApplication()
{
    Advance(NowPicoseconds());
}

void
InferenceClient::StopApplication()
{
    m_timer.Cancel();
    if (m_endpoint)
    {
        m_endpoint->Close();
    }
}

void
InferenceClient::DoDispose()
{
    StopApplication();
    m_endpoint = nullptr;
    Application::DoDispose();
}

void
InferenceClient::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    const auto answer = m_format->Unpack(frame.Data(), frame.Size());
    // Numbers on the wire start at 1, since the switches' registers start at 0.
    const size_t place = answer ? answer->number - 1 - (m_next - m_pending.size()) : SIZE_MAX;
    if (place >= m_pending.size() || m_pending[place].arrived[answer->first])
    {
        NS_LOG_LOGIC("ignoring a late or repeated output");
        return;
    }
    Pending& pending = m_pending[place];
    for (size_t i = 0; i < answer->values.size(); ++i)
    {
        pending.result.outputs[answer->first + i] = answer->values[i];
        pending.arrived[answer->first + i] = true;
    }
    pending.missing -= answer->values.size();
    if (pending.missing == 0)
    {
        pending.result.answered = now;
        pending.result.times = frame.Times();
        pending.result.times.ComputeUntil(now);
        m_answerTrace(pending.result);
        Advance(now);
    }
}

void
InferenceClient::Advance(Picoseconds now)
{
    const Picoseconds wait = GetTimeout();
    while (!m_pending.empty() &&
           (m_pending.front().missing == 0 || m_pending.front().result.sent + wait <= now))
    {
        if (m_pending.front().missing > 0)
        {
            m_lossTrace(m_pending.front().result.sample);
        }
        m_pending.pop_front();
    }
    const auto maySend = [this] { return m_next < m_samples && m_pending.size() < m_slots; };
    for (; maySend() && m_nextDue <= now; ++m_next)
    {
        for (const nesoi::Bytes& bytes : m_format->Pack(m_next, m_next + 1))
        {
            m_endpoint->Send(Frame::Copy(bytes.data(), bytes.size()), now);
        }
        m_pending.push_back({{m_next, now, 0, {}, std::vector<uint16_t>(m_outputs)},
                             std::vector<bool>(m_outputs),
                             m_outputs});
        m_nextDue = now + m_interval.GetPicoSeconds();
    }
    if (m_pending.empty() && !maySend())
    {
        Simulator::Remove(m_timer);
        return;
    }
    Picoseconds due = m_pending.empty() ? m_nextDue : m_pending.front().result.sent + wait;
    due = maySend() ? std::min(due, m_nextDue) : due;
    // A timer that fires early only sets the next, so it need not be moved for each sample.
    if (m_timer.IsExpired() || due < m_timerAt)
    {
        m_timer.Cancel();
        m_timerAt = due;
        m_timer = ScheduleAt(due, [this] { Advance(NowPicoseconds()); });
    }
}

} // namespace ns3::innet
