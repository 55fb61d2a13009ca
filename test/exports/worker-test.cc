// SPDX-License-Identifier: GPL-2.0-only
// SwitchML's real worker. Sockets stay on loopback, or in the namespaces that lab.py makes.

#include "exports-bmv2-support.h"

#include "ns3/net-headers.h"
#include "ns3/p4-control-plane.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/test-exported.h"

#include <arpa/inet.h>
#include <atomic>
#include <poll.h>
#include <random>
#include <regex>
#include <thread>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;
using testing::Not;

constexpr uint32_t WORKERS = 3;
constexpr uint32_t FIRST_WORKER = 0x7f000101; ///< The address of rank 0 on loopback.
constexpr double FAULTS = 0.05;               ///< The share lost, and that reordered, each way.

/// The exported program, read back and run by our engine behind a UDP socket on loopback.
class LoopbackSwitch
{
  public:
    explicit LoopbackSwitch(const Exported& exported, const std::string& program = "switchml.p4")
        : m_engine(pisa::LoadP4Program(exported.GetPath(program))),
          m_plan(ReadJsonFile(exported.GetPath("worker/lab.json"))),
          m_socket(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0))
    {
        const auto& loaded = m_engine.GetProgram();
        m_engine.Load(pisa::IsTofino(*loaded)
                          ? RunSetUpScript(exported.GetPath("s0-bfrt.py"), loaded)
                          : pisa::ReadEntriesFile(exported.GetPath("s0-commands.txt"), *loaded));
        sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
        socklen_t size = sizeof address;
        EXPECT_EQ(bind(m_socket, reinterpret_cast<sockaddr*>(&address), size), 0);
        getsockname(m_socket, reinterpret_cast<sockaddr*>(&address), &size);
        m_port = ntohs(address.sin_port);
        m_thread = std::thread([this] { Serve(); });
    }

    ~LoopbackSwitch()
    {
        m_stop = true;
        m_thread.join();
        close(m_socket);
    }

    /// @return Shell commands that run @p command as each worker, and fail if any does.
    std::string ForEachWorker(const std::string& command) const
    {
        return Concat("for rank in $(seq 0 ", WORKERS - 1, "); do SWITCHML_OPTIONS=\"rank=$rank ") +
               Concat("switch-port=", m_port, " port=0 timeout-ms=5 patience-s=60\" ", command) +
               " & all=\"$all $!\"; done; for one in $all; do wait $one || status=1; done; "
               "exit ${status:-0}";
    }

    std::atomic<uint64_t> lost{0};      ///< Packets.
    std::atomic<uint64_t> reordered{0}; ///< Packets.

  private:
    /// A frame on its way into the switch, or out of it.
    struct Crossing
    {
        bool inward;
        uint32_t rank;
        std::vector<uint8_t> frame;
    };

    UdpAddress GetHost(uint32_t rank) const
    {
        const Document& host = m_plan.At("hosts").At(rank);
        return {ParseMac(host.At("mac").AsText()).value(),
                ParseIpv4(host.At("ip").AsText()).value(),
                4000};
    }

    void Serve()
    {
        const UdpAddress own{ParseMac(m_plan.At("switch_mac").AsText()).value(),
                             ParseIpv4(m_plan.At("switch_ip").AsText()).value(),
                             0xbee0};
        for (pollfd readable{m_socket, POLLIN, 0}; !m_stop;)
        {
            if (poll(&readable, 1, 10) <= 0)
            {
                continue;
            }
            std::vector<uint8_t> frame(1500);
            sockaddr_in from{};
            socklen_t size = sizeof from;
            const ssize_t bytes = recvfrom(m_socket,
                                           &frame[UDP_PAYLOAD_OFFSET],
                                           frame.size() - UDP_PAYLOAD_OFFSET,
                                           0,
                                           reinterpret_cast<sockaddr*>(&from),
                                           &size);
            const uint32_t rank = ntohl(from.sin_addr.s_addr) - FIRST_WORKER;
            m_workers.at(rank) = from;
            frame.resize(UDP_PAYLOAD_OFFSET + bytes);
            WriteUdpHeaders(frame.data(), GetHost(rank), own, bytes);
            Cross({true, rank, frame});
        }
    }

    /// A frame that is held back waits until some twenty others are, so it may be rounds late.
    void Cross(Crossing crossing)
    {
        const double draw = std::uniform_real_distribution<>()(m_random);
        if (draw < FAULTS)
        {
            ++lost;
            return;
        }
        if (draw < 2 * FAULTS)
        {
            ++reordered;
            std::swap(crossing, m_held[m_random() % m_held.size()]);
        }
        if (!crossing.frame.empty())
        {
            crossing.inward ? Process(crossing) : Deliver(crossing);
        }
    }

    void Process(const Crossing& crossing)
    {
        for (pisa::Departure& out : m_engine.Process(crossing.frame, crossing.rank))
        {
            Cross({false, out.port, std::move(out.bytes)});
        }
    }

    void Deliver(const Crossing& crossing)
    {
        const std::vector<uint8_t>& frame = crossing.frame;
        const UdpDatagram udp = ReadUdp(Frame::Copy(frame.data(), frame.size())).value();
        EXPECT_EQ(udp.destination.ip, GetHost(crossing.rank).ip);
        EXPECT_EQ(udp.destination.mac, GetHost(crossing.rank).mac);
        const sockaddr_in& to = m_workers.at(crossing.rank);
        if (to.sin_port != 0)
        {
            sendto(m_socket,
                   &frame[udp.payloadOffset],
                   udp.payloadBytes,
                   0,
                   reinterpret_cast<const sockaddr*>(&to),
                   sizeof to);
        }
    }

    pisa::Engine m_engine;
    Document m_plan;
    int m_socket;
    uint16_t m_port = 0;
    std::array<sockaddr_in, WORKERS> m_workers{};
    std::array<Crossing, 20> m_held{};
    std::mt19937 m_random{1};
    std::atomic<bool> m_stop{false};
    std::thread m_thread;
};

std::string
DescribeExport(const std::string& target)
{
    return Concat("switchml --dtype=float32 --slots=8 --workers=", WORKERS, " --target=", target);
}

/// @return An export whose worker was built, once, by its README's commands.
const Exported&
GetBuilt()
{
    static const Exported exported(DescribeExport("bmv2"));
    static const ProcessResult built = exported.Run(exported.FindCommands("make -C worker"));
    EXPECT_THAT(built, Succeeded());
    return exported;
}

size_t
CountPasses(const ProcessResult& result)
{
    const std::vector<std::string> words = SplitWords(result.out);
    return std::count(words.begin(), words.end(), "PASS:");
}

std::optional<std::string>
FindNumPy()
{
    for (const char* python : {"python3", "/usr/bin/python3"})
    {
        if (RunProcess({"sh", "-c", Concat(python, " -c 'import numpy'")}).status == 0)
        {
            return python;
        }
    }
    return std::nullopt;
}

TEST(Worker, GetsRightSumsUnderLossAndReordering)
{
    const Exported tofino(DescribeExport("tofino"));
    EXPECT_EQ(tofino.Read("worker/switchml-design.h"), GetBuilt().Read("worker/switchml-design.h"));
    for (const auto& [exported, type] : {std::pair{&GetBuilt(), "uint32"},
                                         {&GetBuilt(), "float32"},
                                         {&tofino, "uint32"},
                                         {&tofino, "float32"}})
    {
        const LoopbackSwitch served(*exported);
        const ProcessResult result = GetBuilt().Run(
            served.ForEachWorker(Concat("worker/switchml-bench --elements=5001 --dtype=", type)));
        EXPECT_THAT(result, Succeeded());
        EXPECT_EQ(CountPasses(result), WORKERS);
        EXPECT_THAT(result.out, HasSubstr(Concat("0 wrong of 15003 ", type)));
        EXPECT_GT(served.lost, 100U);
        EXPECT_GT(served.reordered, 100U);
    }
}

// With floats, a short tensor leaves a gap between the exponents' round and that of the values.
TEST(Worker, KeepsToAWindowThatDiffersFromTheOthers)
{
    for (const char* tensor : {"--elements=2000", "--dtype=float32 --elements=70"})
    {
        const LoopbackSwitch served(GetBuilt());
        const ProcessResult result = GetBuilt().Run(served.ForEachWorker(
            Concat("worker/switchml-bench --window=$((1 + 3 * rank)) ", tensor)));
        EXPECT_THAT(result, Succeeded());
        EXPECT_EQ(CountPasses(result), WORKERS);
    }
}

TEST(Worker, SumsNumPyArrays)
{
    const std::optional<std::string> python = FindNumPy();
    if (!python)
    {
        GTEST_SKIP() << "no python3 here has NumPy";
    }
    GetBuilt().Write("worker/more.py", R"(
import numpy, switchml
me = switchml.worker()
def values(rank): return numpy.random.default_rng(rank).normal(size=(30, 7)).astype("float32")
exact = sum(values(rank).astype("float64") for rank in range(me.workers))
assert numpy.abs(switchml.allreduce(values(me.rank).T) - exact.T).max() < 1e-6
assert switchml.allreduce(numpy.uint32([2**31]))[0] == 2**31
assert switchml.allreduce(numpy.int32([])).size == 0
for bad, word in (([1.5], "float64"), (numpy.float32([0, numpy.inf]), "element 1")):
    try: switchml.allreduce(bad)
    except (TypeError, RuntimeError) as error: assert word in str(error), error
    else: assert False
import example
)");
    const LoopbackSwitch served(GetBuilt());
    const ProcessResult result = GetBuilt().Run(served.ForEachWorker(*python + " worker/more.py"));
    EXPECT_THAT(result, Succeeded());
    EXPECT_EQ(CountPasses(result), WORKERS);
}

TEST(Worker, RefusesASwitchThatRemembersAnEarlierJob)
{
    const LoopbackSwitch served(GetBuilt());
    const std::string commands = served.ForEachWorker("worker/switchml-bench --elements=100");
    EXPECT_THAT(GetBuilt().Run(commands), Succeeded());
    const ProcessResult again = GetBuilt().Run(commands);
    EXPECT_EQ(CountPasses(again), 0U);
    EXPECT_THAT(again.err, HasSubstr("remembers an earlier job"));
}

// The integers of the first sums stay right, so it is the benchmark's own check that must notice.
TEST(Worker, TheBenchmarkFailsOnABrokenSwitch)
{
    const std::string program = GetBuilt().Read("switchml.p4");
    const std::string broken =
        std::regex_replace(program, std::regex(R"((exponents\.write\([^,]*,)[^;]*;)"), "$1 0);");
    ASSERT_NE(broken, program);
    GetBuilt().Write("broken.p4", broken);
    const LoopbackSwitch served(GetBuilt(), "broken.p4");
    const ProcessResult result =
        GetBuilt().Run(served.ForEachWorker("worker/switchml-bench --elements=1500"));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out, testing::AllOf(HasSubstr("FAIL: job 0 rank"), Not(HasSubstr("PASS"))));
}

TEST(Worker, ItsReadmeSaysWhatThisSwitchDoesNotSurvive)
{
    EXPECT_THAT(GetBuilt().Read("README.md"), Not(HasSubstr("--reorder=0")));
    EXPECT_THAT(Exported("switchml --target=bmv2 --slot-logic=bitmap").Read("README.md"),
                HasSubstr("--reorder=0"));
}

TEST(Worker, RefusesBadOptionsByName)
{
    for (const std::string flag :
         {"rank=3", "loss=2", "elements=1.5", "switch=here", "window=0", "colour=1"})
    {
        const ProcessResult result = GetBuilt().Run("worker/switchml-bench --" + flag);
        EXPECT_EQ(result.status, 2) << flag;
        EXPECT_THAT(result.err, HasSubstr(Split(flag, '=')[0]));
    }
}

/// @return Why the README's commands for the lab cannot run here; empty if they can.
std::string
FindLabObstacle()
{
    if (!FindNumPy())
    {
        return "no python3 here has NumPy";
    }
    return HasNamespaces() ? "" : "no network namespace with a veth";
}

void
ExpectTheLabToPass(const std::string& before)
{
    const std::string commands = std::regex_replace(GetBuilt().FindCommands("lab.py"),
                                                    std::regex("python3"),
                                                    FindNumPy().value());
    const ProcessResult result = GetBuilt().Run("rm -rf build; " + before + commands);
    EXPECT_THAT(result, Succeeded());
    EXPECT_EQ(CountPasses(result), 4 * WORKERS) << "three levels, and the example";
}

TEST(Lab, RunsItsThreeLevelsOnOurEngine)
{
    if (const std::string obstacle = FindLabObstacle(); !obstacle.empty())
    {
        GTEST_SKIP() << obstacle;
    }
    ExpectTheLabToPass(StandInForBmv2(GetBuilt()));
}

TEST(Lab, RunsItsThreeLevelsOnBmv2)
{
    if (!HasBmv2())
    {
        GTEST_SKIP() << "BMv2 or p4c is not on PATH or in INNET_ORACLES";
    }
    if (const std::string obstacle = FindLabObstacle(); !obstacle.empty())
    {
        GTEST_SKIP() << obstacle;
    }
    ExpectTheLabToPass("");
}

} // namespace

} // namespace ns3::innet
