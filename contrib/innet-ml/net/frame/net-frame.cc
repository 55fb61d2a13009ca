// SPDX-License-Identifier: GPL-2.0-only

#include "net-frame.h"

#include "net-pool.h"

#include "ns3/innet-integer.h"
#include "ns3/packet.h"

#include <algorithm>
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

uint64_t g_liveFrames = 0;

constexpr uint32_t
EndOfCapacity(uint32_t sizeClass)
{
    return DATA_OFFSET + sizeClass * CAPACITY_STEP;
}

[[noreturn]] void
RefuseSize(uint64_t size)
{
    throw std::length_error("a frame of " + std::to_string(size) + " bytes exceeds the limit of " +
                            std::to_string(Frame::MAX_BYTES));
}

} // namespace

Frame
Frame::Allocate(uint32_t size)
{
    static_assert(sizeof(Buffer) == CACHE_LINE);
    if (size > MAX_BYTES)
    {
        RefuseSize(size);
    }
    const auto sizeClass = static_cast<uint16_t>(DivideUp(size, CAPACITY_STEP));
    void* block = PacketPool::Allocate(EndOfCapacity(sizeClass) + SLACK);
    ++g_liveFrames;
    Frame frame;
    frame.m_buffer = new (block) Buffer{{}, 0, nullptr, DATA_OFFSET, size, sizeClass, 0};
    return frame;
}

void
Frame::Recycle(Buffer* buffer) noexcept
{
    if (buffer->tagCarrier != nullptr)
    {
        buffer->tagCarrier->Unref();
    }
    --g_liveFrames;
    PacketPool::Free(buffer, EndOfCapacity(buffer->sizeClass) + SLACK);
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
    Frame copy = Copy(Data(), Size());
    copy.InheritFrom(*this);
    return copy;
}

void
Frame::InheritFrom(const Frame& other)
{
    m_buffer->times = other.Times();
    m_buffer->label = other.Label();
    m_buffer->hops = other.Hops();
    if (TagCarrier() != other.TagCarrier())
    {
        SetTagCarrier(other.TagCarrier());
    }
}

uint8_t*
Frame::GrowFront(uint32_t bytes)
{
    if (bytes > MAX_BYTES - Size())
    {
        RefuseSize(uint64_t{bytes} + Size());
    }
    if (bytes > m_buffer->offset - sizeof(Buffer))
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
Frame::TrimFront(uint32_t bytes)
{
    bytes = std::min(bytes, Size());
    m_buffer->offset += bytes;
    m_buffer->size -= bytes;
}

void
Frame::Resize(uint32_t size)
{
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

} // namespace ns3::innet
