// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_CHANNEL_H
#define INNET_NET_ETHERNET_CHANNEL_H

#include "ns3/channel.h"
#include "ns3/data-rate.h"
#include "ns3/net-frame.h"
#include "ns3/nstime.h"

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

    /// Draws faults from random stream @p stream. @return the number of streams used, 1
    int64_t AssignStreams(int64_t stream);

    std::size_t GetNDevices() const override;
    Ptr<NetDevice> GetDevice(std::size_t i) const override;

  protected:
    void DoDispose() override;

  private:
    friend class EthernetNetDevice;
    friend class EthernetPort;

    /// Tells both ports the present settings.
    void UpdatePorts();
    /// Lets the faults strike a frame that would reach @p port at @p now.
    void ApplyFaults(Frame frame, Picoseconds now, EthernetPort& port);
    /// Corrupts and delays one copy of a frame.
    void Deliver(Frame frame, Picoseconds now, EthernetPort& port);
    /// Flips a bit of @p frame or of its FCS. @return whether the FCS still matches
    bool FlipBit(Frame& frame);
    /// @return a number in (0, 1)
    double Draw();
    /// @return true with @p probability; there is no draw if that is zero
    bool Strikes(double probability);

    std::vector<Ptr<EthernetNetDevice>> m_devices; ///< at most two
    DataRate m_rate{1};                            ///< attribute
    Time m_delay;                                  ///< attribute
    Time m_hostDelay;                              ///< attribute
    Time m_jitter;                                 ///< attribute
    double m_loss = 0;                             ///< attribute
    double m_corrupt = 0;                          ///< attribute
    double m_duplicate = 0;                        ///< attribute
    bool m_checkFcs = true;                        ///< attribute
    int64_t m_stream = -1;                         ///< the random stream; -1 lets ns-3 choose
    Ptr<UniformRandomVariable> m_random;           ///< made at the first draw
};

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_CHANNEL_H
