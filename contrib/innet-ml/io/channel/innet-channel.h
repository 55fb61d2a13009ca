// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CHANNEL_H
#define INNET_CHANNEL_H

#include <optional>
#include <string>
#include <string_view>

namespace ns3::innet
{

/**
 * Whole messages to and from a parent or a child, over one end of a socket pair. It has no name and
 * no port, and each side sees the other's end at once. A message is its length, in four bytes of
 * the machine's order, and then its bytes.
 */
class Channel
{
  public:
    /// Takes over @p socket, which programs started later do not get.
    explicit Channel(int socket);
    ~Channel();
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    /// @return false if the other side is gone
    bool Send(std::string_view message);

    /// Waits for a message. @return none if the other side is gone
    std::optional<std::string> Receive();

  private:
    /// Reads until m_received has @p bytes. @return false if they will never come
    bool Fill(size_t bytes);

    int m_socket;           ///< Our end.
    std::string m_received; ///< Not handed out yet.
};

} // namespace ns3::innet

#endif // INNET_CHANNEL_H
