// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_BUFFER_ACCOUNTS_H
#define INNET_NET_BUFFER_ACCOUNTS_H

#include "net-class-settings.h"
#include "net-shared-buffer.h"

#include "ns3/innet-footprint.h"

#include <functional>
#include <memory>

namespace ns3::innet
{

class ClassQueue;

/**
 * @return the bytes that can still arrive after a port decides to pause a class
 * @param rate the link's, in bits a second
 * @param roundTrip the link's delay both ways, and the times that its two ends take to react
 * @param largestFrame the largest Frame::Size()
 */
uint64_t SafeHeadroom(uint64_t rate, Picoseconds roundTrip, uint32_t largestFrame);

/**
 * Who holds what of a switch's buffer, for its ClassQueues. The copies of one frame share a place.
 *
 * A frame of a lossless class is charged to the port and class by which it came in. Such an account
 * takes from the SharedBuffer while it holds at most `alpha` times the free memory, and then pauses
 * its link and takes from a headroom of its own. It resumes the link once the headroom is empty and
 * it is 3 KiB below the threshold. Other frames are admitted by the SharedBuffer's own rule.
 */
class BufferAccounts
{
  public:
    /// Stands for no port, account or ticket.
    static constexpr uint32_t NONE = UINT32_MAX;

    /// The bytes at the start of this object that each frame touches.
    static constexpr uint32_t HOT_BYTES = 144;

    /// The frame whose copies are being queued.
    struct Origin
    {
        uint64_t serial = 0;   ///< differs from frame to frame; with 0, copies share nothing
        uint32_t port = NONE;  ///< by which it came in
        uint32_t priority = 0; ///< its class there
        uint32_t bytes = 0;    ///< its length there
    };

    /// A pause that some frames keep up.
    struct Pin
    {
        const ClassQueue* port; ///< that sends the pause frames
        uint32_t priority;      ///< the class
        uint32_t ticket;        ///< of one of the frames
    };

    /// @param shared the memory beyond all headroom
    explicit BufferAccounts(std::shared_ptr<SharedBuffer> shared);

    /// Makes class @p priority of port @p number lossless. @p port sends its pause frames.
    void Open(uint32_t number,
              uint32_t priority,
              ClassQueue& port,
              uint64_t headroom,
              double alpha);
    /// Keeps @p bytes more of the shared memory from the lossless classes.
    void Reserve(uint64_t bytes);
    /// Sends no more pause frames by @p port.
    void Forget(const ClassQueue& port);
    /// Calls @p listener whenever a pause is repeated with no frame of its account having left.
    void SetStallListener(std::function<void()> listener);

    /// Says whose copies Take() is asked for from now on.
    void SetOrigin(const Origin& origin)
    {
        m_origin = origin;
    }

    /// @return what SetOrigin() was told
    const Origin& GetOrigin() const
    {
        return m_origin;
    }

    /// @return the ticket for a copy of @p bytes that joins @p queued bytes, or NONE for no room
    uint32_t Take(uint32_t bytes, uint64_t queued, Picoseconds instant);
    /// Takes back @p ticket from a copy that leaves at @p instant.
    void Give(uint32_t ticket, Picoseconds instant);

    /// A little before Take() may be called, fetches what it would touch into the cache.
    [[gnu::always_inline]] void PrefetchTake() const
    {
        Footprint::Note(this, HOT_BYTES);
        if (m_free != NONE)
        {
            __builtin_prefetch(&m_places[m_free]);
        }
    }

    /// Fetches the place of @p ticket into the cache.
    [[gnu::always_inline]] void Prefetch(uint32_t ticket) const
    {
        __builtin_prefetch(m_places.data() + ticket);
    }

    /// Before @p port repeats its pauses: ends those for which other accounts have made room.
    void Review(const ClassQueue& port, Picoseconds instant);

    /// @return the copies that found no room, by the class in which their frames came in
    const std::array<uint64_t, TRAFFIC_CLASSES>& GetRefusals() const;
    /// @return the bytes in all headrooms
    uint64_t GetHeadroomUse() const;
    /// @return the pauses that would last if only the frames of @p tickets stayed
    std::vector<Pin> FindPins(const std::vector<uint32_t>& tickets) const;

  private:
    /// A lossless class of a port.
    struct Account
    {
        ClassQueue* port;      ///< sends its pause frames; or null
        uint64_t mostHeadroom; ///< its own memory
        double alpha;          ///< its dynamic threshold
        uint32_t priority;     ///< its class
        bool isPaused = false; ///< whether it keeps its link paused
        bool hasMoved = false; ///< whether a frame has left since the last Review()
        uint64_t shared = 0;   ///< its bytes in the shared memory
        uint64_t headroom = 0; ///< and in its own
    };

    /// The place of a frame.
    struct Place
    {
        uint32_t bytes;   ///< its length
        uint32_t account; ///< or NONE; in a free place, the next free one
        uint32_t copies;  ///< that wait
    };

    /// @return the shared memory that @p used bytes leave to the lossless classes
    uint64_t FreeOf(uint64_t used) const;
    /// Charges @p bytes to @p account. @return whether they fit
    bool Charge(Account& account, uint32_t bytes, Picoseconds instant);
    /// @return whether @p account may resume with @p shared bytes, if all hold @p used
    bool IsLow(const Account& account, uint64_t shared, uint64_t used) const;
    /// Ends the pause of @p account, if it has room again.
    void Resume(Account& account, Picoseconds instant);

    Origin m_origin;                                    ///< the present frame
    uint64_t m_lastSerial = 0;                          ///< of the frame that has m_lastTicket
    uint32_t m_lastTicket = NONE;                       ///< the newest, while it is held
    uint32_t m_free = NONE;                             ///< the first free place
    uint64_t m_reserve = 0;                             ///< of m_shared, for the other classes
    std::shared_ptr<SharedBuffer> m_shared;             ///< the memory beyond all headroom
    std::vector<Place> m_places;                        ///< by ticket
    std::vector<uint32_t> m_accountOf;                  ///< by port and class: an index, or NONE
    std::vector<Account> m_accounts;                    ///< in the order opened
    std::array<uint64_t, TRAFFIC_CLASSES> m_refusals{}; ///< by class
    std::function<void()> m_stalled;                    ///< or empty
};

} // namespace ns3::innet

#endif // INNET_NET_BUFFER_ACCOUNTS_H
