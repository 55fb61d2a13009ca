// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-server-worker.h"

#include <array>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(ParameterServerWorker);

namespace
{

constexpr uint32_t PUSH = 0;
constexpr uint32_t SUM = 1;

} // namespace

TypeId
ParameterServerWorker::GetTypeId()
{
    static const TypeId type = TypeId("ns3::innet::ParameterServerWorker")
                                   .SetParent<PeerWorker>()
                                   .SetGroupName("InnetMl")
                                   .AddConstructor<ParameterServerWorker>();
    return type;
}

void
ParameterServerWorker::StartOperation(Picoseconds now)
{
    m_next = 0;
    m_free = GetSettings().slots;
    PushWhileFree(now);
}

void
ParameterServerWorker::PushWhileFree(Picoseconds now)
{
    std::array<uint32_t, MAX_CHUNK> words;
    while (m_free > 0 && m_next < GetChunks())
    {
        --m_free;
        const uint64_t chunk = m_next++;
        const auto server = static_cast<uint32_t>(chunk % GetSettings().workers);
        ReadChunk(chunk, words.data());
        if (server == GetRank())
        {
            Serve(chunk, words.data(), now);
        }
        else
        {
            SendChunk({server, PUSH, chunk}, words.data(), now);
        }
    }
}

void
ParameterServerWorker::Serve(uint64_t chunk, const uint32_t* words, Picoseconds now)
{
    const uint32_t workers = GetSettings().workers;
    Partial& partial = m_partials[chunk];
    partial.sums.resize(GetSettings().chunk);
    AddChunk(words, partial.sums.data());
    if (++partial.pushes < workers)
    {
        return;
    }
    // Each server starts with the worker after it, so that the servers do not all pick one link.
    for (uint32_t after = 1; after < workers; ++after)
    {
        SendChunk({(GetRank() + after) % workers, SUM, chunk}, partial.sums.data(), now);
    }
    WriteChunk(chunk, partial.sums.data(), now);
    m_partials.erase(chunk);
    ++m_free;
}

void
ParameterServerWorker::ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now)
{
    if (message.step == PUSH)
    {
        Serve(message.chunk, words, now);
    }
    else
    {
        WriteChunk(message.chunk, words, now);
        ++m_free;
    }
    PushWhileFree(now);
}

} // namespace ns3::innet
