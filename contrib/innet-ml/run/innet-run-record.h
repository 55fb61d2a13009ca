// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RUN_RECORD_H
#define INNET_RUN_RECORD_H

#include "innet-flags.h"
#include "innet-run-results.h"
#include "innet-timeline.h"
#include "innet-traces.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * All that a scenario has in common with every other: flags, the run's folder, traces, metrics,
 * the terminal and the exit status. Sweeps, reports, `check` and `export` need nothing more.
 *
 * @code
 * void Scenario(RunRecord& run)
 * {
 *     uint32_t hosts = 2;
 *     run.GetFlags().Add("hosts", "Hosts on the switch", hosts).Range(1, 64);
 *     run.Parse();
 *     // Build the network, and call run.Describe for what can be checked or exported.
 *     run.Simulate();
 *     run.SetHeadline("latency_p50_us", run.GetLatency().GetPercentileUs(50), "Median latency");
 * }
 *
 * int main(int argc, char** argv) { return RunScenario("mine", argc, argv, Scenario); }
 * @endcode
 */
class RunRecord : public RunResults
{
  public:
    ~RunRecord();
    RunRecord(const RunRecord&) = delete;
    RunRecord& operator=(const RunRecord&) = delete;

    /// @return Where the scenario adds its flags, before Parse.
    Flags& GetFlags();

    /// Reads the flags and claims the run's folder. With --help and the like, the scenario ends
    /// here.
    void Parse();

    /// Offers a section of design.json. @p build is called, at once, only with --describe.
    void Describe(const std::string& section, const std::function<Document()>& build);

    /**
     * Ends the set-up: notes each flag's effective value. With --describe,
     * it writes design.json and the scenario ends here. A second call does nothing.
     */
    void Start();

    /// Calls Start, and runs the simulator until it has no events left or is stopped.
    void Simulate();

    /// @return Whether this is --describe, which lets a design that does not fit be described.
    bool IsDescribing() const;

    /// @return Whether --pcap was given.
    bool WantsPcap() const;

    /// @return The timeline, or null without --timeline.
    Timeline* GetTimeline();

    /// @return Where to write a file (or files that begin so) for the run's folder.
    std::string GetPath(const std::string& name);

    /// Starts a table in the run's folder, such as "flows.csv". The record closes it.
    CsvWriter& AddTable(const std::string& name, const std::vector<std::string>& columns);

    /// @return latency.csv: a row an operation. The first call may give it more columns.
    LatencyTrace& GetLatency(const std::vector<std::string>& extraColumns = {});

    /// @return Per-packet latencies: histogram.csv, and packets.csv with --trace-packets.
    LatencyTrace& GetPacketLatency();

    /// @return throughput.csv.
    ThroughputTrace& GetThroughput();

    /// Says how far the run is, from 0 to 1. It is cheap, and draws only on a long run.
    void SetProgress(double fraction);

    /// Tells the user something that is not an error, now and in the summary.
    void Notice(const std::string& text);

    /// Marks the run as having failed its check: results are still written, and it exits with 1.
    void Fail(const std::string& message);

  private:
    friend int RunScenario(const std::string& name,
                           int argc,
                           char** argv,
                           const std::function<void(RunRecord&)>& scenario);
    struct State;

    RunRecord(const std::string& name, std::vector<std::string> words);
    void CloseTraces();
    int Finish();

    std::unique_ptr<State> m_state; ///< Kept out of this header, which every scenario includes.
};

/**
 * The whole main() of a scenario: sets the clock to picoseconds, calls @p scenario, and writes the
 * run's folder. An InputError from it leaves nothing behind; a CheckError counts as Fail.
 * @return The exit status.
 */
int RunScenario(const std::string& name,
                int argc,
                char** argv,
                const std::function<void(RunRecord&)>& scenario);

} // namespace ns3::innet

#endif // INNET_RUN_RECORD_H
