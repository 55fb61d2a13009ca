// SPDX-License-Identifier: GPL-2.0-only
// A neuron's arithmetic in switch operations: one operation a statement, as a Tofino stage has.

#include "nesoi-switch-writer.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::nesoi
{

using namespace pisa;

namespace
{

constexpr unsigned DIGIT_BITS = 4; // 4 tables of 16 entries a source, where 2 would need 256

Expr
AsSigned(const Expr& bits)
{
    return Cast(bits, Signed(32));
}

/// Entries hold unsigned numbers, and sums wrap, so two's complement needs no more than this.
Value
AsBits(int64_t number)
{
    return static_cast<uint32_t>(number);
}

/// Declares an action with the parameters @p stems for each result, and then `row_start`.
ActionRef
AddRowAction(ProgramBuilder& builder,
             const std::string& name,
             const std::vector<std::string>& stems,
             const Products& products,
             bool setsRow)
{
    std::vector<Parameter> parameters;
    for (size_t j = 0; j < products.results.size(); ++j)
    {
        for (const std::string& stem : stems)
        {
            parameters.push_back({Concat(stem, j), 32});
        }
    }
    if (setsRow)
    {
        parameters.push_back({"row_start", 32});
    }
    ActionRef action = builder.AddAction(name, parameters);
    return setsRow ? action.Body({Assign(*products.rowStart, action["row_start"])}) : action;
}

Block
MultiplyDirectly(SwitchWriter& writer, const Products& products)
{
    const std::string table = products.name + "_weights";
    const std::string name = products.name + "_weigh";
    const ActionRef action = AddRowAction(writer.builder,
                                          name,
                                          {"weight", "offset"},
                                          products,
                                          products.rowStart.has_value());
    for (size_t j = 0; j < products.results.size(); ++j)
    {
        const Expr term = AsSigned(Cast(products.value, 32) * action[Concat("weight", j)] +
                                   action[Concat("offset", j)]);
        action.Body(
            {Assign(products.results[j], products.accumulate ? products.results[j] + term : term)});
    }
    for (size_t i = 0; i < products.rows.size(); ++i)
    {
        TableEntry entry{table, {products.rows[i].source}, name};
        entry.args.reserve(2 * products.results.size() + 1);
        for (const Synapse& synapse : products.rows[i].synapses)
        {
            entry.args.push_back(AsBits(synapse.weight));
            entry.args.push_back(AsBits(synapse.offset));
        }
        if (products.rowStart)
        {
            entry.args.emplace_back(i * writer.deployment.slots);
        }
        writer.entries.tables.push_back(std::move(entry));
    }
    return {Apply(writer.builder.AddTable(table,
                                          {Exact(writer.header["source"])},
                                          {action},
                                          products.rows.size()))};
}

/// The table for one digit of the value holds weight * digit, already shifted to its place.
Statement
MultiplyDigit(SwitchWriter& writer, const Products& products, unsigned place)
{
    const bool lowest = place == 0;
    const std::string table = Concat(products.name, "_digit", place / DIGIT_BITS);
    const std::string name = Concat(products.name, "_add_digit", place / DIGIT_BITS);
    const ActionRef action =
        AddRowAction(writer.builder, name, {"part"}, products, lowest && products.rowStart);
    for (size_t j = 0; j < products.results.size(); ++j)
    {
        const Expr part = AsSigned(action[Concat("part", j)]);
        action.Body({Assign(products.results[j],
                            lowest && !products.accumulate ? part : products.results[j] + part)});
    }
    const size_t before = writer.entries.tables.size();
    for (size_t i = 0; i < products.rows.size(); ++i)
    {
        const SynapseRow& row = products.rows[i];
        for (uint64_t digit = lowest ? 0 : 1;
             digit >> DIGIT_BITS == 0 && digit << place <= row.most;
             ++digit)
        {
            TableEntry entry{table, {row.source, digit}, name};
            for (const Synapse& synapse : row.synapses)
            {
                entry.args.push_back(AsBits(synapse.weight * static_cast<int64_t>(digit << place) +
                                            (lowest ? synapse.offset : 0)));
            }
            if (lowest && products.rowStart)
            {
                entry.args.emplace_back(i * writer.deployment.slots);
            }
            writer.entries.tables.push_back(std::move(entry));
        }
    }
    const std::vector<Key> keys{
        Exact(writer.header["source"]),
        Exact(Slice(products.value, place + DIGIT_BITS - 1, place), "digit")};
    return Apply(
        writer.builder.AddTable(table, keys, {action}, writer.entries.tables.size() - before));
}

} // namespace

Expr
Combine(Aggregation kind, const Expr& total, const Expr& term)
{
    if (kind == Aggregation::SUM)
    {
        return total + term;
    }
    return kind == Aggregation::MAXIMUM ? Maximum(total, term) : Minimum(total, term);
}

Block
SwitchWriter::Multiply(const Products& products)
{
    if (!site.kind.MultipliesByTables())
    {
        return MultiplyDirectly(*this, products);
    }
    uint32_t most = 1;
    for (const SynapseRow& row : products.rows)
    {
        most = std::max(most, row.most);
    }
    Block block;
    for (unsigned place = 0; most >> place != 0; place += DIGIT_BITS)
    {
        block.push_back(MultiplyDigit(*this, products, place));
    }
    return block;
}

Expr
SwitchWriter::AddLevel(const std::string& name, size_t layer)
{
    return builder.AddMetadata(name + "_level", {32, layer > 0});
}

Statement
SwitchWriter::Shift(const Transfer& transfer, const Expr& sum, const Expr& level)
{
    if (transfer.shift == 0)
    {
        return Assign(level, sum);
    }
    return Assign(level,
                  sum.type.isSigned ? sum >> transfer.shift
                                    : Slice(sum, sum.type.width - 1, transfer.shift));
}

Block
SwitchWriter::Activate(const std::string& name,
                       const Transfer& transfer,
                       const Expr& level,
                       const Expr& result)
{
    Block block;
    if (level.type.isSigned)
    {
        block.push_back(Assign(level, Maximum(level, 0)));
    }
    block.push_back(Assign(level, Minimum(level, transfer.top)));
    if (transfer.table.empty())
    {
        block.push_back(Assign(result, Slice(level, 15, 0)));
        return block;
    }
    const std::string table = name + "_activation";
    const ActionRef action = builder.AddAction(name + "_activate", {{"activation", 16}});
    action.Body({Assign(result, action["activation"])});
    for (size_t index = 0; index < transfer.table.size(); ++index)
    {
        entries.tables.push_back({table, {index}, name + "_activate", {transfer.table[index]}});
    }
    const Key key = Exact(Slice(level, Value(transfer.top).BitLength() - 1, 0), "level");
    block.push_back(Apply(builder.AddTable(table, {key}, {action}, transfer.table.size())));
    return block;
}

} // namespace ns3::innet::nesoi
