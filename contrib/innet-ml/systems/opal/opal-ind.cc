// SPDX-License-Identifier: GPL-2.0-only

#include "opal-ind.h"

namespace ns3::innet
{

OpalInd::OpalInd(OpalNicAgent& agent)
    : OpalFirmware(agent)
{
    for (uint32_t context = 0; context < m_model.GetBuild().workers; ++context)
    {
        m_nic.Spawn(context / m_profile.contextsPerCore, [this](NicContext& self) { Serve(self); });
    }
}

OpalMessage
OpalInd::ServeControl(NicContext& self, const AgentPayload& payload)
{
    // A reward is one store to a table of its own.
    if (HasType(payload, AgentPacketType::REWARD))
    {
        return OpalFirmware::ServeControl(self, payload);
    }
    self.Lock(m_lock, NicLock::WRITE);
    const OpalMessage kind = OpalFirmware::ServeControl(self, payload);
    self.Unlock(m_lock);
    return kind;
}

void
OpalInd::Infer(NicContext& self) const
{
    const std::vector<OpalTask>& tasks = m_model.GetTasks();
    for (const OpalTask& task : tasks)
    {
        CodeTile(self, task);
    }
    const uint32_t actions = m_model.GetConfig().setup.actions;
    const size_t read = m_model.GetBuild().readAllTiles ? tasks.size() : 1;
    for (size_t task = 0; task < read; ++task)
    {
        ReadTile(self, tasks[task]);
        for (uint32_t action = 0; action < actions; ++action)
        {
            PrepareWeight(self);
            self.Write(NicMemory::CLS);
        }
    }
}

void
OpalInd::ServeState(NicContext& self, const AgentPayload& payload, OpalRecord& record)
{
    self.Lock(m_lock, NicLock::READ);
    const auto state = m_model.ReadState(payload);
    if (!state)
    {
        self.Unlock(m_lock);
        return;
    }
    Infer(self);
    CopyStateOut(self);
    self.Sync();
    const uint64_t shape = m_model.GetShapeVersion();
    const SarsaChoice choice = Act(self, *state, m_model.SumTiles(*state), record);
    const bool learns = m_model.GetConfig().setup.sarsa.learn;
    self.Unlock(m_lock);
    if (learns)
    {
        self.Lock(m_lock, NicLock::WRITE);
        // Another context may have reshaped the policy while this one held no lock.
        record.updated = shape == m_model.GetShapeVersion() && Learn(self, *state, choice);
        self.Unlock(m_lock);
    }
}

bool
OpalInd::Learn(NicContext& self, const StateVector& state, const SarsaChoice& choice)
{
    const SarsaUpdate* update = m_model.Learn(state, choice);
    PrepareUpdate(self);
    // Ind stores the list of hits, so an update does no tile coding.
    const std::vector<OpalTask>& tasks = m_model.GetTasks();
    for (size_t task = 0; update && task < tasks.size(); ++task)
    {
        ReadConfig(self, 3); // the hit, its tier, and the length of the list
        UpdateWeight(self, tasks[task]);
        m_model.Apply(task, *update);
    }
    self.Write(NicMemory::EMEM);
    return update != nullptr;
}

} // namespace ns3::innet
