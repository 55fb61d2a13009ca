// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_WORKER_H
#define SWITCHML_WORKER_H

#include "switchml-protocol.h"

#include "ns3/allreduce-worker.h"

#include <functional>
#include <string>

namespace ns3::innet
{

/// A simulated SwitchML worker: SwitchMlProtocol on a simulated host.
class SwitchMlWorker : public AllReduceWorker
{
  public:
    /// Says whose packets the switches lack for a slot and round; for the message of a stall.
    using Diagnosis = std::function<std::string(uint16_t slot, uint32_t round)>;

    /// @return The type.
    static TypeId GetTypeId();

    /// Sets where packets go, and the first of the switch's slots that belong to this job.
    void SetSwitch(const UdpAddress& address, uint16_t firstSlot, Diagnosis diagnosis = {});

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) override;
    Picoseconds KeepPromise(uint16_t token, uint8_t* payload) override;

  protected:
    void Begin(Picoseconds now) override;
    void Wake(Picoseconds now) override;
    bool CanWait() const override;
    void Resume(Picoseconds now) override;

  private:
    friend class SwitchMlProtocol<SwitchMlWorker>;

    void NoteSent(int64_t chunk, bool again, Picoseconds now);
    uint8_t* StartPacket(uint32_t bytes);
    void SendPacket(Picoseconds now);
    bool Promise(uint32_t slot, uint32_t bytes, Picoseconds now);
    void CallInPromises();
    void NoteResult(Picoseconds sent, Picoseconds now);
    void GiveUp(const SwitchMlStall& stall);

    SwitchMlProtocol<SwitchMlWorker> m_protocol; ///< The real worker's too.
    Frame m_payload; ///< The result that is being taken, and then the packet that is being made.
    UdpAddress m_switch;      ///< Where packets go.
    uint16_t m_firstSlot = 0; ///< On the switch.
    uint8_t m_number = 0;     ///< Of the job.
    Diagnosis m_diagnosis;    ///< May be empty.
};

} // namespace ns3::innet

#endif // SWITCHML_WORKER_H
