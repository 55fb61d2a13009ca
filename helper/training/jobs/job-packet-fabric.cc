// SPDX-License-Identifier: GPL-2.0-only

#include "job-packet-fabric.h"

#include "ns3/innet-clock.h"
#include "ns3/job-runner.h"
#include "ns3/net-schedule.h"

#include <algorithm>

namespace ns3::innet
{

PacketFabric::PacketFabric(Communicator& communicator, DataType type, std::function<void()> onStep)
    : m_communicator(communicator),
      m_type(type),
      m_onStep(std::move(onStep))
{
}

uint32_t
PacketFabric::AddGroup(const JobGroup& group)
{
    return m_communicator.AddGroup(group.gpus, group.job, group.allReduces).id;
}

void
PacketFabric::EndAt(Picoseconds time, const JobStep& step)
{
    ScheduleAt(time, [this, time, step] {
        step.runner->End(step, time, time);
        m_onStep();
    });
}

void
PacketFabric::Join(const JobOperation& operation, uint32_t gpu, const JobStep& step)
{
    const RankGroup& group = m_communicator.GetGroups()[operation.group];
    const auto position = std::find(group.ranks.begin(), group.ranks.end(), gpu);
    const auto entries =
        m_entries.try_emplace({operation.group, operation.iteration, operation.sequence}).first;
    entries->second.last = NowPicoseconds();
    m_communicator.Enter(group,
                         static_cast<uint32_t>(position - group.ranks.begin()),
                         {operation.kind, operation.bytes, m_type},
                         [this, entries, step, size = group.GetSize()] {
                             const Picoseconds start = entries->second.last;
                             if (++entries->second.ended == size)
                             {
                                 m_entries.erase(entries);
                             }
                             step.runner->End(step, start, NowPicoseconds());
                             m_onStep();
                         });
}

} // namespace ns3::innet
