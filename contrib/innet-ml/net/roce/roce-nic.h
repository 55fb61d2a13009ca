// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_NIC_H
#define INNET_ROCE_NIC_H

#include "roce-receiver.h"
#include "roce-sender.h"

#include "ns3/event-impl.h"
#include "ns3/net-port.h"
#include "ns3/ptr.h"

#include <map>
#include <set>

namespace ns3::innet
{

/**
 * The RoCEv2 side of a host: its queue pairs, on one port or several. A port takes a packet only
 * when its link is free and the class is not paused, and the senders of a class take turns as
 * their rates allow. Other traffic may share the ports.
 *
 * Scripts get their connections from RoceNetwork. The NIC must outlive the simulation.
 */
class RoceNic : private FrameReceiver
{
  public:
    /// @param ip the host's address
    explicit RoceNic(uint32_t ip);
    ~RoceNic() override;
    RoceNic(const RoceNic&) = delete;
    RoceNic& operator=(const RoceNic&) = delete;

    /// Sends and receives on @p device, an EthernetNetDevice. @return the port's index, from 0
    uint32_t AddPort(const Ptr<NetDevice>& device);
    /// @return the rate of @p port, in bits a second
    uint64_t GetRate(uint32_t port) const;

    /// Keeps TakeNumber() from @p number, which packets from elsewhere name.
    void Avoid(uint32_t number);
    /// @return a queue pair number that is not in use
    uint32_t TakeNumber();
    /**
     * Opens the sending end of a connection.
     * @param number from TakeNumber()
     * @param port by which it sends
     * @param path to the other end
     * @param settings how it behaves; throws InputError if it cannot
     * @param roundTrip of a full packet and its acknowledgement, on the idle path
     * @return the end, which lasts until Close()
     */
    RoceSender& AddSender(uint32_t number,
                          uint32_t port,
                          const RocePath& path,
                          const RoceSettings& settings,
                          Picoseconds roundTrip);
    /// Likewise, the receiving end.
    RoceReceiver& AddReceiver(uint32_t number,
                              uint32_t port,
                              const RocePath& path,
                              const RoceSettings& settings);
    /// Ends queue pair @p number, if it is open; its own callbacks may. Later packets are ignored.
    void Close(uint32_t number);

    /// Called for data to a queue pair that is not open, with its number. It may open it.
    std::function<void(uint32_t number)> onUnknown;

    /// @return what the NIC has done
    const RoceCounters& GetCounters() const;

  private:
    friend class RoceReceiver;
    friend class RoceSender;
    class Port;

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;
    /// Queues an acknowledgement or a CNP.
    void Send(uint32_t port, Frame frame, Picoseconds now);
    /// Lets @p sender compete for its port from @p now on, if it has a packet.
    void Offer(RoceSender& sender, Picoseconds now);
    /// Sees to it that the timer of @p sender is looked at in time.
    void Watch(const RoceSender& sender, Picoseconds now);
    /// Acts on the timers that have expired by @p now.
    void CheckTimers(Picoseconds now);
    /// Frees the ends that have been closed. None of their calls may be under way.
    void FreeClosed();

    uint32_t m_node = 0;                                           ///< the host's id
    uint32_t m_ip;                                                 ///< the host's address
    std::vector<std::unique_ptr<Port>> m_ports;                    ///< by index
    std::map<uint32_t, std::unique_ptr<RoceSender>> m_senders;     ///< by number
    std::map<uint32_t, std::unique_ptr<RoceReceiver>> m_receivers; ///< by number
    std::set<uint32_t> m_avoided;                                  ///< numbers
    std::vector<uint32_t> m_closed;                                ///< but not yet freed
    uint32_t m_lastNumber = 0;                                     ///< that was taken
    Picoseconds m_checkAt = INT64_MAX;                             ///< when m_check is due
    Ptr<EventImpl> m_check;                                        ///< calls CheckTimers()
    RoceCounters m_counters;                                       ///< what it has done
};

} // namespace ns3::innet

#endif // INNET_ROCE_NIC_H
