// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-recorder.h"

#include "ns3/innet-run-record.h"
#include "ns3/net-headers.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

using classifier::Labels;

constexpr uint32_t INLET = 1; // hosts say port 0

double
Ratio(uint64_t part, uint64_t whole)
{
    return static_cast<double>(part) / static_cast<double>(whole);
}

} // namespace

ClassifierRecorder::ClassifierRecorder(RunRecord& run,
                                       classifier::Task& task,
                                       const classifier::Design& design,
                                       const ClassifierHelper& helper)
    : m_run(run),
      m_task(task),
      m_design(design),
      m_switch(helper.GetSwitch()),
      m_inlet(m_switch->GetPort(0)->SetReceiver(this, INLET)),
      m_flows(task.flows, [this](const Flow& flow) { OnFlowEnd(flow); }),
      m_confusion(task.classNames)
{
    m_switch->TraceConnectWithoutContext("Ingress",
                                         MakeCallback(&ClassifierRecorder::OnIngress, this));
    for (const pisa::Extern& digest : design.site.program->externs)
    {
        m_switch->GetEngine().BindExtern(digest.name, [this](const pisa::ExternCall& /* call */) {
            ++m_counts.reports;
        });
    }
    run.GetThroughput().SetUnit(task.capture ? "packets" : "samples");
    if (!task.capture)
    {
        run.GetLatency();
        m_table = &run.AddTable("predictions.csv", {"sample", "class", "float_class", "label"});
        m_verdicts.resize(task.samples.rows.size(), -1);
        m_arrived.resize(m_verdicts.size());
        return;
    }
    std::vector<std::string> columns =
        SplitWords("packet time_us src_ip src_port dst_ip dst_port protocol collided");
    if (task.model)
    {
        columns.insert(columns.end(), {"class", "float_class", "label"});
    }
    else
    {
        std::vector<std::string> names = task.featureNames;
        names.insert(names.end(), task.labels ? 1 : 0, "label");
        m_features = &run.AddTable("features.csv", names);
    }
    m_table = &run.AddTable(task.model ? "predictions.csv" : "flows.csv", columns);
}

void
ClassifierRecorder::OnIngress(const Frame& frame, uint32_t /* port */, Picoseconds now)
{
    m_pass = {classifier::PacketHeaders::Read(frame.Data()), frame.Label(), now};
}

void
ClassifierRecorder::ReceiveFrame(Frame frame, uint32_t port, Picoseconds now)
{
    if (port != INLET)
    {
        OnDelivery(frame, now);
        return;
    }
    m_pass.headers.reset();
    m_inlet.receiver->ReceiveFrame(std::move(frame), m_inlet.port, now);
    if (!m_pass.headers)
    {
        return;
    }
    ++m_counts.classified;
    m_run.SetProgress(
        Ratio(m_pass.number, m_task.capture ? m_task.capture->GetSize() : m_verdicts.size()));
    if (!m_task.capture)
    {
        ObserveSample();
    }
    else
    {
        m_task.flows.packets > 0 ? ObserveFlow() : ObservePacket();
    }
}

void
ClassifierRecorder::OnDelivery(const Frame& frame, Picoseconds now)
{
    const size_t index = frame.Label() - 1;
    if (!m_task.capture && m_arrived[index])
    {
        return;
    }
    FrameTimes times = frame.Times();
    times.ComputeUntil(now);
    m_times.wire += times.wire;
    m_times.queueing += times.queueing;
    m_times.compute += times.compute;
    ++m_delivered;
    m_end = now;
    m_run.GetThroughput().Add(now);
    (m_task.capture ? m_run.GetPacketLatency() : m_run.GetLatency()).Add(index, times.Born(), now);
    if (!m_task.capture)
    {
        m_arrived[index] = true;
        m_counts.wrongOutputs +=
            m_task.features.empty() && frame.Data()[UDP_PAYLOAD_OFFSET] != m_verdicts[index] ? 1
                                                                                             : 0;
    }
}

uint32_t
ClassifierRecorder::Peek(const classifier::Probe& probe) const
{
    return m_switch->GetEngine().PeekField(probe.field) >> probe.low & pisa::LowMask(probe.width);
}

uint64_t
ClassifierRecorder::TakeComputed(std::vector<double>& features) const
{
    uint64_t differing = 0;
    for (size_t i = 0; i < m_design.built.features.size(); ++i)
    {
        if (const classifier::Probe& probe = m_design.built.features[i]; probe.field != pisa::NONE)
        {
            const double computed = Peek(probe);
            differing += computed != features[i] ? 1 : 0;
            features[i] = computed;
        }
    }
    return differing;
}

std::pair<size_t, size_t>
ClassifierRecorder::Judge(const std::vector<double>& features, std::optional<size_t> label)
{
    const size_t verdict = Peek(m_design.built.verdict);
    const size_t model = m_task.model->Classify(features);
    const bool isExact = verdict == model && m_task.model->layers.empty();
    m_counts.agreeing += verdict == model ? 1 : 0;
    m_counts.wrongOutputs += isExact || m_design.Allows(m_task, features, verdict) ? 0 : 1;
    if (label)
    {
        m_confusion.Add(*label, verdict);
    }
    return {verdict, model};
}

void
ClassifierRecorder::ObserveSample()
{
    const size_t index = m_pass.number - 1;
    if (m_verdicts[index] >= 0)
    {
        return;
    }
    const ml::Samples& samples = m_task.samples;
    std::vector<double> features = samples.rows[index];
    m_counts.wrongFeatures += TakeComputed(features);
    const auto label = samples.labels.empty() ? std::nullopt : std::optional(samples.labels[index]);
    const auto [verdict, model] = Judge(features, label);
    ++m_counts.verdicts;
    m_counts.labelled += label ? 1 : 0;
    m_counts.rightInFloat += label == model ? 1 : 0;
    m_verdicts[index] = static_cast<int16_t>(verdict);
    m_table->AddRow(index, verdict, model, label ? Concat(*label) : "");
}

int16_t
ClassifierRecorder::FindLabel(const std::vector<double>& features)
{
    const int16_t label = m_task.labels
                              ? m_task.labels->Find(m_pass.headers->GetFlow(), m_pass.number)
                              : Labels::NONE;
    ++(label == Labels::NONE ? m_counts.unlabelled : m_counts.labelled);
    if (label != Labels::NONE && m_task.model)
    {
        m_counts.rightInFloat +=
            m_task.model->Classify(features) == m_task.FindClass(label) ? 1 : 0;
    }
    return label;
}

void
ClassifierRecorder::ObservePacket()
{
    std::vector<double> features = ReadFeatures(m_task.features, *m_pass.headers, nullptr);
    const int16_t label = FindLabel(features);
    m_counts.wrongFeatures += TakeComputed(features);
    Record(features, label, false);
}

void
ClassifierRecorder::ObserveFlow()
{
    const uint32_t deciding = m_task.flows.packets;
    Flow& flow = m_flows.Add(*m_pass.headers, m_pass.now);
    const uint32_t counted = Peek(m_design.built.packets);
    flow.hasCollided = flow.hasCollided || counted == 0;
    m_counts.wrongFeatures +=
        flow.hasCollided || std::min(counted, deciding + 1) == flow.packets ? 0 : 1;
    if (flow.packets == 1 && m_task.labels)
    {
        // Labels that match only short flows are still this capture's.
        m_task.labels->Find(m_pass.headers->GetFlow(), m_pass.number);
    }
    if (flow.packets != deciding && counted != deciding)
    {
        return;
    }
    static const classifier::FlowValues unknown{};
    std::vector<double> features =
        ReadFeatures(m_task.features, *m_pass.headers, flow.values ? flow.values.get() : &unknown);
    flow.label = flow.packets == deciding ? FindLabel(features) : flow.label;
    if (counted == deciding)
    {
        const uint64_t differing = TakeComputed(features);
        m_counts.wrongFeatures += flow.hasCollided ? 0 : differing;
        flow.hasVerdict = true;
        m_run.GetLatency().Add(m_pass.number,
                               flow.start,
                               m_pass.now + m_switch->GetChip().ingressLatency);
        Record(features, flow.label, flow.hasCollided);
    }
}

void
ClassifierRecorder::Record(const std::vector<double>& features, int16_t label, bool hasCollided)
{
    ++m_counts.verdicts;
    if (m_features != nullptr && m_task.labels && label == Labels::NONE)
    {
        return;
    }
    const classifier::FlowKey key = m_pass.headers->GetFlow();
    m_table->AddCell(m_pass.number);
    m_table->AddCell(ToMicroseconds(static_cast<double>(m_pass.now)));
    m_table->AddCell(FormatIpv4(key.source));
    m_table->AddCell(key.sourcePort);
    m_table->AddCell(FormatIpv4(key.destination));
    m_table->AddCell(key.destinationPort);
    m_table->AddCell(key.protocol);
    m_table->AddCell(hasCollided ? 1 : 0);
    if (m_task.model)
    {
        const auto truth =
            label == Labels::NONE ? std::nullopt : std::optional(m_task.FindClass(label));
        const auto [verdict, model] = Judge(features, truth);
        m_table->AddRow(verdict, model, truth ? Concat(*truth) : "");
        return;
    }
    m_table->EndRow();
    for (const double value : features)
    {
        m_features->AddCell(static_cast<uint32_t>(value));
    }
    m_task.labels ? m_features->AddRow(m_task.labels->GetNames()[label]) : m_features->EndRow();
}

void
ClassifierRecorder::OnFlowEnd(const Flow& flow)
{
    const bool isShort = flow.packets < m_task.flows.packets;
    ++m_counts.flows;
    m_counts.shortFlows += isShort ? 1 : 0;
    m_counts.collided += flow.hasCollided ? 1 : 0;
    if (!isShort && !flow.hasVerdict)
    {
        ++m_counts.lost;
        if (m_task.model && flow.label != Labels::NONE)
        {
            m_confusion.Add(m_task.FindClass(flow.label), std::nullopt);
        }
    }
}

void
ClassifierRecorder::ReportCapture()
{
    const bool byFlow = m_task.flows.packets > 0;
    const uint64_t others = m_switch->GetReceived() - m_counts.classified;
    m_run.SetMetric("packets", m_switch->GetReceived());
    m_run.SetMetric("packets_unclassified", others);
    m_run.SetMetric("packets_delivered", m_delivered);
    m_run.SetHeadline(
        "verdicts",
        m_counts.verdicts,
        Concat(byFlow ? "Flows" : "Packets", m_task.model ? " classified" : " measured"));
    if (others > 0)
    {
        m_run.Notice(Concat(others,
                            " of ",
                            m_switch->GetReceived(),
                            " packets are not IPv4, or have IP options or two VLAN tags, and so "
                            "are not classified"));
    }
    if (m_task.labels && m_counts.unlabelled > 0)
    {
        m_run.Notice(Concat(m_counts.unlabelled,
                            byFlow ? " flows" : " packets",
                            " have no label, and are left out of ",
                            m_task.model ? "the scores" : "features.csv",
                            "; --default-label gives them one"));
    }
    if (byFlow)
    {
        m_run.SetMetric("flows", m_counts.flows);
        const auto packets = m_task.flows.packets;
        m_run.SetHeadline(
            "flows_short",
            m_counts.shortFlows,
            Concat("Flows of under ", packets, packets == 1 ? " packet" : " packets"));
        m_run.SetHeadline("flows_collided", m_counts.collided, "Flows that found their slot taken");
        m_run.SetHeadline("flows_lost", m_counts.lost, "Flows lost to collisions");
    }
    if (byFlow && m_counts.verdicts > 0)
    {
        m_run.SetHeadline("verdict_p50_us",
                          m_run.GetLatency().GetPercentileUs(50),
                          "Median time to a verdict");
        m_run.SetMetric("verdict_p99_us", m_run.GetLatency().GetPercentileUs(99));
    }
    else if (m_counts.verdicts > 0)
    {
        const double ingress =
            ToMicroseconds(static_cast<double>(m_switch->GetChip().ingressLatency));
        m_run.SetHeadline("verdict_p50_us", ingress, "Median time to a verdict");
        m_run.SetMetric("verdict_p99_us", ingress);
    }
}

void
ClassifierRecorder::ReportSamples()
{
    m_run.SetMetric("samples", m_verdicts.size());
    m_run.SetMetric("samples_answered", m_counts.verdicts);
    m_run.SetHeadline("samples_lost", m_verdicts.size() - m_counts.verdicts, "Samples lost");
    if (m_delivered > 0)
    {
        m_run.SetHeadline("samples_per_s",
                          Ratio(m_delivered, m_end) * SECOND,
                          "Samples per second");
    }
}

void
ClassifierRecorder::Report()
{
    m_flows.Finish();
    if (m_task.capture && m_counts.classified == 0 && m_switch->GetReceived() > 0)
    {
        throw InputError(
            "--replay: the capture has no IPv4 packet without options and with at most "
            "one VLAN tag, and only those are classified");
    }
    if (m_task.labels)
    {
        m_task.labels->RequireMatch();
    }
    m_confusion.Report(m_run);
    if (m_task.model)
    {
        m_run.SetHeadline("accuracy_float",
                          Ratio(m_counts.rightInFloat, m_counts.labelled),
                          "Accuracy of the model itself");
        m_run.SetHeadline("agreement_with_float",
                          Ratio(m_counts.agreeing, m_counts.verdicts),
                          "Same class as the model itself");
        m_run.SetMetric("wrong_outputs", m_counts.wrongOutputs);
    }
    m_run.SetMetric("wrong_features", m_counts.wrongFeatures);
    m_run.SetMetric("reports", m_counts.reports);
    m_task.capture ? ReportCapture() : ReportSamples();
    if (m_delivered > 0)
    {
        const LatencyTrace& latency =
            m_task.capture ? m_run.GetPacketLatency() : m_run.GetLatency();
        const auto mean = [&](Picoseconds sum) { return ToMicroseconds(Ratio(sum, m_delivered)); };
        m_run.SetHeadline("latency_p50_us", latency.GetPercentileUs(50), "Median latency");
        m_run.SetMetric("latency_p99_us", latency.GetPercentileUs(99));
        m_run.SetBreakdown(m_task.capture ? "a packet" : "a sample",
                           {{"wire", mean(m_times.wire)},
                            {"queueing", mean(m_times.queueing)},
                            {"compute", mean(m_times.compute)}});
    }
    if (m_counts.wrongFeatures + m_counts.wrongOutputs > 0)
    {
        m_run.Fail(Concat(m_counts.wrongFeatures,
                          " features and ",
                          m_counts.wrongOutputs,
                          " classes differ from the plain reference"));
    }
}

} // namespace ns3::innet
