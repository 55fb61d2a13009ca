// SPDX-License-Identifier: GPL-2.0-only

#include "opal-host-agent.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-ns3-versions.h"
#include "ns3/innet-timeline.h"
#include "ns3/rl-frame.h"
#include "ns3/simulator.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(OpalHostAgent);

TypeId
OpalHostAgent::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::innet::OpalHostAgent").SetParent<OpalAgent>().SetGroupName("InnetMl");
    return tid;
}

OpalHostAgent::OpalHostAgent(Ptr<HostCpu> cpu, const OpalBuild& build, bool vnf)
    : OpalAgent(build),
      m_cpu(cpu),
      m_up(cpu->GetProfile().pcie),
      m_down(m_up),
      m_framework(vnf ? cpu->GetProfile().vnfRoundTrip / 2 : 0),
      m_infer(cpu->GetProfile(), "opal_infer"),
      m_update(cpu->GetProfile(), "opal_update")
{
    for (uint32_t process = m_model.GetBuild().workers; process-- > 0;)
    {
        m_idle.push_back(process);
    }
}

OpalHostAgent::Cycles::Cycles(const HostProfile& profile, const std::string& key)
    : each(profile.GetCycles(key)),
      fixed(profile.source.At("cycles").Has(key + "_fixed") ? profile.GetCycles(key + "_fixed") : 0)
{
}

double
OpalHostAgent::Charge(const Cycles& work) const
{
    return work.fixed + work.each * static_cast<double>(m_model.GetTasks().size());
}

int64_t
OpalHostAgent::AssignStreams(int64_t stream)
{
    const int64_t used = OpalAgent::AssignStreams(stream);
    return used + m_cpu->AssignStreams(stream + used);
}

void
OpalHostAgent::SetTimeline(Timeline* timeline)
{
    m_timeline = timeline;
    m_tracks.clear();
    for (uint32_t process = 0; timeline && process < m_model.GetBuild().workers; ++process)
    {
        m_tracks.push_back(timeline->AddTrack("host", "process " + std::to_string(process)));
    }
}

Picoseconds
OpalHostAgent::Carry(PcieLink& link, size_t bytes) const
{
    return link.Transfer(NowPicoseconds(), AGENT_HEADER_BYTES + bytes) + m_framework;
}

bool
OpalHostAgent::Submit(const AgentPayload& payload, uint64_t tag)
{
    if (!Count(payload, tag, m_waiting < m_model.GetBuild().limits.ringSlots))
    {
        return false;
    }
    ++m_waiting;
    Request request{payload, {}};
    request.record.tag = tag;
    request.record.submitted = NowPicoseconds();
    Simulator::Schedule(FromPicoseconds(Carry(m_up, payload.size()) - NowPicoseconds()),
                        &RunAction,
                        [self = Ptr<OpalHostAgent>(this), request] {
                            self->m_queue.push_back(request);
                            self->Dispatch();
                        });
    return true;
}

void
OpalHostAgent::Dispatch()
{
    while (!m_queue.empty() && !m_idle.empty())
    {
        const bool onlyReads =
            !m_model.GetConfig().setup.sarsa.learn && m_model.ReadState(m_queue.front().payload);
        if (!onlyReads && m_idle.size() < m_model.GetBuild().workers)
        {
            return;
        }
        Request request = std::move(m_queue.front());
        m_queue.pop_front();
        --m_waiting;
        const uint32_t process = m_idle.back();
        m_idle.pop_back();
        Serve(process, std::move(request));
    }
}

void
OpalHostAgent::Serve(uint32_t process, Request request)
{
    const Ptr<OpalHostAgent> self(this);
    OpalRecord record = request.record;
    record.started = NowPicoseconds();
    if (auto state = m_model.ReadState(request.payload))
    {
        record.kind = OpalMessage::STATE;
        m_cpu->Run(process, Charge(m_infer), [self, process, record, state = std::move(*state)] {
            self->Answer(process, record, state);
        });
        return;
    }
    // Nobody has timed control messages on a host; beside a decision, they cost little.
    record.kind = m_model.Control(request.payload);
    m_cpu->Run(process, 0, [self, process, record] { self->Complete(process, record); });
}

void
OpalHostAgent::Answer(uint32_t process, OpalRecord record, StateVector state)
{
    const Ptr<OpalHostAgent> self(this);
    const OpalDecision decision = m_model.Decide(state);
    const AgentAction action{std::move(state), decision.action, record.tag};
    record.action = decision.action;
    record.acted = NowPicoseconds();
    record.answered = Carry(m_down, EncodeAction(action, GetFormat()).size());
    if (m_model.GetConfig().setup.writeActions)
    {
        Simulator::Schedule(FromPicoseconds(record.answered - record.acted),
                            &RunAction,
                            [self, action] { self->NotifyAction(action); });
    }
    if (!decision.updated)
    {
        Complete(process, record);
        return;
    }
    record.updated = true;
    m_cpu->Run(process, Charge(m_update), [self, process, record] {
        self->Complete(process, record);
    });
}

void
OpalHostAgent::Complete(uint32_t process, OpalRecord record)
{
    record.finished = NowPicoseconds();
    if (m_timeline)
    {
        m_timeline->AddSpan(m_tracks[process],
                            record.kind == OpalMessage::STATE ? "state" : "control",
                            record.started,
                            record.finished);
    }
    m_idle.push_back(process);
    Dispatch();
    Finish(record);
}

} // namespace ns3::innet
