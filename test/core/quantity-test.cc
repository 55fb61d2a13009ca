// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-error.h"
#include "ns3/innet-histogram.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

using namespace ns3::innet;

TEST(Quantity, ReadsWholeNumbersExactly)
{
    EXPECT_EQ(ParseInteger("1e6"), 1000000);
    EXPECT_EQ(ParseInteger("8.0"), 8);
    EXPECT_EQ(ParseInteger("2.5e3"), 2500);
    EXPECT_EQ(ParseInteger(" -0x10 "), -16);
    EXPECT_EQ(ParseInteger("1_000"), 1000);
    EXPECT_EQ(ParseInteger("9007199254740993"), 9007199254740993);
    EXPECT_EQ(ParseInteger("-9223372036854775808"), INT64_MIN);
    EXPECT_EQ(ParseUnsigned("18446744073709551615"), UINT64_MAX);
    for (const char* bad : {"", "10x", "1.5", "1e-1", "-", "0x", "1e", "1e999999999", "nan", "1,0"})
    {
        EXPECT_THROW(ParseInteger(bad), InputError) << bad;
    }
    EXPECT_THROW(ParseInteger("9223372036854775808"), InputError);
    EXPECT_THROW(ParseUnsigned("18446744073709551616"), InputError);
    EXPECT_THROW(ParseUnsigned("-1"), InputError);
}

TEST(Quantity, ReadsUnits)
{
    EXPECT_EQ(ParseRate("100Gbps"), 100'000'000'000U);
    EXPECT_EQ(ParseRate("2.5 Gb/s"), 2'500'000'000U);
    EXPECT_EQ(ParseRate("10MB/s"), 80'000'000U);
    EXPECT_EQ(ParseRate("10GBPS"), 10'000'000'000U);
    EXPECT_EQ(ParseBytes("64MiB"), 64U << 20);
    EXPECT_EQ(ParseBytes("1.5kB"), 1500U);
    EXPECT_EQ(ParseDuration("0.000025ms"), 25 * NANOSECOND);
    EXPECT_EQ(ParseDuration("3\xC2\xB5s"), 3 * MICROSECOND);
    EXPECT_EQ(ParseDuration("0"), 0);
    EXPECT_EQ(GetInputError([] { ParseRate("100"); }),
              "'100' is not a rate with a unit, such as 100Gbps");
    EXPECT_EQ(GetInputError([] { ParseDuration("-1us"); }), "'-1us' is negative");
    EXPECT_EQ(GetInputError([] { ParseDuration("1e30s"); }), "'1e30s' is too large");
    EXPECT_THROW(ParseDuration("0.1ps"), InputError);
    EXPECT_THROW(ParseReal("inf"), InputError);
    EXPECT_THROW(ParseReal("1e999"), InputError);
}

TEST(Quantity, WhatIsPrintedReadsBack)
{
    std::mt19937_64 random(1);
    for (int i = 0; i < 5000; ++i)
    {
        const auto value = static_cast<uint64_t>((random() >> (24 + random() % 40)) *
                                                 static_cast<uint64_t>(std::pow(10, random() % 7)));
        ASSERT_EQ(ParseBytes(FormatBytes(value)), value);
        ASSERT_EQ(ParseRate(FormatRate(value)), value);
        ASSERT_EQ(ParseDuration(FormatDuration(static_cast<Picoseconds>(value))), value);
        const double real =
            std::ldexp(static_cast<double>(random()), -static_cast<int>(random() % 128));
        ASSERT_EQ(ParseReal(FormatReal(real)), real);
    }
}

TEST(Text, SuggestsOnlyWhatIsNear)
{
    EXPECT_EQ(Suggest("wrokers", {"loss", "workers"}), "; did you mean workers?");
    EXPECT_EQ(Suggest("banana", {"loss", "workers"}), "");
}

TEST(Text, AShellReadsAQuotedWordBack)
{
    for (const std::string word : {"plain", "", "two words", "it's", "$(echo x) `y` \"z\" \\ \n*"})
    {
        EXPECT_EQ(RunProcess({"sh", "-c", "printf %s " + QuoteForShell(word)}).out, word);
    }
}

TEST(Histogram, PercentilesAreWithinATenthOfAPerCent)
{
    std::mt19937_64 random(2);
    Histogram histogram;
    std::vector<uint64_t> values(10000);
    for (uint64_t& value : values)
    {
        value = random() >> (random() % 64);
        histogram.Add(value);
    }
    std::sort(values.begin(), values.end());
    for (const int percent : {1, 10, 25, 50, 90, 99, 100})
    {
        const auto exact = static_cast<double>(values[percent * values.size() / 100 - 1]);
        EXPECT_NEAR(histogram.GetPercentile(percent), exact, exact / 1000) << percent;
    }
    EXPECT_EQ(histogram.GetMin(), values.front());
    EXPECT_EQ(histogram.GetMax(), values.back());
}
