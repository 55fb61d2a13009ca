// SPDX-License-Identifier: GPL-2.0-only
// The AXI wrappers and their driver, under Verilator.

#include "ns3/innet-clock.h"
#include "ns3/qtaccel-endpoint.h"
#include "ns3/rl-frame.h"
#include "ns3/simulator.h"
#include "ns3/test-exported.h"
#include "ns3/uinteger.h"
#include "ns3/verilog-agent.h"

#include <cstring>

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;
using FrameBytes = std::vector<uint8_t>;

class Axi : public testing::Test
{
  protected:
    void SetUp() override
    {
        if (!FindOnPath("verilator") || !FindOnPath("make"))
        {
            GTEST_SKIP() << "verilator or make is not on PATH";
        }
    }
};

/// @return A command that builds qtaccel_sim, unoptimised. Verilator's library is compiled once.
std::string
BuildSimulation()
{
    static const TemporaryFolder library;
    const std::string path = QuoteForShell(library.GetPath());
    return Concat("set -- ",
                  path,
                  "/*.o; flags='-MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0'; ") +
           "[ ! -e \"$1\" ] || flags=\"$flags -MAKEFLAGS VM_GLOBAL_FAST= -LDFLAGS $1 -LDFLAGS "
           "$2\"; " +
           "CXXFLAGS= make -s lint qtaccel_sim VERILATOR_FLAGS=\"$flags\"; " +
           Concat("[ -e \"$1\" ] || cp obj_sim/verilated*.o ", path, "; ");
}

/// Runs what the README names and can run here. Vivado's scripts run with its commands stubbed.
void
ExpectTheReadmeToWork(const Exported& exported)
{
    EXPECT_THAT(exported.Run(exported.FindCommands("qtaccel_sim")), Succeeded());
    const ProcessResult host =
        exported.Run("make -s qtaccel_host CFLAGS='-Wall -Wextra -Werror'; head -c 4096 /dev/zero "
                     ">blank; ./qtaccel_host blank start");
    EXPECT_THAT(host.err, HasSubstr("does not hold the design"));
    if (FindOnPath("tclsh"))
    {
        exported.Write("stubs.tcl", "proc unknown args {puts $args}\nsource [lindex $argv 0]\n");
        const ProcessResult run =
            exported.Run("tclsh stubs.tcl package.tcl; tclsh stubs.tcl vivado.tcl");
        EXPECT_THAT(run, Succeeded());
        EXPECT_THAT(run.out,
                    testing::AllOf(HasSubstr("qtaccel_registers.v"), HasSubstr("save_core")));
    }
}

TEST_F(Axi, TheDriverTrainsTheCoreAndReadsBackTheModelsTable)
{
    const std::string design =
        "qtaccel --target=fpga --states=16 --algorithm=sarsa --shared-table --exact-max=false ";
    const Exported exported(design + "--obstacles=0");
    const ProcessResult test = exported.Run(BuildSimulation() + "make -s test-axi");
    ASSERT_THAT(test, Succeeded());
    EXPECT_THAT(test.out, HasSubstr("PASS: 64 Q values equal those of test/q.txt"));
    ExpectTheReadmeToWork(exported);

    // Another environment, loaded over the bus, gives that design's table and fails this one's.
    const Exported other(design + "--obstacles=0.3");
    const std::string train = Concat("./qtaccel_sim stalls 0.8 world ",
                                     other.GetPath(""),
                                     " train 50000 train 50000 check ");
    EXPECT_THAT(exported.Run(train + other.GetPath("test/q.txt")), Succeeded());
    EXPECT_THAT(exported.Run(train + "test/q.txt").err, HasSubstr("FAIL: check: table 0 has Q("));

    // A read-only register, no register, values out of range, and a table in use.
    EXPECT_THAT(
        exported.Run("./qtaccel_sim refuses 0 1 refuses 0x2c 1 refuses 0x430 1 refuses 8 "
                     "65537 refuses 0x18 16 refuses 0x20 0x20000 start refuses 0x20 1 stop"),
        Succeeded());
    EXPECT_THAT(exported.Run("./qtaccel_sim start save q.txt").err, HasSubstr("stop it first"));

    exported.Write("rewards-000.mem", other.Read("rewards-000.mem"));
    EXPECT_THAT(exported.Run("make -s test-axi").err, HasSubstr("FAIL: check"));
}

TEST_F(Axi, AScriptsAgentPassesItsTestUntilABinIsBroken)
{
    const ScenarioRun trained("scratch-queue-agent", {"--site=fpga", "--duration=200ms"});
    const Exported exported("scratch/queue-agent.cc --target=fpga --policy-file=" +
                            trained.GetPath("policy.json"));
    const ProcessResult test = exported.Run(BuildSimulation() + "make -s test");
    ASSERT_THAT(test, Succeeded());
    EXPECT_THAT(test.out, HasSubstr("equal those of test/learning-q.txt"));
    ExpectTheReadmeToWork(exported);

    // One edge moves by the least step, 2^-20.
    exported.Write("qtaccel_bins.v",
                   ReplaceFirst(exported.Read("qtaccel_bins.v"), "'sd524288", "'sd524289"));
    EXPECT_THAT(exported.Run(BuildSimulation() + "make -s test").err,
                HasSubstr("is not the simulator's"));
}

std::vector<FrameBytes>
ReadFrames(const std::string& path)
{
    constexpr size_t FILE_HEADER = 24;
    constexpr size_t RECORD_HEADER = 16;
    const std::string file = ReadBinaryFile(path);
    std::vector<FrameBytes> frames;
    for (size_t at = FILE_HEADER; at < file.size(); at += RECORD_HEADER + frames.back().size())
    {
        uint32_t size = 0;
        std::memcpy(&size, &file[at + 8], sizeof size);
        frames.emplace_back(&file[at + RECORD_HEADER], &file[at + RECORD_HEADER] + size);
    }
    return frames;
}

/// The payloads that the simulated endpoint answers @p requests with, when all come at once.
struct SimulatedAnswers
{
    SimulatedAnswers(const Ptr<QtaccelEndpoint>& endpoint, const std::vector<FrameBytes>& requests)
    {
        endpoint->SetAttribute("QueueFrames", UintegerValue(requests.size()));
        endpoint->SetActionCallback([&](const AgentAction& action) {
            payloads.push_back(
                EncodeAction(action, endpoint->GetAgent().GetSettings().packetFormat));
            end = NowPicoseconds();
        });
        for (const FrameBytes& frame : requests)
        {
            // A frame that is not the agent's takes the stream as long as a malformed payload.
            const AgentPayload junk(frame.size() - AGENT_HEADER_BYTES);
            endpoint->Submit(ParseAgentFrame(frame.data(), frame.size()).value_or(junk), 0);
        }
        Simulator::Run();
        Simulator::Destroy();
    }

    std::vector<AgentPayload> payloads;
    Picoseconds end = 0;
};

// Narrow values on a narrow bus, a shared reward, Q-learning, and fewer places than flows.
TEST_F(Axi, AnAgentAnswersAsTheSimulatedEndpointDoesAndAsFast)
{
    QtaccelAgentSettings settings;
    settings.space = {{-3, 0, -1}, {2, 0, 1}, 3};
    settings.bins = {5, 1, 3};
    settings.packetFormat = {16, 9};
    settings.learning.format = {12, 7};
    settings.learning.epsilon = 0.7;
    settings.exploreActions = 900;
    settings.stateKey = {KeySource::FIELD, 1};
    settings.traces = 4;
    FpgaProfile profile = LoadFpgaProfile("xcvu13p");
    profile.clock = {{0, 100}};
    profile.busBytes = 8;
    profile.macLatency = 0;

    const Exported exported("scratch/queue-agent.cc --target=fpga");
    EXPECT_THAT(exported.Read("README.md"), HasSubstr("**The agent is untrained**"));
    OutputFolder folder(exported.GetPath("narrow"), "", false);
    WriteAgentVerilog(QtaccelAgent(settings), profile, "", folder);
    folder.Commit("README.md");
    const ProcessResult test = exported.Run(
        "cd narrow; " + BuildSimulation() +
        "make -s test; ./qtaccel_sim stalls 0 start exchange test/requests.pcap test/answers.pcap");
    ASSERT_THAT(test, Succeeded());

    const SimulatedAnswers simulated(CreateObject<QtaccelEndpoint>(settings, profile),
                                     ReadFrames(exported.GetPath("narrow/test/requests.pcap")));
    std::vector<AgentPayload> answered;
    for (const FrameBytes& frame : ReadFrames(exported.GetPath("narrow/test/answers.pcap")))
    {
        answered.push_back(ParseAgentFrame(frame.data(), frame.size()).value());
    }
    EXPECT_GT(answered.size(), settings.exploreActions);
    EXPECT_TRUE(answered == simulated.payloads);
    EXPECT_THAT(test.out,
                testing::EndsWith(Concat("in ", simulated.end / (10 * NANOSECOND), " cycles\n")));
}

} // namespace

} // namespace ns3::innet
