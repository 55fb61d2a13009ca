// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_CLIENT_H
#define SWITCHML_CLIENT_H

#include "switchml-link.h"

#include "ns3/switchml-protocol.h"

namespace ns3::innet
{

/**
 * A real SwitchML worker. All workers of a job call AllReduce with the same types and lengths, in
 * the same order. Errors are exceptions; after one from the network, the worker is of no more use.
 *
 * @code
 * SwitchMlClient worker(design, options);
 * worker.AllReduce(gradients.data(), gradients.data(), gradients.size());
 * @endcode
 */
class SwitchMlClient
{
  public:
    /// Opens the socket, waits for the job's other workers, and checks that the switch is fresh.
    SwitchMlClient(const SwitchMlDesign& design, const SwitchMlSocketOptions& options);

    /// Puts the sums of all workers' @p values into @p sums, which may be the same. Sums wrap.
    void AllReduce(const uint32_t* values, uint32_t* sums, std::size_t count);

    /// The same, for signed values.
    void AllReduce(const int32_t* values, int32_t* sums, std::size_t count);

    /// The same for finite floats, within GetQuantisedError. The design must have floats.
    void AllReduce(const float* values, float* sums, std::size_t count);

    /// @return The packets that it has sent again.
    uint64_t GetResends() const;

  private:
    friend class SwitchMlProtocol<SwitchMlClient>;

    void Join();
    void Run(const void* values, void* sums, std::size_t count, ElementType type);

    // What the protocol asks of its host
    const AllReduceSettings& GetSettings() const;
    uint64_t GetChunks() const;
    void ReadChunk(uint64_t chunk, uint32_t* words) const;
    void WriteChunk(uint64_t chunk, const uint32_t* words, Picoseconds now);
    bool IsReady(uint64_t chunk) const;
    void NoteResult(Picoseconds sent, Picoseconds now);
    void WakeAt(Picoseconds time);
    void NoteSent(int64_t chunk, bool again, Picoseconds now);
    uint8_t* StartPacket(uint32_t bytes);
    void GiveUp(const SwitchMlStall& stall) const;

    /// The link sends whole batches.
    static void SendPacket(Picoseconds /* now */)
    {
    }

    static bool Promise(uint32_t /* slot */, uint32_t /* bytes */, Picoseconds /* now */)
    {
        return false;
    }

    static void CallInPromises()
    {
    }

    SwitchMlDesign m_design;                     ///< The switch's.
    SwitchMlSocketOptions m_options;             ///< This worker's.
    AllReduceSettings m_settings;                ///< Both, as the protocol takes them.
    SwitchMlLink m_link;                         ///< To the switch.
    SwitchMlProtocol<SwitchMlClient> m_protocol; ///< The simulated worker's too.
    const uint8_t* m_values = nullptr;           ///< Of the AllReduce under way.
    uint8_t* m_sums = nullptr;                   ///< Of the same.
    uint64_t m_count = 0;                        ///< Its elements.
    uint64_t m_missing = 0;                      ///< Its chunks with no result yet.
    uint64_t m_results = 0;                      ///< Its packets that have one.
    Picoseconds m_wake = 0;                      ///< Since it began.
    uint64_t m_resends = 0;                      ///< In all.
};

} // namespace ns3::innet

#endif // SWITCHML_CLIENT_H
