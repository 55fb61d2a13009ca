// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-blocks.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

namespace ns3::innet::classifier
{
namespace
{

std::vector<pisa::Value>
ListArguments(const Mapping& mapping, const Lookup& lookup, const Lookup::Row& row)
{
    std::vector<pisa::Value> arguments;
    for (size_t i = 0; i < lookup.outputs.size(); ++i)
    {
        const auto bits = static_cast<uint64_t>(static_cast<int64_t>(row.values[i]));
        arguments.emplace_back(bits & pisa::LowMask(mapping.signals[lookup.outputs[i]].width));
    }
    return arguments;
}

/// Joins each list of fields into its first, in as few stages as there can be.
void
Reduce(const std::vector<std::vector<pisa::Expr>>& lists, pisa::Op join, pisa::Block& block)
{
    for (size_t stride = 1, before = SIZE_MAX; block.size() != before; stride *= 2)
    {
        before = block.size();
        for (const std::vector<pisa::Expr>& fields : lists)
        {
            for (size_t i = 0; i + stride < fields.size(); i += 2 * stride)
            {
                block.push_back(
                    pisa::Assign(fields[i], Binary(join, fields[i], fields[i + stride])));
            }
        }
    }
}

class ModelWriter
{
  public:
    ModelWriter(pisa::ProgramBuilder& builder,
                const Mapping& mapping,
                const std::vector<pisa::Expr>& features,
                size_t chains)
        : m_builder(builder),
          m_mapping(mapping),
          m_chains(chains),
          m_fields(mapping.signals.size()),
          m_terms(mapping.signals.size())
    {
        for (size_t i = 0; i < features.size(); ++i)
        {
            m_fields[i] = {features[i]};
        }
    }

    ModelBlock Write()
    {
        ModelBlock block;
        for (const Layer& layer : m_mapping.layers)
        {
            for (const Lookup& lookup : layer)
            {
                (&layer == m_mapping.layers.data() ? block.first : block.rest)
                    .push_back(AddTable(lookup));
            }
            Reduce(m_fields, pisa::Op::ADD, block.rest);
            for (std::vector<pisa::Expr>& fields : m_fields)
            {
                fields.resize(std::min<size_t>(fields.size(), 1));
            }
        }
        for (const Lookup& lookup : m_mapping.layers[0])
        {
            for (const size_t signal : lookup.outputs)
            {
                block.codes.insert(block.codes.end(),
                                   m_mapping.signals[signal].isSum ? 0 : 1,
                                   m_fields[signal][0].id);
            }
        }
        std::vector<pisa::Expr> scores;
        scores.reserve(m_mapping.scores.size());
        for (const size_t signal : m_mapping.scores)
        {
            scores.push_back(GetField(signal, 0));
        }
        if (m_mapping.decision == Decision::MAXIMUM)
        {
            Reduce({scores}, pisa::Op::MAXIMUM, block.rest);
            scores = {Slice(scores[0], CeilLog2(m_mapping.classes) - 1, 0)};
        }
        for (const pisa::Expr& score : scores)
        {
            const uint32_t top = score.type.width - 1;
            block.keys.push_back(
                Exact(m_mapping.decision == Decision::SIGNS ? Slice(score, top, top) : score,
                      Concat("outcome", block.keys.size())));
        }
        return block;
    }

  private:
    pisa::Expr GetField(size_t signal, size_t chain)
    {
        const auto& [name, width, isSum] = m_mapping.signals[signal];
        if (chain == m_fields[signal].size())
        {
            m_fields[signal].push_back(
                m_builder.AddMetadata(chain == 0 ? name : Concat(name, "_part", chain), width));
        }
        return m_fields[signal][chain];
    }

    pisa::Key MakeKey(const Lookup& lookup, const Lookup::Key& key)
    {
        pisa::Expr value = GetField(key.signal, 0);
        if (key.low + key.width < value.type.width || key.low > 0)
        {
            value = Slice(value, key.low + key.width - 1, key.low);
        }
        const pisa::MatchKind inexact =
            lookup.kind == Lookup::PREFIX ? pisa::MatchKind::LPM : pisa::MatchKind::TERNARY;
        return {m_mapping.signals[key.signal].name,
                value,
                lookup.kind == Lookup::EXACT ? pisa::MatchKind::EXACT : inexact};
    }

    pisa::Statement AddTable(const Lookup& lookup)
    {
        std::vector<pisa::Parameter> parameters;
        parameters.reserve(lookup.outputs.size());
        for (const size_t signal : lookup.outputs)
        {
            parameters.push_back({m_mapping.signals[signal].name, m_mapping.signals[signal].width});
        }
        const pisa::ActionRef action = m_builder.AddAction(lookup.name + "_row", parameters);
        for (const size_t signal : lookup.outputs)
        {
            const size_t term = m_terms[signal]++;
            const pisa::Expr field = GetField(signal, term % m_chains);
            const pisa::Expr share = action[m_mapping.signals[signal].name];
            action.Body({Assign(field, term < m_chains ? share : field + share)});
        }
        std::vector<pisa::Key> keys;
        keys.reserve(lookup.keys.size());
        for (const Lookup::Key& key : lookup.keys)
        {
            keys.push_back(MakeKey(lookup, key));
        }
        const pisa::TableRef table =
            m_builder.AddTable(lookup.name, keys, {action}, lookup.rows.size());
        return Apply(keys.empty()
                         ? table.Default(action, ListArguments(m_mapping, lookup, lookup.rows[0]))
                         : table);
    }

    pisa::ProgramBuilder& m_builder;
    const Mapping& m_mapping;
    size_t m_chains;
    std::vector<std::vector<pisa::Expr>> m_fields; // by signal: its parts, until they are added up
    std::vector<size_t> m_terms;                   // by signal: the tables that have written it
};

} // namespace

ModelBlock
AddModelTables(pisa::ProgramBuilder& builder,
               const Mapping& mapping,
               const std::vector<pisa::Expr>& features,
               size_t chains)
{
    return ModelWriter(builder, mapping, features, chains).Write();
}

void
AddModelEntries(const Mapping& mapping,
                const std::vector<pisa::Table>& tables,
                pisa::Entries& entries)
{
    for (const Layer& layer : mapping.layers)
    {
        for (const Lookup& lookup : layer)
        {
            const std::vector<pisa::Key>& keys = tables[pisa::FindByName(tables, lookup.name)].keys;
            for (const Lookup::Row& row : lookup.rows)
            {
                // A count of flags may have fewer bits in its register than its feature has.
                if (keys.empty() || row.patterns[0].value > pisa::LowMask(keys[0].value.type.width))
                {
                    continue;
                }
                pisa::TableEntry entry{lookup.name,
                                       {},
                                       lookup.name + "_row",
                                       ListArguments(mapping, lookup, row)};
                for (const auto& [value, mask] : row.patterns)
                {
                    const pisa::Match inexact =
                        lookup.kind == Lookup::PREFIX
                            ? pisa::Match::Prefix(value, __builtin_popcount(mask))
                            : pisa::Match::Masked(value, mask);
                    entry.keys.push_back(lookup.kind == Lookup::EXACT ? pisa::Match(value)
                                                                      : inexact);
                }
                entries.tables.push_back(std::move(entry));
            }
        }
    }
}

} // namespace ns3::innet::classifier
