// SPDX-License-Identifier: GPL-2.0-only

#include "opal-coop.h"

#include <algorithm>

namespace ns3::innet
{

OpalCoop::OpalCoop(OpalNicAgent& agent)
    : OpalFirmware(agent),
      m_pollPause(m_profile.GetCycles("opal_poll_pause"))
{
    m_contexts.push_back(&m_nic.Spawn(0, [this](NicContext& self) { Serve(self); }));
    for (uint32_t minion = 0; minion < m_model.GetBuild().workers; ++minion)
    {
        m_contexts.push_back(
            &m_nic.Spawn(GetMinionCore(minion, m_profile.contextsPerCore),
                         [this, minion](NicContext& self) { RunMinion(self, minion); }));
    }
}

void
OpalCoop::Reconfigure()
{
    const OpalBuild& build = m_model.GetBuild();
    const uint32_t minions = CountMinions(build, m_model.GetConfig().setup);
    m_schedule =
        ScheduleTasks(m_model.GetTasks(), minions, build.scheduler, m_profile.contextsPerCore);
}

OpalMessage
OpalCoop::ServeControl(NicContext& self, const AgentPayload& payload)
{
    const OpalMessage kind = OpalFirmware::ServeControl(self, payload);
    if (kind != OpalMessage::SETUP && kind != OpalMessage::TILING)
    {
        return kind;
    }
    const auto before = std::move(m_schedule);
    Reconfigure();
    if (m_model.GetTasks().empty() || (kind == OpalMessage::SETUP && m_schedule == before))
    {
        return kind;
    }
    // The balanced scheduler compares the cores, then the minions of one, by three fields each.
    const auto minions = static_cast<uint32_t>(m_schedule.size());
    const uint32_t candidates = GetMinionCore(minions - 1, m_profile.contextsPerCore) + 1 +
                                std::min(minions, m_profile.contextsPerCore);
    const bool balanced = m_model.GetBuild().scheduler == OpalScheduler::BALANCED;
    for (const auto& tasks : m_schedule)
    {
        self.Compute(m_profile.GetCycles("opal_schedule_minion"));
        for (size_t task = 0; task < tasks.size(); ++task)
        {
            ReadConfig(self, balanced ? 3 * candidates : 0);
            self.Compute(m_profile.GetCycles("opal_schedule_task"));
        }
    }
    return kind;
}

void
OpalCoop::Relay(NicContext& self)
{
    const size_t first = size_t{self.GetCore()} * m_profile.contextsPerCore;
    const size_t nextCore = first + m_profile.contextsPerCore;
    const size_t inUse = m_schedule.size() + 1;
    if (nextCore < inUse)
    {
        self.Signal(*m_contexts[nextCore]);
    }
    for (size_t peer = first + 1; peer < std::min(nextCore, inUse); ++peer)
    {
        self.Signal(*m_contexts[peer]);
    }
}

void
OpalCoop::Scatter(NicContext& self)
{
    m_acknowledged.value = 0;
    self.Write(m_acknowledged.memory);
    Relay(self);
}

void
OpalCoop::Gather(NicContext& self)
{
    self.Poll(m_acknowledged, m_schedule.size(), m_pollPause);
    self.Sync();
}

void
OpalCoop::ServeState(NicContext& self, const AgentPayload& payload, OpalRecord& record)
{
    auto state = m_model.ReadState(payload);
    if (!state)
    {
        self.Read(NicMemory::EMEM);
        return;
    }
    m_state = std::move(*state);
    m_update = nullptr;
    m_sums.assign(m_model.GetConfig().setup.actions, {});
    for (const NicWord& sum : m_sums)
    {
        self.Write(sum.memory);
    }
    Scatter(self);
    CopyStateOut(self); // while the minions work
    Gather(self);

    std::vector<int32_t> values;
    values.reserve(m_sums.size());
    for (const NicWord& sum : m_sums)
    {
        values.push_back(static_cast<int32_t>(sum.value));
    }
    m_model.SumTiles(m_state); // only to count a sum that wraps, which the atomics do unseen
    const SarsaChoice choice = Act(self, m_state, values, record);
    record.updated = m_model.GetConfig().setup.sarsa.learn && Learn(self, choice);
}

bool
OpalCoop::Learn(NicContext& self, const SarsaChoice& choice)
{
    m_update = m_model.Learn(m_state, choice);
    PrepareUpdate(self);
    // The state goes into the table of traces eight bytes at a time.
    for (uint32_t copied = 0; copied < GetStateBytes(); copied += 8)
    {
        self.Write(NicMemory::EMEM, 8);
    }
    if (m_update)
    {
        Scatter(self);
        Gather(self);
    }
    return m_update != nullptr;
}

void
OpalCoop::RunMinion(NicContext& self, uint32_t minion)
{
    while (true)
    {
        self.Wait();
        const NicCycles start = self.Sync();
        if (self.GetSlot() == 0)
        {
            Relay(self);
        }
        ReadConfig(self, 4); // the command, its operands, and where the tasks are
        for (const uint32_t index : m_schedule[minion])
        {
            const OpalTask& task = m_model.GetTasks()[index];
            ReadConfig(self, 2); // which set, and which tiling
            CodeTile(self, task);
            if (m_update)
            {
                UpdateWeight(self, task);
                m_model.Apply(index, *m_update);
                continue;
            }
            ReadTile(self, task);
            const int32_t* weight = m_model.GetTile(index, m_state);
            for (NicWord& sum : m_sums)
            {
                PrepareWeight(self);
                self.Add(sum, static_cast<uint32_t>(*weight++));
            }
        }
        self.Add(m_acknowledged, 1);
        self.Trace(m_update ? "update" : "inference", start);
    }
}

} // namespace ns3::innet
