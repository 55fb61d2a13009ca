// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_TRANSPORT_H
#define ALLREDUCE_TRANSPORT_H

#include "ns3/net-frame.h"
#include "ns3/net-headers.h"

#include <array>
#include <memory>

namespace ns3
{
class NetDevice;
template <typename T>
class Ptr;
} // namespace ns3

namespace ns3::innet
{

/// The three ways in which workers reach the wire.
enum class TransportKind : uint8_t
{
    ETHERNET, ///< Raw frames, past the kernel.
    UDP,      ///< UDP over IPv4, past the kernel.
    SOCKET,   ///< UDP through ns-3's sockets and Internet stack.
};

constexpr uint16_t ALLREDUCE_ETHER_TYPE = 0x88b5; ///< IEEE 802's first local experimental type.
constexpr uint16_t ALLREDUCE_WORKER_PORT = 4000;  ///< A worker's UDP port.

/// @return The bytes of a frame that come before the payload.
constexpr uint32_t
HeaderBytes(TransportKind kind)
{
    return kind == TransportKind::ETHERNET ? ETHERNET_HEADER_BYTES : UDP_PAYLOAD_OFFSET;
}

/// Takes the payloads that a transport receives.
class PayloadReceiver
{
  public:
    virtual ~PayloadReceiver() = default;

    /**
     * @param payload The bytes after the transport's headers; padding may follow them.
     * @param source The sender's IPv4 address or, on raw Ethernet, its MAC address.
     * @param now When the host has processed it. Count from this, not from the simulator's clock.
     */
    virtual void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) = 0;

    /// Writes the payload that it has promised with @p token. @return When it did promise it.
    virtual Picoseconds KeepPromise([[maybe_unused]] uint16_t token,
                                    [[maybe_unused]] uint8_t* payload)
    {
        return 0;
    }
};

/// How a host takes part.
struct TransportSettings
{
    TransportKind kind = TransportKind::UDP; ///< The way to the wire.
    uint32_t ip = 0;                         ///< The host's address.
    uint32_t gateway = 0;                    ///< The address of its switch, which answers ARP.
    Picoseconds hostCost = 0;                ///< To receive a packet and send one: half for each.
    Picoseconds arpTimeout = MILLISECOND;    ///< The wait before ARP asks again.
    uint64_t gatewayMac = 0;                 ///< If it is known, UDP past the kernel needs no ARP.
};

/**
 * Carries the unreliable datagrams of all jobs on a host, which so share its processor. The second
 * byte of each payload is the number of its job.
 */
class AllReduceTransport
{
  public:
    virtual ~AllReduceTransport() = default;

    /// Hands the payloads of @p job to @p receiver; null discards them.
    void SetReceiver(uint8_t job, PayloadReceiver* receiver)
    {
        CallInPromises();
        m_receivers[job] = receiver;
    }

    /// Asks for the switch's MAC address now, so that the first payload need not wait for it.
    virtual void Resolve() = 0;

    /// @return False while it is known that ARP has had no answer.
    virtual bool IsResolved() const = 0;

    /// Sends a payload. The MAC address of @p destination matters only on raw Ethernet.
    virtual void Send(Frame payload, const UdpAddress& destination, Picoseconds now) = 0;

    /**
     * As Send, for @p bytes bytes that the receiver of @p job writes only when they are needed.
     * @return False if nothing was done, and the payload must be sent.
     */
    virtual bool Promise([[maybe_unused]] uint8_t job,
                         [[maybe_unused]] uint16_t token,
                         [[maybe_unused]] uint32_t bytes,
                         [[maybe_unused]] const UdpAddress& destination,
                         [[maybe_unused]] Picoseconds now)
    {
        return false;
    }

    /// Has all promised payloads written now.
    virtual void CallInPromises()
    {
    }

    /// @return What ReceivePayload gives as the source for a packet from @p address.
    uint64_t GetSourceOf(const UdpAddress& address) const
    {
        return m_settings.kind == TransportKind::ETHERNET ? address.mac : address.ip;
    }

  protected:
    /// @param settings Those of the host.
    explicit AllReduceTransport(const TransportSettings& settings)
        : m_settings(settings)
    {
    }

    /// Gives a payload to the receiver of its job.
    void Deliver(Frame payload, uint64_t source, Picoseconds now)
    {
        const uint8_t job = payload.Data()[1];
        if (payload.Size() >= 2 && m_receivers[job] != nullptr)
        {
            m_receivers[job]->ReceivePayload(std::move(payload), source, now);
        }
    }

    /// @return The receiver of @p job, or null.
    PayloadReceiver* GetReceiver(uint8_t job) const
    {
        return m_receivers[job];
    }

    TransportSettings m_settings; ///< Those of the host.

  private:
    std::array<PayloadReceiver*, 256> m_receivers{}; ///< By job.
};

/// Opens a transport past the kernel.
std::shared_ptr<AllReduceTransport> OpenBypassTransport(const Ptr<NetDevice>& device,
                                                        const TransportSettings& settings);

/// Opens one through sockets. The device's node needs ns-3's Internet stack first.
std::shared_ptr<AllReduceTransport> OpenSocketTransport(const Ptr<NetDevice>& device,
                                                        const TransportSettings& settings);

} // namespace ns3::innet

#endif // ALLREDUCE_TRANSPORT_H
