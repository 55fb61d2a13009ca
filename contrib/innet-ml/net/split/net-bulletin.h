// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_BULLETIN_H
#define INNET_NET_BULLETIN_H

#include "ns3/innet-processes.h"
#include "ns3/innet-quantity.h"

#include <functional>

namespace ns3::innet
{

/**
 * How a node tells something to the code that looks after the whole simulation, such as that its
 * rank has finished. Every process hears each post, in the same order, and so takes the same steps.
 *
 * That takes the least delay of the Network's links, also in a single process, so that results do
 * not depend on the split. With no Network, or no delay, the listener is called at once.
 *
 * @code
 *   Bulletin finished([&](std::string_view bytes) { end = Unpack<Picoseconds>(bytes); });
 *   finished.PostValue(rank, NowPicoseconds()); // in an event of that rank's node
 * @endcode
 */
class Bulletin
{
  public:
    /// Takes the bytes of a post.
    using Listener = std::function<void(std::string_view)>;

    /// All processes must make their bulletins in the same order.
    explicit Bulletin(Listener listener);
    ~Bulletin();
    Bulletin(const Bulletin&) = delete;
    Bulletin& operator=(const Bulletin&) = delete;

    /// Posts @p bytes. Posts of one instant are heard in the order of their bulletins, then of
    /// their @p key, and then of their bytes.
    void Post(uint64_t key, std::string bytes = "") const;

    /// Posts a plain value.
    template <typename T>
    void PostValue(uint64_t key, const T& value) const
    {
        std::string bytes;
        Pack(bytes, &value);
        Post(key, std::move(bytes));
    }

    /// Sets the time until a post is heard, for the rest of this simulation. A Network does.
    static void SetDelay(Picoseconds delay);
    /// @return that time
    static Picoseconds GetDelay();

    /// @return the posts since the last call, for the other processes
    static std::string TakePosts();
    /// Takes the @p posts of another process.
    static void AddPosts(std::string_view posts);

  private:
    uint64_t m_number; ///< among all that were made
};

} // namespace ns3::innet

#endif // INNET_NET_BULLETIN_H
