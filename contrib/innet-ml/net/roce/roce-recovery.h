// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_RECOVERY_H
#define INNET_ROCE_RECOVERY_H

#include "roce-packet.h"
#include "roce-settings.h"

namespace ns3::innet
{

/// Chooses which packet a sender sends next, from its acknowledgements. Packets count from 0 and
/// never wrap. It knows no simulator.
class LossRecovery
{
  public:
    /// What an acknowledgement has told.
    struct News
    {
        bool isProgress = false;              ///< whether it named a packet for the first time
        bool isLoss = false;                  ///< whether something must be sent again
        std::optional<Picoseconds> roundTrip; ///< if it timed one
    };

    /// @return the recovery that @p settings ask for, on a path whose idle @p roundTrip is known
    static std::unique_ptr<LossRecovery> Make(const RoceSettings& settings, Picoseconds roundTrip);

    virtual ~LossRecovery() = default;

    /// @return the packet to send, below @p end, if the window has room for one
    virtual std::optional<int64_t> Choose(int64_t end) = 0;
    /// Notes that the chosen @p packet leaves. @return whether it must ask for an acknowledgement
    virtual bool NoteSent(int64_t packet, bool endsMessage, Picoseconds now) = 0;
    /// Takes an ACK or a NAK.
    virtual News NoteAck(const RoceHeaders& ack, Picoseconds now) = 0;
    /// Takes all that is in flight as lost.
    virtual void NoteTimeout(Picoseconds now) = 0;
    /// @return whether an acknowledgement is owed
    virtual bool IsWaiting() const = 0;

    /// @return the first packet that is not known to have arrived
    int64_t GetAcked() const
    {
        return m_acked;
    }

    /// @return the first packet that has never been sent
    int64_t GetSent() const
    {
        return m_sent;
    }

    /// @return the longest round trip so far
    Picoseconds GetLongestTrip() const
    {
        return m_longestTrip;
    }

  protected:
    int64_t m_acked = 0;           ///< see GetAcked()
    int64_t m_sent = 0;            ///< see GetSent()
    Picoseconds m_longestTrip = 0; ///< see GetLongestTrip()
};

} // namespace ns3::innet

#endif // INNET_ROCE_RECOVERY_H
