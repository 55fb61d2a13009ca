// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_RECEIVER_H
#define INNET_ROCE_RECEIVER_H

#include "roce-packet.h"
#include "roce-settings.h"

#include <map>
#include <vector>

namespace ns3::innet
{

class RoceNic;

/// The end of a reliable connection that takes messages in, and acknowledges them.
class RoceReceiver
{
  public:
    /// Made by RoceNic::AddReceiver, which has the parameters.
    RoceReceiver(RoceNic& nic, uint32_t port, const RocePath& path, const RoceSettings& settings);

    /// Called with the payload's length as each packet is taken, in order and once.
    std::function<void(uint32_t bytes, Picoseconds now)> onProgress;
    /// Called, in order, with the length of each whole message.
    std::function<void(uint64_t bytes, Picoseconds now)> onCompletion;
    /// Likewise, with the bytes that arrived. Only if this is set beforehand are they kept.
    std::function<void(std::vector<uint8_t> data, Picoseconds now)> onData;

  private:
    friend class RoceNic;

    /// A packet that came before its turn.
    struct Early
    {
        RocePacket packet; ///< its headers
        Frame frame;       ///< empty unless its bytes are wanted
    };

    /// Takes a data packet.
    void Receive(const RocePacket& packet, Frame frame, Picoseconds now);
    /// Takes packet @p number, which lies past a gap.
    void ReceiveEarly(int64_t number, const RocePacket& packet, Frame frame, Picoseconds now);
    /// Hands over the packet whose turn it is.
    void Deliver(const RocePacket& packet, const Frame& frame, Picoseconds now);
    /// Acknowledges all before the expected packet.
    void SendAck(Picoseconds now);
    /// Sends a CNP, unless the last was too recent.
    void Notify(Picoseconds now);

    RoceNic& m_nic;                   ///< the owner
    uint32_t m_port;                  ///< of the NIC
    RocePath m_path;                  ///< to the sender
    bool m_isSelective;               ///< whether packets past a gap are kept
    uint32_t m_cnpPriority;           ///< the class of CNPs
    Picoseconds m_cnpInterval;        ///< the least time between them
    Picoseconds m_nextCnp = 0;        ///< when the next may be sent
    int64_t m_expected = 0;           ///< the first packet that is missing
    int64_t m_lastEarly = INT64_MAX;  ///< the last one discarded at this gap
    std::map<int64_t, Early> m_early; ///< by number
    uint32_t m_messages = 0;          ///< that are whole
    uint64_t m_bytes = 0;             ///< of the message under way
    std::vector<uint8_t> m_data;      ///< likewise, for onData
    bool m_isOver = false;            ///< whether it has been closed
};

} // namespace ns3::innet

#endif // INNET_ROCE_RECEIVER_H
