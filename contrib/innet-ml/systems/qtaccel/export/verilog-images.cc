// SPDX-License-Identifier: GPL-2.0-only

#include "verilog-images.h"

#include "ns3/qtaccel-accelerator.h"
#include "ns3/qtaccel-image.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t DRAIN_CYCLES = 3;

/// Builds the lines of an image from fields of any width, the lowest field first.
class ImageWriter
{
  public:
    /// Adds the low @p bits of @p value above the fields so far.
    void Add(uint32_t value, unsigned bits)
    {
        m_pending |= (value & ((uint64_t{1} << bits) - 1)) << m_pendingBits;
        for (m_pendingBits += bits; m_pendingBits >= 4; m_pendingBits -= 4)
        {
            m_text += "0123456789abcdef"[m_pending % 16];
            m_pending /= 16;
        }
    }

    void EndWord()
    {
        Add(0, (4 - m_pendingBits) % 4);
        std::reverse(m_text.begin() + m_wordBegin, m_text.end());
        m_text += '\n';
        m_wordBegin = static_cast<std::ptrdiff_t>(m_text.size());
    }

    std::string Take()
    {
        return std::move(m_text);
    }

  private:
    std::string m_text;
    std::ptrdiff_t m_wordBegin = 0;
    uint64_t m_pending = 0; ///< Bits that do not fill a digit yet.
    unsigned m_pendingBits = 0;
};

void
AddTraceFields(ImageWriter& out, const QtaccelDesign& design, const QtaccelWrite& write)
{
    const unsigned actionBits = design.GetWorld().GetActionBits();
    out.Add(write.best.q, design.settings.format.bits);
    out.Add(write.best.action, actionBits);
    out.Add(write.q, design.settings.format.bits);
    out.Add(write.action, actionBits);
    out.Add(write.state, design.GetWorld().GetStateBits());
    out.Add(write.writesBest ? 1 : 0, 1);
    out.Add(1, 1);
}

} // namespace

std::string
PrintMovesImage(const QtaccelDesign& design, uint32_t learner)
{
    const QtaccelWorld& world = design.GetWorld(learner);
    ImageWriter out;
    for (uint32_t state = 0; state < world.GetAddresses(); ++state)
    {
        for (uint32_t action = 0; action < world.GetActions(); ++action)
        {
            const QtaccelMove move = world.GetMove(state, action);
            const uint32_t isFree = move.next != state ? 1 : 0;
            out.Add(world.GetGrid() != nullptr ? isFree : move.next, design.GetMoveBits() - 1);
            out.Add(move.terminal ? 1 : 0, 1);
        }
        out.EndWord();
    }
    return out.Take();
}

std::string
PrintRewardsImage(const QtaccelDesign& design, uint32_t learner)
{
    const QtaccelWorld& world = design.GetWorld(learner);
    const QtaccelImage image(world, design.settings.format);
    ImageWriter out;
    for (uint32_t state = 0; state < world.GetAddresses(); ++state)
    {
        for (uint32_t action = 0; action < 1U << world.GetActionBits(); ++action)
        {
            out.Add(image.GetMove(state, action).reward, design.settings.format.bits);
            out.EndWord();
        }
    }
    return out.Take();
}

std::string
PrintExpectedTrace(const QtaccelDesign& design, uint32_t cycles)
{
    const uint32_t pipelines = design.settings.pipelines;
    std::vector<std::optional<QtaccelWrite>> writes(std::size_t{cycles} * pipelines);
    QtaccelAccelerator accelerator(design);
    for (uint32_t learner = 0; learner < design.settings.GetLearners(); ++learner)
    {
        accelerator.GetLearner(learner).Observe([&](const QtaccelWrite& write) {
            writes.at(write.cycle * pipelines + write.pipeline) = write;
            return true;
        });
    }
    for (int half = 0; half < 2; ++half)
    {
        accelerator.Request(cycles / 2 - DRAIN_CYCLES);
        accelerator.Finish();
    }

    ImageWriter out;
    for (const std::optional<QtaccelWrite>& write : writes)
    {
        if (write)
        {
            AddTraceFields(out, design, *write);
        }
        else
        {
            out.Add(0, 1);
        }
        out.EndWord();
    }
    return out.Take();
}

} // namespace ns3::innet
