// SPDX-License-Identifier: GPL-2.0-only
// The scripts that run an export on BMv2, and each kind of export on the real one.

#include "exports-bmv2-support.h"

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;
using testing::Not;

constexpr const char* TWO_LEAVES = "p4 --topology=leaf-spine:2x1x1 --target=bmv2";

/// Linux's own TCP, which takes no segment with a wrong checksum, from h0 to h1 over three
/// switches.
ProcessResult
SendAcross(const Exported& exported, const std::string& before)
{
    exported.Write("talk.py", R"(
import socket, sys, time
if sys.argv[1] == "listen":
    server = socket.create_server(("", 5000))
    server.settimeout(60)
    print(server.accept()[0].recv(100).decode())
for _ in range(600 if sys.argv[1] == "send" else 0):
    try: socket.create_connection(("10.0.1.1", 5000), 60).sendall(b"across"); break
    except ConnectionRefusedError: time.sleep(0.1)
)");
    return exported.Run(before +
                        "python3 bmv2_network.py sh -c "
                        "'on h1 python3 talk.py listen & on h0 python3 talk.py send; wait'");
}

class NetworkScript : public testing::Test
{
  protected:
    void SetUp() override
    {
        if (!HasNamespaces())
        {
            GTEST_SKIP() << "no network namespace with a veth";
        }
    }
};

TEST_F(NetworkScript, JoinsRealHostsThroughOurEngine)
{
    const Exported exported(TWO_LEAVES);
    const std::string before = StandInForBmv2(exported);
    const ProcessResult talked = SendAcross(exported, before);
    EXPECT_EQ(talked.out, "across\n") << talked.err;
    EXPECT_THAT(exported.Run(before + exported.FindCommands("bmv2_network.py")).out,
                HasSubstr("10.0.0.1/24"));
    const ProcessResult unknown = exported.Run(before + "python3 bmv2_network.py on h9 true");
    EXPECT_EQ(unknown.status, 2);
    EXPECT_THAT(unknown.err, HasSubstr("no host h9"));
}

class RealBmv2 : public NetworkScript
{
    void SetUp() override
    {
        if (!HasBmv2())
        {
            GTEST_SKIP() << "BMv2 or p4c is not on PATH or in INNET_ORACLES";
        }
        NetworkScript::SetUp();
    }
};

TEST_F(RealBmv2, JoinsRealHosts)
{
    const ProcessResult talked = SendAcross(Exported(TWO_LEAVES), "");
    EXPECT_EQ(talked.out, "across\n") << talked.err;
}

TEST_F(RealBmv2, TakesEachKindOfExportAsItsReadmeSays)
{
    for (const std::string& design : std::vector<std::string>{
             "switchml --workers=3 --dtype=float32",
             "switchml --workers=2 --chunk=80 --pipes=2 --slot-logic=bitmap",
             "controller --packets --ports=4",
             "scratch/cache.cc",
             "inference --sums=packet --neurons-per-switch=8",
             "inference --sums=registers --neurons-per-switch=8",
             "inference --model=" + GetSourcePath("examples/classifier/forest.onnx"),
             "inference --model=" + GetSourcePath("test/classifier/data/linear.onnx"),
             "inference --model=" + GetSourcePath("test/classifier/data/mlp.onnx"),
             "ddos --agents=1",
             GetSourcePath("examples/python/learning-switch.p4")})
    {
        const Exported exported(design + " --target=bmv2");
        for (const char* step : {"p4c-bm2-ss", "bmv2_network.py", "bmv2_test.py"})
        {
            const ProcessResult result = exported.Run(exported.FindCommands(step));
            EXPECT_THAT(result, Succeeded()) << design;
            EXPECT_THAT(result.err, Not(HasSubstr("warning"))) << design;
        }
    }
    const Exported path("opal --work-dims=2 --target=bmv2");
    EXPECT_THAT(path.Run(path.FindCommands("p4c-bm2-ss")), Succeeded());
}

TEST_F(RealBmv2, TheGuardsControllerRanksASourceByItsDigests)
{
    const Exported exported(
        "ddos --agents=1 --target=bmv2 --step=500ms --share=10kbps --duration=10s");
    const std::string python =
        SplitWords(exported
                       .Run("for python in python3 /usr/bin/python3; do $python -c 'import "
                            "bmpy_utils' && echo $python; done; echo none")
                       .out)
            .at(0);
    if (python == "none")
    {
        GTEST_SKIP() << "no python3 here has BMv2's modules";
    }
    // The guard is the fourth switch, and 10.1.0.1 has slot 1.
    exported.Write("flood.sh", R"(
$1 controller-bmv2.py &
trap "kill $!" EXIT
for _ in $(seq 100); do
    on h0 bash -c 'echo >/dev/udp/10.0.0.1/9000'
    echo 'register_read local_actions 1' | simple_switch_CLI --thrift-port 9093 | grep '= [1-9]' && exit
    sleep 0.2
done
exit 1
)");
    EXPECT_THAT(exported.Run("python3 bmv2_network.py sh flood.sh " + python), Succeeded());
}

TEST_F(RealBmv2, FailsTheTestOfABrokenProgramAndNamesRefusedEntries)
{
    const Exported exported(TWO_LEAVES);
    const std::string commands = exported.FindCommands("bmv2_test.py");
    EXPECT_THAT(exported.Run(commands), Succeeded());
    exported.Write("router.p4", ReplaceFirst(exported.Read("router.p4"), "ttl - ", "ttl + "));
    const ProcessResult broken = exported.Run(commands);
    EXPECT_EQ(broken.status, 1);
    EXPECT_THAT(broken.out, HasSubstr("FAIL: test/leaf0.stf:"));

    exported.Write("leaf0-commands.txt", "table_add nothing here\n");
    const ProcessResult refused = exported.Run(commands);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("refused 1 of leaf0-commands.txt"));
}

} // namespace

} // namespace ns3::innet
