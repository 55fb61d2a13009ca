// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_COOP_H
#define OPAL_COOP_H

#include "opal-firmware.h"

namespace ns3::innet
{

/**
 * CoOp: the paper's ParSa. A controller signals each request to the minions, which run their
 * share of the tilings, add into shared accumulators and acknowledge, all without a lock.
 */
class OpalCoop : public OpalFirmware
{
  public:
    /// Spawn the controller and the minions.
    explicit OpalCoop(OpalNicAgent& agent);

    void Reconfigure() override;

  private:
    void ServeState(NicContext& self, const AgentPayload& payload, OpalRecord& record) override;
    OpalMessage ServeControl(NicContext& self, const AgentPayload& payload) override;

    /// The life of minion number @p minion.
    void RunMinion(NicContext& self, uint32_t minion);

    /// Set the minions to work on m_state, or on m_update if there is one.
    void Scatter(NicContext& self);

    /// Pass the signal on from the first context of a core: to the next core, then to its peers.
    void Relay(NicContext& self);

    /// Wait until every minion has acknowledged.
    void Gather(NicContext& self);

    /// Store the step, and have the minions apply the update. @return whether there was one
    bool Learn(NicContext& self, const SarsaChoice& choice);

    std::vector<NicContext*> m_contexts;           ///< The controller, then the minions.
    std::vector<std::vector<uint32_t>> m_schedule; ///< The tasks of each minion in use.
    StateVector m_state;                           ///< Of the request under way.
    const SarsaUpdate* m_update{nullptr};          ///< Null during inference.
    std::vector<NicWord> m_sums;                   ///< By action.
    NicWord m_acknowledged;                        ///< Minions that have finished.
    uint32_t m_pollPause;                          ///< Cycles between reads of that.
};

} // namespace ns3::innet

#endif // OPAL_COOP_H
