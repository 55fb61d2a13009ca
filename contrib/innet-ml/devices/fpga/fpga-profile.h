// SPDX-License-Identifier: GPL-2.0-only

#ifndef FPGA_PROFILE_H
#define FPGA_PROFILE_H

#include "fpga-ram.h"

#include "ns3/innet-document.h"
#include "ns3/innet-quantity.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/// The kinds of on-chip memory.
enum class FpgaMemory : uint8_t
{
    BLOCK, ///< 36 Kb blocks, which split into halves and can be given initial contents.
    ULTRA, ///< Blocks of 4,096 words of 72 bits, which start as zeros.
};

/// How much of a kind of memory a device has, and how it behaves.
struct FpgaMemoryProfile
{
    uint32_t blocks = 0; ///< Zero if it has none.
    FpgaRamRules rules;  ///< Latency and collisions.
};

/// A point of the clock curve.
struct FpgaClockPoint
{
    double memoryUse = 0; ///< From 0 to 1.
    double mhz = 0;       ///< The clock rate there.
};

/// One real FPGA, as a profile of kind "fpga" describes it.
struct FpgaProfile
{
    std::string name;                  ///< For people.
    std::string part;                  ///< For Vivado.
    std::string family;                ///< For Yosys.
    FpgaMemoryProfile blockRam;        ///< In 36 Kb blocks.
    FpgaMemoryProfile ultraRam;        ///< In 288 Kb blocks.
    uint32_t dspSlices = 0;            ///< Hard multipliers.
    unsigned dspWideBits = 0;          ///< One signed operand of a slice.
    unsigned dspNarrowBits = 0;        ///< The other.
    std::vector<FpgaClockPoint> clock; ///< By rising memory use.
    uint32_t busBytes = 0;             ///< What the Ethernet MAC's stream carries in a cycle.
    Picoseconds macLatency = 0;        ///< One way, between the pins and that stream.
    Document source;                   ///< What it was read from, for design.json.

    /// @return One kind of memory.
    const FpgaMemoryProfile& GetMemory(FpgaMemory kind) const;

    /// @return The clock rate in Hz of a design that fills this share of the memory.
    uint64_t GetClockHz(double memoryUse) const;
};

/// @return The profile that @p document holds. Throws an InputError at a bad value.
FpgaProfile ReadFpgaProfile(const Document& document);

/// @return A built-in profile, such as "xcvu13p", or the one in a user's file.
FpgaProfile LoadFpgaProfile(const std::string& nameOrPath);

} // namespace ns3::innet

#endif // FPGA_PROFILE_H
