// SPDX-License-Identifier: GPL-2.0-only

#include "nic-device.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-ns3-versions.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/innet-timeline.h"
#include "ns3/simulator.h"
#include "ns3/string.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(SmartNic);

TypeId
SmartNic::GetTypeId()
{
    static TypeId tid = TypeId("ns3::innet::SmartNic")
                            .SetParent<Object>()
                            .SetGroupName("InnetMl")
                            .AddConstructor<SmartNic>()
                            .AddAttribute("Profile",
                                          "A built-in NIC profile, or the path of one",
                                          StringValue("nfp-6480"),
                                          MakeStringAccessor(&SmartNic::m_profileName),
                                          MakeStringChecker());
    return tid;
}

void
SmartNic::SetProfile(const Document& profile)
{
    if (m_chip)
    {
        throw InputError("a SmartNIC's profile cannot change once the NIC is in use");
    }
    NicChip::Hooks hooks;
    hooks.post = [this](NicCycles cycle, std::function<void()> action) {
        Schedule(cycle, std::move(action));
    };
    hooks.trace =
        [this](const NicContext& context, const char* what, NicCycles from, NicCycles to) {
            Trace(context, what, from, to);
        };
    m_chip = std::make_unique<NicChip>(NicProfile(profile), std::move(hooks));
    // A NIC need not belong to a node, which would dispose of it.
    Simulator::ScheduleDestroy(&RunAction, [self = Ptr<SmartNic>(this)] { self->PowerOff(); });
}

NicChip&
SmartNic::GetChip()
{
    if (!m_chip)
    {
        SetProfile(LoadProfile(m_profileName, "nic"));
    }
    return *m_chip;
}

NicContext&
SmartNic::Spawn(uint32_t core, NicFirmware firmware)
{
    NicContext& context = GetChip().Spawn(core, std::move(firmware), Now());
    // Not at once: the caller may have peers to spawn that this firmware refers to.
    if (m_deadline > m_now)
    {
        m_event.Cancel();
        m_deadline = m_now;
        m_event = Schedule(m_now, [this] { Advance(); });
    }
    return context;
}

bool
SmartNic::Put(NicRing& ring, NicMessage message)
{
    const bool wakes = !ring.m_waiters.empty();
    const bool taken = ring.Put(std::move(message), Now(), m_chip->GetProfile().ringRemote);
    if (taken && wakes)
    {
        Advance();
    }
    return taken;
}

std::optional<NicMessage>
SmartNic::Take(NicRing& ring)
{
    if (ring.m_messages.empty() || ring.m_messages.front().due > Now())
    {
        return std::nullopt;
    }
    --ring.m_used;
    return ring.Take();
}

void
SmartNic::SetReader(NicRing& ring, std::function<void(const NicMessage&)> reader)
{
    ring.m_onPut = nullptr;
    if (reader)
    {
        const auto shared = std::make_shared<decltype(reader)>(std::move(reader));
        ring.m_onPut = [this, &ring, shared](NicCycles due) {
            Schedule(due, [this, &ring, shared] {
                while (const auto message = Take(ring))
                {
                    (*shared)(*message);
                }
            });
        };
    }
}

Picoseconds
SmartNic::UseBus(NicCycles cycles)
{
    const NicCycles now = Now();
    m_chip->Run(now);
    return m_chip->GetProfile().ToTime(m_chip->UseBus(now, cycles) - now);
}

void
SmartNic::SetTimeline(Timeline* timeline)
{
    m_timeline = timeline;
    m_tracks.clear();
}

void
SmartNic::Retain(Ptr<Object> object)
{
    m_retained.push_back(object);
}

void
SmartNic::DoDispose()
{
    PowerOff();
    Object::DoDispose();
}

void
SmartNic::PowerOff()
{
    m_event.Cancel();
    m_event = {}; // it holds a reference to this object
    m_chip.reset();
    m_retained.clear();
}

NicCycles
SmartNic::Now()
{
    m_now = std::max(m_now, GetChip().GetProfile().ToCycles(NowPicoseconds()));
    return m_now;
}

EventId
SmartNic::Schedule(NicCycles cycle, std::function<void()> action)
{
    const Picoseconds delay = m_chip->GetProfile().ToTime(cycle) - NowPicoseconds();
    return Simulator::Schedule(FromPicoseconds(std::max<Picoseconds>(delay, 0)),
                               &RunAction,
                               [self = Ptr<SmartNic>(this), cycle, action = std::move(action)] {
                                   if (self->m_chip)
                                   {
                                       self->m_now = std::max(self->m_now, cycle);
                                       action();
                                   }
                               });
}

void
SmartNic::Advance()
{
    m_chip->Run(Now());
    const NicCycles deadline = m_chip->GetDeadline();
    if (deadline != m_deadline || m_event.IsExpired())
    {
        m_event.Cancel();
        m_deadline = deadline;
        if (deadline != NicChip::NEVER)
        {
            m_event = Schedule(deadline, [this] { Advance(); });
        }
    }
}

void
SmartNic::Trace(const NicContext& context, const char* activity, NicCycles start, NicCycles end)
{
    if (!m_timeline)
    {
        return;
    }
    const auto [track, added] = m_tracks.try_emplace(&context);
    if (added)
    {
        track->second = m_timeline->AddTrack(Concat("NIC core ", context.GetCore()),
                                             Concat("context ", context.GetSlot()));
    }
    const NicProfile& profile = m_chip->GetProfile();
    m_timeline->AddSpan(track->second, activity, profile.ToTime(start), profile.ToTime(end));
}

} // namespace ns3::innet
