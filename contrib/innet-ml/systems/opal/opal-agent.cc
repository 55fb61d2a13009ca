// SPDX-License-Identifier: GPL-2.0-only

#include "opal-agent.h"

#include "ns3/double.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

std::string
GetDefaultProfile(const TypeId& device)
{
    TypeId::AttributeInformation attribute;
    device.LookupAttributeByName("Profile", &attribute);
    return attribute.initialValue->SerializeToString(attribute.checker);
}

void
OpalRates::Apply(SarsaSettings& sarsa) const
{
    const FixedFormat q = sarsa.format;
    sarsa.alpha = alpha ? q.FromDouble(*alpha) : sarsa.alpha;
    sarsa.gamma = gamma ? q.FromDouble(*gamma) : sarsa.gamma;
    sarsa.epsilon = epsilon ? q.FromDouble(*epsilon) : sarsa.epsilon;
    if (sarsa.learn && alpha > 0.0 && sarsa.alpha == 0)
    {
        throw InputError(Concat(*alpha,
                                " rounds to 0 with ",
                                q.fractionBits,
                                " fraction bits; the least is ",
                                q.ToDouble(1)));
    }
}

std::pair<OpalBuild, OpalRates>
ApplyOpalAttributes(OpalBuild build)
{
    OpalRates rates;
    Flags flags;
    flags.AddChoice("design",
                    "",
                    build.design,
                    {{"coop", OpalDesign::COOP}, {"ind", OpalDesign::IND}});
    flags.Add("bits", "", build.bits);
    flags.Add("workers", "", build.workers);
    flags.Add("alpha", "", rates.alpha);
    flags.Add("gamma", "", rates.gamma);
    flags.Add("epsilon", "", rates.epsilon);
    AdoptSettings(OpalAgent::GetTypeId(), flags);
    return {build, rates};
}

NS_OBJECT_ENSURE_REGISTERED(OpalAgent);

TypeId
OpalAgent::GetTypeId()
{
    static const TypeId tid = [] {
        TypeId type = TypeId("ns3::innet::OpalAgent").SetParent<Object>().SetGroupName("InnetMl");
        const auto width = MakeUintegerChecker<uint32_t>(8, 32);
        const auto count = MakeUintegerChecker<uint32_t>(1, OPAL_MAX_WORKERS);
        const auto rate = MakeDoubleChecker<double>(0, 1);
        AddSetting(type, "Design", "coop or ind", StringValue("coop"), MakeStringChecker());
        AddSetting(type, "Bits", "Width of a value: 8, 16 or 32", UintegerValue(32), width);
        AddSetting(type, "Workers", "Minions, contexts or processes", UintegerValue(31), count);
        AddSetting(type, "Alpha", "If set, the step size of each tile", DoubleValue(0.0125), rate);
        AddSetting(type, "Gamma", "If set, the discount", DoubleValue(0.99), rate);
        AddSetting(type, "Epsilon", "If set, the first chance to explore", DoubleValue(0.1), rate);
        return AddTraceSources(type).AddTraceSource(
            "Handled",
            "All work on a payload is over",
            MakeTraceSourceAccessor(&OpalAgent::m_handledTrace),
            "ns3::innet::OpalAgent::HandledCallback");
    }();
    return tid;
}

OpalAgent::OpalAgent(const OpalBuild& build)
    : m_model(ApplyOpalAttributes(build).first),
      m_rates(ApplyOpalAttributes(build).second),
      m_seeds(CreateObject<UniformRandomVariable>())
{
    Seed(m_seeds->GetInteger(0, INT32_MAX));
}

Document
OpalAgent::DescribeSettings() const
{
    const OpalBuild& build = m_model.GetBuild();
    const SarsaSettings& sarsa = m_model.GetConfig().setup.sarsa;
    return Document::Map({{"design", build.design == OpalDesign::COOP ? "coop" : "ind"},
                          {"bits", build.bits},
                          {"workers", build.workers},
                          {"alpha", sarsa.format.ToDouble(sarsa.alpha)},
                          {"gamma", sarsa.format.ToDouble(sarsa.gamma)},
                          {"epsilon", sarsa.format.ToDouble(sarsa.epsilon)}});
}

void
OpalAgent::Load(OpalConfig config)
{
    if (config.setup.sarsa.learn)
    {
        WithContext("ns3::innet::OpalAgent::Alpha", [&] { m_rates.Apply(config.setup.sarsa); });
    }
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
        if (const auto state =
                m_stateTrace.IsEmpty() ? std::nullopt : DecodeState(payload, GetFormat()))
        {
            m_stateTrace(*state, tag);
        }
        return true;
    }
    ++(HasType(payload, AgentPacketType::STATE) ? m_counters.stateDrops : m_counters.otherDrops);
    m_dropTrace(tag);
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
    m_counters.malformed += record.kind == OpalMessage::MALFORMED ? 1 : 0;
    if (record.updated)
    {
        ++m_counters.updates;
        m_updateTrace(record.tag);
    }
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
