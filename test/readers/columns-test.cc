// SPDX-License-Identifier: GPL-2.0-only
//
// Each column of a user's table is read rightly, is a remark, or is refused.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <random>

using namespace ns3::innet;
using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

namespace
{

using Words = std::vector<std::string>;

class Columns : public testing::Test
{
  protected:
    /// Runs a scenario whose last flag is given @p table.
    ScenarioRun Run(const std::string& scenario, Words flags, const std::string& table) const
    {
        flags.back() += "=" + m_folder.Write("t.csv", table);
        return {scenario, flags};
    }

    /// Three flows that each fill the one link, and have ended before the next starts.
    ScenarioRun Schedule(const std::string& names, const Words& ends) const
    {
        std::string table = "src_pod,src_edge,dst_pod,dst_edge,demand," + names + "\n";
        for (const std::string& end : ends)
        {
            table += "1,0,3,0,0.9," + end + "\n";
        }
        return Run("controller", {"--ports=4", "--capacity=1", "--flow-file"}, table);
    }

    /// The class is 0 where the first input is the larger.
    ScenarioRun Classify(const std::string& inputs, const std::string& table) const
    {
        const std::string source = "NeuralNetwork n = NeuralNetwork(relu) " + inputs;
        const char* weights = R"({"layers": [{"weights": [[1, -1], [-1, 1]], "bias": [0, 0]}]})";
        return Run("inference",
                   {"--program=" + m_folder.Write("n.nesoi", source + " n.add(Dense(2))"),
                    "--weights=" + m_folder.Write("w.json", weights),
                    "--samples"},
                   table);
    }

    static std::string GetRefusal(const ScenarioRun& run)
    {
        return run.GetResult().status == 2 ? run.GetResult().err : "not refused";
    }

    TemporaryFolder m_folder;
};

constexpr const char* FIELDS = "n.input(hdr.udp.srcPort) n.input(hdr.udp.dstPort)";

} // namespace

TEST_F(Columns, FieldsMatchHoweverTheyAreSpelt)
{
    for (const char* name : {"dst_port", "Dst Port", "udp.dst-port", "hdr.udp.dstPort"})
    {
        const std::string table = Concat(name, ",srcPort,label\n10,200,0\n180,20,1\n30,90,0\n");
        EXPECT_EQ(Classify(FIELDS, table).GetMetric("accuracy"), 1) << name;
    }
    EXPECT_THAT(GetRefusal(Classify(FIELDS, "dport,srcPort,label\n10,200,0\n180,20,1\n")),
                HasSubstr("t.csv:1: the header names some of the model's fields, but not udp.dst"));
}

TEST_F(Columns, TheLabelIsNeverAFeature)
{
    const std::string rows = ",a,b\n0,7.5,1\n1,-6,0\n0,9,0\n1,-8.5,1\n";
    EXPECT_EQ(Classify("n.input(2)", "class" + rows).GetMetric("accuracy"), 1);
    EXPECT_EQ(Classify("n.input(2)", "Target" + rows).GetMetric("accuracy"), 1);
    EXPECT_THAT(GetRefusal(Classify("n.input(2)", "kind" + rows)),
                HasSubstr("either 'kind' or 'b' may be the label"));
    EXPECT_THAT(GetRefusal(Classify("n.input(2)", "y,a,b\n1,3,0\n1,2,1\n")),
                HasSubstr("either 'y' or 'b' may be the label"));
    EXPECT_THAT(GetRefusal(Classify("n.input(2)", "a,species\n1,0\n2,1\n")), HasSubstr("beside"));
    EXPECT_THAT(GetRefusal(Classify("n.input(2)", "a,class\n1,0\n2,1\n")),
                HasSubstr("1 columns beside the label"));
}

TEST_F(Columns, AFirstRowWithoutNumbersIsNoHeader)
{
    for (const std::string first : {"NA,NA,ant\n", "?,?,ant\n", ",,ant\n", "lost,gone,bee\n"})
    {
        EXPECT_THAT(GetRefusal(Classify("n.input(2)", first + "3,1,ant\n1,3,bee\n")),
                    HasSubstr(first[0] == ',' ? "t.csv:2: " : "t.csv:1: "))
            << first;
    }
}

TEST_F(Columns, NumberedNamesAreNoSample)
{
    EXPECT_EQ(Classify("n.input(2)", ",0,1,2\n0,7.5,1,0\n1,2,4,1\n").GetMetric("accuracy"), 1);
    EXPECT_THAT(GetRefusal(Classify("n.input(2)", "0,1,2\n7,1,0\n")), HasSubstr("pandas' names"));
    EXPECT_THAT(Classify(FIELDS, "from,to\n1,2\n").GetResult().err, HasSubstr("'to' as dstPort"));
}

TEST_F(Columns, TimesAreReadInTheirOwnUnit)
{
    EXPECT_EQ(Schedule("start_ms,duration_ms", {"0,2", "5,2", "10,2"}).GetMetric("placed"), 3);
    EXPECT_EQ(
        Schedule("Start (s),durationNs", {"0,2e6", ".005,2e6", ".01,2e6"}).GetMetric("placed"),
        3);
    EXPECT_EQ(
        Schedule("start [\xC2\xB5s],duration_s", {"0,1", "5000,1", "10000,1"}).GetMetric("placed"),
        2);
    EXPECT_THAT(GetRefusal(Schedule("start", {"0"})), HasSubstr("did you mean start_us?"));
    EXPECT_THAT(GetRefusal(Schedule("durations", {"1"})), HasSubstr("did you mean duration_us?"));
}

TEST_F(Columns, AnUnknownOneIsARemarkOrIsRefused)
{
    EXPECT_EQ(Schedule("remarks,why,id,spare", {"7,the backup job,1", "ok,,2"}).GetMetric("placed"),
              2);
    for (const char* cell : {"3", "high", "very high", "10 ms", "true"})
    {
        EXPECT_THAT(GetRefusal(Schedule("priority", {"", cell})),
                    HasSubstr("t.csv:1: the column 'priority' may bear on the result"));
    }
    const std::string rates = m_folder.Write("r.csv", "ports,batch,flows_per_s,streams\n8,4,9,2\n");
    EXPECT_THAT(RunTool({"calibrate", "--profile=gt640", rates}).err,
                HasSubstr("'streams' may bear"));
}

TEST_F(Columns, OrderSpellingAndRemarksChangeNothing)
{
    const std::vector<Words> world = {{"state", "0", "0", "1", "1"},
                                      {"action", "0", "1", "0", "1"},
                                      {"next_state", "1", "0", "0", "1"},
                                      {"reward", "0", "0", "2", "0"},
                                      {"done", "no", "no", "yes", "no"},
                                      {"comment", "", "x", "the goal", ""}};
    std::mt19937 random(1);
    for (int round = 0; round < 5; ++round)
    {
        std::vector<Words> columns = world;
        std::shuffle(columns.begin(), columns.end(), random);
        std::string table;
        for (std::size_t row = 0; row < world[0].size(); ++row)
        {
            table += row == 0 ? "" : Concat(row - 1);
            for (const Words& column : columns)
            {
                const std::string name = Join(Split(column[0], '_'), random() % 2 ? " " : "") + "s";
                table += "," + (row == 0 ? name : column[row]);
            }
            table += '\n';
        }
        const ScenarioRun run = Run("qtaccel", {"--samples=20000", "--table"}, table);
        ASSERT_EQ(run.GetResult().status, 0) << table << run.GetResult().err;
        // The move that ends an episode is worth its reward alone.
        const Words rows = SplitWords(ReadTextFile(run.GetPath("q-table.csv")));
        EXPECT_NEAR(std::stod(Split(rows.at(3), ',').back()), 2, 0.05) << table;
    }
}

TEST_F(Columns, OnlyTheStateIsADimension)
{
    const auto replay = [this](const std::string& table) {
        return Run("opal", {"--requests=4", "--environment"}, table);
    };
    const auto learn = [&](const std::string& table) {
        return ReadTextFile(replay(table).GetPath("policy.json"));
    };
    const std::string plain = learn("u,v,reward\n1,2,0.5\n3,-1,1\n");
    EXPECT_EQ(learn(",u,v,reward\n0,1,2,0.5\n1,3,-1,1\n"), plain);
    EXPECT_EQ(learn("Unnamed: 0,u,v,rewards,note\n7,1,2,0.5,a\n4,3,-1,1\n"), plain);
    EXPECT_THAT(GetRefusal(replay("u,action,reward\n1,0,1\n")), HasSubstr("'action' would be a"));
    EXPECT_THAT(GetRefusal(replay("u,rewrad\n1,0\n")), HasSubstr("did you mean reward?"));
}

TEST_F(Columns, ABinaryFileIsToldWhatTheFlagTakes)
{
    for (const std::string& bytes : {"\xD4\xC3\xB2\xA1\2\0\4\0"s, "\x08\x07\x12\x05torch"s})
    {
        EXPECT_THAT(GetRefusal(Run("training", {"--workload"}, bytes)),
                    AllOf(HasSubstr("binary file; --workload takes: "), HasSubstr("SimAI")));
        EXPECT_THAT(GetRefusal(Run("qtaccel", {"--table"}, bytes)), HasSubstr("--table takes: "));
        EXPECT_THAT(RunTool({"compile", m_folder.GetPath("t.csv")}).err, HasSubstr("--weights"));
    }
}
