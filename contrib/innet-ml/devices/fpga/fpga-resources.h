// SPDX-License-Identifier: GPL-2.0-only

#ifndef FPGA_RESOURCES_H
#define FPGA_RESOURCES_H

#include "fpga-profile.h"

#include "ns3/innet-integer.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet
{

/// @return The bits that number @p count things, and at least one.
constexpr unsigned
GetAddressBits(uint64_t count)
{
    return count < 2 ? 1 : CeilLog2(count);
}

/// One memory of a design, with one port that writes and one that reads.
struct FpgaMemoryNeed
{
    std::string name;                    ///< What it holds.
    uint64_t depth = 0;                  ///< Words.
    unsigned width = 0;                  ///< Bits of a word.
    uint32_t copies = 1;                 ///< How many such memories there are.
    FpgaMemory kind = FpgaMemory::BLOCK; ///< What it is made of.

    /// @return The blocks that all copies take, in the shape that needs the fewest.
    double GetBlocks() const;
};

/// Signed multipliers of one size.
struct FpgaMultiplierNeed
{
    unsigned leftBits = 0;  ///< One operand.
    unsigned rightBits = 0; ///< The other.
    uint32_t copies = 1;    ///< How many there are.
};

/// What a design asks of a device. Lookup tables and flip-flops are not counted.
struct FpgaNeeds
{
    std::vector<FpgaMemoryNeed> memories;        ///< Its tables.
    std::vector<FpgaMultiplierNeed> multipliers; ///< Its products.
};

/// What a design takes of a device.
struct FpgaUse
{
    double bram36 = 0;    ///< Block RAMs; an 18 Kb half counts as 0.5.
    double uram = 0;      ///< UltraRAMs.
    uint64_t dsp = 0;     ///< DSP slices.
    double memoryUse = 0; ///< The share that it takes of the fuller kind of memory.
    uint64_t clockHz = 0; ///< The rate at which it then runs.
};

/// @return What @p needs take of a device. Throws a FitError that names what runs out.
FpgaUse FitFpga(const FpgaNeeds& needs, const FpgaProfile& profile);

} // namespace ns3::innet

#endif // FPGA_RESOURCES_H
