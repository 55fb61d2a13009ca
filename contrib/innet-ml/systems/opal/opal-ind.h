// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_IND_H
#define OPAL_IND_H

#include "opal-firmware.h"

namespace ns3::innet
{

/**
 * Ind: each context serves whole requests. Inference holds the policy's read lock; updates and
 * reconfiguration hold its write lock.
 */
class OpalInd : public OpalFirmware
{
  public:
    /// Spawn the contexts, filling one core after another.
    explicit OpalInd(OpalNicAgent& agent);

  private:
    void ServeState(NicContext& self, const AgentPayload& payload, OpalRecord& record) override;
    OpalMessage ServeControl(NicContext& self, const AgentPayload& payload) override;

    /// List the tiles that a state hits, and sum their weights.
    void Infer(NicContext& self) const;

    /// Store the step and apply the update. @return whether there was one
    bool Learn(NicContext& self, const StateVector& state, const SarsaChoice& choice);

    NicLock m_lock{NicMemory::CLS}; ///< Guards configuration and policy.
};

} // namespace ns3::innet

#endif // OPAL_IND_H
