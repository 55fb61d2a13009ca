// SPDX-License-Identifier: GPL-2.0-only

#include "opal-nic-agent.h"

#include "opal-coop.h"
#include "opal-ind.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

/// The accumulators and the policy's first tiers are local to an island.
uint32_t
CountContexts(const NicProfile& profile)
{
    return profile.spareIslands.front() * profile.contextsPerCore;
}

void
CheckContexts(const NicProfile& profile, const OpalBuild& build)
{
    const uint32_t contexts = CountContexts(profile);
    const bool coop = build.design == OpalDesign::COOP;
    if (build.workers + (coop ? 1 : 0) > contexts)
    {
        throw FitError(Concat("workers: ",
                              build.workers,
                              coop ? " minions and a controller" : " contexts",
                              ", on an island that has ",
                              contexts,
                              " contexts"));
    }
}

void
ReserveMemory(NicChip& chip, const OpalBuild& build)
{
    const OpalLimits& limits = build.limits;
    const uint64_t width = build.bits / 8;
    uint64_t tasks = 0;
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        chip.Reserve(OPAL_TIER_MEMORY[tier],
                     0,
                     limits.GetCapacity(tier) * width,
                     Concat("the policy's location ", tier));
        tasks += uint64_t{limits.sets[tier]} * limits.tilingsPerSet;
    }
    // A trace is a key, an action and a value, with the state (CoOp) or the list of hits (Ind).
    const uint64_t trace =
        12 + (build.design == OpalDesign::COOP ? limits.stateDims * width : 4 * tasks);
    chip.Reserve(NicMemory::EMEM, 0, limits.traces * trace, "the table of traces");
    chip.Reserve(NicMemory::EMEM, 0, limits.rewards * (4 + width), "the table of rewards");
}

} // namespace

uint32_t
CountIslandWorkers(const NicProfile& profile, OpalDesign design)
{
    return std::max(1U, CountContexts(profile) - (design == OpalDesign::COOP ? 1 : 0));
}

NS_OBJECT_ENSURE_REGISTERED(OpalNicAgent);

TypeId
OpalNicAgent::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::innet::OpalNicAgent").SetParent<OpalAgent>().SetGroupName("InnetMl");
    return tid;
}

OpalNicAgent::OpalNicAgent(Ptr<SmartNic> nic, const OpalBuild& build)
    : OpalAgent(build),
      m_nic(nic),
      m_in(nic->GetChip().AddRing(build.limits.ringSlots, AGENT_MAX_PAYLOAD)),
      m_out(nic->GetChip().AddRing(build.limits.ringSlots, AGENT_MAX_PAYLOAD))
{
    CheckContexts(nic->GetChip().GetProfile(), m_model.GetBuild());
    ReserveMemory(nic->GetChip(), m_model.GetBuild());
    if (m_model.GetBuild().design == OpalDesign::COOP)
    {
        m_firmware = std::make_shared<OpalCoop>(*this);
    }
    else
    {
        m_firmware = std::make_shared<OpalInd>(*this);
    }
    nic->SetReader(m_out, [this](const NicMessage& message) { NotifyAction(Unpack(message)); });
    nic->Retain(Ptr<Object>(this));
}

OpalNicAgent::~OpalNicAgent() = default;

void
OpalNicAgent::Load(OpalConfig config)
{
    OpalAgent::Load(std::move(config));
    m_firmware->Reconfigure();
}

bool
OpalNicAgent::Submit(const AgentPayload& payload, uint64_t tag)
{
    // What is too long for a buffer reaches the firmware empty, to be counted as malformed.
    const bool fits = payload.size() <= AGENT_MAX_PAYLOAD;
    return Count(payload, tag, m_nic->Put(m_in, {fits ? payload : AgentPayload{}, tag}));
}

void
OpalNicAgent::SetTimeline(Timeline* timeline)
{
    m_nic->SetTimeline(timeline);
}

void
OpalNicAgent::HoldActions()
{
    m_nic->SetReader(m_out, nullptr);
}

std::optional<AgentAction>
OpalNicAgent::TakeAction()
{
    const auto message = m_nic->Take(m_out);
    auto action = message ? std::optional(Unpack(*message)) : std::nullopt;
    if (action)
    {
        m_actionTrace(*action);
    }
    return action;
}

Ptr<SmartNic>
OpalNicAgent::GetNic() const
{
    return m_nic;
}

AgentAction
OpalNicAgent::Unpack(const NicMessage& message) const
{
    AgentAction action = DecodeAction(message.bytes, GetFormat()).value();
    action.tag = message.tag;
    return action;
}

} // namespace ns3::innet
