// SPDX-License-Identifier: GPL-2.0-only

#include "innet-run-record.h"

#include "innet-fatal-guard.h"
#include "innet-file-record.h"
#include "innet-open-mpi.h"
#include "innet-output-folder.h"
#include "innet-process-group.h"
#include "innet-processes.h"
#include "innet-progress-bar.h"
#include "innet-run-page.h"
#include "innet-run-watch.h"
#include "innet-scenario-command-line.h"
#include "innet-version.inc"

#include "ns3/innet-log.h"
#include "ns3/innet-process.h"
#include "ns3/simulator.h"

#include <chrono>
#include <filesystem>
#include <list>
#include <optional>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr const char* SUMMARY = "summary.json";
constexpr const char* DESIGN = "design.json";

/// Thrown to leave a scenario that has done all that was asked of it, such as --help.
struct EarlyEnd
{
    int status = EXIT_DONE;
};

} // namespace

/// All that a run holds.
struct RunRecord::State
{
    State(const std::string& scenario, std::vector<std::string> given)
        : name(scenario),
          words(std::move(given)),
          commandLine(scenario, words),
          progress(scenario)
    {
    }

    OutputFolder& GetFolder()
    {
        if (!folder)
        {
            if (!parsed)
            {
                throw InputError("the scenario must call Parse before it writes or simulates");
            }
            const auto& common = commandLine.GetCommon();
            folder.emplace(common.out, name, common.force);
            folder->CheckFree(common.describe ? DESIGN : SUMMARY);
            if (std::filesystem::exists(folder->GetPath() + "/sweep.json"))
            {
                throw InputError("--out: " + Quote(folder->GetPath()) +
                                 " already holds sweep.json; a run needs a folder of its own");
            }
            if (!common.describe)
            {
                CheckPageFree(*folder);
            }
        }
        return *folder;
    }

    /// Honours --processes: starts that many and waits for them, or joins them as one.
    void Split(uint32_t count)
    {
        const auto& common = commandLine.GetCommon();
        if (count == 1 || common.describe)
        {
            return RefuseTraces();
        }
        RefusePipes(words);
        if (!OpenMpi::IsLaunched())
        {
            throw EarlyEnd{OpenMpi::Launch(count, words)};
        }
        JoinProcesses(count, flags.ToJson());
        GetVerbosity().quiet = GetVerbosity().quiet || Processes::GetRank() != 0;
        RefuseTraces();
    }

    /// Refuses to split a run that records each packet.
    void RefuseTraces() const
    {
        const auto& common = commandLine.GetCommon();
        for (const auto& [flag, isGiven] : {std::pair{"--pcap", common.pcap},
                                            {"--timeline", common.timeline},
                                            {"--trace-packets", common.tracePackets}})
        {
            if (isGiven)
            {
                Processes::Refuse(flag, "no process sees all packets");
            }
        }
    }

    Document DescribeHost() const
    {
        const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - began;
        Document host =
            Document::Map({{"cpu_s", GetCpuSeconds()},
                           {"wall_s", wall.count()},
                           {"peak_rss_bytes", GetPeakMemoryBytes()},
                           {"innet_version", INNET_VERSION},
                           {"ns3_version", INNET_NS3_VERSION},
                           {"out", std::filesystem::absolute(folder->GetPath()).string()}});
        if (!processes.GetItems().empty())
        {
            host.Set("processes", processes);
        }
        return host;
    }

    std::string name;
    std::vector<std::string> words;
    ScenarioCommandLine commandLine;
    ProgressBar progress;
    std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
    bool parsed = false;
    bool started = false;
    Document flags; ///< "parameters", "given" and "derived".
    Document design = Document::Map();
    Document processes = Document::List(); ///< What each has used, if there are several.
    Document notices = Document::List();
    std::vector<std::string> failures;
    std::optional<OutputFolder> folder;
    std::optional<TemporaryFolder> discarded; ///< Takes the traces of a run that only describes.
    std::optional<Timeline> timeline;
    std::list<CsvWriter> tables;
    LatencyTrace latency;
    LatencyTrace packetLatency;
    ThroughputTrace throughput;
};

RunRecord::RunRecord(const std::string& name, std::vector<std::string> words)
    : m_state(std::make_unique<State>(name, std::move(words)))
{
}

RunRecord::~RunRecord() = default;

Flags&
RunRecord::GetFlags()
{
    return m_state->commandLine.GetFlags();
}

void
RunRecord::Parse()
{
    const bool goesOn = m_state->commandLine.Parse();
    const uint32_t processes = TakeProcessesFlag();
    if (!goesOn)
    {
        throw EarlyEnd();
    }
    m_state->parsed = true;
    m_state->flags = m_state->commandLine.DescribeFlags();
    m_state->Split(processes);
    if (Processes::GetRank() == 0)
    {
        m_state->GetFolder();
    }
    for (const std::string& notice : m_state->commandLine.GetNotices())
    {
        Notice(notice);
    }
}

void
RunRecord::Describe(const std::string& section, const std::function<Document()>& build)
{
    if (IsDescribing())
    {
        m_state->design.Set(section, build());
    }
}

void
RunRecord::Start()
{
    State& state = *m_state;
    if (Processes::GetRank() != 0)
    {
        return;
    }
    OutputFolder& folder = state.GetFolder();
    if (std::exchange(state.started, true))
    {
        return;
    }
    state.flags = state.commandLine.DescribeFlags();
    if (IsDescribing())
    {
        Document design = Document::Map({{"format", 1}, {"scenario", state.name}});
        for (const auto& [key, values] : state.flags.GetMembers())
        {
            design.Set(key, values);
        }
        for (const auto& [section, content] : state.design.GetMembers())
        {
            design.Set(section, content);
        }
        const std::string text = design.ToJson();
        folder.Write(DESIGN, text);
        folder.Commit(DESIGN);
        const bool json = state.commandLine.GetCommon().json;
        PrintSummary(json ? text : Concat(folder.GetPath(), '/', DESIGN, '\n'), json);
        throw EarlyEnd();
    }
}

void
RunRecord::Simulate()
{
    Start();
    if (Processes::GetCount() > 1)
    {
        CompareFilesRead();
    }
    m_state->progress.Simulate();
    if (Processes::GetCount() > 1)
    {
        m_state->packetLatency.Collect();
        m_state->throughput.Collect();
    }
}

bool
RunRecord::IsDescribing() const
{
    return m_state->commandLine.GetCommon().describe;
}

bool
RunRecord::WantsPcap() const
{
    return m_state->commandLine.GetCommon().pcap;
}

Timeline*
RunRecord::GetTimeline()
{
    if (m_state->commandLine.GetCommon().timeline && !m_state->timeline)
    {
        m_state->timeline.emplace(GetPath("timeline.json"));
    }
    return m_state->timeline ? &*m_state->timeline : nullptr;
}

std::string
RunRecord::GetPath(const std::string& name)
{
    if (IsDescribing())
    {
        auto& discarded = m_state->discarded;
        return (discarded ? *discarded : discarded.emplace()).GetPath(name);
    }
    return Processes::GetRank() == 0 ? m_state->GetFolder().Stage(name) : "/dev/null";
}

CsvWriter&
RunRecord::AddTable(const std::string& name, const std::vector<std::string>& columns)
{
    return m_state->tables.emplace_back(GetPath(name), columns);
}

LatencyTrace&
RunRecord::GetLatency(const std::vector<std::string>& extraColumns)
{
    if (!m_state->latency.IsOpen())
    {
        m_state->latency.Open(GetPath("latency.csv"), extraColumns);
    }
    return m_state->latency;
}

LatencyTrace&
RunRecord::GetPacketLatency()
{
    if (m_state->commandLine.GetCommon().tracePackets && !m_state->packetLatency.IsOpen())
    {
        m_state->packetLatency.Open(GetPath("packets.csv"));
    }
    return m_state->packetLatency;
}

ThroughputTrace&
RunRecord::GetThroughput()
{
    return m_state->throughput;
}

void
RunRecord::SetProgress(double fraction)
{
    m_state->progress.Update(fraction);
}

void
RunRecord::Notice(const std::string& text)
{
    m_state->notices.Append(text);
    LogNotice(text);
}

void
RunRecord::Fail(const std::string& message)
{
    m_state->failures.push_back(message);
}

void
RunRecord::CloseTraces()
{
    State& state = *m_state;
    GetLatency().Close();
    GetPacketLatency().Close();
    // With no packets to count, the histogram is that of the operations.
    const bool packets = state.packetLatency.GetHistogram().GetCount() > 0;
    (packets ? state.packetLatency : state.latency).WriteHistogram(GetPath("histogram.csv"));
    state.throughput.Write(GetPath("throughput.csv"));
    for (CsvWriter& table : state.tables)
    {
        table.Close();
    }
    if (Timeline* timeline = GetTimeline())
    {
        timeline->Close();
        if (timeline->GetOmitted() > 0)
        {
            Notice(Concat("timeline.json holds the first ",
                          Timeline::DEFAULT_MAX_EVENTS,
                          " events, and leaves out ",
                          timeline->GetOmitted()));
        }
    }
    if (state.commandLine.GetCommon().tracePackets && !packets)
    {
        Notice("--trace-packets has no effect: this run times no single packets; see latency.csv");
    }
    if (WantsPcap() && Join(state.GetFolder().ListStaged(), "").find(".pcap") == std::string::npos)
    {
        Notice("--pcap has no effect: this run has no links");
    }
    Document report = DescribeReport();
    report.Set("histogram_of", packets ? "packets" : "operations");
    state.GetFolder().Write("report.json", report.ToJson());
}

int
RunRecord::Finish()
{
    State& state = *m_state;
    LogProgress("");
    CloseTraces();
    OutputFolder& folder = state.GetFolder();
    const bool failed = !state.failures.empty();
    const std::string message = Join(state.failures, "; ");
    const std::string summary = Document::Map({{"format", 1},
                                               {"scenario", state.name},
                                               {"status", failed ? "failed" : "ok"},
                                               {"message", message},
                                               {"parameters", state.flags.At("parameters")},
                                               {"given", state.flags.At("given")},
                                               {"derived", state.flags.At("derived")},
                                               {"metrics", GetMetrics()},
                                               {"notices", state.notices},
                                               {"files", Document::ListOf(folder.ListStaged())},
                                               {"host", state.DescribeHost()}})
                                    .ToJson();
    folder.Write(SUMMARY, summary);
    folder.Close(SUMMARY);
    StagePage(folder);
    folder.Commit(REPORT_PAGE); // With none staged, the page of the replaced run still goes.
    const std::string table =
        Concat(state.name, '\n', FormatTable(), "Results are in ", folder.GetPath(), '\n');
    const bool json = state.commandLine.GetCommon().json;
    PrintSummary(json ? summary : table, json);
    if (failed)
    {
        throw CheckError(message);
    }
    return EXIT_DONE;
}

int
RunScenario(const std::string& name,
            int argc,
            char** argv,
            const std::function<void(RunRecord&)>& scenario)
{
    if (Time::GetResolution() != Time::PS)
    {
        Time::SetResolution(Time::PS);
    }
    TidyUpIfOrphaned();
    const FatalGuard guard("ns-3 stopped the run for the reason above", EXIT_BAD_INPUT);
    const int status = RunMain([&] {
        RunRecord run(name, {argv + 1, argv + argc});
        std::exception_ptr error;
        try
        {
            scenario(run);
        }
        catch (const EarlyEnd& end)
        {
            Simulator::Destroy();
            return end.status;
        }
        catch (const CheckError& failure)
        {
            run.Fail(failure.what());
        }
        catch (...)
        {
            error = std::current_exception();
        }
        std::vector<std::string>& failures = run.m_state->failures;
        std::string failure = Join(failures, "; ");
        run.m_state->processes = LeaveProcesses(error, failure);
        failures.resize(std::max<std::size_t>(failures.size(), failure.empty() ? 0 : 1), failure);
        // This closes the models' own files, so it comes before the folder is committed.
        Simulator::Destroy();
        if (Processes::GetRank() != 0)
        {
            return EXIT_DONE; // The first has the error too, and alone tells of it.
        }
        if (error)
        {
            std::rethrow_exception(error);
        }
        if (run.IsDescribing())
        {
            throw InputError("--describe: the scenario never called Start or Simulate");
        }
        return run.Finish();
    });
    return OpenMpi::GetExitStatus(status);
}

} // namespace ns3::innet
