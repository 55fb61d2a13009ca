// SPDX-License-Identifier: GPL-2.0-only

#include "opal-agent.h"

namespace ns3::innet
{

std::string
GetDefaultProfile(const TypeId& device)
{
    TypeId::AttributeInformation attribute;
    device.LookupAttributeByName("Profile", &attribute);
    return attribute.initialValue->SerializeToString(attribute.checker);
}

NS_OBJECT_ENSURE_REGISTERED(OpalAgent);

TypeId
OpalAgent::GetTypeId()
{
    static TypeId tid = TypeId("ns3::innet::OpalAgent")
                            .SetParent<Object>()
                            .SetGroupName("InnetMl")
                            .AddTraceSource("Handled",
                                            "All work on a payload is over",
                                            MakeTraceSourceAccessor(&OpalAgent::m_handledTrace),
                                            "ns3::innet::OpalAgent::HandledCallback");
    return tid;
}

OpalAgent::OpalAgent(const OpalBuild& build)
    : m_model(build),
      m_seeds(CreateObject<UniformRandomVariable>())
{
    Seed(m_seeds->GetInteger(0, INT32_MAX));
}

void
OpalAgent::Load(const OpalConfig& config)
{
    m_model.Load(config);
}

bool
OpalAgent::SubmitState(const StateVector& state, uint64_t tag)
{
    return Submit(EncodeState(state, GetFormat()), tag);
}

const OpalModel&
OpalAgent::GetModel() const
{
    return m_model;
}

FixedFormat
OpalAgent::GetFormat() const
{
    return m_model.GetConfig().setup.sarsa.format;
}

const OpalCounters&
OpalAgent::GetCounters() const
{
    return m_counters;
}

void
OpalAgent::SetRecordCallback(std::function<void(const OpalRecord&)> callback)
{
    m_onRecord = std::move(callback);
}

void
OpalAgent::SetDropCallback(std::function<void(uint64_t)> callback)
{
    m_onDrop = std::move(callback);
}

void
OpalAgent::EnableCheck()
{
    m_model.SetChecked(true);
}

void
OpalAgent::Seed(uint64_t seed)
{
    m_model.Seed(seed);
}

int64_t
OpalAgent::AssignStreams(int64_t stream)
{
    m_seeds->SetStream(stream);
    Seed(m_seeds->GetInteger(0, INT32_MAX));
    return 1;
}

bool
OpalAgent::Count(const AgentPayload& payload, uint64_t tag, bool taken)
{
    if (taken)
    {
        ++m_counters.pending;
        return true;
    }
    ++(HasType(payload, AgentPacketType::STATE) ? m_counters.stateDrops : m_counters.otherDrops);
    if (m_onDrop)
    {
        m_onDrop(tag);
    }
    return false;
}

void
OpalAgent::Finish(const OpalRecord& record)
{
    --m_counters.pending;
    m_counters.actions += record.kind == OpalMessage::STATE ? 1 : 0;
    m_counters.updates += record.updated ? 1 : 0;
    m_counters.malformed += record.kind == OpalMessage::MALFORMED ? 1 : 0;
    m_handledTrace(record);
    if (m_onRecord)
    {
        m_onRecord(record);
    }
    NotifyDone();
}

void
OpalAgent::DoDispose()
{
    SetActionCallback(nullptr);
    SetDoneCallback(nullptr);
    m_onRecord = nullptr;
    m_onDrop = nullptr;
    Object::DoDispose();
}

} // namespace ns3::innet
