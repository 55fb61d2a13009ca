// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_RECORDER_H
#define INNET_CLASSIFIER_RECORDER_H

#include "classifier-helper.h"

#include "ns3/classifier-flow-table.h"
#include "ns3/classifier-scores.h"

namespace ns3::innet
{

class CsvWriter;

/// Checks each pass of a classifying switch against the plain references, and writes the results.
class ClassifierRecorder : public FrameReceiver
{
  public:
    /// Watches the switch of @p helper. Call it after the run has started.
    ClassifierRecorder(RunRecord& run,
                       classifier::Task& task,
                       const classifier::Design& design,
                       const ClassifierHelper& helper);
    ClassifierRecorder(const ClassifierRecorder&) = delete;
    ClassifierRecorder& operator=(const ClassifierRecorder&) = delete;

    /// Takes a frame on its way into the switch, or one that has reached a host.
    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

    /// Sets the metrics. A wrong feature or class fails the run.
    void Report();

  private:
    using Flow = classifier::FlowTable::Flow; ///< As the reference has it

    /// A packet in the switch.
    struct Pass
    {
        std::optional<classifier::PacketHeaders> headers; ///< If it is to be classified
        uint64_t number = 0;                              ///< In the capture or the samples
        Picoseconds now = 0;                              ///< When its pass began
    };

    /// What has happened so far.
    struct Counts
    {
        uint64_t classified = 0;    ///< Packets that could be
        uint64_t verdicts = 0;      ///< For flows, packets or samples
        uint64_t agreeing = 0;      ///< Of those, the ones that the model gives too
        uint64_t labelled = 0;      ///< Flows, packets or samples that were due a verdict
        uint64_t unlabelled = 0;    ///< Likewise
        uint64_t rightInFloat = 0;  ///< Of the labelled, by the model on the true features
        uint64_t wrongFeatures = 0; ///< Unlike the reference's
        uint64_t wrongOutputs = 0;  ///< Likewise
        uint64_t flows = 0;         ///< That have ended
        uint64_t shortFlows = 0;    ///< Of those, with too few packets for a verdict
        uint64_t collided = 0;      ///< That found their slot taken
        uint64_t lost = 0;          ///< That for that reason got no verdict
        uint64_t reports = 0;       ///< Digests
    };

    /// Notes the packet whose pass begins.
    void OnIngress(const Frame& frame, uint32_t port, Picoseconds now);

    /// Takes in a frame that has reached a host.
    void OnDelivery(const Frame& frame, Picoseconds now);

    /// @return what the last pass has left at @p probe
    uint32_t Peek(const classifier::Probe& probe) const;

    /// Puts in @p features those that the switch has computed. @return how many differed
    uint64_t TakeComputed(std::vector<double>& features) const;

    /// Follows the pass of a sample.
    void ObserveSample();

    /// Follows the pass of a captured packet that is classified alone.
    void ObservePacket();

    /// Follows the pass of a captured packet that is counted in its flow.
    void ObserveFlow();

    /// @return the label of the pass, whose true @p features are due a verdict
    int16_t FindLabel(const std::vector<double>& features);

    /// Checks the verdict of the pass on @p features, and counts it. @return it, and the model's
    std::pair<size_t, size_t> Judge(const std::vector<double>& features,
                                    std::optional<size_t> label);

    /// Writes the rows for the features, or the verdict, of a captured packet's pass.
    void Record(const std::vector<double>& features, int16_t label, bool hasCollided);

    /// Counts a flow that has ended.
    void OnFlowEnd(const Flow& flow);

    /// Sets the metrics of a capture and its flows.
    void ReportCapture();

    /// Sets the metrics of samples.
    void ReportSamples();

    RunRecord& m_run;                   ///< Gets it all
    classifier::Task& m_task;           ///< Has the model and the labels
    const classifier::Design& m_design; ///< Has the probes
    Ptr<PisaSwitch> m_switch;           ///< Is watched
    PortBinding m_inlet;                ///< The switch, at the sender's link
    Pass m_pass;                        ///< The last
    classifier::FlowTable m_flows;      ///< The reference
    ConfusionMatrix m_confusion;        ///< Of all that has a label
    Counts m_counts;                    ///< So far
    CsvWriter* m_table = nullptr;       ///< A row for each verdict
    CsvWriter* m_features = nullptr;    ///< With no model, the same rows' features
    std::vector<int16_t> m_verdicts;    ///< By sample; -1 before it has one
    std::vector<bool> m_arrived;        ///< By sample
    FrameTimes m_times;                 ///< Summed over the frames that have reached a host
    uint64_t m_delivered = 0;           ///< Those frames
    Picoseconds m_end = 0;              ///< When the last did
};

} // namespace ns3::innet

#endif // INNET_CLASSIFIER_RECORDER_H
