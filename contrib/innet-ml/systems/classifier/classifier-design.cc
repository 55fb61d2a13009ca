// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-design.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-router.h"

#include <algorithm>

namespace ns3::innet::classifier
{

bool
Design::Allows(const Specification& specification,
               const std::vector<double>& sample,
               size_t verdict) const
{
    std::vector<uint32_t> fields;
    std::vector<double> held;
    for (size_t i = 0; i < sample.size(); ++i)
    {
        fields.push_back(specification.encodings[i].Encode(sample[i]));
        held.push_back(specification.encodings[i].Decode(fields.back()));
    }
    if (!specification.model->layers.empty())
    {
        return verdict == RunDense(*mapping, fields);
    }
    const std::vector<double> scores = specification.model->Score(held);
    return *std::max_element(scores.begin(), scores.end()) - scores.at(verdict) <=
           mapping->tolerance;
}

Design
MakeDesign(const Specification& specification, Attempt attempt, const LinkSpec& link)
{
    if (!attempt.problem.empty())
    {
        const pisa::Target& target = attempt.fit.target;
        throw FitError(Concat(
            specification.model
                ? Concat(specification.model->source, " (", specification.model->Describe(), ")")
                : "the features' program",
            " on one ",
            target.name,
            ": ",
            attempt.problem,
            "; ",
            Advise(specification, attempt)));
    }
    Design design{std::move(attempt), MakeStar(2, link), {}};
    const NodeId node = design.topology.GetSwitches()[0];
    const TopologyNode& site = design.topology.GetNode(node);
    pisa::Entries entries = pisa::MakeRouterEntries(design.topology, Routes(design.topology), node);
    const TopologyPort& in = site.ports[0];
    const TopologyPort& out = site.ports[1];
    entries.tables.push_back(pisa::MakeRoute({0, 0}, out.number, out.mac, out.peerMac));
    entries.tables.push_back({"patches", {in.number}, "pass_to", {out.number}});
    entries.tables.push_back({"patches", {out.number}, "pass_to", {in.number}});
    AddEntries(specification,
               design.mapping ? &*design.mapping : nullptr,
               design.built.program,
               entries);
    design.site = {site.name,
                   std::make_shared<const pisa::Program>(design.built.program),
                   std::move(entries),
                   1,
                   design.fit.target.name};
    return design;
}

Document
MeasureDesign(const Design& design)
{
    const pisa::MemoryShape& block = design.fit.target.memory;
    uint64_t sramBits = 0;
    uint64_t tcamBits = 0;
    uint64_t registerBits = 0;
    for (const pisa::StageUse& stage : design.fit.stages)
    {
        sramBits += stage.used[pisa::SRAM_BLOCKS] * block.sramWords * block.sramBits;
        tcamBits += stage.used[pisa::TCAM_BLOCKS] * block.tcamWords * block.tcamBits;
    }
    for (const pisa::Register& array : design.site.program->registers)
    {
        registerBits += uint64_t{array.size} * CellBits(array);
    }
    return Document::Map({{"switches", 1},
                          {"stages_used", design.fit.stages.size()},
                          {"table_entries", design.site.entries.tables.size()},
                          {"sram_bytes", sramBits / 8},
                          {"tcam_bytes", tcamBits / 8},
                          {"register_bytes", registerBits / 8}});
}

Document
DescribeClassifier(const Task& task, const Design& design)
{
    Document features = Document::List();
    for (size_t i = 0; i < task.encodings.size(); ++i)
    {
        const Encoding& encoding = task.encodings[i];
        Document& feature = features.Append(Document::Map(
            {{"name", i < task.featureNames.size() ? task.featureNames[i] : Concat("feature", i)},
             {"used", !design.mapping || design.mapping->Reads(i)},
             {"bits", encoding.width},
             {"type", encoding.isFloat ? "float" : "unsigned"}}));
        if (!encoding.isFloat)
        {
            feature.Set("base", encoding.base);
            feature.Set("step", encoding.step);
        }
    }
    Document classes = Document::List();
    for (size_t i = 0; i < task.treatments.size(); ++i)
    {
        const Treatment& treatment = task.treatments[i];
        classes.Append(
            Document::Map({{"name", task.classNames[i]},
                           {"dscp", treatment.mark ? Document(*treatment.mark) : Document()},
                           {"drop", treatment.drop},
                           {"report", treatment.report}}));
    }
    Document result = Document::Map({{"format", 1}, {"features", features}, {"classes", classes}});
    if (task.features.empty())
    {
        result.Set("udp_port", SAMPLE_PORT);
    }
    if (task.flows.packets > 0)
    {
        result.Set("flow_packets", task.flows.packets);
        result.Set("flow_slots", task.flows.slots);
        result.Set("flow_timeout_us", ToMicroseconds(static_cast<double>(task.flows.timeout)));
    }
    return result;
}

} // namespace ns3::innet::classifier
