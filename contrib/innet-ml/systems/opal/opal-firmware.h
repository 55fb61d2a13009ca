// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_FIRMWARE_H
#define OPAL_FIRMWARE_H

#include "opal-nic-agent.h"

namespace ns3::innet
{

/**
 * What CoOp and Ind have in common: the routines that both are made of, each as the accesses and
 * the instructions that it takes. Configuration lives in CLS and is read again field by field;
 * a state stays in its EMEM buffer. Every cost comes from the NIC's profile.
 */
class OpalFirmware
{
  public:
    /// Firmware for @p agent. The derived class spawns the contexts.
    explicit OpalFirmware(OpalNicAgent& agent);
    virtual ~OpalFirmware() = default;
    OpalFirmware(const OpalFirmware&) = delete;
    OpalFirmware& operator=(const OpalFirmware&) = delete;

    /// Follow a change of setup or tiling.
    virtual void Reconfigure()
    {
    }

  protected:
    /// Take payloads from the IN ring and serve them, for ever.
    void Serve(NicContext& self);

    /// Answer, and learn from, the state that @p payload should hold. Fills in @p record.
    virtual void ServeState(NicContext& self, const AgentPayload& payload, OpalRecord& record) = 0;

    /// Act on any other @p payload. @return what it was
    virtual OpalMessage ServeControl(NicContext& self, const AgentPayload& payload);

    /// Read @p fields of the configuration.
    static void ReadConfig(NicContext& self, uint32_t fields);

    /// Find the tile that the state hits in @p task.
    void CodeTile(NicContext& self, const OpalTask& task) const;

    /// Fetch the weights of that tile.
    void ReadTile(NicContext& self, const OpalTask& task) const;

    /// Get one weight ready to be added to its action's sum.
    void PrepareWeight(NicContext& self) const;

    /// Change one weight of the tile.
    void UpdateWeight(NicContext& self, const OpalTask& task) const;

    /// Take a buffer of the OUT ring, and copy the state into it.
    void CopyStateOut(NicContext& self) const;

    /// Choose from @p values, let epsilon decay, and send the action. Fills in @p record.
    SarsaChoice Act(NicContext& self,
                    const StateVector& state,
                    const std::vector<int32_t>& values,
                    OpalRecord& record);

    /// Look up the trace and the reward, and work out the update.
    void PrepareUpdate(NicContext& self) const;

    /// @return the bytes of a state
    uint32_t GetStateBytes() const;

    SmartNic& m_nic;             ///< Where it runs.
    const NicProfile& m_profile; ///< That NIC's.
    OpalModel& m_model;          ///< The agent's memory.

  private:
    /// Cycles on the core, from the profile.
    struct Costs
    {
        uint32_t multiply; ///< Of 32 bits.
        uint32_t divide;   ///< By a variable.
        uint32_t narrow;   ///< Extra for a coordinate; 0 at 32 bits.
        uint32_t request;  ///< For each state.
        uint32_t tiling;   ///< For each task.
        uint32_t value;    ///< For each weight that is summed.
        uint32_t learn;    ///< For each state, when online.
        uint32_t update;   ///< For each weight that is changed.
        uint32_t decay;    ///< For each state, while epsilon is above 0.
        uint32_t field;    ///< For each field of a control packet.
    };

    /// Move @p fields from a control packet into the configuration.
    void ParseFields(NicContext& self, size_t fields) const;

    OpalNicAgent& m_agent; ///< Its rings and counters.
    Costs m_costs;         ///< What its instructions take.
    uint32_t m_width;      ///< Bytes in a value.
};

} // namespace ns3::innet

#endif // OPAL_FIRMWARE_H
