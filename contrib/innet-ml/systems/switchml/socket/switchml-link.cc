// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-link.h"

#include "ns3/switchml-wire.h"

#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr uint32_t FIRST_LOOPBACK_WORKER = 0x7f000101; ///< 127.0.1.1
constexpr int SOCKET_BUFFER_BYTES = 8 << 20;           ///< The system cuts it to its own limit.

int
RequireCall(int result, const std::string& what)
{
    if (result < 0)
    {
        throw std::system_error(errno, std::generic_category(), what);
    }
    return result;
}

sockaddr_in
MakeAddress(const std::string& option, const std::string& ip, uint32_t port)
{
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<uint16_t>(port));
    if (inet_pton(AF_INET, ip.c_str(), &address.sin_addr) != 1)
    {
        throw std::invalid_argument(option + "=" + ip + ": expected an IPv4 address");
    }
    return address;
}

/// The headers that sendmmsg and recvmmsg take for a batch.
template <std::size_t SIZE>
struct Messages
{
    explicit Messages(std::array<SwitchMlLink::Packet, SIZE>& packets)
    {
        for (std::size_t i = 0; i < SIZE; ++i)
        {
            pieces[i] = {packets[i].data(), packets[i].size()};
            headers[i].msg_hdr.msg_iov = &pieces[i];
            headers[i].msg_hdr.msg_iovlen = 1;
        }
    }

    std::array<iovec, SIZE> pieces{};
    std::array<mmsghdr, SIZE> headers{};
};

} // namespace

SwitchMlLink::SwitchMlLink(const SwitchMlDesign& design, const SwitchMlSocketOptions& options)
    : m_loss(options.loss),
      m_reorder(options.reorder),
      m_random(options.job << 16 | options.rank)
{
    m_out.packets.fill(Packet(SWITCHML_HEADER_BYTES + ELEMENT_BYTES * design.chunk));
    m_in.packets = m_out.packets;
    try
    {
        options.interface.empty() ? OpenUdp(design, options)
                                  : OpenEthernet(design, options.interface);
    }
    catch (...)
    {
        close(m_socket);
        throw;
    }
    for (const int buffer : {SO_RCVBUF, SO_SNDBUF})
    {
        setsockopt(m_socket, SOL_SOCKET, buffer, &SOCKET_BUFFER_BYTES, sizeof SOCKET_BUFFER_BYTES);
    }
}

SwitchMlLink::~SwitchMlLink()
{
    close(m_socket);
}

void
SwitchMlLink::OpenUdp(const SwitchMlDesign& design, const SwitchMlSocketOptions& options)
{
    const uint32_t switchPort = options.switchPort == 0 ? SWITCHML_UDP_PORT : options.switchPort;
    const sockaddr_in remote = MakeAddress("switch", options.switchIp, switchPort);
    // The switch sends a result to every worker at the port from which the last value came.
    const uint32_t port = options.port.value_or(design.workerPort + options.job);
    sockaddr_in local = MakeAddress("bind", options.bind.empty() ? "0.0.0.0" : options.bind, port);
    if (options.bind.empty() && ntohl(remote.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET)
    {
        local.sin_addr.s_addr = htonl(FIRST_LOOPBACK_WORKER + options.rank);
    }
    m_socket = RequireCall(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "opening a UDP socket");
    RequireCall(bind(m_socket, reinterpret_cast<const sockaddr*>(&local), sizeof local),
                "bind=" + options.bind + " port=" + std::to_string(port));
    // From here on, only the switch's datagrams come in.
    RequireCall(connect(m_socket, reinterpret_cast<const sockaddr*>(&remote), sizeof remote),
                "switch=" + options.switchIp);
}

void
SwitchMlLink::OpenEthernet(const SwitchMlDesign& design, const std::string& interface)
{
    const std::string option = "interface=" + interface;
    sockaddr_ll address{};
    address.sll_family = AF_PACKET;
    address.sll_protocol = htons(design.etherType);
    address.sll_ifindex = static_cast<int>(if_nametoindex(interface.c_str()));
    RequireCall(address.sll_ifindex - 1, option);
    address.sll_halen = 6;
    StoreBe48(address.sll_addr, design.switchMac);
    m_socket = RequireCall(socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                           option + ": raw frames need CAP_NET_RAW");
    RequireCall(bind(m_socket, reinterpret_cast<const sockaddr*>(&address), sizeof address),
                option);
    std::memcpy(&m_switch, &address, sizeof address);
    m_switchBytes = sizeof address;
}

uint8_t*
SwitchMlLink::Add()
{
    if (m_out.count == BATCH)
    {
        Flush();
    }
    return m_out.packets[m_out.count++].data();
}

void
SwitchMlLink::Disturb(Batch& batch)
{
    if (m_loss == 0 && m_reorder == 0)
    {
        return;
    }
    const auto happens = [this](double share) {
        return std::bernoulli_distribution(share)(m_random);
    };
    std::vector<Packet> late = std::exchange(batch.held, {});
    std::size_t kept = 0;
    for (std::size_t i = 0; i < batch.count; ++i)
    {
        if (happens(m_loss))
        {
            continue;
        }
        if (happens(m_reorder))
        {
            batch.held.push_back(batch.packets[i]);
            continue;
        }
        batch.packets[kept++].swap(batch.packets[i]);
    }
    for (Packet& packet : late)
    {
        (kept < BATCH ? batch.packets[kept++] : batch.held.emplace_back()) = std::move(packet);
    }
    batch.count = kept;
}

void
SwitchMlLink::Flush()
{
    Disturb(m_out);
    Messages messages(m_out.packets);
    for (mmsghdr& message : messages.headers)
    {
        message.msg_hdr.msg_name = m_switchBytes == 0 ? nullptr : &m_switch;
        message.msg_hdr.msg_namelen = m_switchBytes;
    }
    for (std::size_t next = 0; next < m_out.count;)
    {
        const int sent = sendmmsg(m_socket, &messages.headers[next], m_out.count - next, 0);
        if (sent < 0)
        {
            m_lastError = std::generic_category().message(errno);
        }
        // A packet that the system refuses is a lost one, which the protocol sends again.
        next += std::max(sent, 1);
    }
    m_out.count = 0;
}

void
SwitchMlLink::Receive()
{
    Messages messages(m_in.packets);
    const int count = recvmmsg(m_socket, messages.headers.data(), BATCH, MSG_DONTWAIT, nullptr);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
    {
        m_lastError = std::generic_category().message(errno);
    }
    m_in.count = 0;
    for (int i = 0; i < count; ++i)
    {
        if (messages.headers[i].msg_len == m_in.packets[i].size())
        {
            m_in.packets[m_in.count++].swap(m_in.packets[i]);
        }
    }
    Disturb(m_in);
}

std::size_t
SwitchMlLink::Exchange(Picoseconds wait)
{
    Flush();
    Receive();
    if (m_in.count == 0 && wait > 0)
    {
        pollfd readable{m_socket, POLLIN, 0};
        const timespec limit{wait / SECOND, wait % SECOND / NANOSECOND};
        ppoll(&readable, 1, &limit, nullptr);
        Receive();
    }
    return m_in.count;
}

const SwitchMlLink::Packet&
SwitchMlLink::GetReceived(std::size_t index) const
{
    return m_in.packets[index];
}

const std::string&
SwitchMlLink::GetLastError() const
{
    return m_lastError;
}

} // namespace ns3::innet
