// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_RECORDER_H
#define QTACCEL_RECORDER_H

#include "ns3/innet-run-record.h"
#include "ns3/qtaccel-accelerator.h"
#include "ns3/qtaccel-judge.h"

namespace ns3::innet
{

/// Follows an accelerator's run, checks it, and writes its metrics, tables and plots.
class QtaccelRecorder
{
  public:
    /**
     * Starts the run's record. All three objects must outlive the recorder.
     * @param samples What each pipeline will be asked for.
     */
    QtaccelRecorder(RunRecord& run,
                    QtaccelAccelerator& accelerator,
                    const Ptr<FpgaDevice>& fpga,
                    uint64_t samples);
    ~QtaccelRecorder();
    QtaccelRecorder(const QtaccelRecorder&) = delete;
    QtaccelRecorder& operator=(const QtaccelRecorder&) = delete;

    /// Writes the results, once the simulation has ended.
    void Finish();

  private:
    /// Notes one of the first samples in latency.csv and the timeline.
    void OnWrite(const QtaccelWrite& write);

    /// Notes the throughput, and now and then a point of the learning curve.
    void OnBurst(uint64_t cycles);

    /// Adds a row to learning.csv. @return The mean score of the learners.
    QtaccelScore AddCurvePoint();

    /// @return The judge of a learner's environment.
    const QtaccelJudge& GetJudge(uint32_t learner) const;

    void ReportSpeed();     ///< Sets the metrics of cycles and samples.
    void ReportResources(); ///< Sets those of the device.
    void ReportLearning();  ///< Sets those of the policy, and checks the tables.
    void WriteTables();     ///< Writes each learner's Q table.
    void WritePolicy();     ///< Writes and plots the first learner's policy.

    RunRecord& m_run;                      ///< Where all goes.
    QtaccelAccelerator& m_accelerator;     ///< What is followed.
    Ptr<FpgaDevice> m_fpga;                ///< What clocks it.
    uint64_t m_samples;                    ///< Of all pipelines, in the whole run.
    std::vector<QtaccelJudge> m_judges;    ///< One for each environment.
    std::vector<Timeline::Track> m_tracks; ///< By pipeline and stage, with --timeline.
    CsvWriter* m_curve = nullptr;          ///< learning.csv.
    std::vector<uint64_t> m_traced;        ///< Samples seen, by pipeline that is traced.
    uint64_t m_cycles = 0;                 ///< At the last burst.
    uint64_t m_updates = 0;                ///< At the last burst.
    uint64_t m_nextPoint = 0;              ///< The samples at which the curve gets its next point.
    uint64_t m_pointSamples = 0;           ///< The samples at its last point.
    double m_pointReward = 0;              ///< The sum of rewards there.
};

} // namespace ns3::innet

#endif // QTACCEL_RECORDER_H
