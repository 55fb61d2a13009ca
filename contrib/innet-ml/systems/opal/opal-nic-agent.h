// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_NIC_AGENT_H
#define OPAL_NIC_AGENT_H

#include "opal-agent.h"

#include "ns3/nic-device.h"

namespace ns3::innet
{

class OpalFirmware;

/// @return the minions or contexts with which @p design fills the first spare island; at least 1
uint32_t CountIslandWorkers(const NicProfile& profile, OpalDesign design);

/**
 * OPaL on the first spare island of a SmartNIC, behind an IN and an OUT ring.
 * One NIC holds one agent, and keeps it alive.
 */
class OpalNicAgent : public OpalAgent
{
  public:
    /// @return the TypeId
    static TypeId GetTypeId();

    /// Load the firmware into @p nic. @throws FitError if its cores or memories are too few
    OpalNicAgent(Ptr<SmartNic> nic, const OpalBuild& build);
    ~OpalNicAgent() override;

    void Load(OpalConfig config) override;
    bool Submit(const AgentPayload& payload, uint64_t tag) override;
    void SetTimeline(Timeline* timeline) override;

    /// Leave actions in the OUT ring for TakeAction, as a P4 program needs, and call nobody.
    void HoldActions();

    /// @return the oldest action in the OUT ring, if there is one
    std::optional<AgentAction> TakeAction();

    /// @return the NIC that it runs on
    Ptr<SmartNic> GetNic() const;

  private:
    friend class OpalFirmware;

    /// @return the action that the firmware put into @p message
    AgentAction Unpack(const NicMessage& message) const;

    Ptr<SmartNic> m_nic;                      ///< Its home.
    NicRing& m_in;                            ///< States, rewards and control.
    NicRing& m_out;                           ///< Actions.
    std::shared_ptr<OpalFirmware> m_firmware; ///< CoOp or Ind.
};

} // namespace ns3::innet

#endif // OPAL_NIC_AGENT_H
