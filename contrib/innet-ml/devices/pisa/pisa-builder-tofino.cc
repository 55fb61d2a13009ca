// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-architecture.h"
#include "pisa-builder.h"
#include "pisa-draft.h"
#include "pisa-entry-rules.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

/// @file
/// What a ProgramBuilder has for TNA and T2NA.

namespace ns3::innet::pisa
{
namespace
{

std::vector<Id>
HeaderIds(const std::vector<HeaderRef>& headers)
{
    std::vector<Id> ids;
    ids.reserve(headers.size());
    for (const HeaderRef& header : headers)
    {
        ids.push_back(header.id);
    }
    return ids;
}

template <typename Array>
void
MakeDirect(Array& array, const TableRef& table)
{
    array.table = table.id;
    array.size = table.draft->program.tables[table.id].size;
}

} // namespace

Expr
TableRef::Entry() const
{
    return {Op::ENTRY, 32, id, 0, {}, {}};
}

RegisterRef
RegisterRef::Direct(const TableRef& table) const
{
    MakeDirect(draft->program.registers[id], table);
    return *this;
}

CounterRef
CounterRef::Direct(const TableRef& table) const
{
    MakeDirect(draft->program.counters[id], table);
    return *this;
}

MeterRef
MeterRef::Direct(const TableRef& table) const
{
    MakeDirect(draft->program.meters[id], table);
    return *this;
}

Expr
ProgramBuilder::IngressNanoseconds()
{
    Program& program = m_draft->program;
    if (FindField(program, INGRESS_NANOSECONDS) == NONE)
    {
        const std::vector<std::string> names = Split(INGRESS_NANOSECONDS, '.');
        const Id field = program.fields.size();
        program.fields.push_back({names[1], 48, static_cast<Id>(program.headers.size())});
        program.headers.push_back({names[0], names[0] + "_t", {field}, true});
    }
    return FieldExpr(program, FindField(program, INGRESS_NANOSECONDS));
}

HeaderRef
ProgramBuilder::Intrinsic(const std::string& name) const
{
    return {{m_draft, RequireName(m_draft->program.headers, name, "intrinsic metadata")}};
}

StateRef
ProgramBuilder::AddEgressState(const std::string& name, SourceLocation at)
{
    m_draft->program.egressStart = m_draft->program.parser.size();
    return AddState(name, std::move(at));
}

void
ProgramBuilder::IngressDeparser(const Block& statements, const std::vector<HeaderRef>& headers)
{
    m_draft->program.ingressDeparser = statements;
    m_draft->program.ingressEmits = HeaderIds(headers);
}

void
ProgramBuilder::EgressDeparser(const Block& statements, const std::vector<HeaderRef>& headers)
{
    m_draft->program.egressDeparser = statements;
    Deparser(headers);
}

TableRef
ProgramBuilder::AddPortMetadata(std::vector<Parameter> fields)
{
    if (!IsTofino(m_draft->program))
    {
        throw InputError("only a program for TNA or T2NA has port metadata");
    }
    pisa::AddPortMetadata(m_draft->program, "$PORT_METADATA", std::move(fields));
    return {{m_draft, m_draft->program.portMetadata}};
}

Expr
ProgramBuilder::Hash(const HashUnit& unit, uint32_t width, std::vector<Expr> inputs)
{
    std::vector<HashUnit>& units = m_draft->program.hashes;
    units.push_back(unit);
    const auto index = static_cast<uint32_t>(units.size() - 1);
    return {Op::HASH, width, static_cast<Id>(HashAlgorithm::UNIT), index, {}, std::move(inputs)};
}

Expr
ProgramBuilder::Math(const MathUnit& unit, const Expr& value)
{
    std::vector<MathUnit>& units = m_draft->program.mathUnits;
    units.push_back(unit);
    return {Op::MATH, value.type, static_cast<Id>(units.size() - 1), 0, {}, {value}};
}

Expr
ProgramBuilder::AddRegisterParam(const std::string& name, Type type, const Value& initial)
{
    std::vector<RegisterParam>& params = m_draft->program.registerParams;
    params.push_back({name, type, initial});
    return {Op::REGISTER_PARAM, type, static_cast<Id>(params.size() - 1), 0, {}, {}};
}

} // namespace ns3::innet::pisa
