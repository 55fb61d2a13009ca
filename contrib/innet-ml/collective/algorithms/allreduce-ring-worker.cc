// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-peer-worker.h"

#include <array>

namespace ns3::innet
{

namespace
{

constexpr uint32_t PARTIAL_SUM = 0;
constexpr uint32_t WHOLE_SUM = 1;

/**
 * The ring AllReduce, pipelined a packet at a time. Chunk c starts at worker c modulo n and gathers
 * its sum over n - 1 hops; the sum then makes n - 1 more. A worker keeps `slots` of its own chunks
 * on the way, and starts another when the sum of one comes round.
 */
class RingWorker : public PeerWorker
{
    uint32_t GetNext() const
    {
        return (GetRank() + 1) % GetSettings().workers;
    }

    void StartOperation(Picoseconds now) override
    {
        const AllReduceSettings& settings = GetSettings();
        const uint64_t window =
            settings.workers == 1 ? UINT64_MAX : uint64_t{settings.slots} * settings.workers;
        for (uint64_t chunk = GetRank(); chunk < std::min(window, GetChunks());
             chunk += settings.workers)
        {
            Launch(chunk, now);
        }
    }

    void Launch(uint64_t chunk, Picoseconds now)
    {
        std::array<uint32_t, MAX_CHUNK> words;
        ReadChunk(chunk, words.data());
        if (GetSettings().workers == 1)
        {
            WriteChunk(chunk, words.data(), now);
            return;
        }
        SendChunk({GetNext(), PARTIAL_SUM, chunk}, words.data(), now);
    }

    void ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now) override
    {
        const uint32_t workers = GetSettings().workers;
        const uint64_t hops = (GetRank() + workers - message.chunk % workers) % workers;
        uint32_t step = message.step;
        if (step == PARTIAL_SUM)
        {
            std::array<uint32_t, MAX_CHUNK> own;
            ReadChunk(message.chunk, own.data());
            AddChunk(own.data(), words);
            step = hops == workers - 1 ? WHOLE_SUM : PARTIAL_SUM;
        }
        if (step == WHOLE_SUM)
        {
            WriteChunk(message.chunk, words, now);
        }
        if (step == PARTIAL_SUM || hops != workers - 2)
        {
            SendChunk({GetNext(), step, message.chunk}, words, now);
        }
        const uint64_t following = message.chunk + uint64_t{GetSettings().slots} * workers;
        if (hops == 0 && following < GetChunks())
        {
            Launch(following, now);
        }
    }
};

} // namespace

Ptr<AllReduceWorker>
CreateRingWorker()
{
    return CreateObject<RingWorker>();
}

} // namespace ns3::innet
