// SPDX-License-Identifier: GPL-2.0-only

#ifndef SHARP_WORKER_H
#define SHARP_WORKER_H

#include "ns3/allreduce-slot-worker.h"

namespace ns3::innet
{

/// A leaf of a SHARP tree. It sends its values as they are, to the node in its switch.
class SharpWorker : public SlotWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

    /// @param address The IPv4 address that the switches answer to.
    explicit SharpWorker(uint32_t address);

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) override;

  private:
    void SendRound(const SlotRound& round,
                   const uint32_t* words,
                   bool again,
                   Picoseconds now) override;

    uint32_t m_address; ///< Where packets go.
};

} // namespace ns3::innet

#endif // SHARP_WORKER_H
