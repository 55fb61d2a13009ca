// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-peer-worker.h"

#include <array>
#include <unordered_map>

namespace ns3::innet
{

namespace
{

constexpr uint32_t PUSH = 0;
constexpr uint32_t SUM = 1;

/**
 * AllReduce through parameter servers that share the workers' hosts. Worker c modulo n serves chunk
 * c: all push their values to it, and it sends each the sum. A worker keeps `slots` chunks on the
 * way, and a sum releases the next.
 */
class ParameterServerWorker : public PeerWorker
{
    void StartOperation(Picoseconds now) override
    {
        m_next = 0;
        m_free = GetSettings().slots;
        PushWhileFree(now);
    }

    void PushWhileFree(Picoseconds now)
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

    void Serve(uint64_t chunk, const uint32_t* words, Picoseconds now)
    {
        const uint32_t workers = GetSettings().workers;
        Partial& partial = m_partials[chunk];
        partial.sums.resize(GetSettings().chunk);
        AddChunk(words, partial.sums.data());
        if (++partial.pushes < workers)
        {
            return;
        }
        // Each server starts with the worker after it, so that the servers do not all pick one
        // link.
        for (uint32_t after = 1; after < workers; ++after)
        {
            SendChunk({(GetRank() + after) % workers, SUM, chunk}, partial.sums.data(), now);
        }
        WriteChunk(chunk, partial.sums.data(), now);
        m_partials.erase(chunk);
        ++m_free;
    }

    void ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now) override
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

    /// A chunk that this worker serves, and that not all have pushed.
    struct Partial
    {
        std::vector<uint32_t> sums; ///< So far.
        uint32_t pushes = 0;        ///< In them.
    };

    std::unordered_map<uint64_t, Partial> m_partials; ///< By chunk.
    uint64_t m_next = 0;                              ///< The chunk to push next.
    uint32_t m_free = 0;                              ///< Slots with no chunk on the way.
};

} // namespace

Ptr<AllReduceWorker>
CreateParameterServerWorker()
{
    return CreateObject<ParameterServerWorker>();
}

} // namespace ns3::innet
