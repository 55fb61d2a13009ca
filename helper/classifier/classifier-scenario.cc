// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-scenario.h"

#include "classifier-recorder.h"

#include "ns3/innet-run-record.h"
#include "ns3/net-scenario.h"
#include "ns3/net-topology-document.h"
#include "ns3/pisa-recording.h"

namespace ns3::innet
{

void
RunClassifier(RunRecord& run,
              classifier::Task& task,
              const classifier::Design& design,
              const EthernetHelper& links,
              Picoseconds interval)
{
    run.Describe("topology", [&] { return DescribeTopology(design.topology); });
    run.Describe("switches", [&] { return pisa::DescribeSwitches({design.site}); });
    run.Describe("classifier", [&] { return DescribeClassifier(task, design); });
    if (!task.notices.empty())
    {
        run.Describe("export_notices", [&] {
            return Document::Map({{"switches", Join(task.notices, "; ")}});
        });
    }
    run.Start();

    Network network(design.topology, links);
    ClassifierHelper helper(task, design, network);
    RecordNetwork(run, network);
    RecordPipes(run, network);
    ClassifierRecorder recorder(run, task, design, helper);
    helper.Send(interval, &recorder);
    run.Simulate();

    recorder.Report();
    if (task.model)
    {
        run.AddFinding("Model", task.model->Describe() + ", " + design.mapping->form);
        run.AddFinding("Classes from 0", Join(task.classNames, ", "));
    }
    helper.GetPisaHelper().Report(run);
    const Document size = MeasureDesign(design);
    for (const auto& [name, value] : size.GetMembers())
    {
        run.SetMetric(name, value);
    }
    run.SetHeadline("stages_used", design.fit.stages.size(), "Stages of " + design.fit.target.name);
    ReportLinks(run, network.GetCounters());
}

} // namespace ns3::innet
