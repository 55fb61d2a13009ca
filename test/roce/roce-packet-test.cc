// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/crc32.h"
#include "ns3/roce-packet.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{
namespace
{

const RocePath PATH{{1, 0x0a000001, 50'000}, {2, 0x0a000002, 0}, 0x123456, 5};

/// @return the ICRC as the RoCEv2 annex words it, over all bytes and with ns-3's CRC
uint32_t
ComputePlainIcrc(const Frame& frame)
{
    std::vector<uint8_t> bytes(frame.View() + 6, frame.View() + frame.Size() - 4);
    uint8_t* ip = &bytes[8];
    std::fill_n(bytes.begin(), 8, 0xff);
    ip[1] = ip[8] = ip[10] = ip[11] = 0xff;
    ip[20 + 6] = ip[20 + 7] = ip[20 + 8 + 4] = 0xff;
    return CRC32Calculate(bytes.data(), static_cast<int>(bytes.size()));
}

TEST(RocePacket, AHollowPacketHasTheBytesAndTheIcrcOfAFullOne)
{
    const std::vector<uint8_t> zeros(9000);
    for (const uint32_t payload : {0, 1, 3, 64, 69, 70, 73, 255, 1000, 4096, 8999})
    {
        const RoceHeaders headers{RoceOpcode::SEND_LAST, 0xfffffe, true, payload};
        const Frame hollow = MakeRoceFrame(PATH, headers);
        const Frame full = MakeRoceFrame(PATH, headers, zeros.data());
        ASSERT_EQ(hollow.Size(), full.Size());
        EXPECT_TRUE(std::equal(full.Data(), full.Data() + full.Size(), hollow.View()));
        EXPECT_EQ(__builtin_bswap32(LoadBe32(full.Data() + full.Size() - 4)),
                  ComputePlainIcrc(full));

        const RocePacket read = ReadRoce(hollow).value_or(RocePacket());
        EXPECT_EQ(read.headers.payloadBytes, payload);
        EXPECT_EQ(read.headers.psn, 0xfffffeU);
        EXPECT_EQ(read.queuePair, PATH.queuePair);
        EXPECT_TRUE(payload < 100 || hollow.Size() - hollow.Blank() == 64);
    }
}

TEST(RocePacket, MarkingAndRoutingKeepAPacketValidButNoOtherChangeDoes)
{
    const RoceHeaders headers{RoceOpcode::SEND_ONLY, 7, false, 200};
    Frame marked = MakeRoceFrame(PATH, headers);
    marked.Head()[15] |= 3;
    --marked.Head()[22];
    EXPECT_TRUE(ReadRoce(marked).value_or(RocePacket()).isMarked);
    for (uint32_t at = 26; at < marked.Size(); ++at)
    {
        Frame frame = MakeRoceFrame(PATH, headers);
        frame.Data()[at] ^= 0x10;
        EXPECT_EQ(ReadRoce(frame).has_value(), at == 40 || at == 41 || at == 46) << at;
    }
}

TEST(RocePacket, TheIcrcStaysRightOnceASizeHasBecomeUsual)
{
    for (uint32_t psn = 0; psn < 3000; ++psn)
    {
        const Frame frame =
            MakeRoceFrame(PATH, {RoceOpcode::SEND_MIDDLE, psn, false, psn < 1500 ? 256U : 300U});
        ASSERT_EQ(__builtin_bswap32(LoadBe32(frame.Data() + frame.Size() - 4)),
                  ComputePlainIcrc(frame));
    }
}

TEST(RocePacket, SequenceNumbersAreFoundAgainAcrossTheirWrap)
{
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 10'000; ++trial)
    {
        const auto near = static_cast<int64_t>(random() % (trial % 2 == 0 ? 100 : 1ULL << 40));
        const int64_t number = near + static_cast<int64_t>(random() % (1 << 24)) - (1 << 23);
        ASSERT_EQ(UnwrapPsn(number & PSN_MASK, near), number);
    }
}

} // namespace
} // namespace ns3::innet
