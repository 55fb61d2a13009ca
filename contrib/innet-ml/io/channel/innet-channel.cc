// SPDX-License-Identifier: GPL-2.0-only

#include "innet-channel.h"

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace ns3::innet
{

Channel::Channel(int socket)
    : m_socket(socket)
{
    fcntl(socket, F_SETFD, FD_CLOEXEC);
}

Channel::~Channel()
{
    close(m_socket);
}

bool
Channel::Send(std::string_view message)
{
    const auto size = static_cast<uint32_t>(message.size());
    std::string bytes(reinterpret_cast<const char*>(&size), sizeof size);
    bytes += message;
    for (size_t done = 0; done < bytes.size();)
    {
        const ssize_t sent = send(m_socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
        {
            return false;
        }
        done += sent < 0 ? 0 : sent;
    }
    return true;
}

std::optional<std::string>
Channel::Receive()
{
    uint32_t size = 0;
    if (!Fill(sizeof size))
    {
        return std::nullopt;
    }
    std::memcpy(&size, m_received.data(), sizeof size);
    if (!Fill(sizeof size + size))
    {
        return std::nullopt;
    }
    std::string message = m_received.substr(sizeof size, size);
    m_received.erase(0, sizeof size + size);
    return message;
}

bool
Channel::Fill(size_t bytes)
{
    while (m_received.size() < bytes)
    {
        std::array<char, 16384> block;
        const ssize_t got = recv(m_socket, block.data(), block.size(), 0);
        if (got == 0 || (got < 0 && errno != EINTR))
        {
            return false;
        }
        m_received.append(block.data(), got < 0 ? 0 : got);
    }
    return true;
}

} // namespace ns3::innet
