// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_FORWARDING_H
#define QTACCEL_FORWARDING_H

#include "ns3/fpga-ram.h"

#include <array>
#include <cstdint>

/**
 * @file
 * Tables whose reads see every earlier write, built from two-port memories as qtaccel_bank.v and
 * qtaccel_table.v build them. A digit at the end of a name is a stage of the pipeline.
 */

namespace ns3::innet
{

/**
 * A table with one writer, and a copy for each of READS readers.
 *
 * When a read returns, three writes are missing from it: those of stages 3 and 4, and the one that
 * went in at the same clock edge as the read ("stage 5"). The youngest that matches is forwarded.
 */
template <typename Word, unsigned READS>
class QtaccelBank
{
  public:
    /// An address for each reader.
    using Addresses = std::array<uint32_t, READS>;

    /// Makes the copies, of @p depth words each.
    void Allocate(std::size_t depth, FpgaRamRules rules)
    {
        m_copies.fill(FpgaRam<Word>(depth, rules));
    }

    /// Sets what stage 3 writes in this cycle.
    void Write(uint32_t address, Word data)
    {
        m_write3 = {address, data};
    }

    /// @return The word that a reader asked for at @p address2, without stage 3's write.
    Word GetStored(unsigned reader, uint32_t address2) const
    {
        const Word read = m_copies[reader].GetOutputA();
        return m_write4.Forward(address2, m_write5.Forward(address2, read));
    }

    /// @return The same word, with stage 3's write.
    Word GetLatest(unsigned reader, uint32_t address2) const
    {
        return m_write3.Forward(address2, GetStored(reader, address2));
    }

    /// @return What the memory holds, outside time.
    Word Peek(uint32_t address) const
    {
        return m_copies[0][address];
    }

    /// One clock edge: stage 1's reads and stage 4's write reach the memories.
    void Clock(const Addresses& addresses1)
    {
        const Pending write = m_write4;
        m_write5 = write;
        m_write4 = m_write3;
        m_write3.address = NOWHERE;
        for (unsigned reader = 0; reader < READS; ++reader)
        {
            if (write.address == NOWHERE)
            {
                m_copies[reader].Clock({addresses1[reader]});
            }
            else
            {
                m_copies[reader].Clock({addresses1[reader]}, {write.address, true, write.data});
            }
        }
    }

  private:
    static constexpr uint32_t NOWHERE = ~uint32_t{0}; ///< The address of no write.

    /// A write that a read does not show yet.
    struct Pending
    {
        uint32_t address = NOWHERE; ///< Where it goes.
        Word data = 0;              ///< What it stores.

        /// @return This write's data if it goes to @p wanted, and otherwise @p older.
        Word Forward(uint32_t wanted, Word older) const
        {
            // A mask, as in hardware: whether addresses match is too random for a branch.
            return older ^ ((older ^ data) & -static_cast<Word>(address == wanted));
        }
    };

    std::array<FpgaRam<Word>, READS> m_copies; ///< Port A reads, and port B writes.
    Pending m_write3;                          ///< Being computed.
    Pending m_write4;                          ///< On its way in.
    Pending m_write5;                          ///< Just gone in.
};

/**
 * A table that LANES pipelines (1 or 2) read and write in every cycle. Each has PORTS read ports,
 * and in stage 3 may replace the word that its port 0 asked for in stage 1.
 *
 * Each pipeline writes a bank of its own, and a word is the XOR of the banks.
 */
template <typename Word, unsigned LANES, unsigned PORTS>
class QtaccelForwardedTable
{
  public:
    /// A table of @p depth zeros.
    QtaccelForwardedTable(std::size_t depth, FpgaRamRules rules)
    {
        for (Bank& bank : m_banks)
        {
            bank.Allocate(depth, rules);
        }
    }

    /// Stage 1: asks for a word.
    void Read(unsigned lane, unsigned port, uint32_t address)
    {
        m_addresses1[lane * PORTS + port] = address;
    }

    /// Stage 2: @return The word asked for, without the writes of stage 3.
    Word GetStored(unsigned lane, unsigned port) const
    {
        const unsigned reader = lane * PORTS + port;
        Word word = 0;
        for (const Bank& bank : m_banks)
        {
            word ^= bank.GetStored(reader, m_addresses2[reader]);
        }
        return word;
    }

    /// Stage 2: @return The word asked for. Call it after this cycle's calls of Write.
    Word GetLatest(unsigned lane, unsigned port) const
    {
        const unsigned reader = lane * PORTS + port;
        Word word = 0;
        for (const Bank& bank : m_banks)
        {
            word ^= bank.GetLatest(reader, m_addresses2[reader]);
        }
        return word;
    }

    /// Stage 3: replaces a word. The two lanes must not write one address in one cycle.
    void Write(unsigned lane, Word word)
    {
        m_banks[lane].Write(m_addresses3[lane], word ^ m_others3[lane]);
    }

    /// @return What the memories hold, outside time.
    Word Peek(uint32_t address) const
    {
        Word word = 0;
        for (const Bank& bank : m_banks)
        {
            word ^= bank.Peek(address);
        }
        return word;
    }

    /// One clock edge.
    void Clock()
    {
        for (unsigned lane = 0; lane < LANES; ++lane)
        {
            const unsigned reader = lane * PORTS;
            m_addresses3[lane] = m_addresses2[reader];
            if constexpr (LANES == 2)
            {
                m_others3[lane] = m_banks[1 - lane].GetLatest(reader, m_addresses2[reader]);
            }
        }
        for (Bank& bank : m_banks)
        {
            bank.Clock(m_addresses1);
        }
        for (unsigned reader = 0; reader < LANES * PORTS; ++reader)
        {
            m_addresses2[reader] = m_addresses1[reader];
        }
    }

  private:
    using Bank = QtaccelBank<Word, LANES * PORTS>;

    std::array<Bank, LANES> m_banks;            ///< By the lane that writes it.
    typename Bank::Addresses m_addresses1{};    ///< By reader.
    typename Bank::Addresses m_addresses2{};    ///< By reader.
    std::array<uint32_t, LANES> m_addresses3{}; ///< By lane.
    std::array<Word, LANES> m_others3{};        ///< The other bank's word there.
};

} // namespace ns3::innet

#endif // QTACCEL_FORWARDING_H
