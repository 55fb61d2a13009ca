// SPDX-License-Identifier: GPL-2.0-only

#include "opal-firmware.h"

namespace ns3::innet
{

namespace
{

// The kinds of access follow the published source. Their numbers, here and below, are estimates
// that were chosen with the measurements in view; a calibration does not change them.
constexpr uint32_t TILING_FIELDS = 4;    ///< A set's start, size and dimensions; the actions.
constexpr uint32_t UPDATE_FIELDS = 2;    ///< The action and the delta.
constexpr uint32_t BUFFER_ACCESSES = 10; ///< To lock the free list, take a buffer and label it.
constexpr uint32_t LOOKUP_ACCESSES = 4;  ///< A probe and a fetch, for the trace and the reward.
constexpr uint32_t SETUP_FIELDS = 16;    ///< In a setup packet, before the bounds.

void
AccessEmem(NicContext& self, uint32_t times)
{
    for (uint32_t access = 0; access < times; ++access)
    {
        self.Read(NicMemory::EMEM);
    }
}

} // namespace

OpalFirmware::OpalFirmware(OpalNicAgent& agent)
    : m_nic(*agent.m_nic),
      m_profile(m_nic.GetChip().GetProfile()),
      m_model(agent.m_model),
      m_agent(agent),
      m_costs{m_profile.GetCycles("multiply"),
              m_profile.GetCycles("divide"),
              m_model.GetBuild().bits < 32 ? m_profile.GetCycles("narrow") : 0,
              m_profile.GetCycles("opal_request"),
              m_profile.GetCycles("opal_tiling"),
              m_profile.GetCycles("opal_value"),
              m_profile.GetCycles("opal_learn"),
              m_profile.GetCycles("opal_update"),
              m_profile.GetCycles("opal_decay"),
              m_profile.GetCycles("opal_field")},
      m_width(m_model.GetBuild().bits / 8)
{
}

void
OpalFirmware::Serve(NicContext& self)
{
    while (true)
    {
        const NicMessage request = self.Get(m_agent.m_in);
        const NicCycles start = self.Sync();
        OpalRecord record;
        record.tag = request.tag;
        record.submitted = m_profile.ToTime(request.sent);
        record.started = m_profile.ToTime(start);
        const bool state = HasType(request.bytes, AgentPacketType::STATE);
        if (state)
        {
            ServeState(self, request.bytes, record);
        }
        else
        {
            record.kind = ServeControl(self, request.bytes);
        }
        // The state is read from its buffer to the last, so that is held until now.
        self.Release(m_agent.m_in);
        self.Trace(state ? "state" : "control", start);
        record.finished = m_profile.ToTime(self.Sync());
        self.Post([this, record] { m_agent.Finish(record); });
    }
}

void
OpalFirmware::ParseFields(NicContext& self, size_t fields) const
{
    for (size_t field = 0; field < fields; ++field)
    {
        self.Read(NicMemory::EMEM);
        self.Compute(m_costs.field);
        self.Write(NicMemory::CLS);
    }
}

OpalMessage
OpalFirmware::ServeControl(NicContext& self, const AgentPayload& payload)
{
    const OpalMessage kind = m_model.Control(payload);
    const OpalConfig& config = m_model.GetConfig();
    if (kind == OpalMessage::SETUP)
    {
        ParseFields(self, SETUP_FIELDS);
        for (size_t dim = 0; dim < config.setup.mins.size(); ++dim)
        {
            ParseFields(self, 2);
            self.Compute(2 * m_costs.divide); // the width of a tile, and the step between tilings
            self.Write(NicMemory::CLS, 3 * m_width);
        }
    }
    else if (kind == OpalMessage::TILING)
    {
        for (const OpalSet& set : config.tiling)
        {
            ParseFields(self, 2 + set.dims.size());
        }
    }
    else if (kind == OpalMessage::POLICY)
    {
        const OpalPolicyBlock block = DecodePolicyBlock(payload, config.setup.sarsa.format).value();
        const auto values = CountTierValues(config.setup, config.tiling);
        const size_t tier =
            (block.offset >= values[0] ? 1 : 0) + (block.offset >= values[0] + values[1] ? 1 : 0);
        ParseFields(self, 1);
        self.Read(NicMemory::EMEM, block.values.size() * m_width);
        self.Write(OPAL_TIER_MEMORY[tier], block.values.size() * m_width);
    }
    else
    {
        ParseFields(self, 1); // a reward, or enough to see that the packet is malformed
    }
    return kind;
}

void
OpalFirmware::ReadConfig(NicContext& self, uint32_t fields)
{
    for (uint32_t field = 0; field < fields; ++field)
    {
        self.Read(NicMemory::CLS);
    }
}

void
OpalFirmware::CodeTile(NicContext& self, const OpalTask& task) const
{
    self.Compute(m_costs.tiling);
    ReadConfig(self, TILING_FIELDS);
    for (uint32_t dim = 0; dim < task.dims; ++dim)
    {
        ReadConfig(self, 1); // which dimension
        self.Read(NicMemory::EMEM);
        ReadConfig(self, 4); // its bounds, step and tile width
        self.Compute(m_costs.divide + m_costs.narrow);
        ReadConfig(self, 1); // the tiles, for the stride
        self.Compute(3 * m_costs.multiply);
    }
    ReadConfig(self, task.location > 0 ? 1 : 0); // where its tier begins, if not at 0
}

void
OpalFirmware::ReadTile(NicContext& self, const OpalTask& task) const
{
    self.Read(OPAL_TIER_MEMORY[task.location], m_model.GetConfig().setup.actions * m_width);
}

void
OpalFirmware::PrepareWeight(NicContext& self) const
{
    ReadConfig(self, 1); // the number of actions, for the loop
    self.Compute(m_costs.value);
}

void
OpalFirmware::UpdateWeight(NicContext& self, const OpalTask& task) const
{
    ReadConfig(self, UPDATE_FIELDS);
    self.Read(OPAL_TIER_MEMORY[task.location]);
    self.Compute(m_costs.update);
    self.Write(OPAL_TIER_MEMORY[task.location]);
}

uint32_t
OpalFirmware::GetStateBytes() const
{
    return m_model.GetConfig().setup.mins.size() * m_width;
}

void
OpalFirmware::CopyStateOut(NicContext& self) const
{
    AccessEmem(self, BUFFER_ACCESSES);
    self.Read(NicMemory::EMEM, GetStateBytes());
    // The copy is not aligned, so it reads each block of its destination too.
    self.Read(NicMemory::EMEM, GetStateBytes());
    self.Write(NicMemory::EMEM, GetStateBytes());
}

SarsaChoice
OpalFirmware::Act(NicContext& self,
                  const StateVector& state,
                  const std::vector<int32_t>& values,
                  OpalRecord& record)
{
    const SarsaChoice choice = m_model.Choose(state, values);
    const OpalSetup& setup = m_model.GetConfig().setup;
    self.Compute(m_costs.request);
    ReadConfig(self, setup.actions);
    // A random action is a draw modulo the number of actions.
    self.Compute((choice.explored ? m_costs.divide : 0) + (choice.decayed ? m_costs.decay : 0));
    if (setup.writeActions)
    {
        self.Write(NicMemory::EMEM);
        const AgentPayload action = EncodeAction({state, choice.action, 0}, setup.sarsa.format);
        m_agent.m_counters.outDrops += self.Put(m_agent.m_out, {action, record.tag}) ? 0 : 1;
    }
    const NicCycles now = self.Sync();
    record.kind = OpalMessage::STATE;
    record.action = choice.action;
    record.acted = m_profile.ToTime(now);
    record.answered = m_profile.ToTime(now + m_profile.ringRemote);
    return choice;
}

void
OpalFirmware::PrepareUpdate(NicContext& self) const
{
    AccessEmem(self, LOOKUP_ACCESSES);
    self.Compute(m_costs.learn);
}

} // namespace ns3::innet
