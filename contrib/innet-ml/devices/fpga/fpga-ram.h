// SPDX-License-Identifier: GPL-2.0-only

#ifndef FPGA_RAM_H
#define FPGA_RAM_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace ns3::innet
{

/// What a port reads from an address that the other port writes in the same cycle.
enum class FpgaCollision : uint8_t
{
    OLD,       ///< The word that is being replaced.
    NEW,       ///< The word that is being written.
    UNDEFINED, ///< Neither. The model gives the new word inverted, so that using it shows.
};

/// How a kind of memory behaves.
struct FpgaRamRules
{
    static constexpr unsigned MAX_LATENCY = 8; ///< The longest read, in cycles.

    unsigned readLatency = 1;                     ///< Clock edges from an address to its word.
    FpgaCollision collision = FpgaCollision::OLD; ///< When one port reads what the other writes.
};

/**
 * A synchronous memory with two ports, such as block RAM or UltraRAM. It starts as zeros.
 * A port that writes also reads the old word. If both write one address, port B's word stands.
 *
 * @code
 * FpgaRam<uint32_t> ram(1024, rules);
 * ram.Clock({7}, {9, true, 42}); // port A reads word 7, port B writes word 9
 * const uint32_t seventh = ram.GetOutputA();
 * @endcode
 */
template <typename Word>
class FpgaRam
{
    static_assert(std::is_unsigned_v<Word>, "a word is a bit pattern");

  public:
    /// What a port is asked in one cycle.
    struct Access
    {
        uint32_t address = 0; ///< Less than the depth.
        bool write = false;   ///< Whether to store the data.
        Word data = 0;        ///< What to store.
    };

    /// An empty memory, to be assigned to.
    FpgaRam() = default;

    /// @param depth The number of words.
    FpgaRam(std::size_t depth, FpgaRamRules rules)
        : m_words(depth),
          m_rules(rules)
    {
    }

    /// One clock edge with both ports enabled.
    void Clock(const Access& a, const Access& b)
    {
        Word fromA = m_words[a.address];
        Word fromB = m_words[b.address];
        if (m_rules.collision != FpgaCollision::OLD && a.address == b.address)
        {
            fromA = b.write ? Collide(b.data) : fromA;
            fromB = a.write ? Collide(a.data) : fromB;
        }
        if (a.write)
        {
            m_words[a.address] = a.data;
        }
        if (b.write)
        {
            m_words[b.address] = b.data;
        }
        Deliver({fromA, fromB});
    }

    /// One clock edge on which port B is disabled; its output becomes zero.
    void Clock(const Access& a)
    {
        const Word fromA = m_words[a.address];
        if (a.write)
        {
            m_words[a.address] = a.data;
        }
        Deliver({fromA, 0});
    }

    /// @return The word at port A's output.
    Word GetOutputA() const
    {
        return m_outputs[0][0];
    }

    /// @return The word at port B's output.
    Word GetOutputB() const
    {
        return m_outputs[0][1];
    }

    /// @return A word, outside time: for loading an image or looking at a result.
    Word& operator[](std::size_t address)
    {
        return m_words[address];
    }

    /// @return A word, outside time.
    Word operator[](std::size_t address) const
    {
        return m_words[address];
    }

  private:
    using Outputs = std::array<Word, 2>;

    /// @return What a port sees of @p written under a rule other than OLD.
    Word Collide(Word written) const
    {
        return m_rules.collision == FpgaCollision::NEW ? written : static_cast<Word>(~written);
    }

    /// Moves the output registers on by a cycle.
    void Deliver(const Outputs& read)
    {
        if (m_rules.readLatency == 1)
        {
            m_outputs[0] = read;
            return;
        }
        for (unsigned i = 1; i < m_rules.readLatency; ++i)
        {
            m_outputs[i - 1] = m_outputs[i];
        }
        m_outputs[m_rules.readLatency - 1] = read;
    }

    std::vector<Word> m_words;                                  ///< The contents.
    FpgaRamRules m_rules;                                       ///< How it behaves.
    std::array<Outputs, FpgaRamRules::MAX_LATENCY> m_outputs{}; ///< Words on their way out.
};

} // namespace ns3::innet

#endif // FPGA_RAM_H
