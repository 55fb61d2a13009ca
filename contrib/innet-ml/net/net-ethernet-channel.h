// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_CHANNEL_H
#define INNET_NET_ETHERNET_CHANNEL_H

#include "ns3/channel.h"
#include "ns3/data-rate.h"
#include "ns3/net-frame.h"
#include "ns3/nstime.h"

#include <array>
#include <vector>

namespace ns3
{
class UniformRandomVariable;
}

namespace ns3::innet
{

class EthernetNetDevice;
class EthernetPort;

/**
 * A full-duplex cable between two EthernetNetDevice, with seeded faults.
 *
 * Faults strike each crossing independently, in this order: loss, duplication, and then for each
 * copy corruption and jitter. Every setting may be changed during a run.
 */
class EthernetChannel : public Channel
{
  public:
    /// The limit of HostDelay, which lets a port keep it in 32 bits.
    static constexpr Picoseconds MOST_HOST_DELAY = 4 * MILLISECOND;

    /// @return the type: DataRate, Delay, HostDelay, Loss, Corrupt, Duplicate, Jitter and CheckFcs
    static TypeId GetTypeId();

    EthernetChannel();
    ~EthernetChannel() override;

    /// Plugs in one of the two devices, which is already on its node.
    void Attach(const Ptr<EthernetNetDevice>& device);

    void SetDataRate(DataRate rate);       ///< Sets the rate of each direction.
    void SetDelay(Time delay);             ///< Sets the propagation delay.
    void SetHostDelay(Time delay);         ///< Sets the delay, each way, of an end that is a host.
    void SetLoss(double probability);      ///< Sets the chance that a frame vanishes.
    void SetCorrupt(double probability);   ///< Sets the chance that one bit of a frame flips.
    void SetDuplicate(double probability); ///< Sets the chance that a frame arrives twice.
    void SetJitter(Time most);             ///< Sets the bound of a uniform extra delay.

    DataRate GetDataRate() const; ///< @return the rate of each direction
    Time GetDelay() const;        ///< @return the propagation delay
    Time GetHostDelay() const;    ///< @return the delay of an end that is a host
    double GetLoss() const;       ///< @return the chance that a frame vanishes
    double GetCorrupt() const;    ///< @return the chance that one bit of a frame flips
    double GetDuplicate() const;  ///< @return the chance that a frame arrives twice
    Time GetJitter() const;       ///< @return the bound of the extra delay
    bool HasFaults() const;       ///< @return whether any fault can strike

    /// Draws each direction's faults from a stream, from @p stream on. @return how many it used, 2
    int64_t AssignStreams(int64_t stream);

    /// @return the place in the EventOrder of the frames that device @p end sends
    uint32_t GetRank(uint32_t end) const;
    /// Leaves device @p farEnd to another process: here, the frames that reach it vanish.
    void Cut(uint32_t farEnd);
    /// Takes a frame that the other process has sent, at the time of its arrival.
    void ReceiveFromAfar(Frame frame);

    std::size_t GetNDevices() const override;
    Ptr<NetDevice> GetDevice(std::size_t i) const override;

  protected:
    void DoDispose() override;

  private:
    friend class EthernetNetDevice;
    friend class EthernetPort;

    static constexpr uint32_t NO_END = 2; ///< as m_farEnd

    /// @return the index of the device that has @p port
    uint32_t FindEnd(const EthernetPort& port) const;
    /// Tells both ports the present settings.
    void UpdatePorts();
    /// Lets the faults strike a frame that would reach @p port at @p now.
    void ApplyFaults(Frame frame, Picoseconds now, EthernetPort& port);
    /// Corrupts and delays one copy of a frame.
    void Deliver(Frame frame, Picoseconds now, EthernetPort& port);
    /// Flips a bit of @p frame or of its FCS. @return whether the FCS still matches
    bool FlipBit(Frame& frame, const EthernetPort& port);
    /// @return a number in (0, 1), for a frame on its way to @p port
    double Draw(const EthernetPort& port);
    /// @return true with @p probability; there is no draw if that is zero
    bool Strikes(double probability, const EthernetPort& port);

    std::vector<Ptr<EthernetNetDevice>> m_devices; ///< at most two
    DataRate m_rate{1};                            ///< attribute
    Time m_delay;                                  ///< attribute
    Time m_hostDelay;                              ///< attribute
    Time m_jitter;                                 ///< attribute
    double m_loss = 0;                             ///< attribute
    double m_corrupt = 0;                          ///< attribute
    double m_duplicate = 0;                        ///< attribute
    bool m_checkFcs = true;                        ///< attribute
    int64_t m_stream = -1;                         ///< the first stream; -1 lets ns-3 choose
    uint32_t m_farEnd = NO_END;                    ///< the device that another process has
    /// By the end that sends; each is made at its first draw.
    std::array<Ptr<UniformRandomVariable>, 2> m_random;
};

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_CHANNEL_H
