// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-scenario.h"

#include "ns3/classifier-scores.h"
#include "ns3/innet-run-record.h"
#include "ns3/ml-model.h"
#include "ns3/nesoi-program.h"
#include "ns3/pisa-recording.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::innet
{
namespace
{

constexpr const char* EXAMPLE_PROGRAM =
#include "flows.nesoi.inc"
    ;
constexpr const char* EXAMPLE_WEIGHTS =
#include "flows-weights.json.inc"
    ;
constexpr const char* EXAMPLE_SAMPLES =
#include "flows-samples.csv.inc"
    ;

double
Share(size_t part, size_t whole)
{
    return static_cast<double>(part) / static_cast<double>(whole);
}

} // namespace

nesoi::TrainedModel
LoadModelOrExample(const std::string& program, nesoi::Options options)
{
    if (!program.empty())
    {
        return nesoi::LoadModel(nesoi::ReadProgram({program}), options);
    }
    const TemporaryFolder folder;
    if (options.weights.empty())
    {
        options.weights = folder.Write("flows-weights.json", EXAMPLE_WEIGHTS);
    }
    if (options.samples.empty())
    {
        options.samples = folder.Write("flows-samples.csv", EXAMPLE_SAMPLES);
    }
    return nesoi::LoadModel(nesoi::CheckProgram({{"flows.nesoi", EXAMPLE_PROGRAM}}), options);
}

InferenceRecorder::InferenceRecorder(RunRecord& run,
                                     const nesoi::TrainedModel& model,
                                     const Ptr<InferenceClient>& client)
    : m_run(run),
      m_model(model),
      m_outputs(model.samples.rows.size())
{
    run.GetLatency();
    run.GetThroughput().SetUnit("samples");
    client->TraceConnectWithoutContext("Answer", MakeCallback(&InferenceRecorder::OnAnswer, this));
}

void
InferenceRecorder::OnAnswer(const InferenceClient::Result& result)
{
    m_outputs[result.sample] = result.outputs;
    ++m_answered;
    m_end = result.answered;
    // Before its last output's clock started, the sample waited for its turn at the host.
    const Picoseconds queueing =
        result.answered - result.sent - result.times.wire - result.times.compute;
    m_wireUs += ToMicroseconds(result.times.wire);
    m_queueingUs += ToMicroseconds(queueing);
    m_computeUs += ToMicroseconds(result.times.compute);
    m_run.GetLatency().Add(result.sample, result.sent, result.answered);
    m_run.GetThroughput().Add(result.answered);
    m_run.SetProgress(Share(result.sample, m_outputs.size()));
}

size_t
InferenceRecorder::GetLost() const
{
    return m_outputs.size() - m_answered;
}

void
InferenceRecorder::ReportAccuracy()
{
    size_t rightInFloat = 0;
    size_t rightQuantised = 0;
    std::vector<std::string> names = m_model.samples.classNames;
    while (names.size() < nesoi::CountClasses(m_model.network))
    {
        names.push_back(Concat(names.size()));
    }
    // A matrix has a cell for every two classes.
    const bool hasMatrix = names.size() <= ml::MAX_CLASSES;
    ConfusionMatrix confusion(hasMatrix ? names : std::vector<std::string>());
    size_t rightInNetwork = 0;
    const std::vector<size_t>& labels = m_model.samples.labels;
    for (size_t sample = 0; sample < labels.size(); ++sample)
    {
        rightInFloat += m_model.GetFloatClass(sample) == labels[sample] ? 1 : 0;
        rightQuantised += m_model.GetClass(m_model.expected[sample]) == labels[sample] ? 1 : 0;
        if (hasMatrix && !m_outputs[sample].empty())
        {
            confusion.Add(labels[sample], m_model.GetClass(m_outputs[sample]));
        }
        rightInNetwork +=
            !m_outputs[sample].empty() && m_model.GetClass(m_outputs[sample]) == labels[sample] ? 1
                                                                                                : 0;
    }
    if (!labels.empty())
    {
        m_run.SetHeadline("accuracy_float",
                          Share(rightInFloat, labels.size()),
                          "Accuracy in floating point");
        m_run.SetHeadline("accuracy_quantised",
                          Share(rightQuantised, labels.size()),
                          "Accuracy, quantised");
        m_run.SetHeadline("accuracy", Share(rightInNetwork, m_answered), "Accuracy in the network");
        confusion.Report(m_run);
    }
}

void
InferenceRecorder::ReportSamples()
{
    const nesoi::Samples& samples = m_model.samples;
    std::vector<std::string> columns{"sample", "class", "float_class", "label"};
    for (size_t i = 0; i < m_model.network.layers.back().size; ++i)
    {
        columns.push_back(Concat("output_", i));
    }
    CsvWriter& table = m_run.AddTable("predictions.csv", columns);
    size_t wrong = 0;
    size_t agreeing = 0;
    double largestError = 0;
    for (size_t sample = 0; sample < m_outputs.size(); ++sample)
    {
        const std::vector<uint16_t>& outputs = m_outputs[sample];
        if (outputs.empty())
        {
            continue;
        }
        agreeing += m_model.GetClass(outputs) == m_model.GetFloatClass(sample) ? 1 : 0;
        table.AddCell(sample);
        table.AddCell(m_model.GetClass(outputs));
        table.AddCell(m_model.GetFloatClass(sample));
        table.AddCell(samples.labels.empty() ? "" : Concat(samples.labels[sample]));
        const std::vector<double> reals = m_model.quantised.Decode(outputs);
        for (size_t i = 0; i < outputs.size(); ++i)
        {
            wrong += outputs[i] != m_model.expected[sample][i] ? 1 : 0;
            largestError =
                std::max(largestError, std::abs(reals[i] - m_model.floatRun.outputs[sample][i]));
            table.AddCell(reals[i]);
        }
        table.EndRow();
    }
    ReportAccuracy();
    m_run.SetHeadline("agreement_with_float",
                      Share(agreeing, m_answered),
                      "Same class as floating point");
    m_run.SetHeadline("wrong_outputs", wrong, "Outputs unlike the quantised reference");
    m_run.SetMetric("samples", m_outputs.size());
    m_run.SetMetric("samples_answered", m_answered);
    m_run.SetHeadline("samples_lost", GetLost(), "Samples lost");
    m_run.SetMetric("output_error_max", largestError);
    m_run.SetMetric(
        "overflows",
        std::accumulate(m_model.overflows.begin(), m_model.overflows.end(), uint64_t{0}));
    if (!samples.classNames.empty())
    {
        m_run.AddFinding("Classes from 0", Join(samples.classNames, ", "));
    }
    if (wrong > 0)
    {
        m_run.Fail(Concat(wrong, " outputs differ from the quantised reference"));
    }
    if (m_answered > 0)
    {
        m_run.SetHeadline("latency_p50_us",
                          m_run.GetLatency().GetPercentileUs(50),
                          "Median latency");
        m_run.SetMetric("latency_p99_us", m_run.GetLatency().GetPercentileUs(99));
        m_run.SetHeadline("samples_per_s",
                          static_cast<double>(m_answered) * SECOND / m_end,
                          "Samples per second");
        m_run.SetBreakdown("a sample",
                           {{"wire", m_wireUs / m_answered},
                            {"queueing", m_queueingUs / m_answered},
                            {"compute", m_computeUs / m_answered}});
    }
}

uint64_t
ReportSwitches(RunRecord& run,
               const nesoi::Deployment& deployment,
               const std::vector<Ptr<PisaSwitch>>& switches)
{
    CsvWriter& table = run.AddTable("switches.csv",
                                    {"switch",
                                     "language",
                                     "arch",
                                     "neurons",
                                     "stages_used",
                                     "table_entries",
                                     "register_bytes",
                                     "packets_in",
                                     "packets_out",
                                     "recirculations"});
    const nesoi::Site* fullest = &deployment.switches.front();
    uint64_t overflowed = 0;
    for (size_t i = 0; i < switches.size(); ++i)
    {
        const nesoi::Site& site = deployment.switches[i];
        uint64_t registerBytes = 0;
        for (const pisa::Register& array : site.design.program->registers)
        {
            registerBytes += uint64_t{array.size} * array.type.width / 8;
        }
        table.AddRow(site.name,
                     site.kind.language,
                     site.kind.arch,
                     nesoi::ListNeurons(deployment, site),
                     site.fit.stages.size(),
                     site.design.entries.tables.size(),
                     registerBytes,
                     switches[i]->GetReceived(),
                     switches[i]->GetSent(),
                     switches[i]->GetRecirculated());
        fullest = site.fit.stages.size() > fullest->fit.stages.size() ? &site : fullest;
        overflowed += switches[i]->GetDrops(pisa::DropCause::BUFFER);
    }
    const uint32_t stages = fullest->kind.target->stages;
    run.SetHeadline("switches", switches.size(), "Switches");
    run.SetMetric("stages_used", fullest->fit.stages.size());
    ReportSwitchCounts(run, switches);
    run.AddUse("stages of switch " + fullest->name,
               fullest->fit.stages.size(),
               stages == pisa::UNLIMITED ? 0 : stages);
    run.AddFinding("Running sums",
                   deployment.sums == nesoi::SumsIn::PACKET ? "in the packet" : "in registers");
    const auto isIdeal = [](const nesoi::Site& site) { return site.kind.target->name == "bmv2"; };
    if (std::any_of(deployment.switches.begin(), deployment.switches.end(), isIdeal))
    {
        run.AddFinding("Time in bmv2 and NPL switches",
                       "that of an ideal pipeline; --target=tofino has a chip's");
    }
    run.AddPlot({"Packets that each switch received",
                 "switches.csv",
                 "switch",
                 {"packets_in"},
                 Plot::Style::BARS});
    return overflowed;
}

} // namespace ns3::innet
