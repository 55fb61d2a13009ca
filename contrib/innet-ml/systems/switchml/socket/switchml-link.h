// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_LINK_H
#define SWITCHML_LINK_H

#include "switchml-options.h"

#include <array>
#include <random>
#include <sys/socket.h>
#include <vector>

namespace ns3::innet
{

/// A Linux socket to the switch, with one system call for each batch of packets.
class SwitchMlLink
{
  public:
    /// A payload.
    using Packet = std::vector<uint8_t>;

    /// Opens the socket. @throws std::runtime_error, which names the option at fault
    SwitchMlLink(const SwitchMlDesign& design, const SwitchMlSocketOptions& options);
    ~SwitchMlLink();
    SwitchMlLink(const SwitchMlLink&) = delete;
    SwitchMlLink& operator=(const SwitchMlLink&) = delete;

    /// @return Room for the next payload to send. It leaves when its batch is full, or at Exchange.
    uint8_t* Add();

    /// Sends what was added, and waits up to @p wait. @return How many payloads have come.
    std::size_t Exchange(Picoseconds wait);

    /// @return One of those, which stays until the next Exchange.
    const Packet& GetReceived(std::size_t index) const;

    /// @return What the system last reported of the way to the switch; empty if nothing.
    const std::string& GetLastError() const;

  private:
    static constexpr std::size_t BATCH = 64; ///< Packets in one system call.

    /// The packets of one direction.
    struct Batch
    {
        std::array<Packet, BATCH> packets; ///< All of one size.
        std::size_t count = 0;             ///< That are in use.
        std::vector<Packet> held;          ///< To reorder them.
    };

    void OpenUdp(const SwitchMlDesign& design, const SwitchMlSocketOptions& options);
    void OpenEthernet(const SwitchMlDesign& design, const std::string& interface);
    void Flush();
    void Receive();

    /// Drops and holds back packets, as the options ask.
    void Disturb(Batch& batch);

    int m_socket = -1;           ///< Connected, for UDP.
    sockaddr_storage m_switch{}; ///< For raw frames.
    socklen_t m_switchBytes = 0; ///< Its length; 0 for UDP.
    Batch m_out;                 ///< To send.
    Batch m_in;                  ///< Received.
    double m_loss;               ///< To inject.
    double m_reorder;            ///< To inject.
    std::mt19937 m_random;       ///< For those.
    std::string m_lastError;     ///< For the message of a stall.
};

} // namespace ns3::innet

#endif // SWITCHML_LINK_H
