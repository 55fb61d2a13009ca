// SPDX-License-Identifier: GPL-2.0-only
// Each activation is a packet. Ingress forwards it down its sender's tree and adds it to the sums
// of the neurons here. The packet that completes them is copied once more for each neuron and port,
// and egress turns each such copy into that neuron's activation.

#include "nesoi-switch-writer.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::nesoi
{

using namespace pisa;

namespace
{

class RegisterForm
{
  public:
    explicit RegisterForm(SwitchWriter& writer)
        : m_writer(writer),
          m_builder(writer.builder),
          m_network(writer.model.network),
          m_copies(m_builder.AddMetadata("copies", 16)),
          m_copiesIfDone(m_builder.AddMetadata("copies_if_done", 16))
    {
    }

    void Write()
    {
        WriteParser();
        const ActionRef forward = m_builder.AddAction("forward", {{"copies", 16}});
        m_takes.push_back(forward.Body({Assign(m_copies, forward["copies"])}));
        for (const size_t index : m_writer.site.groups)
        {
            WriteGroup(index);
        }
        for (const Route& route : m_writer.site.routes)
        {
            AddRoute(route);
        }
        const auto size = std::max<uint32_t>(m_writer.site.routes.size(), 1);
        const TableRef routes =
            m_builder.AddTable("routes", {Range(m_writer.header["source"])}, m_takes, size);
        m_builder.Ingress({If(m_writer.header.IsValid(),
                              {m_ingress.empty() ? Apply(routes) : Switch(routes, m_ingress)}),
                           If(m_copies == 0, {Drop()}, {Assign(Standard(MCAST_GRP), m_copies)})});
        if (m_emits.empty())
        {
            return;
        }
        const TableRef emit =
            m_builder.AddTable("neurons", {Exact(Standard(EGRESS_RID))}, m_emits, m_emits.size());
        for (size_t i = 0; i < m_emits.size(); ++i)
        {
            emit.ConstEntry({i + 1}, m_emits[i]);
        }
        m_builder.Egress({Switch(emit, m_egress)});
    }

  private:
    const NeuronGroup& GroupAt(size_t index) const
    {
        return m_writer.deployment.groups[index];
    }

    static std::string NameOf(const NeuronGroup& group)
    {
        return NameNeuron(group.layer, group.neurons.front());
    }

    void WriteParser()
    {
        std::vector<uint16_t> parts;
        for (const Route& route : m_writer.site.routes)
        {
            if (route.group && GroupAt(*route.group).layer == 0 &&
                m_writer.model.quantised.defaultHeader)
            {
                parts.push_back(route.first);
            }
        }
        if (parts.empty())
        {
            m_writer.headerState.Otherwise(m_writer.AddFrameParser());
            return;
        }
        std::vector<Parameter> fields;
        fields.reserve(std::min(FEATURES_PER_PACKET, m_network.layers[0].size));
        for (size_t i = 0; i < std::min(FEATURES_PER_PACKET, m_network.layers[0].size); ++i)
        {
            fields.push_back({Concat("feature", i), DEFAULT_FEATURE_BITS});
        }
        m_features = m_builder.AddHeader("nesoi_features", fields);
        const std::string frame = m_writer.AddFrameParser();
        m_builder.AddState("parse_features").Extract(*m_features).Otherwise(frame);
        m_writer.headerState.Select({m_writer.header["source"]});
        for (const uint16_t source : parts)
        {
            m_writer.headerState.When({source}, "parse_features");
        }
        m_writer.headerState.Otherwise(frame);
    }

    void WriteGroup(size_t index)
    {
        const NeuronGroup& group = GroupAt(index);
        const ActionRef take =
            m_builder.AddAction("feed_" + NameOf(group), {{"copies", 16}, {"copies_if_done", 16}});
        m_takes.push_back(take.Body(
            {Assign(m_copies, take["copies"]), Assign(m_copiesIfDone, take["copies_if_done"])}));
        m_firstRid[index] = static_cast<uint16_t>(m_emits.size() + 1);
        m_ingress.push_back(
            On({take},
               m_writer.IfParsed(group,
                                 group.layer == 0 ? WriteInputs(group) : WriteDense(group),
                                 {})));
    }

    Block Done() const
    {
        return {Assign(m_copies, m_copiesIfDone)};
    }

    ActionRef AddEmit(const NeuronGroup& group, size_t neuron, const Expr& sum, const Expr& level)
    {
        const Transfer& transfer = m_writer.model.quantised.layers[group.layer].GetTransfer(neuron);
        return m_emits.emplace_back(m_builder.AddAction("emit_" + NameNeuron(group.layer, neuron))
                                        .Body({SwitchWriter::Shift(transfer, sum, level),
                                               Assign(m_writer.header["source"],
                                                      GetSource(m_network, group.layer, neuron))}));
    }

    Block WriteInputs(const NeuronGroup& group)
    {
        const Expr level = m_writer.AddLevel(NameOf(group), 0);
        for (const size_t neuron : group.neurons)
        {
            const Expr feature =
                m_features ? (*m_features)[Concat("feature", neuron % FEATURES_PER_PACKET)]
                           : m_writer.GetFeature(neuron);
            Block block = m_writer.Activate(NameNeuron(0, neuron),
                                            m_writer.model.quantised.layers[0].GetTransfer(neuron),
                                            level,
                                            m_writer.header["value"]);
            Append(block, m_features ? Block{SetInvalid(*m_features)} : Block{});
            Append(block, m_writer.Strip(group));
            m_egress.push_back(On({AddEmit(group, neuron, feature, level)}, std::move(block)));
        }
        return m_features ? Block{If(m_features->IsValid(), Done())} : Done();
    }

    Block WriteDense(const NeuronGroup& group)
    {
        const std::string name = NameOf(group);
        const QuantisedLayer& layer = m_writer.model.quantised.layers[group.layer];
        const QuantisedLayer& before = m_writer.model.quantised.layers[group.layer - 1];
        Products products{name, m_writer.header["value"], {}, false, {}, {}};
        const Expr level = m_writer.AddLevel(name, group.layer);
        std::vector<ActionRef> emits;
        for (const size_t neuron : group.neurons)
        {
            // It holds the term on the way into the register, and the sum on the way out.
            products.results.push_back(
                m_builder.AddMetadata(NameNeuron(group.layer, neuron) + "_sum", Signed(32)));
            emits.push_back(AddEmit(group, neuron, products.results.back(), level));
        }
        Block egress =
            m_writer.Activate(name, layer.GetTransfer(0), level, m_writer.header["value"]);
        Append(egress, m_writer.Strip(group));
        m_egress.push_back(On(emits, std::move(egress)));

        const uint16_t firstSource = GetSource(m_network, group.layer - 1, 0);
        const uint32_t most = before.GetTransfer(0).Most();
        for (size_t input = 0; input < before.size; ++input)
        {
            SynapseRow row{static_cast<uint16_t>(firstSource + input),
                           {},
                           group.layer == 1 ? before.GetTransfer(input).Most() : most};
            for (const size_t neuron : group.neurons)
            {
                row.synapses.push_back(layer.synapses[neuron][input]);
            }
            products.rows.push_back(std::move(row));
        }
        if (before.size > 1)
        {
            products.rowStart = m_builder.AddMetadata(name + "_cell", 32);
        }
        Block block = m_writer.Multiply(products);
        Append(block, products.rowStart ? WriteSums(group, products) : Done());
        return block;
    }

    /**
     * `newest` lets each source's packet into a slot once, and none after a later sample's. `owner`
     * restarts the slot whenever the sample changes. So a count that reaches the number of inputs
     * means one term from each, all of one sample; and what is lost is overwritten, not waited for.
     */
    Block WriteSums(const NeuronGroup& group, const Products& products)
    {
        const std::string& name = products.name;
        const uint32_t slots = m_writer.deployment.slots;
        const Expr sample = m_writer.header["sample"];
        const Expr& cell = *products.rowStart;
        const Expr slot = m_builder.AddMetadata(name + "_slot", 32);
        // In the route's action, where p4c cannot fold it into an index that is too complex.
        m_takes.back().Body({Assign(slot, sample & (slots - 1))});
        const Expr fresh = m_builder.AddMetadata(name + "_fresh", 8);
        const Expr first = m_builder.AddMetadata(name + "_first", 8);
        const Expr terms = m_builder.AddMetadata(name + "_terms", 16);

        const RegisterRef newest =
            m_builder.AddRegister(name + "_newest", 32, slots * products.rows.size());
        const auto admit =
            newest.AddAction(name + "_admit",
                             {If(sample > newest.Cell(),
                                 {Assign(newest.Cell(), sample), Output(pisa::Constant(1, 8))})});
        const RegisterRef owner = m_builder.AddRegister(name + "_owner", 32, slots);
        const auto claim =
            owner.AddAction(name + "_claim",
                            {If(sample != owner.Cell(),
                                {Assign(owner.Cell(), sample), Output(pisa::Constant(1, 8))})});
        const RegisterRef count = m_builder.AddRegister(name + "_count", 16, slots);
        const auto tally = count.AddAction(
            name + "_tally",
            {If(first == 1, {Assign(count.Cell(), 1)}, {Assign(count.Cell(), count.Cell() + 1)}),
             Output(count.Cell())});

        Block add{Execute(claim, slot, {first}), Execute(tally, slot, {terms})};
        const Aggregation kind = m_writer.model.quantised.layers[group.layer].aggregation;
        for (size_t j = 0; j < group.neurons.size(); ++j)
        {
            const std::string neuron = NameNeuron(group.layer, group.neurons[j]);
            const Expr& term = products.results[j];
            const RegisterRef sums = m_builder.AddRegister(neuron + "_sums", Signed(32), slots);
            const Block body{If(first == 1,
                                {Assign(sums.Cell(), term)},
                                {Assign(sums.Cell(), Combine(kind, sums.Cell(), term))}),
                             Output(sums.Cell())};
            add.push_back(Execute(sums.AddAction(neuron + "_add", body), slot, {term}));
        }
        add.push_back(If(terms == products.rows.size(), Done()));
        return {Assign(cell, cell | slot),
                Execute(admit, cell, {fresh}),
                If(fresh == 1, std::move(add))};
    }

    /// @return the multicast group for @p replicas, shared between routes; 0 for none
    uint16_t FindCopies(const std::vector<std::pair<uint32_t, uint16_t>>& replicas)
    {
        if (replicas.empty())
        {
            return 0;
        }
        const auto [known, isNew] =
            m_multicast.emplace(replicas, static_cast<uint16_t>(m_multicast.size() + 1));
        if (isNew)
        {
            MulticastGroup& group = m_writer.entries.multicastGroups.emplace_back();
            group.id = known->second;
            for (const auto& [port, rid] : replicas)
            {
                group.replicas.push_back({port, rid});
            }
        }
        return known->second;
    }

    void AddRoute(const Route& route)
    {
        std::vector<std::pair<uint32_t, uint16_t>> replicas;
        replicas.reserve(route.ports.size());
        for (const uint32_t port : route.ports)
        {
            replicas.emplace_back(port, 0);
        }
        TableEntry entry{"routes",
                         {Match::Between(route.first, route.last)},
                         "forward",
                         {FindCopies(replicas)},
                         1};
        if (route.group)
        {
            const NeuronGroup& group = GroupAt(*route.group);
            for (size_t j = 0; j < group.neurons.size(); ++j)
            {
                for (const uint32_t port : group.ports)
                {
                    replicas.emplace_back(port, m_firstRid[*route.group] + j);
                }
            }
            entry.action = "feed_" + NameOf(group);
            entry.args.emplace_back(FindCopies(replicas));
        }
        m_writer.entries.tables.push_back(std::move(entry));
    }

    SwitchWriter& m_writer;
    ProgramBuilder& m_builder;
    const NeuralNetwork& m_network;
    Expr m_copies;       // the multicast group of this packet
    Expr m_copiesIfDone; // the same, with the neurons' activations added
    std::optional<HeaderRef> m_features;
    std::vector<ActionRef> m_takes;
    std::vector<ActionRef> m_emits; // by replication id, from 1
    std::vector<Case> m_ingress;
    std::vector<Case> m_egress;
    std::map<size_t, uint16_t> m_firstRid; // by group
    std::map<std::vector<std::pair<uint32_t, uint16_t>>, uint16_t> m_multicast;
};

} // namespace

void
WriteRegisterForm(SwitchWriter& writer)
{
    RegisterForm(writer).Write();
}

} // namespace ns3::innet::nesoi
