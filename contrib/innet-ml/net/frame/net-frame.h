// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FRAME_H
#define INNET_NET_FRAME_H

#include "ns3/innet-quantity.h"

#include <cstdint>
#include <utility>

namespace ns3
{
class Packet;
}

namespace ns3::innet
{

/**
 * Where a frame's time has gone since it was first sent.
 *
 * The three parts always add up to `until - Born()`: each step charges all time not yet accounted
 * for to one of them. Links charge queueing and wire time, and count as compute whatever passed
 * between a frame's arrival and the moment that it is ready to be sent on.
 */
struct FrameTimes
{
    /// The value of `until` in a frame whose clock has not started.
    static constexpr Picoseconds NOT_STARTED = -1;

    Picoseconds wire = 0;            ///< serialisation, propagation and jitter
    Picoseconds queueing = 0;        ///< waiting in queues and buffers
    Picoseconds compute = 0;         ///< in pipelines and hosts
    Picoseconds until = NOT_STARTED; ///< the instant up to which time is accounted for

    /// @return the sum of the three parts
    Picoseconds Total() const
    {
        return wire + queueing + compute;
    }

    /// @return when the frame's clock started
    Picoseconds Born() const
    {
        return until - Total();
    }

    /// Charges the time up to @p instant as compute, or starts the clock there.
    void ComputeUntil(Picoseconds instant)
    {
        Charge(compute, instant);
    }

    /// Charges the time up to @p instant as queueing, or starts the clock there.
    void WaitUntil(Picoseconds instant)
    {
        Charge(queueing, instant);
    }

    /// Charges the time up to @p instant as wire time, or starts the clock there.
    void TravelUntil(Picoseconds instant)
    {
        Charge(wire, instant);
    }

  private:
    /// Adds the time between `until` and @p instant to @p part.
    void Charge(Picoseconds& part, Picoseconds instant)
    {
        part += until == NOT_STARTED ? 0 : instant - until;
        until = instant;
    }
};

/**
 * An Ethernet frame, from the destination address to the end of the payload (no FCS): a move-only
 * handle to a pooled buffer, the size of a pointer. Destroying it returns the buffer to the pool.
 *
 * @code
 *   Frame frame = Frame::Allocate(UDP_PAYLOAD_OFFSET + 4);
 *   WriteUdpHeaders(frame.Data(), from, to, 4);
 *   StoreBe32(frame.Data() + UDP_PAYLOAD_OFFSET, 42);
 *   port.Send(std::move(frame), NowPicoseconds());
 * @endcode
 *
 * A frame may be *hollow*: the zeros of a payload that nobody reads are counted, but not stored.
 * Data() fills such a frame in, so only code that wants the saving needs to know.
 *
 * Like the simulator, the pool serves one thread.
 */
class Frame
{
  public:
    /// The largest frame; asking for more throws std::length_error.
    static constexpr uint32_t MAX_BYTES = 128 * 1024;
    /// Bytes by which a new frame can grow at the front without a copy.
    static constexpr uint32_t HEADROOM = 64;
    /// Bytes past the end that may always be read and written, so that word accesses need no guard.
    static constexpr uint32_t SLACK = 64;
    /// The bytes at the start that even a hollow frame stores: Ethernet, IPv4 and what follows.
    static constexpr uint32_t HEAD_BYTES = 60;
    /// The bytes at the end that it stores, for a trailer such as RoCE's ICRC.
    static constexpr uint32_t TAIL_BYTES = 4;

    /// Makes an empty handle.
    Frame() = default;

    /// Takes the buffer of @p other.
    Frame(Frame&& other) noexcept
        : m_buffer(std::exchange(other.m_buffer, nullptr))
    {
    }

    /// Takes the buffer of @p other.
    Frame& operator=(Frame&& other) noexcept
    {
        Frame old(std::move(other));
        std::swap(m_buffer, old.m_buffer);
        return *this;
    }

    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

    ~Frame()
    {
        if (m_buffer != nullptr)
        {
            Recycle(m_buffer);
        }
    }

    /// @return a frame of @p size bytes, whose values the caller must set
    static Frame Allocate(uint32_t size);
    /// @return likewise, but smaller in memory, since it has no HEADROOM
    static Frame AllocateTight(uint32_t size);
    /// @return a frame of @p size zero bytes
    static Frame Zeroed(uint32_t size);
    /// @return a frame that holds a copy of @p size bytes at @p bytes
    static Frame Copy(const uint8_t* bytes, uint32_t size);
    /// @return a frame of @p size zero bytes that stores at least the first @p head and its tail
    static Frame Hollow(uint32_t size, uint32_t head = HEAD_BYTES);
    /// @return as Copy(), but hollow if @p model is, and as many bytes before the tail are zero
    static Frame CopyLike(const Frame& model, const uint8_t* bytes, uint32_t size);
    /// @return how many frames exist now, in the whole process
    static uint64_t CountLive();

    /// @return a copy: bytes, times, hops, label and ns-3 tags
    Frame Clone() const;

    /// Takes times, hops, label and ns-3 tags from @p other, as a frame rebuilt from it should.
    void InheritFrom(const Frame& other)
    {
        m_buffer->times = other.Times();
        m_buffer->label = other.Label();
        m_buffer->hops = other.Hops();
        if (TagCarrier() != other.TagCarrier())
        {
            SetTagCarrier(other.TagCarrier());
        }
    }

    /// @return whether the handle holds a frame
    explicit operator bool() const
    {
        return m_buffer != nullptr;
    }

    /// Fills a hollow frame in. @return the first byte; valid until the size changes
    uint8_t* Data()
    {
        return const_cast<uint8_t*>(std::as_const(*this).Data());
    }

    /// Fills a hollow frame in. @return the first byte; valid until the size changes
    const uint8_t* Data() const
    {
        if (Blank() != 0)
        {
            FillIn();
        }
        return Head();
    }

    /// @return the stored bytes, which in a hollow frame skip its Blank() ones; valid until Data()
    uint8_t* Head()
    {
        return reinterpret_cast<uint8_t*>(m_buffer) + m_buffer->offset;
    }

    /// @return the stored bytes, which in a hollow frame skip its Blank() ones; valid until Data()
    const uint8_t* Head() const
    {
        return reinterpret_cast<const uint8_t*>(m_buffer) + m_buffer->offset;
    }

    /// @return the zeros, just before the tail, that are not stored; 0 unless the frame is hollow
    uint32_t Blank() const
    {
        return m_buffer->blank;
    }

    /// @return all bytes, with no filling in; those of a hollow frame last until the next View()
    const uint8_t* View() const
    {
        return Blank() == 0 ? Head() : Spread();
    }

    /// @return the number of bytes
    uint32_t Size() const
    {
        return m_buffer->size;
    }

    /// Adds @p bytes unset bytes at the front. @return the new first byte
    uint8_t* GrowFront(uint32_t bytes);

    /// Removes @p bytes bytes (all, if there are fewer) from the front.
    void TrimFront(uint32_t bytes)
    {
        Data();
        bytes = bytes < Size() ? bytes : Size();
        m_buffer->offset += bytes;
        m_buffer->size -= bytes;
    }

    /// Cuts the end off, or appends zeros, to make @p size bytes.
    void Resize(uint32_t size);

    /// @return the latency breakdown; assign `{}` to restart it in a frame that is reused
    FrameTimes& Times()
    {
        return m_buffer->times;
    }

    /// @return the latency breakdown
    const FrameTimes& Times() const
    {
        return m_buffer->times;
    }

    /// @return the links crossed so far (saturating), by which forwarding loops are cut off
    uint16_t Hops() const
    {
        return m_buffer->hops;
    }

    /// Sets the count of links crossed.
    void SetHops(uint16_t hops)
    {
        m_buffer->hops = hops;
    }

    /// @return the sender's label, 0 by default: for measurement only, as it is not on the wire
    uint64_t Label() const
    {
        return m_buffer->label;
    }

    /// Sets the label.
    void SetLabel(uint64_t label)
    {
        m_buffer->label = label;
    }

    /// @return the ns-3 packet whose tags travel with this frame, or null
    const Packet* TagCarrier() const
    {
        return m_buffer->tagCarrier;
    }

    /// Keeps a reference to @p packet (or to none) for the sake of its tags.
    void SetTagCarrier(const Packet* packet);

    /// Asks the processor to fetch the bytes near @p offset, which are about to be used.
    /// GCC deletes calls to a function that only prefetches, unless it has been inlined first.
    [[gnu::always_inline]] void Prefetch(uint32_t offset = 0) const
    {
        __builtin_prefetch(m_buffer);
        __builtin_prefetch(reinterpret_cast<const uint8_t*>(m_buffer) + sizeof(Buffer) + HEADROOM +
                           offset);
    }

    /// Likewise for the record and the first @p bytes bytes, of a frame that has no headroom.
    [[gnu::always_inline]] void PrefetchFront(uint32_t bytes) const
    {
        for (uint32_t offset = 0; offset < sizeof(Buffer) + bytes; offset += sizeof(Buffer))
        {
            __builtin_prefetch(reinterpret_cast<const uint8_t*>(m_buffer) + offset);
        }
    }

  private:
    friend class FrameRewriter;

    /// The first cache line of a pooled block; headroom, bytes and slack follow it.
    struct alignas(64) Buffer
    {
        FrameTimes times;         ///< the latency breakdown
        uint64_t label;           ///< the sender's label
        const Packet* tagCarrier; ///< counted reference, or null
        uint32_t offset;          ///< of the first byte, from the start of the block
        uint32_t size;            ///< bytes in the frame
        uint16_t sizeClass;       ///< which free list the block belongs to
        uint16_t hops;            ///< links crossed
        uint16_t blank;           ///< zeros that are not stored
    };

    /// Returns @p buffer to the pool.
    static void Recycle(Buffer* buffer) noexcept;
    /// Moves to a new block of @p size bytes, in which the present ones start at @p shift.
    void Relocate(uint32_t size, uint32_t shift);

    /// @return a frame of @p size bytes, all but @p blank of them stored from @p offset of its
    /// block
    static Frame AllocateAt(uint32_t offset, uint32_t size, uint32_t blank);
    /// @return a frame of @p size bytes, of which all but @p blank are stored and must be set
    static Frame AllocateHollow(uint32_t size, uint32_t blank);
    /// Moves a hollow frame to a block that stores all its bytes.
    void FillIn() const;
    /// @return the bytes of a hollow frame, in memory that all frames share
    const uint8_t* Spread() const;

    mutable Buffer* m_buffer = nullptr; ///< the block, or null
};

/// Makes a frame out of another, as a switch does, so that a hollow one stays hollow if it can.
class FrameRewriter
{
  public:
    /// @return room for the @p size bytes of a frame that inherits from @p origin. Call End() next.
    uint8_t* Begin(const Frame& origin, uint32_t size)
    {
        if (origin.Blank() != 0)
        {
            return BeginHollow(origin, size);
        }
        m_frame = Frame::AllocateTight(size);
        m_frame.InheritFrom(origin);
        return m_frame.Head();
    }

    /**
     * As Begin(), for a frame of @p size new bytes and then those of @p origin from @p kept on.
     * @return room for the new bytes, if @p origin is hollow and its zeros stay; else null
     */
    uint8_t* BeginHeaders(const Frame& origin, uint32_t size, uint32_t kept)
    {
        return origin.Blank() != 0 ? KeepHollow(origin, size, kept) : nullptr;
    }

    /// @return the frame, once its bytes are written and while its origin lasts
    Frame End()
    {
        return m_frame ? std::move(m_frame) : EndHollow();
    }

  private:
    /// Begin() for a hollow @p origin.
    uint8_t* BeginHollow(const Frame& origin, uint32_t size);
    /// BeginHeaders() for a hollow @p origin.
    uint8_t* KeepHollow(const Frame& origin, uint32_t size, uint32_t kept);
    /// End() for a hollow origin.
    Frame EndHollow() const;

    Frame m_frame;                   ///< the new frame, unless its origin is hollow
    const Frame* m_origin = nullptr; ///< the hollow origin
    uint32_t m_size = 0;             ///< of the frame that is made from it
};

} // namespace ns3::innet

#endif // INNET_NET_FRAME_H
