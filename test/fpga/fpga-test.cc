// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/fpga-device.h"
#include "ns3/fpga-lfsr.h"
#include "ns3/innet-profile.h"
#include "ns3/simulator.h"
#include "ns3/test-support.h"
#include "ns3/uinteger.h"

#include <cmath>
#include <gmock/gmock.h>

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;

/// @return @p a times @p b, modulo the LFSR's polynomial x^64 + x^4 + x^3 + x + 1.
uint64_t
MultiplyPolynomials(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    for (; b != 0; b >>= 1)
    {
        product ^= (b & 1) != 0 ? a : 0;
        a = a << 1 ^ (a >> 63 != 0 ? 0x1b : 0);
    }
    return product;
}

/// @return The contents after @p cycles cycles, as the polynomial says they must be.
uint64_t
RaiseLeap(uint64_t cycles)
{
    uint64_t power = 1;
    for (uint64_t square = uint64_t{1} << FpgaLfsr::LEAP; cycles != 0; cycles >>= 1)
    {
        power = (cycles & 1) != 0 ? MultiplyPolynomials(power, square) : power;
        square = MultiplyPolynomials(square, square);
    }
    return power;
}

TEST(Lfsr, LeapsAsABitSerialRegisterShifts)
{
    uint64_t serial = FpgaLfsr::Spread(7, 0);
    FpgaLfsr lfsr(serial);
    for (int cycle = 0; cycle < 1000; ++cycle)
    {
        for (unsigned shift = 0; shift < FpgaLfsr::LEAP; ++shift)
        {
            serial =
                serial << 1 | ((serial >> 63 ^ serial >> 62 ^ serial >> 60 ^ serial >> 59) & 1);
        }
        ASSERT_EQ(lfsr.Next(), serial << 8 >> 8);
        ASSERT_EQ(lfsr.GetState(), serial);
    }
    EXPECT_NE(FpgaLfsr(0).GetState(), 0U);
}

TEST(Lfsr, HasTheFullPeriod)
{
    const uint64_t period = ~uint64_t{0};
    EXPECT_EQ(RaiseLeap(period), 1U);
    for (const uint64_t prime : {3, 5, 17, 257, 641, 65537, 6700417})
    {
        EXPECT_NE(RaiseLeap(period / prime), 1U) << prime;
    }
}

TEST(Lfsr, SumsAreNearlyNormal)
{
    constexpr int DRAWS = 200000;
    FpgaNormal normal(3);
    double mean = 0;
    double variance = 0;
    double withinOne = 0;
    double correlation = 0;
    double last = 0;
    for (int i = 0; i < DRAWS; ++i)
    {
        const double z = normal.Next() / 65536.0;
        mean += z / DRAWS;
        variance += z * z / DRAWS;
        withinOne += std::abs(z) < 1 ? 1.0 / DRAWS : 0;
        correlation += z * last / DRAWS;
        last = z;
    }
    EXPECT_NEAR(mean, 0, 0.01);
    EXPECT_NEAR(variance, 1, 0.015);
    EXPECT_NEAR(withinOne, std::erf(1 / std::sqrt(2.0)), 0.01);
    EXPECT_NEAR(correlation, 0, 0.01);
}

TEST(Ram, AnswersAfterItsLatency)
{
    for (const unsigned latency : {1U, 2U, 5U})
    {
        FpgaRam<uint32_t> ram(32, {latency, FpgaCollision::OLD});
        for (uint32_t address = 0; address < 32; ++address)
        {
            ram[address] = 100 + address;
        }
        for (uint32_t cycle = 0; cycle < 16; ++cycle)
        {
            ram.Clock({cycle}, {cycle + 16});
            const bool arrived = cycle + 1 >= latency;
            EXPECT_EQ(ram.GetOutputA(), arrived ? 101 + cycle - latency : 0);
            EXPECT_EQ(ram.GetOutputB(), arrived ? 117 + cycle - latency : 0);
        }
    }
}

TEST(Ram, FollowsItsCollisionRule)
{
    const std::pair<FpgaCollision, uint8_t> cases[] = {{FpgaCollision::OLD, 1},
                                                       {FpgaCollision::NEW, 2},
                                                       {FpgaCollision::UNDEFINED, 0xfd}};
    for (const auto& [rule, seen] : cases)
    {
        FpgaRam<uint8_t> ram(4, {1, rule});
        ram.Clock({3, true, 1});
        ram.Clock({3}, {3, true, 2});
        EXPECT_EQ(ram.GetOutputA(), seen);
        ram.Clock({3, true, 7}, {3, true, 8});
        EXPECT_EQ(ram[3], 8);
    }
}

// The expected counts are those of Yosys 0.23's synth_xilinx -family xcup.
TEST(Resources, MemoriesTakeTheBlocksThatSynthesisUses)
{
    const auto blocks = [](unsigned addressBits, unsigned width, FpgaMemory kind) {
        return FpgaMemoryNeed{"", uint64_t{1} << addressBits, width, 1, kind}.GetBlocks();
    };
    EXPECT_EQ(blocks(6, 20, FpgaMemory::BLOCK), 0.5);
    EXPECT_EQ(blocks(6, 37, FpgaMemory::BLOCK), 1);
    EXPECT_EQ(blocks(11, 21, FpgaMemory::BLOCK), 1.5);
    EXPECT_EQ(blocks(12, 20, FpgaMemory::BLOCK), 2.5);
    EXPECT_EQ(blocks(14, 21, FpgaMemory::BLOCK), 10.5);
    EXPECT_EQ(blocks(16, 18, FpgaMemory::BLOCK), 32);
    EXPECT_EQ(blocks(17, 21, FpgaMemory::BLOCK), 84);
    EXPECT_EQ(blocks(14, 18, FpgaMemory::ULTRA), 1);
    EXPECT_EQ(blocks(16, 21, FpgaMemory::ULTRA), 6);
}

TEST(Resources, WideProductsTakeSeveralSlices)
{
    const FpgaProfile profile = LoadFpgaProfile("xcvu13p");
    EXPECT_EQ(FitFpga({{}, {{18, 27, 3}}}, profile).dsp, 3U);
    EXPECT_EQ(FitFpga({{}, {{28, 18, 1}}}, profile).dsp, 2U);
    EXPECT_EQ(FitFpga({{}, {{32, 32, 1}}}, profile).dsp, 4U);
}

TEST(Resources, ARefusalNamesWhatRunsOut)
{
    const FpgaProfile small = LoadFpgaProfile("xc7z020");
    const auto refusal = [&](const FpgaNeeds& needs) {
        return GetInputError([&] { FitFpga(needs, small); });
    };
    EXPECT_EQ(refusal({{{"Q", 2048, 18, 140}}, {}}), "no error");
    EXPECT_THAT(refusal({{{"Q", 2048, 18, 141}}, {}}), HasSubstr("needs 141 blocks (Q 141)"));
    EXPECT_THAT(refusal({{{"Q", 2, 8, 1, FpgaMemory::ULTRA}}, {}}), HasSubstr("UltraRAM"));
    EXPECT_THAT(refusal({{}, {{18, 18, 221}}}), HasSubstr("DSP slices"));
}

TEST(Profile, ClockFollowsTheCurve)
{
    FpgaProfile profile;
    profile.clock = {{0.1, 200}, {0.5, 100}};
    EXPECT_EQ(profile.GetClockHz(0), 200'000'000U);
    EXPECT_EQ(profile.GetClockHz(0.2), 175'000'000U);
    EXPECT_EQ(profile.GetClockHz(0.9), 100'000'000U);
}

TEST(Profile, BadValuesAreLocated)
{
    const auto refusal = [](const std::string& from, const std::string& to) {
        const std::string text = ReplaceFirst(ReadProfileText("xc7z020"), from, to);
        return GetInputError([&] { ReadFpgaProfile(ParseToml(text, "mine.toml")); });
    };
    EXPECT_THAT(refusal("blocks = 140", "blocks = -1"), HasSubstr("mine.toml:9"));
    EXPECT_THAT(refusal("\"old\"", "\"newest\""), HasSubstr("old, new or undefined"));
    EXPECT_THAT(refusal("[0.0, 1.0]", "[0.5, 0.5]"), HasSubstr("above the one before"));
    EXPECT_THAT(refusal("[0.0, 1.0]", "[0.5]"), HasSubstr("one rate for each"));
    EXPECT_THAT(refusal("clg400-1", "; exit"), HasSubstr("not a word"));
}

TEST(Clock, DoesNotDrift)
{
    const FpgaClock clock(189'000'000);
    EXPECT_EQ(clock.GetEdge(189'000'000'000), 1000 * SECOND);
    for (const uint64_t cycle : {0ULL, 1ULL, 188ULL, 123'456'789'012ULL})
    {
        EXPECT_EQ(clock.GetNextCycle(clock.GetEdge(cycle)), cycle);
        EXPECT_EQ(clock.GetNextCycle(clock.GetEdge(cycle) + 1), cycle + 1);
    }
}

/// Is busy for some cycles, and counts how often it is called.
struct Countdown : FpgaLogic
{
    uint64_t Advance(uint64_t cycles) override
    {
        ++calls;
        cycles = std::min(cycles, left);
        left -= cycles;
        return cycles;
    }

    uint64_t left = 10000;
    uint64_t calls = 0;
};

TEST(Device, TakesTheSameTimeInBurstsOfAnyLength)
{
    for (const uint32_t burst : {1U, 7U, 4096U})
    {
        const auto fpga = CreateObject<FpgaDevice>();
        fpga->SetAttribute("CyclesPerEvent", UintegerValue(burst));
        fpga->Load(LoadFpgaProfile("xcvu13p"), {});
        Countdown logic;
        fpga->Run(logic);
        Simulator::Run();
        EXPECT_NEAR(Simulator::Now().GetSeconds(), 10000 / 189e6, 1e-9);
        EXPECT_EQ(fpga->GetCycles(), 10000U);
        EXPECT_LE(logic.calls, 10000 / burst + 2);
        EXPECT_FALSE(fpga->IsBusy());
        Simulator::Destroy();
    }
}

} // namespace

} // namespace ns3::innet
