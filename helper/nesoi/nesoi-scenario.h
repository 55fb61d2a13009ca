// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_SCENARIO_H
#define NESOI_SCENARIO_H

#include "nesoi-helper.h"

/// @file
/// What the scenario `inference` needs besides the helper: its default model, and its records.

namespace ns3::innet
{

class RunRecord;

/// @return the model in the file @p program; with no name, the trained example that is built in
nesoi::TrainedModel LoadModelOrExample(const std::string& program, nesoi::Options options);

/// Checks each answer of a client against the references, and writes the run's tables and metrics.
class InferenceRecorder
{
  public:
    /// Listens to @p client. Call it after the run has started.
    InferenceRecorder(RunRecord& run,
                      const nesoi::TrainedModel& model,
                      const Ptr<InferenceClient>& client);
    InferenceRecorder(const InferenceRecorder&) = delete;
    InferenceRecorder& operator=(const InferenceRecorder&) = delete;

    /// Writes predictions.csv and the metrics of accuracy and time. A wrong output fails the run.
    void ReportSamples();

    /// @return the samples that were not answered
    size_t GetLost() const;

  private:
    /// Takes in an answer.
    void OnAnswer(const InferenceClient::Result& result);

    /// Sets the share of samples that get their label, three ways.
    void ReportAccuracy();

    RunRecord& m_run;                             ///< Gets it all
    const nesoi::TrainedModel& m_model;           ///< Has the references
    std::vector<std::vector<uint16_t>> m_outputs; ///< By sample; empty if it is not answered
    size_t m_answered = 0;                        ///< Samples
    Picoseconds m_end = 0;                        ///< The last answer
    double m_wireUs = 0;                          ///< Over all answers
    double m_queueingUs = 0;                      ///< Likewise
    double m_computeUs = 0;                       ///< Likewise
};

/// Writes switches.csv and the metrics of the switches. @return the frames that their buffers
/// dropped
uint64_t ReportSwitches(RunRecord& run,
                        const nesoi::Deployment& deployment,
                        const std::vector<Ptr<PisaSwitch>>& switches);

} // namespace ns3::innet

#endif // NESOI_SCENARIO_H
