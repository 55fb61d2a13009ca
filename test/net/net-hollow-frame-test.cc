// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/net-frame.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{
namespace
{

TEST(HollowFrame, ACopyKeepsAByteAnywhereInItsPayload)
{
    const Frame model = Frame::Hollow(400);
    for (uint32_t start = 0; start < 64; start += 3)
    {
        for (uint32_t at = 0; at < model.Size(); ++at)
        {
            std::vector<uint8_t> bytes(start + model.Size());
            bytes[start + at] = 1;
            const Frame copy = Frame::CopyLike(model, &bytes[start], model.Size());
            ASSERT_EQ(copy.View()[at], 1);
            ASSERT_EQ(copy.Blank() != 0,
                      at < Frame::HEAD_BYTES || at >= model.Size() - Frame::TAIL_BYTES);
        }
    }
}

TEST(HollowFrame, BehavesAsAVectorOfBytes)
{
    std::mt19937 random(1);
    uint32_t stayedHollow = 0;
    for (int trial = 0; trial < 2000; ++trial)
    {
        std::vector<uint8_t> plain(64 + random() % (trial % 100 == 0 ? 100'000 : 5000));
        Frame frame = Frame::Hollow(plain.size(), random() % 100);
        frame.SetLabel(trial);
        frame.Head()[59] = plain[59] = 1;
        frame.Head()[frame.Size() - frame.Blank() - 1] = plain.back() = 2;
        for (int step = 0; step < 3 && plain.size() > 20; ++step)
        {
            const uint32_t few = random() % 20;
            switch (random() % 8)
            {
            case 0:
                frame = frame.Clone();
                break;
            case 1:
                std::fill_n(frame.GrowFront(few), few, 3);
                plain.insert(plain.begin(), few, 3);
                break;
            case 2:
                frame.TrimFront(few);
                plain.erase(plain.begin(), plain.begin() + few);
                break;
            case 3:
                plain.resize(plain.size() + few - 10);
                frame.Resize(plain.size());
                break;
            case 4: // a program writes into the payload
                plain[random() % plain.size()] = 4;
                [[fallthrough]];
            default: // or only adds a header
                plain.insert(plain.begin(), few, 5);
                FrameRewriter rewriter;
                std::copy(plain.begin(), plain.end(), rewriter.Begin(frame, plain.size()));
                frame = rewriter.End();
            }
            ASSERT_EQ(frame.Size(), plain.size());
            ASSERT_TRUE(std::equal(plain.begin(), plain.end(), frame.View()));
        }
        stayedHollow += frame.Blank() > 0 ? 1 : 0;
        ASSERT_TRUE(std::equal(plain.begin(), plain.end(), frame.Data()));
        ASSERT_EQ(frame.Blank(), 0U);
        ASSERT_EQ(frame.Label(), static_cast<uint64_t>(trial));
    }
    EXPECT_GT(stayedHollow, 200U);
}

TEST(HollowFrame, NewHeadersGoBeforeTheBytesThatAreKept)
{
    std::mt19937 random(2);
    uint32_t rewritten = 0;
    for (int trial = 0; trial < 2000; ++trial)
    {
        Frame origin = Frame::Hollow(200 + random() % 900, random() % 100);
        std::generate_n(origin.Head(), origin.Size() - origin.Blank(), std::ref(random));
        const uint32_t kept = random() % 110;
        std::vector<uint8_t> plain(random() % 110, 0xab);
        FrameRewriter rewriter;
        if (uint8_t* headers = rewriter.BeginHeaders(origin, plain.size(), kept))
        {
            std::copy(plain.begin(), plain.end(), headers);
            const uint8_t* bytes = origin.View();
            plain.insert(plain.end(), bytes + kept, bytes + origin.Size());
            const Frame frame = rewriter.End();
            bytes = frame.View();
            ASSERT_EQ(std::vector<uint8_t>(bytes, bytes + frame.Size()), plain);
            ASSERT_EQ(frame.Blank(), origin.Blank());
            ++rewritten;
        }
    }
    EXPECT_GT(rewritten, 500U);
}

} // namespace
} // namespace ns3::innet
