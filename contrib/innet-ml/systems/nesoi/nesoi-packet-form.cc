// SPDX-License-Identifier: GPL-2.0-only
// One packet visits the groups in turn. It holds the next layer's running sums, and behind them
// this layer's finished ones. A group takes its own off the front of those, activates them, and
// adds its terms to the running sums. The first group of a layer starts those.

#include "nesoi-switch-writer.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::nesoi
{

using namespace pisa;

namespace
{

/// One group's part of the program.
class Visit
{
  public:
    Visit(SwitchWriter& writer, size_t index)
        : m_writer(writer),
          m_builder(writer.builder),
          m_layers(writer.model.quantised.layers),
          m_index(index),
          m_group(writer.deployment.groups[index]),
          m_isFirst(index == 0 || writer.deployment.groups[index - 1].layer != m_group.layer),
          m_isOutput(m_group.layer + 1 == m_layers.size()),
          m_stem(Concat("nesoi_l", m_group.layer))
    {
        m_targets =
            GetVisitingOrder(writer.deployment, m_isOutput ? m_group.layer : m_group.layer + 1);
        if (m_isOutput)
        {
            std::sort(m_targets.begin(), m_targets.end());
        }
        m_next = AddValues(m_isOutput ? "_outputs" : "_next",
                           m_targets,
                           m_isOutput ? pisa::Type(16) : Signed(32));
        if (m_group.layer == 0 && !writer.model.quantised.defaultHeader)
        {
            return;
        }
        const pisa::Type type = m_group.layer == 0 ? pisa::Type(DEFAULT_FEATURE_BITS) : Signed(32);
        m_own = AddValues("_own", m_group.neurons, type);
        std::vector<size_t> later = GetVisitingOrder(writer.deployment, m_group.layer);
        later.erase(later.begin(),
                    std::find(later.begin(), later.end(), m_group.neurons.back()) + 1);
        if (!later.empty() && !m_group.parsers.empty())
        {
            m_later = AddValues("_later", later, type);
        }
    }

    void WriteParser(const std::string& frame) const
    {
        const StateRef state = m_builder.AddState("parse_" + m_stem);
        for (const auto& header :
             {m_isFirst ? std::nullopt : std::optional(m_next), m_own, m_later})
        {
            if (header)
            {
                state.Extract(*header);
            }
        }
        state.Otherwise(m_group.parsers.empty() ? "accept" : frame);
        m_writer.headerState.When({m_index}, "parse_" + m_stem);
    }

    Block WriteIngress()
    {
        Block block = m_isFirst ? Block{SetValid(m_next)} : Block{};
        for (const size_t neuron : m_group.neurons)
        {
            const std::string name = NameNeuron(m_group.layer, neuron);
            const Transfer& transfer = m_layers[m_group.layer].GetTransfer(neuron);
            const Expr level = m_writer.AddLevel(name, m_group.layer);
            const Expr value =
                m_isOutput ? m_next[NameField(neuron)] : m_builder.AddMetadata(name + "_value", 16);
            const Expr sum = m_own ? (*m_own)[NameField(neuron)] : m_writer.GetFeature(neuron);
            // In an action, or p4c folds it into the clamp: two operations, which no stage can do.
            block.push_back(Call(m_builder.AddAction(name + "_shift")
                                     .Body({SwitchWriter::Shift(transfer, sum, level)})));
            Append(block, m_writer.Activate(name, transfer, level, value));
            Append(block, m_isOutput ? Block{} : AddTerms(neuron, value));
        }
        Append(block, m_own ? Block{SetInvalid(*m_own)} : Block{});
        const auto& groups = m_writer.deployment.groups;
        const bool isLast =
            m_index + 1 == groups.size() || groups[m_index + 1].layer != m_group.layer;
        Append(block, isLast ? m_writer.Strip(m_group) : Block{});
        block.push_back(Assign(m_writer.header["source"], m_index + 1));
        block = m_writer.IfParsed(m_group, std::move(block), {Drop()});
        return m_own ? Block{If(m_own->IsValid(), std::move(block), {Drop()})} : block;
    }

  private:
    static std::string NameField(size_t neuron)
    {
        return Concat("n", neuron);
    }

    HeaderRef AddValues(const char* suffix,
                        const std::vector<size_t>& neurons,
                        const pisa::Type& type)
    {
        std::vector<Parameter> fields;
        fields.reserve(neurons.size());
        for (const size_t neuron : neurons)
        {
            fields.push_back({NameField(neuron), type});
        }
        return m_builder.AddHeader(m_stem + suffix, fields);
    }

    Block AddTerms(size_t neuron, const Expr& value)
    {
        const QuantisedLayer& next = m_layers[m_group.layer + 1];
        const bool starts = m_isFirst && neuron == m_group.neurons.front();
        const bool compares = !starts && next.aggregation != Aggregation::SUM;
        Products products{NameNeuron(m_group.layer, neuron),
                          value,
                          {},
                          !starts && !compares,
                          {},
                          {}};
        products.rows.push_back({static_cast<uint16_t>(m_index),
                                 {},
                                 m_layers[m_group.layer].GetTransfer(neuron).Most()});
        Block comparisons;
        for (size_t j = 0; j < m_targets.size(); ++j)
        {
            const Expr sum = m_next[NameField(m_targets[j])];
            if (compares && j == m_terms.size())
            {
                m_terms.push_back(
                    m_builder.AddMetadata(NameNeuron(m_group.layer + 1, m_targets[j]) + "_term",
                                          Signed(32)));
            }
            if (compares)
            {
                comparisons.push_back(Assign(sum, Combine(next.aggregation, sum, m_terms[j])));
            }
            products.results.push_back(compares ? m_terms[j] : sum);
            products.rows[0].synapses.push_back(next.synapses[m_targets[j]][neuron]);
        }
        Block block = m_writer.Multiply(products);
        Append(block, std::move(comparisons));
        return block;
    }

    SwitchWriter& m_writer;
    ProgramBuilder& m_builder;
    const std::vector<QuantisedLayer>& m_layers;
    size_t m_index;
    const NeuronGroup& m_group;
    bool m_isFirst; // of its layer
    bool m_isOutput;
    std::string m_stem;
    std::vector<size_t> m_targets; // the neurons of m_next, in its order
    HeaderRef m_next;              // the next layer's sums, or the network's outputs
    std::optional<HeaderRef> m_own;
    std::optional<HeaderRef> m_later; // parsed only to reach the frame behind it
    std::vector<Expr> m_terms;
};

} // namespace

void
WritePacketForm(SwitchWriter& writer)
{
    ProgramBuilder& builder = writer.builder;
    std::vector<Visit> visits;
    visits.reserve(writer.site.groups.size());
    for (const size_t index : writer.site.groups)
    {
        visits.emplace_back(writer, index);
    }
    const std::string frame = writer.AddFrameParser();
    if (!visits.empty())
    {
        writer.headerState.Select({writer.header["source"]});
    }

    std::vector<ActionRef> actions;
    const auto addAction = [&](const std::string& name) {
        const ActionRef action = builder.AddAction(name, {{"port", 9}});
        return actions.emplace_back(action.Body({Assign(Standard(EGRESS_SPEC), action["port"])}));
    };
    const auto nameVisit = [&](size_t group) {
        return Concat("visit_l", writer.deployment.groups[group].layer);
    };
    addAction("forward");
    std::vector<Case> cases;
    for (size_t i = 0; i < visits.size(); ++i)
    {
        visits[i].WriteParser(frame);
        cases.push_back(
            On({addAction(nameVisit(writer.site.groups[i]))}, visits[i].WriteIngress()));
    }
    writer.headerState.Otherwise("accept");
    for (const Route& route : writer.site.routes)
    {
        const uint32_t port = route.group ? writer.deployment.groups[*route.group].ports.front()
                                          : route.ports.front();
        writer.entries.tables.push_back(
            {"routes", {route.first}, route.group ? nameVisit(*route.group) : "forward", {port}});
    }
    actions.push_back(builder.AddAction("discard").Body({Drop()}));
    const auto size = std::max<uint32_t>(writer.site.routes.size(), 1);
    const TableRef routes =
        builder.AddTable("routes", {Exact(writer.header["source"])}, actions, size)
            .Default(actions.back());
    builder.Ingress({If(writer.header.IsValid(),
                        {cases.empty() ? Apply(routes) : Switch(routes, cases)},
                        {Drop()})});
}

} // namespace ns3::innet::nesoi
