// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/host-cpu.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/nic-device.h"
#include "ns3/rl-random.h"
#include "ns3/simulator.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

using namespace ns3;
using namespace ns3::innet;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

/// A cycle is a nanosecond, and only memory takes time, so that results have closed forms.
constexpr const char* PLAIN_NIC = R"(
clock_mhz = 1000
contexts_per_core = 8
spare_islands = [4, 4]
memory = {lmem = 64, cls = 100, ctm = 200, imem = 300, emem = 9000, block_bytes = 32, port_bytes_per_cycle = 8}
[cycles]
lmem = 2
cls = 30
ctm = 60
imem = 150
emem = 300
issue = 0
atomic_hold = 10
context_switch = 0
neighbour_signal = 24
remote_signal = 72
ring_local = 152
ring_remote = 168
)";

class Nic : public testing::Test
{
  protected:
    Nic()
    {
        m_nic->SetProfile(ParseToml(PLAIN_NIC, "plain"));
    }

    ~Nic() override
    {
        Simulator::Destroy();
    }

    /// Run @p work on each of @p cores. @return the cycle at which each ended
    std::vector<NicCycles> RunOn(const std::vector<uint32_t>& cores, const NicFirmware& work)
    {
        std::vector<NicCycles> ends(cores.size());
        for (size_t i = 0; i < cores.size(); ++i)
        {
            m_nic->Spawn(cores[i], [&, i](NicContext& self) {
                work(self);
                ends[i] = self.Sync();
            });
        }
        Simulator::Run();
        std::sort(ends.begin(), ends.end());
        return ends;
    }

    Ptr<SmartNic> m_nic = CreateObject<SmartNic>();
};

TEST_F(Nic, ALoneContextPaysEachLatency)
{
    const auto work = [](NicContext& self) {
        self.Compute(100);
        self.Read(NicMemory::LMEM, 8);
        self.Read(NicMemory::CLS);
        self.Write(NicMemory::CTM);
        self.Read(NicMemory::IMEM, 40); // four words of the port, then one
        self.Sleep(7);
    };
    EXPECT_THAT(RunOn({0}, work), ElementsAre(100 + 4 + 30 + 60 + 153 + 150 + 7));
    EXPECT_EQ(m_nic->GetChip().GetBusyCycles(0), 104);
}

TEST_F(Nic, ContextsHideLatencyUntilTheCoreIsFull)
{
    const auto work = [](NicContext& self) {
        for (int i = 0; i < 100; ++i)
        {
            self.Compute(100);
            self.Read(NicMemory::EMEM);
        }
    };
    // Up to four contexts fit into one's period of 400 cycles; eight are bound by the core.
    const std::vector<NicCycles> ends = RunOn({0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1}, work);
    EXPECT_NEAR(ends[2], 100 * 400 + 200, 5);
    EXPECT_NEAR(ends.back(), 100 * 800 + 300, 5);
}

TEST_F(Nic, AtomicsQueueAtTheirOwnIslandsMemory)
{
    NicWord word;
    EXPECT_THAT(RunOn({0, 1, 2, 4}, [&](NicContext& self) { self.Add(word, 5); }),
                ElementsAre(30, 30, 40, 50));
    EXPECT_EQ(word.value, 20);
}

TEST_F(Nic, AllIslandsShareTheBus)
{
    EXPECT_THAT(RunOn({0, 4}, [](NicContext& self) { self.Read(NicMemory::IMEM, 32); }),
                ElementsAre(153, 157));
}

TEST_F(Nic, FetchAddGivesEachContextItsOwnTicket)
{
    NicWord word{NicMemory::IMEM};
    std::vector<uint32_t> tickets;
    RunOn({0, 0, 1, 5}, [&](NicContext& self) { tickets.push_back(self.FetchAdd(word, 1)); });
    EXPECT_THAT(tickets, testing::UnorderedElementsAre(0, 1, 2, 3));
}

TEST_F(Nic, SignalsTakeLongerThanToTheNextCore)
{
    std::vector<NicCycles> woken(4);
    std::vector<NicContext*> sleepers;
    for (const uint32_t core : {1, 2, 0, 4})
    {
        sleepers.push_back(&m_nic->Spawn(core, [&, i = sleepers.size()](NicContext& self) {
            self.Wait(3);
            woken[i] = self.Sync();
        }));
    }
    RunOn({1}, [&](NicContext& self) {
        self.Sleep(1000);
        for (NicContext* sleeper : sleepers)
        {
            self.Signal(*sleeper, 3);
        }
    });
    EXPECT_THAT(woken, ElementsAre(1000, 1024, 1072, 1072));
}

TEST_F(Nic, ALockAdmitsManyReadersOrOneWriter)
{
    NicLock lock;
    RandomBits random(1);
    int readers = 0;
    int writers = 0;
    int mostReaders = 0;
    int turns = 0;
    RunOn({0, 0, 1, 1, 2, 3, 4}, [&](NicContext& self) {
        for (int i = 0; i < 200; ++i, ++turns)
        {
            const bool writes = random.Next() % 4 == 0;
            self.Lock(lock, writes ? NicLock::WRITE : NicLock::READ);
            ++(writes ? writers : readers);
            EXPECT_TRUE(writers == 0 || writers + readers == 1);
            mostReaders = std::max(mostReaders, readers);
            self.Sleep(random.Next() % 500);
            self.Sync();
            --(writes ? writers : readers);
            self.Unlock(lock);
        }
    });
    EXPECT_EQ(turns, 1400);
    EXPECT_GT(mostReaders, 3);
}

TEST_F(Nic, ARingDropsWhenItsBuffersAreInUse)
{
    NicRing& in = m_nic->GetChip().AddRing(2, 8);
    NicRing& out = m_nic->GetChip().AddRing(2, 8);
    m_nic->Spawn(0, [&](NicContext& self) {
        while (true)
        {
            const NicMessage message = self.Get(in);
            self.Compute(1000);
            self.Put(out, message);
            self.Release(in);
        }
    });
    std::vector<int64_t> answered;
    m_nic->SetReader(out, [&](const NicMessage&) {
        answered.push_back(Simulator::Now().GetNanoSeconds());
    });
    std::vector<bool> taken;
    for (const int at : {10, 20, 900, 5000})
    {
        Simulator::Schedule(NanoSeconds(at), [&] { taken.push_back(m_nic->Put(in, {{1}})); });
    }
    Simulator::Run();
    EXPECT_THAT(taken, ElementsAre(true, true, false, true));
    // A message that already waits costs a read of EMEM.
    EXPECT_THAT(answered, ElementsAre(10 + 168 + 1000 + 168, 1178 + 300 + 1000 + 168, 5000 + 1336));
    EXPECT_FALSE(m_nic->Put(in, {std::vector<uint8_t>(9)}));
    EXPECT_EQ(in.GetDrops(), 2);
    EXPECT_EQ(in.GetUsed(), 0);
}

TEST_F(Nic, RunningAheadNeverDelaysAMessageFromOutside)
{
    // One context is deep in a long job while messages wake another, on a core of its own.
    NicRing& in = m_nic->GetChip().AddRing(4, 8);
    m_nic->Spawn(0, [](NicContext& self) {
        self.Read(NicMemory::CLS, 200000);
        self.Post([] { EXPECT_EQ(Simulator::Now().GetNanoSeconds(), 6250 * 33); });
    });
    int served = 0;
    m_nic->Spawn(5, [&](NicContext& self) {
        while (true)
        {
            const NicMessage message = self.Get(in);
            self.Post([&, message] {
                EXPECT_EQ(Simulator::Now().GetNanoSeconds(), message.sent + 168);
                ++served;
            });
            self.Release(in);
        }
    });
    for (int i = 1; i <= 100; ++i)
    {
        Simulator::Schedule(NanoSeconds(i * 997), [&] { m_nic->Put(in, {}); });
    }
    Simulator::Run();
    EXPECT_EQ(served, 100);
}

TEST_F(Nic, FirmwareThatPollsForEverCanBeStopped)
{
    NicWord never;
    Simulator::Stop(MilliSeconds(5));
    EXPECT_THAT(RunOn({0}, [&](NicContext& self) { self.Poll(never, 1, 50); }), ElementsAre(0));
    EXPECT_EQ(Simulator::Now(), MilliSeconds(5));
}

TEST_F(Nic, RefusesWhatDoesNotFit)
{
    NicChip& chip = m_nic->GetChip();
    chip.Reserve(NicMemory::CLS, 0, 60, "a");
    chip.Reserve(NicMemory::CLS, 4, 60, "b");
    EXPECT_THAT(GetInputError([&] { chip.Reserve(NicMemory::CLS, 3, 60, "c"); }),
                HasSubstr("c needs 60 bytes of cls, and 40 are left"));
    EXPECT_THAT(GetInputError([&] { m_nic->Spawn(8, [](NicContext&) {}); }),
                HasSubstr("8 spare cores"));
    m_nic->Spawn(0, [](NicContext& self) { self.Wait(15); });
    EXPECT_THAT(GetInputError([&] { chip.Run(0); }), HasSubstr("no signal 15"));
}

TEST(NicProfile, TheNfpsLatenciesAreInTheirPublishedRanges)
{
    const NicProfile nfp(LoadProfile("nfp-6480", "nic"));
    const auto within = [](uint32_t low, uint32_t high) {
        return testing::AllOf(testing::Ge(low), testing::Le(high));
    };
    EXPECT_THAT(nfp.latency,
                ElementsAre(within(1, 3),
                            within(20, 50),
                            within(50, 100),
                            within(150, 250),
                            within(150, 250)));
    EXPECT_EQ(nfp.ToTime(168), 140 * NANOSECOND);
    EXPECT_EQ(nfp.ToCycles(nfp.ToTime(123456789012)), 123456789012);
}

/// @return the microseconds at which jobs of 1 ms each end, on a quiet host of two cores
std::vector<int64_t>
RunJobs(uint32_t processes, int threadsPerCore)
{
    const auto cpu = CreateObject<HostCpu>();
    cpu->SetProfile(ParseToml("threads_per_core = " + std::to_string(threadsPerCore) + R"(
clock_mhz = 1000
cores = 2
shared_core_slowdown = 1.5
time_slice = "600us"
poll_time = "0s"
noise = {jitter = 0, interrupts_per_s = 0, interrupt_time = "0s"}
pcie = {latency = "1us", rate = "8Gbps"}
vnf = {round_trip = "0s"}
)",
                              "quiet"));
    std::vector<int64_t> ends(processes);
    for (uint32_t process = 0; process < processes; ++process)
    {
        cpu->Run(process, 1e6, [&, process] {
            ends[process] = Simulator::Now().GetMicroSeconds();
        });
    }
    Simulator::Run();
    Simulator::Destroy();
    return ends;
}

TEST(HostCpu, SharesCoresByThreadsAndThenBySlices)
{
    EXPECT_THAT(RunJobs(2, 1), ElementsAre(1000, 1000));
    EXPECT_THAT(RunJobs(3, 2), ElementsAre(1500, 1000, 1500));
    EXPECT_THAT(RunJobs(3, 1), ElementsAre(1600, 1000, 2000));
}

TEST(PcieLink, TransfersTakeTurns)
{
    PcieLink link(MICROSECOND, 8000000000);
    EXPECT_EQ(link.Transfer(0, 500), 1500 * NANOSECOND);
    EXPECT_EQ(link.Transfer(100 * NANOSECOND, 500), 2000 * NANOSECOND);
}

} // namespace
