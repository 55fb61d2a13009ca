// SPDX-License-Identifier: GPL-2.0-only

#include "net-frame.h"

#include "net-pool.h"

#include "ns3/packet.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>

namespace ns3::innet
{

namespace
{

constexpr uint32_t CAPACITY_STEP = 2 * CACHE_LINE;
constexpr uint32_t DATA_OFFSET = CACHE_LINE + Frame::HEADROOM;

constexpr uint32_t LEAST_BLANK = CACHE_LINE; ///< fewer would save nothing

/// Room for any frame. Pages that are never touched take no memory.
using Scratch = std::array<uint8_t, Frame::MAX_BYTES + Frame::SLACK>;

uint64_t g_liveFrames = 0;
alignas(CACHE_LINE) Scratch g_view;    ///< zeros, but for the head and tail that were viewed last
alignas(CACHE_LINE) Scratch g_rewrite; ///< what a FrameRewriter makes of a hollow frame

constexpr std::size_t
EndOfCapacity(std::size_t sizeClass)
{
    return DATA_OFFSET + sizeClass * CAPACITY_STEP;
}

/// @return whether the @p size bytes at @p bytes, a cache line or more, are all zero
bool
AreZeros(const uint8_t* bytes, uint32_t size)
{
    using Pair = uint64_t __attribute__((vector_size(16)));
    const auto load = [](const uint8_t* at) {
        Pair pair;
        std::memcpy(&pair, at, sizeof pair);
        return pair;
    };
    const auto merge = [load](const uint8_t* line) {
        return (load(line) | load(line + 16)) | (load(line + 32) | load(line + 48));
    };
    // Both ends, and the aligned lines between them.
    Pair any = merge(bytes) | merge(bytes + size - CACHE_LINE);
    for (std::size_t at = -reinterpret_cast<uintptr_t>(bytes) % CACHE_LINE; at + CACHE_LINE < size;
         at += CACHE_LINE)
    {
        any |= merge(bytes + at);
    }
    return (any[0] | any[1]) == 0;
}

[[gnu::noinline]] void
Release(const Packet* packet)
{
    packet->Unref();
}

[[noreturn]] void
RefuseSize(uint64_t size)
{
    throw std::length_error("a frame of " + std::to_string(size) + " bytes exceeds the limit of " +
                            std::to_string(Frame::MAX_BYTES));
}

} // namespace

[[gnu::always_inline]] inline Frame
Frame::AllocateAt(uint32_t offset, uint32_t size, uint32_t blank)
{
    static_assert(sizeof(Buffer) == CACHE_LINE);
    if (size > MAX_BYTES)
    {
        RefuseSize(size);
    }
    const std::size_t sizeClass = (offset + size - blank - 1) / CAPACITY_STEP;
    void* block = PacketPool::Allocate(EndOfCapacity(sizeClass) + SLACK);
    ++g_liveFrames;
    Frame frame;
    frame.m_buffer = new (block) Buffer{{},
                                        0,
                                        nullptr,
                                        offset,
                                        size,
                                        static_cast<uint16_t>(sizeClass),
                                        0,
                                        static_cast<uint16_t>(blank)};
    return frame;
}

Frame
Frame::Allocate(uint32_t size)
{
    return AllocateAt(DATA_OFFSET, size, 0);
}

Frame
Frame::AllocateTight(uint32_t size)
{
    return AllocateAt(sizeof(Buffer), size, 0);
}

Frame
Frame::AllocateHollow(uint32_t size, uint32_t blank)
{
    // It is filled in before it grows, so it needs no headroom.
    return AllocateAt(sizeof(Buffer), size, blank);
}

Frame
Frame::Hollow(uint32_t size, uint32_t head)
{
    const uint32_t stored = std::max(head, HEAD_BYTES) + TAIL_BYTES;
    if (size < stored + LEAST_BLANK)
    {
        return Zeroed(size);
    }
    Frame frame = AllocateHollow(size, std::min<uint32_t>(size - stored, UINT16_MAX));
    std::memset(frame.Head(), 0, size - frame.Blank());
    return frame;
}

Frame
Frame::CopyLike(const Frame& model, const uint8_t* bytes, uint32_t size)
{
    constexpr uint32_t STORED = HEAD_BYTES + TAIL_BYTES;
    const uint32_t blank = std::min(model.Blank(), std::max(size, STORED) - STORED);
    const uint32_t head = size - blank - TAIL_BYTES;
    if (blank < LEAST_BLANK || !AreZeros(bytes + head, blank))
    {
        return Copy(bytes, size);
    }
    Frame frame = AllocateHollow(size, blank);
    std::memcpy(frame.Head(), bytes, head);
    std::memcpy(frame.Head() + head, bytes + head + blank, TAIL_BYTES);
    return frame;
}

void
Frame::FillIn() const
{
    const uint32_t head = Size() - Blank() - TAIL_BYTES;
    Frame whole = Zeroed(Size());
    std::memcpy(whole.Head(), Head(), head);
    std::memcpy(whole.Head() + head + Blank(), Head() + head, TAIL_BYTES);
    whole.InheritFrom(*this);
    std::swap(m_buffer, whole.m_buffer);
}

const uint8_t*
Frame::Spread() const
{
    static uint32_t head = 0;
    static uint32_t tail = 0;
    if (head > HEAD_BYTES)
    {
        std::memset(&g_view[HEAD_BYTES], 0, head - HEAD_BYTES);
    }
    std::memset(&g_view[tail], 0, TAIL_BYTES);
    tail = Size() - TAIL_BYTES;
    head = tail - Blank();
    std::memcpy(g_view.data(), Head(), HEAD_BYTES);
    if (head > HEAD_BYTES)
    {
        std::memcpy(&g_view[HEAD_BYTES], Head() + HEAD_BYTES, head - HEAD_BYTES);
    }
    std::memcpy(&g_view[tail], Head() + head, TAIL_BYTES);
    return g_view.data();
}

void
Frame::Recycle(Buffer* buffer) noexcept
{
    const Packet* carrier = buffer->tagCarrier;
    --g_liveFrames;
    PacketPool::Free(buffer, EndOfCapacity(buffer->sizeClass) + SLACK);
    if (carrier != nullptr)
    {
        Release(carrier);
    }
}

Frame
Frame::Zeroed(uint32_t size)
{
    Frame frame = Allocate(size);
    std::memset(frame.Data(), 0, size);
    return frame;
}

Frame
Frame::Copy(const uint8_t* bytes, uint32_t size)
{
    Frame frame = Allocate(size);
    std::copy_n(bytes, size, frame.Data());
    return frame;
}

uint64_t
Frame::CountLive()
{
    return g_liveFrames;
}

Frame
Frame::Clone() const
{
    Frame copy = Blank() == 0 ? Allocate(Size()) : AllocateHollow(Size(), Blank());
    std::copy_n(Head(), Size() - Blank(), copy.Head());
    copy.InheritFrom(*this);
    return copy;
}

uint8_t*
Frame::GrowFront(uint32_t bytes)
{
    if (bytes > MAX_BYTES - Size())
    {
        RefuseSize(uint64_t{bytes} + Size());
    }
    if (Blank() != 0 || bytes > m_buffer->offset - sizeof(Buffer))
    {
        Relocate(Size() + bytes, bytes);
    }
    else
    {
        m_buffer->offset -= bytes;
        m_buffer->size += bytes;
    }
    return Data();
}

void
Frame::Resize(uint32_t size)
{
    if (Blank() != 0)
    {
        FillIn();
    }
    const uint32_t oldSize = Size();
    if (size > MAX_BYTES || size > EndOfCapacity(m_buffer->sizeClass) - m_buffer->offset)
    {
        Relocate(size, 0);
    }
    m_buffer->size = size;
    if (size > oldSize)
    {
        std::memset(Data() + oldSize, 0, size - oldSize);
    }
}

void
Frame::SetTagCarrier(const Packet* packet)
{
    if (packet != nullptr)
    {
        packet->Ref();
    }
    if (const Packet* old = std::exchange(m_buffer->tagCarrier, packet))
    {
        old->Unref();
    }
}

void
Frame::Relocate(uint32_t size, uint32_t shift)
{
    Frame larger = Allocate(size);
    std::memcpy(larger.Data() + shift, Data(), Size());
    larger.InheritFrom(*this);
    *this = std::move(larger);
}

uint8_t*
FrameRewriter::BeginHollow(const Frame& origin, uint32_t size)
{
    if (size > Frame::MAX_BYTES)
    {
        RefuseSize(size);
    }
    m_frame = {};
    m_origin = &origin;
    m_size = size;
    return g_rewrite.data();
}

uint8_t*
FrameRewriter::KeepHollow(const Frame& origin, uint32_t size, uint32_t kept)
{
    constexpr uint32_t LEAST_STORED = Frame::HEAD_BYTES + Frame::TAIL_BYTES;
    const uint32_t stored = origin.Size() - origin.Blank();
    if (kept > stored - Frame::TAIL_BYTES || size + (stored - kept) < LEAST_STORED)
    {
        return nullptr;
    }
    m_frame = Frame::AllocateHollow(size + (origin.Size() - kept), origin.Blank());
    m_frame.InheritFrom(origin);
    std::memcpy(m_frame.Head() + size, origin.Head() + kept, stored - kept);
    return m_frame.Head();
}

Frame
FrameRewriter::EndHollow() const
{
    Frame frame = Frame::CopyLike(*m_origin, g_rewrite.data(), m_size);
    frame.InheritFrom(*m_origin);
    return frame;
}

} // namespace ns3::innet
