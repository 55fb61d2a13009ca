// SPDX-License-Identifier: GPL-2.0-only

#include "fpga-resources.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <limits>

namespace ns3::innet
{

namespace
{

/// One way to arrange a block.
struct Shape
{
    uint64_t depth; ///< Words.
    unsigned width; ///< Bits of a word.
};

constexpr unsigned BYTE_BITS = 9; ///< Wide words can be written a byte and its parity at a time.
constexpr Shape ULTRA_SHAPE{4096, 72};
constexpr Shape HALF_BLOCK_SHAPES[] =
    {{16384, 1}, {8192, 2}, {4096, 4}, {2048, 9}, {1024, 18}, {512, 36}};

/// A deep memory is cut into slices as deep as a block. Slices share a block byte by byte.
uint64_t
CountBlocks(const FpgaMemoryNeed& memory, const Shape& shape)
{
    const uint64_t slices = DivideUp(memory.depth, shape.depth);
    const unsigned grain = std::min(shape.width, BYTE_BITS);
    return DivideUp(slices * DivideUp(memory.width, grain), shape.width / grain);
}

/// @return The pieces of a signed operand. All but the top one give up a bit to be unsigned.
uint64_t
CountPieces(unsigned bits, unsigned portBits)
{
    return bits <= portBits ? 1 : 1 + DivideUp(bits - portBits, portBits - 1);
}

uint64_t
CountSlices(const FpgaMultiplierNeed& multiplier, const FpgaProfile& profile)
{
    const auto [narrow, wide] = std::minmax(multiplier.leftBits, multiplier.rightBits);
    return multiplier.copies * CountPieces(wide, profile.dspWideBits) *
           CountPieces(narrow, profile.dspNarrowBits);
}

/// @return The blocks of one kind that the design takes, if the device has as many.
double
FitMemory(const FpgaNeeds& needs, const FpgaProfile& profile, FpgaMemory kind)
{
    double blocks = 0;
    std::vector<std::string> parts;
    for (const FpgaMemoryNeed& memory : needs.memories)
    {
        if (memory.kind == kind)
        {
            blocks += memory.GetBlocks();
            parts.push_back(memory.name + " " + FormatRounded(memory.GetBlocks(), 8));
        }
    }
    if (const uint32_t limit = profile.GetMemory(kind).blocks; blocks > limit)
    {
        throw FitError(Concat(kind == FpgaMemory::BLOCK ? "block RAM (BRAM36)" : "UltraRAM",
                              ": the design needs ",
                              FormatRounded(blocks, 8),
                              " blocks (",
                              Join(parts, "; "),
                              ") and ",
                              profile.name,
                              " has ",
                              FormatRounded(limit, 8)));
    }
    return blocks;
}

} // namespace

double
FpgaMemoryNeed::GetBlocks() const
{
    if (kind == FpgaMemory::ULTRA)
    {
        return static_cast<double>(copies * CountBlocks(*this, ULTRA_SHAPE));
    }
    uint64_t halves = std::numeric_limits<uint64_t>::max();
    for (const Shape& shape : HALF_BLOCK_SHAPES)
    {
        halves = std::min(halves, CountBlocks(*this, shape));
    }
    return static_cast<double>(copies * halves) / 2;
}

FpgaUse
FitFpga(const FpgaNeeds& needs, const FpgaProfile& profile)
{
    FpgaUse use;
    use.bram36 = FitMemory(needs, profile, FpgaMemory::BLOCK);
    use.uram = FitMemory(needs, profile, FpgaMemory::ULTRA);
    for (const FpgaMultiplierNeed& multiplier : needs.multipliers)
    {
        use.dsp += CountSlices(multiplier, profile);
    }
    if (use.dsp > profile.dspSlices)
    {
        throw FitError(Concat("DSP slices: the design needs ",
                              use.dsp,
                              " and ",
                              profile.name,
                              " has ",
                              profile.dspSlices));
    }
    use.memoryUse = std::max(use.bram36 / std::max(profile.blockRam.blocks, 1U),
                             use.uram / std::max(profile.ultraRam.blocks, 1U));
    use.clockHz = profile.GetClockHz(use.memoryUse);
    return use;
}

} // namespace ns3::innet
