// SPDX-License-Identifier: GPL-2.0-only

#include "fpga-profile.h"

#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr int64_t MAX_COUNT = 100000; ///< Of any resource; far beyond the largest device.

/// @return Text that is safe as a word of a Tcl or Yosys script.
std::string
ReadWord(const Document& value)
{
    const std::string& text = value.AsText();
    const char* allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    if (text.empty() || text[0] == '-' || text.find_first_not_of(allowed) != std::string::npos)
    {
        value.Fail(Quote(text) + " is not a word of letters, digits, '-', '_' and '.'");
    }
    return text;
}

FpgaCollision
ReadCollision(const Document& value)
{
    const std::string& text = value.AsText();
    if (text == "old")
    {
        return FpgaCollision::OLD;
    }
    if (text == "new")
    {
        return FpgaCollision::NEW;
    }
    if (text != "undefined")
    {
        value.Fail("expected old, new or undefined, not " + Quote(text));
    }
    return FpgaCollision::UNDEFINED;
}

FpgaMemoryProfile
ReadMemory(const Document& table)
{
    table.AllowOnly({"blocks", "read_latency_cycles", "collision"});
    FpgaMemoryProfile memory;
    memory.blocks = table.At("blocks").AsInteger(0, MAX_COUNT);
    memory.rules.readLatency =
        table.At("read_latency_cycles").AsInteger(1, FpgaRamRules::MAX_LATENCY);
    memory.rules.collision = ReadCollision(table.At("collision"));
    return memory;
}

std::vector<FpgaClockPoint>
ReadClock(const Document& table)
{
    table.AllowOnly({"memory_use", "mhz"});
    const std::vector<Document>& uses = table.At("memory_use").GetItems();
    const std::vector<Document>& rates = table.At("mhz").GetItems();
    if (uses.empty() || uses.size() != rates.size())
    {
        table.At("mhz").Fail("expected one rate for each memory_use, and at least one");
    }
    std::vector<FpgaClockPoint> points;
    for (std::size_t i = 0; i < uses.size(); ++i)
    {
        points.push_back({uses[i].AsReal(0, 1), rates[i].AsReal(1, 10000)});
        if (i > 0 && points[i].memoryUse <= points[i - 1].memoryUse)
        {
            uses[i].Fail("each memory_use must be above the one before");
        }
    }
    return points;
}

} // namespace

const FpgaMemoryProfile&
FpgaProfile::GetMemory(FpgaMemory kind) const
{
    return kind == FpgaMemory::BLOCK ? blockRam : ultraRam;
}

uint64_t
FpgaProfile::GetClockHz(double memoryUse) const
{
    const auto above = std::find_if(clock.begin(), clock.end(), [&](const FpgaClockPoint& point) {
        return point.memoryUse > memoryUse;
    });
    double mhz = above == clock.end() ? clock.back().mhz : above->mhz;
    if (above != clock.begin() && above != clock.end())
    {
        const FpgaClockPoint& below = *(above - 1);
        const double share = (memoryUse - below.memoryUse) / (above->memoryUse - below.memoryUse);
        mhz = below.mhz + share * (above->mhz - below.mhz);
    }
    return std::llround(mhz * 1000) * 1000;
}

FpgaProfile
ReadFpgaProfile(const Document& document)
{
    document.AllowOnly({"format",
                        "kind",
                        "name",
                        "part",
                        "family",
                        "block_ram",
                        "ultra_ram",
                        "dsp",
                        "clock",
                        "network"});
    FpgaProfile profile;
    profile.name = document.At("name").AsText();
    profile.part = ReadWord(document.At("part"));
    profile.family = ReadWord(document.At("family"));
    profile.blockRam = ReadMemory(document.At("block_ram"));
    if (const Document* ultra = document.Find("ultra_ram"))
    {
        profile.ultraRam = ReadMemory(*ultra);
    }

    const Document& dsp = document.At("dsp");
    dsp.AllowOnly({"slices", "wide_bits", "narrow_bits"});
    profile.dspSlices = dsp.At("slices").AsInteger(0, MAX_COUNT);
    profile.dspNarrowBits = dsp.At("narrow_bits").AsInteger(2, 64);
    profile.dspWideBits = dsp.At("wide_bits").AsInteger(profile.dspNarrowBits, 64);

    profile.clock = ReadClock(document.At("clock"));

    const Document& network = document.At("network");
    network.AllowOnly({"bus_bytes", "mac_latency"});
    profile.busBytes = network.At("bus_bytes").AsInteger(1, 1024);
    profile.macLatency = network.At("mac_latency").AsDuration();
    if (profile.macLatency > SECOND)
    {
        network.At("mac_latency").Fail("expected at most 1s");
    }
    profile.source = document;
    return profile;
}

FpgaProfile
LoadFpgaProfile(const std::string& nameOrPath)
{
    return ReadFpgaProfile(LoadProfile(nameOrPath, "fpga"));
}

} // namespace ns3::innet
