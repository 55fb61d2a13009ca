// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_SENDER_H
#define INNET_ROCE_SENDER_H

#include "roce-recovery.h"

#include <deque>
#include <vector>

namespace ns3::innet
{

class RoceNic;

/// The end of a reliable connection that sends messages, which arrive whole and in order.
class RoceSender
{
  public:
    static constexpr uint64_t MOST_MESSAGE_BYTES = uint64_t{1} << 31; ///< as in InfiniBand

    /// Made by RoceNic::AddSender, which has the parameters.
    RoceSender(RoceNic& nic,
               uint32_t port,
               const RocePath& path,
               const RoceSettings& settings,
               Picoseconds roundTrip);

    /// Sends a message of @p bytes zeros, which take no memory, from @p readyAt on.
    void Send(uint64_t bytes, Picoseconds readyAt);
    /// Sends @p data from @p readyAt on.
    void Send(std::vector<uint8_t> data, Picoseconds readyAt);

    /// Called, in order, when a message has been acknowledged.
    std::function<void(Picoseconds now)> onCompletion;
    /// Called if the retries run out. Nothing more is sent.
    std::function<void(Picoseconds now)> onFailure;

  private:
    friend class RoceNic;

    /// A message that is not yet acknowledged.
    struct Message
    {
        int64_t end;               ///< one past its last packet
        uint64_t bytes;            ///< its length
        Picoseconds readyAt;       ///< when it may begin
        std::vector<uint8_t> data; ///< empty for zeros
    };

    /// Adds what a packet or its acknowledgement touches to the Footprint.
    void NoteFootprint() const;
    /// Queues a message.
    void Post(uint64_t bytes, std::vector<uint8_t> data, Picoseconds readyAt);
    /// @return the packets of a message of @p bytes
    int64_t CountPackets(uint64_t bytes) const;
    /// @return the message that holds @p packet
    const Message& FindMessage(int64_t packet) const;
    /// @return when the next packet may leave, if there is one
    std::optional<Picoseconds> GetDue();
    /// @return that packet, which leaves at @p now
    Frame TakePacket(Picoseconds now);
    /// Takes an acknowledgement or a CNP.
    void Receive(const RoceHeaders& headers, Picoseconds now);
    /// @return when the timer expires, if it runs
    std::optional<Picoseconds> GetDeadline() const;
    /// Acts on its expiry.
    void Expire(Picoseconds now);
    /// Gives up.
    void Fail(Picoseconds now);

    RoceNic& m_nic;                               ///< the owner
    uint32_t m_port;                              ///< of the NIC
    RocePath m_path;                              ///< to the receiver
    RoceSettings m_settings;                      ///< how it behaves
    double m_lineRate;                            ///< of the port
    std::unique_ptr<LossRecovery> m_recovery;     ///< which packet is next
    std::shared_ptr<CongestionControl> m_control; ///< how soon; or null
    std::deque<Message> m_messages;               ///< oldest first
    int64_t m_end = 0;                            ///< one past the last packet of all
    Picoseconds m_pacedUntil = 0;                 ///< when the rate lets the next leave
    Picoseconds m_waitingSince = 0;               ///< the start of the timer
    uint32_t m_timeouts = 0;                      ///< since the last progress
    uint32_t m_rewinds = 0;                       ///< likewise, after NAKs
    uint32_t m_turns = 0;             ///< that it has at its port, outdated ones included
    Picoseconds m_turnAt = INT64_MAX; ///< the one that counts, if any
    uint64_t m_luck;       ///< its top bits stretch the timeout, so that senders fall out of step
    bool m_isOver = false; ///< whether it has failed or been closed
};

} // namespace ns3::innet

#endif // INNET_ROCE_SENDER_H
