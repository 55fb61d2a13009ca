// SPDX-License-Identifier: GPL-2.0-only
//
// The suite that ./test.py runs in an ns-3 tree. It uses the module as a library on ns-3's default
// clock; the full tests are those of ./innet test.

#include "ns3/allreduce-helper.h"
#include "ns3/double.h"
#include "ns3/net-schedule.h"
#include "ns3/test.h"

#include <numeric>

using namespace ns3;
using namespace ns3::innet;

namespace
{

/// Three workers reduce known vectors over lossy links.
class AllReduceTestCase : public TestCase
{
  public:
    AllReduceTestCase(const std::string& algorithm, TransportKind transport)
        : TestCase(algorithm + (transport == TransportKind::SOCKET ? " on sockets" : " on UDP"))
    {
        m_options.algorithm = algorithm;
        m_options.transport = transport;
    }

  private:
    void DoRun() override
    {
        constexpr uint32_t ELEMENTS = 1000;
        EthernetHelper links;
        links.SetChannelAttribute("Loss", DoubleValue(0.05));
        const Network network(MakeStar(3), links);
        AllReduceHelper helper(network, m_options);
        helper.Install(std::make_shared<StoredTensors>(
            std::vector<std::vector<uint32_t>>{std::vector<uint32_t>(ELEMENTS, 1),
                                               std::vector<uint32_t>(ELEMENTS, 20),
                                               std::vector<uint32_t>(ELEMENTS, 300)}));
        uint64_t total = 0;
        AllReduceObserver observer;
        observer.onResult = [&total](const TensorSpan& span, const uint32_t* sums) {
            total = std::accumulate(sums, sums + span.count, total);
        };
        AllReduceJob& job = helper.GetJob(0);
        job.SetObserver(observer);
        ScheduleAt(helper.GetReadyTime(), [&job] {
            for (uint32_t rank = 0; rank < 3; ++rank)
            {
                job.GetWorker(rank).Submit(ELEMENTS);
            }
        });
        Simulator::Run();
        NS_TEST_EXPECT_MSG_EQ(total, uint64_t{3} * ELEMENTS * 321, "every worker has every sum");
        NS_TEST_EXPECT_MSG_GT(job.GetCounters().retransmissions, 0U, "losses were recovered");
        Simulator::Destroy();
    }

    AllReduceOptions m_options;
};

class InnetMlTestSuite : public TestSuite
{
  public:
    InnetMlTestSuite()
        : TestSuite("innet-ml")
    {
        for (const char* algorithm : {"switchml", "ring", "ps"})
        {
            AddTestCase(new AllReduceTestCase(algorithm, TransportKind::UDP));
            AddTestCase(new AllReduceTestCase(algorithm, TransportKind::SOCKET));
        }
    }
};

InnetMlTestSuite g_innetMlTestSuite;

} // namespace
