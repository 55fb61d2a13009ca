// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-packets.h"

namespace ns3::innet::nesoi
{
namespace
{

Document
DescribeScale(const Scale& scale)
{
    return Document::Map({{"base", scale.base}, {"step", scale.step}});
}

} // namespace

Document
DescribeModel(const TrainedModel& model, const Deployment& deployment)
{
    const QuantisedNetwork& quantised = model.quantised;
    const bool tour = deployment.sums == SumsIn::PACKET;
    const size_t depth = quantised.layers.size();
    Document features = Document::List();
    for (size_t i = 0; i < quantised.features.size(); ++i)
    {
        Document& feature = features.Append(DescribeScale(quantised.features[i]));
        if (!quantised.defaultHeader)
        {
            feature.Set("field",
                        model.network.features[i].header + "." + model.network.features[i].field);
        }
    }
    Document layers = Document::List();
    for (size_t index = 1; index < depth; ++index)
    {
        const Transfer& transfer = quantised.layers[index].GetTransfer(0);
        layers.Append(Document::Map({{"layer", index},
                                     {"shift", transfer.shift},
                                     {"top", transfer.top},
                                     {"table_entries", transfer.table.size()},
                                     {"activation", DescribeScale(transfer.output)},
                                     {"overflows", model.overflows[index]}}));
    }
    const WireLayout wire = GetWireLayout(model.network, deployment);
    return Document::Map({{"format", 1},
                          {"network", model.network.name},
                          {"sums", tour ? "packet" : "registers"},
                          {"slots", deployment.slots},
                          {"host", deployment.topology.GetNode(deployment.host).name},
                          {"ether_type", ETHER_TYPE},
                          {"sample_source", wire.sampleSource},
                          {"output_source", wire.outputSource},
                          {"features", features},
                          {"feature_order", Document::ListOf(wire.featureOrder)},
                          {"feature_overflows", model.overflows[0]},
                          {"layers", layers},
                          {"outputs", quantised.layers.back().size},
                          {"threshold", quantised.threshold},
                          {"class_names", Document::ListOf(model.samples.classNames)}});
}

} // namespace ns3::innet::nesoi
