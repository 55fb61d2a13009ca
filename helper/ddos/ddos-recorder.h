// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_RECORDER_H
#define INNET_DDOS_RECORDER_H

#include "ddos-traffic.h"

#include "ns3/innet-run-record.h"

namespace ns3::innet
{

/// Writes traffic.csv, learning.csv and latency.csv, and works out the scenario's metrics.
class DdosRecorder
{
  public:
    /// The arguments must outlive it.
    DdosRecorder(RunRecord& run, const DdosOptions& options, const DdosTraffic& traffic);

    /// Opens the tables, once the run has started, and stops the simulation at its duration.
    void Start();

    /// Records a decision that has taken effect.
    void Add(const DdosDecision& decision);

    /// Sets the metrics and the plots.
    void Report();

  private:
    /// Records the step that has just ended, now and after each step.
    void Sample();
    /// Follows the attack through the step from @p start, in which @p junk was that share of the
    /// link.
    void TrackMitigation(Picoseconds start, double junk);
    /// Adds the time to mitigate of the pulse that has ended.
    void ClosePulse();
    /// Adds a row to learning.csv.
    void AddLearningRow();

    /// A DdosBurst.
    struct Onset
    {
        Picoseconds start = 0;  ///< Of the first step that lies within it.
        Picoseconds needed = 0; ///< From then to the end of the last step with too much junk.
        uint32_t calm = 0;      ///< Steps since that one.
    };

    /// What has happened since the last row of learning.csv.
    struct Stretch
    {
        DdosTotals start;     ///< The bytes at its start.
        double decisions = 0; ///< That took effect.
        double reward = 0;    ///< Their sum.
        double age = 0;       ///< Their sum, in picoseconds.
    };

    RunRecord& m_run;                    ///< Takes the results.
    const DdosOptions& m_options;        ///< The flags.
    const DdosTraffic& m_traffic;        ///< Counts the bytes.
    CsvWriter* m_trafficTable = nullptr; ///< A row a step.
    CsvWriter* m_learning = nullptr;     ///< A row a Stretch.
    DdosTotals m_lastStep;               ///< The bytes when the last step ended.
    DdosTotals m_atAttack;               ///< When the attack began.
    DdosTotals m_atHalf;                 ///< Half-way through the run.
    Stretch m_stretch;                   ///< Under way.
    std::optional<Onset> m_onset;        ///< Under way.
    Histogram m_mitigations;             ///< By pulse.
    Histogram m_decisionTimes;           ///< From state to action.
};

} // namespace ns3::innet

#endif // INNET_DDOS_RECORDER_H
