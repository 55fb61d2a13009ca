// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_RECORDER_H
#define OPAL_RECORDER_H

#include "opal-options.h"

#include "ns3/net-capture-writer.h"

namespace ns3::innet
{

class CsvWriter;
class LatencyTrace;
class RunRecord;

/// Offer the agent, and on a NIC its packet path, to `innet export` and `innet check`.
void DescribeOpalPlan(RunRecord& run, const OpalPlan& plan);

/// Writes what happens on a testbed into a run's folder.
class OpalRecorder
{
  public:
    /// Start @p run, and listen to @p testbed. All three must outlive the recorder.
    OpalRecorder(RunRecord& run, const OpalPlan& plan, OpalTestbed& testbed);
    OpalRecorder(const OpalRecorder&) = delete;
    OpalRecorder& operator=(const OpalRecorder&) = delete;

    /// After the simulation: set the metrics, write the agent's files, and judge the run.
    void Report();

  private:
    /// Record one payload.
    void AddRecord(const OpalRecord& record);

    /// Record one step of the environment.
    void AddStep(const StepResult& step);

    void ReportLatency();  ///< Times and rates of decisions and of reconfiguration.
    void ReportLearning(); ///< Rewards, episodes and the policy.
    void ReportDevice();   ///< Memory, cores and cross traffic.
    void Judge();          ///< Counts, and whether the run was right.

    RunRecord& m_run;                       ///< Where it goes.
    const OpalPlan& m_plan;                 ///< What was asked.
    OpalTestbed& m_testbed;                 ///< What is recorded.
    LatencyTrace* m_latency{nullptr};       ///< latency.csv
    CsvWriter* m_learning{nullptr};         ///< learning.csv
    CsvWriter* m_episodeTable{nullptr};     ///< episodes.csv, once one has ended.
    std::optional<CaptureWriter> m_capture; ///< With --pcap.
    uint64_t m_steps{0};                    ///< So far.
    double m_reward{0};                     ///< Their sum.
    double m_blockReward{0};                ///< Since the last row of learning.csv.
    uint64_t m_episodes{0};                 ///< That have ended.
    uint64_t m_episodeStart{0};             ///< The step at which the present one began.
    std::deque<uint64_t> m_lastEpisodes;    ///< The lengths of the latest.
    uint64_t m_wrongTableActions{0};        ///< Unlike the column expected_action.
    double m_waiting{0};                    ///< Picoseconds that states spent getting in.
};

} // namespace ns3::innet

#endif // OPAL_RECORDER_H
