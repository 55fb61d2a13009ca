// SPDX-License-Identifier: GPL-2.0-only
// `innet compile` and the scenario `inference`, as a user runs them.

#include "nesoi-fixtures.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text-file.h"

#include <cmath>
#include <filesystem>
#include <numeric>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

using testing::HasSubstr;
using Words = std::vector<std::string>;

class NesoiTool : public testing::Test
{
  protected:
    std::string Write(const std::string& name, const std::string& content) const
    {
        return m_folder.Write(name, content);
    }

    ProcessResult Compile(Words words) const
    {
        words.insert(words.begin(), {GetProgram("innet-compile"), "--out=out"});
        ProcessOptions options;
        options.directory = m_folder.GetPath();
        return RunProcess(words, options);
    }

    std::string Read(const std::string& name) const
    {
        return ReadTextFile(m_folder.GetPath("out/" + name));
    }

    bool Has(const std::string& name) const
    {
        return std::filesystem::exists(m_folder.GetPath("out/" + name));
    }

    std::string WriteTopology(const std::string& switches) const
    {
        return "--topology=" +
               Write("topology.json",
                     R"({"hosts": {"h1": {"ip": "10.0.1.1/24", "mac": "02:00:00:00:01:01"}},
            "switches": )" +
                         switches + R"(,
            "links": [["h1", "s1-p1"], ["s1-p2", "s2-p1"], ["s2-p2", "s3-p1"], ["s3-p2", "s4-p1"], ["s1-p3", "s5-p1"]]})");
    }

    /// @return the flag for a file with @p weights
    std::string WriteWeights(const Weights& weights) const
    {
        Document layers = Document::List();
        for (const LayerWeights& layer : weights.layers)
        {
            Document rows = Document::List();
            for (const auto& row : layer.rows)
            {
                rows.Append(Document::ListOf(row));
            }
            layers.Append(
                Document::Map({{"weights", rows}, {"bias", Document::ListOf(layer.bias)}}));
        }
        return "--weights=" + Write("w.json", Document::Map({{"layers", layers}}).ToJson());
    }

    TemporaryFolder m_folder;
    std::string m_small = Write("small.nesoi", WriteNetwork({1, 2, 1}));
    std::string m_weights =
        "--weights=" +
        Write("small.json", R"({"layers": [{"weights": [[1], [-1]]}, {"weights": [[1, 2]]}]})");
    std::string m_plain = R"({"s1": {}, "s2": {}, "s3": {}, "s4": {}, "s5": {}})";
};

TEST_F(NesoiTool, AProgramForEachNeuronAndNoStaleOnes)
{
    const ProcessResult result = Compile({m_small, m_weights});
    ASSERT_EQ(result.status, 0) << result.err;
    const Document switches = ParseJson(Read("topology.json"), "").At("switches");
    ASSERT_EQ(switches.GetMembers().size(), 4U);
    for (const auto& [name, keys] : switches.GetMembers())
    {
        EXPECT_THAT(Read(name + ".p4"), HasSubstr("V1Switch"));
        EXPECT_EQ(ParseJson(Read(keys.At("runtime_json").AsText()), "").At("bmv2_json"),
                  keys.At("program"));
    }
    const std::string program = Read("s4.p4");
    EXPECT_EQ(Compile({m_small}).status, 2) << "it would replace the first";
    EXPECT_EQ(Compile({m_small,
                       m_weights,
                       "--force",
                       "--topology=" + Write("t.json", Read("topology.json")),
                       "--assignment=" + Write("a.json", Read("assignment.json"))})
                  .status,
              0);
    EXPECT_EQ(Read("s4.p4"), program) << "its own topology and assignment can be read back";
    EXPECT_EQ(Compile({m_small, "--force", "--emit=hlir"}).status, 0);
    EXPECT_TRUE(ParseJson(Read("hlir.json"), "").At("networks").Has("nn"));
    EXPECT_FALSE(Has("s4.p4"));
}

TEST_F(NesoiTool, RandomWeightsGiveNoEntries)
{
    for (const std::string target : {"bmv2", "tofino", "npl"})
    {
        const std::string flag = "--target=" + target;
        ASSERT_EQ(Compile({m_small, m_weights, flag, "--force"}).status, 0);
        const ProcessResult result = Compile({m_small, flag, "--force"});
        ASSERT_EQ(result.status, 0) << result.err;
        EXPECT_THAT(result.err, HasSubstr("no entries are written"));
        EXPECT_THAT(result.out, testing::Not(HasSubstr("agreement")));
        EXPECT_TRUE(Has(target == "npl" ? "s4.npl" : "s4.p4"));
        for (const char* name :
             {"s4-runtime.json", "s4-commands.txt", "s4-bfrt.py", "s4-entries.txt", "model.json"})
        {
            EXPECT_FALSE(Has(name)) << name;
            EXPECT_THAT(Read("topology.json"), testing::Not(HasSubstr(name)));
        }
    }
    Words words{"export",
                "inference",
                "--program=" + m_small,
                "--target=bmv2",
                "--out=" + m_folder.GetPath("export")};
    const ProcessResult refused = RunTool(words);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("--weights: random weights"));
    words.push_back(m_weights);
    EXPECT_EQ(RunTool(words).status, 0);
}

TEST_F(NesoiTool, AScriptNamesItsOwnProgram)
{
    Document list = Document::List();
    const Words names{"hash", "hash_1", "pre", "class"};
    for (size_t i = 0; i < names.size(); ++i)
    {
        list.Append(Document::Map(
            {{"layer", (i + 1) / 2}, {"neuron", i == 2 ? 1 : 0}, {"switch", names[i]}}));
    }
    ASSERT_EQ(Compile({m_small,
                       m_weights,
                       "--target=tofino",
                       "--assignment=" + Write("a.json", list.ToJson())})
                  .status,
              0);
    const Document switches = ParseJson(Read("topology.json"), "").At("switches");
    std::set<std::string> programs;
    for (const std::string& name : names)
    {
        const std::string file = switches.At(name).At("program").AsText();
        const std::string program = file.substr(0, file.find('.'));
        programs.insert(program);
        EXPECT_TRUE(Has(file));
        EXPECT_THAT(Read(switches.At(name).At("entries").AsText()),
                    HasSubstr("pipe = bfrt." + program + ".pipe"));
    }
    EXPECT_EQ(programs.size(), names.size());
    EXPECT_EQ(programs.count("pre"), 0U) << "bfrt.pre is the replication engine";
}

TEST_F(NesoiTool, WithNoSamplesTheScalesSpanTheFields)
{
    const std::string source =
        Write("port.nesoi",
              "NeuralNetwork nn = NeuralNetwork(relu) nn.input(hdr.udp.length) nn.add(Dense(1))");
    ASSERT_EQ(Compile({source,
                       "--weights=" +
                           Write("w.json", R"({"layers": [{"weights": [[1]], "bias": [-1000]}]})")})
                  .status,
              0);
    const Document layer = ParseJson(Read("model.json"), "").At("layers").GetItems().back();
    const Document& scale = layer.At("activation");
    EXPECT_GE(scale.At("base").AsReal() + layer.At("top").AsReal() * scale.At("step").AsReal(),
              65535 - 1000);
}

TEST_F(NesoiTool, DuplicatesThatMultiplyAreAnsweredOrRefused)
{
    // The host's link twice, and a ring of 32 switches.
    const Words flags{"--program=" + Write("long.nesoi", WriteNetwork({2, 29, 1})),
                      "--samples=" + Write("s.csv", "1,2\n3,5\n4,1\n")};
    const auto run = [&](Words more) {
        more.insert(more.end(), flags.begin(), flags.end());
        return ScenarioRun("inference", more);
    };
    const ScenarioRun refused = run({"--sums=packet", "--duplicate=0.25"});
    EXPECT_EQ(refused.GetResult().status, 2);
    EXPECT_THAT(refused.GetResult().err,
                testing::AllOf(HasSubstr("--duplicate: a packet crosses 34 links"),
                               HasSubstr("stay below 0.225")))
        << "1.225^34 is 1,000";
    EXPECT_EQ(
        run({"--sums=packet", "--duplicate=0.2", "--rate=10Mbps"}).GetMetric("samples_answered"),
        3)
        << "the timeout allows for the queues of copies";
    EXPECT_EQ(run({"--sums=registers", "--duplicate=1"}).GetMetric("samples_answered"), 3);
    // A neuron with one input keeps no state either.
    const ScenarioRun chain(
        "inference",
        {"--program=" + Write("chain.nesoi", WriteNetwork(std::vector<size_t>(5, 1))),
         "--duplicate=1"});
    EXPECT_THAT(chain.GetResult().err, HasSubstr("--duplicate: a packet crosses 10 links"));
}

TEST_F(NesoiTool, EachSwitchHasItsOwnLanguage)
{
    const std::string topology = WriteTopology(
        R"({"s1": {"language": "npl"}, "s2": {"arch": "tna"}, "s3": {"arch": "t2na"}, "s4": {}, "s5": {}})");
    ASSERT_EQ(Compile({m_small, topology}).status, 0);
    EXPECT_THAT(Read("s1.npl"), HasSubstr("logical_table"));
    EXPECT_THAT(Read("s2.p4"), HasSubstr("<tna.p4>"));
    EXPECT_THAT(Read("s3.p4"), HasSubstr("<t2na.p4>"));
    EXPECT_THAT(Read("s4.p4"), HasSubstr("<v1model.p4>"));
    const ScenarioRun run("inference", {"--program=" + m_small, topology});
    EXPECT_EQ(run.GetMetric("samples_answered"), 100);
    EXPECT_EQ(run.GetMetric("wrong_outputs"), 0);
}

TEST_F(NesoiTool, ACopiedProfileKeepsItsArchitecture)
{
    const auto compile = [&](const std::string& profile, const std::string& replacement) {
        std::string text = ReadProfileText(profile);
        const std::string line = "architecture = \"t2na\"";
        if (const size_t place = text.find(line); place != std::string::npos)
        {
            text.replace(place, line.size(), replacement);
        }
        const ProcessResult result =
            Compile({m_small, "--force", "--target=" + Write("mine.toml", text)});
        return result.status == 0 ? Read("s1.p4") : result.err;
    };
    EXPECT_THAT(compile("tofino2", "architecture = \"t2na\""), HasSubstr("<t2na.p4>"));
    EXPECT_THAT(compile("tofino2", ""), HasSubstr("<tna.p4>"));
    EXPECT_THAT(compile("bmv2", ""), HasSubstr("<v1model.p4>"));
    EXPECT_THAT(compile("tofino2", "architecture = \"psa\""),
                HasSubstr("chip.architecture: 'psa' is none of"));
}

TEST_F(NesoiTool, TemplatesByModelLanguageArchitectureAndLayer)
{
    const std::string source = Write("f.nesoi",
                                     "NeuralNetwork nn = NeuralNetwork(relu) "
                                     "nn.input(hdr.udp.length) nn.add(Dense(1)) nn.add(Dense(1))");
    Write("r/templates/p4/main.p4",
          "__WHO__ __SWITCH__ __KIND__ MY_WIDTH __ACTIVATION__|__HEADERS__");
    Write("r/templates/p4/v1model/output.p4", "last __TARGET_TOFINO__ __PROGRAM__");
    Write("r/target/p4/relu.p4", "rectify");
    Write("r/implementation/NeuralNetwork/p4/input.json",
          R"({"__WHO__": "any", "MY_WIDTH": 8, "deparser": "ethernet"})");
    Write("r/implementation/NeuralNetwork/p4/hidden.json",
          R"({"__WHO__": "any", "MY_WIDTH": 16, "parser": "ethernet"})");
    Write("r/implementation/nn/p4/v1model/hidden.json", R"({"__WHO__": {"file": "who.txt"}})");
    Write("r/implementation/nn/p4/v1model/who.txt", "layer __LAYER__");
    const ProcessResult result =
        Compile({source, "--config=" + Write("r/nesoi.toml", "resources = \".\"\nbits = 8\n")});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(Read("s1.p4"),
                testing::AllOf(testing::StartsWith("any s1 input 8 |"), HasSubstr("udp")));
    EXPECT_THAT(Read("s2.p4"),
                testing::AllOf(testing::StartsWith("layer 1 s2 hidden 16 rectify|"),
                               HasSubstr("etherType"),
                               testing::Not(HasSubstr("udp"))));
    EXPECT_THAT(Read("s3.p4"),
                testing::AllOf(testing::StartsWith("last __TARGET_TOFINO__ "),
                               testing::Not(HasSubstr("etherType"))));
    EXPECT_EQ(
        ScenarioRun("inference", {"--program=" + source, "--resources=" + m_folder.GetPath("r")})
            .GetMetric("samples_answered"),
        100);
}

TEST_F(NesoiTool, BadInputIsLocatedAndLeavesNothing)
{
    Write("typo/templates/p4/output.p4", "\n__HEADER__");
    Write("loop/templates/p4/all.p4", "__A__");
    Write("loop/implementation/nn/p4/input.json", R"({"__A__": "__A__ __A__"})");
    Write("deep/implementation/nn/p4/hidden.json", R"({"parser": "mpls"})");
    const std::string item = R"({"layer": 0, "neuron": 0, "switch": "s9"})";
    const std::vector<std::pair<Words, std::string>> cases{
        {{Write("bad.nesoi", "nn.input(")}, "bad.nesoi:1:10: expected a value"},
        {{"missing.nesoi"}, "missing.nesoi"},
        {{Write("empty.nesoi", "")}, "empty.nesoi: declares no NeuralNetwork"},
        {{Write("wide.nesoi", WriteNetwork({400, 400})), "--target=tofino"},
         "wide.nesoi:1:15: this network needs 10240000 table entries"},
        {{"wide.nesoi",
          "--target=" + Write("one.toml", "format = 1\nkind = 'pisa'\nrules.one_operation = true")},
         "this network needs 10240000 table entries"},
        {{m_small, "--resources=typo"},
         "output.p4:2: unknown placeholder '__HEADER__'; did you mean __HEADERS__?"},
        {{m_small, "--resources=loop"}, "does one hold itself?"},
        {{m_small, "--resources=deep"},
         "hidden.json:1: parser: the program neither declares nor uses a parser 'mpls'"},
        {{Write("large.nesoi", WriteNetwork({2, 3, 1})), WriteTopology(m_plain)},
         "topology.json: too few switches: its 5 hold 5 of the 6 neurons"},
        {{m_small, "--topology=topology.json", "--assignment=" + Write("a.json", "[" + item + "]")},
         "a.json:1: [0].switch: the topology has no switch 's9'"},
        {{m_small, "--assignment=a.json"}, "neuron 0 of layer 1 has no switch"},
        {{m_small, "--assignment=" + Write("b.json", "[" + item + ",\n" + item + "]")},
         "b.json:2: [1]: neuron 0 of layer 0 is assigned twice"},
        {{m_small, "--target=npl", "--sums=registers"}, "NPL keeps no state"},
        {{m_small, "--slots=3"}, "--slots: 3 is not a power of two"},
        {{m_small, "--config=" + Write("c.toml", "\nbitz = 3")}, "c.toml:2: "}};
    for (const auto& [words, message] : cases)
    {
        const ProcessResult result = Compile(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr(message));
        EXPECT_FALSE(Has("")) << message;
    }
}

TEST_F(NesoiTool, TheExampleClassifiesAndCountsWhatItLoses)
{
    const ScenarioRun run("inference", {"--target=tofino"});
    EXPECT_EQ(run.GetResult().status, 0);
    EXPECT_EQ(run.GetMetric("wrong_outputs"), 0);
    for (const char* metric : {"accuracy", "accuracy_float", "accuracy_quantised"})
    {
        EXPECT_DOUBLE_EQ(run.GetMetric(metric), 296.0 / 300) << "what train.py prints";
    }
    const ScenarioRun lossy("inference", {"--loss=0.01", "--corrupt=0.001", "--duplicate=0.05"});
    EXPECT_EQ(lossy.GetResult().status, 0);
    EXPECT_EQ(lossy.GetMetric("wrong_outputs"), 0);
    EXPECT_GT(lossy.GetMetric("samples_lost"), 0);
    double rows = 0;
    for (CsvReader table(lossy.GetPath("predictions.csv"), {"sample", "class"}); table.Next();)
    {
        ++rows;
    }
    EXPECT_EQ(rows + lossy.GetMetric("samples_lost"), 300);
    EXPECT_EQ(ScenarioRun("inference", {"--loss=1"}).GetMetric("samples_lost"), 300);
    EXPECT_EQ(
        ScenarioRun("inference", {"--ns3::innet::InferenceClient::Timeout=1us"}).GetResult().status,
        1);
}

TEST_F(NesoiTool, TheSummaryHasTheSwitchCountsAndTheFormTaken)
{
    const ScenarioRun run("inference",
                          {"--program=" + m_small, "--target=npl", "--neurons-per-switch=auto"});
    EXPECT_EQ(run.GetSummary().At("parameters").At("sums").AsText(), "packet");
    EXPECT_EQ(run.GetMetric("switches"), 1);
    EXPECT_EQ(run.GetMetric("recirculations"), 2 * 100) << "one a sample for each further layer";
    EXPECT_EQ(run.GetMetric("switch_drops_hop_limit"), 0);
    EXPECT_LT(run.GetMetric("output_error_max"), 0.01);
    CsvReader table(run.GetPath("switches.csv"), {"stages_used"});
    ASSERT_TRUE(table.Next());
    EXPECT_EQ(table.GetReal(table.FindColumn("stages_used").value()), run.GetMetric("stages_used"));
}

/// Trains one hidden layer of ReLUs on @p samples by gradient descent.
Weights
Train(const NeuralNetwork& network, const Samples& samples, int epochs)
{
    std::mt19937_64 random(1);
    Weights weights = MakeRandomWeights(network, samples, random);
    const auto forward = [](const LayerWeights& layer, const std::vector<double>& x, double floor) {
        std::vector<double> y = layer.bias;
        for (size_t j = 0; j < y.size(); ++j)
        {
            y[j] = std::max(std::inner_product(x.begin(), x.end(), layer.rows[j].begin(), y[j]),
                            floor);
        }
        return y;
    };
    // Descends on one layer, and gives the gradient at its inputs, which are 0 where a ReLU is
    // shut.
    const auto backward = [](LayerWeights& layer,
                             const std::vector<double>& x,
                             const std::vector<double>& gradient,
                             double rate) {
        std::vector<double> before(x.size());
        for (size_t j = 0; j < gradient.size(); ++j)
        {
            layer.bias[j] -= rate * gradient[j];
            for (size_t i = 0; i < x.size(); ++i)
            {
                before[i] += x[i] > 0 ? gradient[j] * layer.rows[j][i] : 0;
                layer.rows[j][i] -= rate * gradient[j] * x[i];
            }
        }
        return before;
    };
    for (size_t step = 0; step < epochs * samples.rows.size(); ++step)
    {
        const size_t sample = random() % samples.rows.size();
        const std::vector<double> hidden = forward(weights.layers[0], samples.rows[sample], 0);
        std::vector<double> gradient = forward(weights.layers[1], hidden, -HUGE_VAL);
        double total = 0;
        for (double& value : gradient)
        {
            total += value = std::exp(value);
        }
        for (double& value : gradient)
        {
            value /= total;
        }
        gradient[samples.labels[sample]] -= 1;
        backward(weights.layers[0],
                 samples.rows[sample],
                 backward(weights.layers[1], hidden, gradient, 0.005),
                 0.0003);
    }
    return weights;
}

TEST_F(NesoiTool, IrisAndDigitsAgreeWithFloatingPoint)
{
    for (const bool iris : {true, false})
    {
        const auto path = FindData(iris ? "datasets/iris.csv" : "datasets/digits.csv");
        if (!path)
        {
            GTEST_SKIP() << "needs datasets/iris.csv and digits.csv under INNET_DATA";
        }
        const std::string source = iris ? WriteNetwork({4, 8, 3}) : WriteNetwork({64, 16, 10});
        const NeuralNetwork network = Check(source).networks[0];
        const std::string weights =
            WriteWeights(Train(network, ReadSamples(*path, network), iris ? 300 : 10));
        const ScenarioRun run("inference",
                              {"--program=" + Write("n.nesoi", source),
                               weights,
                               "--samples=" + *path,
                               "--target=tofino",
                               "--neurons-per-switch=auto"});
        EXPECT_EQ(run.GetMetric("samples_lost") + run.GetMetric("wrong_outputs"), 0);
        EXPECT_GE(run.GetMetric("agreement_with_float"), 0.99);
        EXPECT_GE(run.GetMetric("accuracy"), 0.9);
    }
}

TEST_F(NesoiTool, TheTofinoCompilerAndAssemblerAcceptANeuron)
{
    const auto p4c = FindOracle("p4c-barefoot");
    const auto assembler = FindOracle("bfas");
    if (!p4c || !assembler)
    {
        GTEST_SKIP() << "needs p4c-barefoot and bfas under INNET_ORACLES or on PATH";
    }
    ASSERT_EQ(Compile({m_small, "--target=tofino"}).status, 0);
    ProcessOptions options;
    options.directory = m_folder.GetPath("out");
    const ProcessResult compiled =
        RunProcess({*p4c, "--target", "tofino", "--arch", "tna", "-o", "build", "s4.p4"}, options);
    ASSERT_EQ(compiled.status, 0) << compiled.err;
    EXPECT_EQ(RunProcess({*assembler, "-o", "build/pipe", "build/pipe/s4.bfa"}, options).status, 0);
}

class NesoiOnBmv2 : public NesoiTool, public testing::WithParamInterface<SumsIn>
{
};

INSTANTIATE_TEST_SUITE_P(All, NesoiOnBmv2, testing::Values(SumsIn::REGISTERS, SumsIn::PACKET));

// Three switches that share four layers, with tables, signed sums, and fields named as P4 keywords.
TEST_P(NesoiOnBmv2, RealSwitchesGiveTheReferenceOutputs)
{
    if (!FindOracle("p4c-bm2-ss") || !FindOracle("simple_switch") ||
        !FindOracle("simple_switch_CLI") || !FindOnPath("ip") ||
        RunProcess({"unshare", "-rn", "true"}).status != 0)
    {
        GTEST_SKIP()
            << "needs p4c and BMv2 under INNET_ORACLES or on PATH, ip, and network namespaces";
    }
    const std::string source = GetSourcePath("test/nesoi/programs/every-construct.nesoi");
    Options options;
    options.sums = GetParam();
    options.neuronsPerSwitch = 4;
    options.precision.tableBits = 7;
    const std::string weights = WriteWeights(LoadModel(ReadProgram({source}), options).weights);
    options.weights = m_folder.GetPath("w.json");
    ASSERT_EQ(Compile({source,
                       weights,
                       "--neurons-per-switch=4",
                       "--table-bits=7",
                       GetParam() == SumsIn::PACKET ? "--sums=packet" : "--sums=registers"})
                  .status,
              0);
    const TrainedModel model = LoadModel(ReadProgram({source}), options);
    const Deployment deployment = Deploy(model, options);
    ProcessOptions process;
    process.timeoutSeconds = 900;
    process.environment = {
        {"PATH", GetEnvironment("INNET_ORACLES") + ":" + GetEnvironment("PATH")}};
    std::string expected;
    for (size_t sample = 0; sample < model.expected.size(); ++sample)
    {
        const Bytes frame = PacketFormat(model, deployment).Pack(sample, 1)[0];
        for (size_t i = 22; i < frame.size(); ++i)
        {
            process.input += {"0123456789abcdef"[frame[i] >> 4], "0123456789abcdef"[frame[i] & 15]};
        }
        process.input += "\n";
        const std::vector<uint16_t>& outputs = model.expected[sample];
        expected += Concat(model.GetClass(outputs), ",", outputs[0], ",", outputs[1], "\n");
    }
    const ProcessResult result =
        RunProcess({"python3",
                    m_folder.GetPath("out/bmv2_network.py"),
                    "on",
                    deployment.topology.GetNode(deployment.topology.GetHosts().at(0)).name,
                    "python3",
                    GetSourcePath("examples/nesoi/classify.py"),
                    m_folder.GetPath("out/model.json"),
                    "eth0"},
                   process);
    EXPECT_EQ(result.out, expected)
        << result.err.substr(result.err.size() - std::min<size_t>(result.err.size(), 3000));
}

} // namespace

} // namespace ns3::innet::nesoi
