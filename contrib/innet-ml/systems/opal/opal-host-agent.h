// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_HOST_AGENT_H
#define OPAL_HOST_AGENT_H

#include "opal-agent.h"

#include "ns3/host-cpu.h"

namespace ns3::innet
{

/**
 * The same agent on the server behind the NIC: the paper's comparison.
 *
 * A payload crosses PCIe, and for a virtual network function its framework too, and waits in a
 * bounded queue for one of OpalBuild::workers processes. They share one policy, so while the
 * agent learns, they serve one request at a time. Values are in fixed point, as on the NIC.
 */
class OpalHostAgent : public OpalAgent
{
  public:
    /// @return the TypeId
    static TypeId GetTypeId();

    /// Run on @p cpu; as a virtual network function if @p vnf.
    OpalHostAgent(Ptr<HostCpu> cpu, const OpalBuild& build, bool vnf = false);

    bool Submit(const AgentPayload& payload, uint64_t tag) override;
    void SetTimeline(Timeline* timeline) override;
    int64_t AssignStreams(int64_t stream) override;

  private:
    /// A payload that has been accepted.
    struct Request
    {
        AgentPayload payload; ///< As it came.
        OpalRecord record;    ///< Filled in on the way.
    };

    /// What a piece of work costs.
    struct Cycles
    {
        /// Reads the profile's @p key, and its optional KEY_fixed.
        Cycles(const HostProfile& profile, const std::string& key);

        double each;  ///< For each task.
        double fixed; ///< Once.
    };

    /// @return the cycles of @p work for the present policy
    double Charge(const Cycles& work) const;

    /// @return when a payload of @p bytes that is sent now over @p link arrives
    Picoseconds Carry(PcieLink& link, size_t bytes) const;

    /// Give waiting requests to idle processes, as far as the policy's lock allows.
    void Dispatch();

    /// Serve @p request in @p process.
    void Serve(uint32_t process, Request request);

    /// Send the action for @p state back, and go on to the update.
    void Answer(uint32_t process, OpalRecord record, StateVector state);

    /// Free @p process, which has finished the request of @p record.
    void Complete(uint32_t process, OpalRecord record);

    Ptr<HostCpu> m_cpu;             ///< Where it runs.
    PcieLink m_up;                  ///< NIC to host.
    PcieLink m_down;                ///< Host to NIC.
    Picoseconds m_framework;        ///< What a vNF adds each way.
    Cycles m_infer;                 ///< Of a decision.
    Cycles m_update;                ///< Of an update.
    std::deque<Request> m_queue;    ///< Arrived, and not yet taken by a process.
    uint32_t m_waiting{0};          ///< Those, and the ones on their way.
    std::vector<uint32_t> m_idle;   ///< Processes; the last is used next.
    Timeline* m_timeline{nullptr};  ///< Not owned.
    std::vector<uint32_t> m_tracks; ///< In it, by process.
};

} // namespace ns3::innet

#endif // OPAL_HOST_AGENT_H
