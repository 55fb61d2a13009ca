// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-builder.h"

#include "pisa-draft.h"
#include "pisa-entry-rules.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

template <typename T>
Handle
Declare(const std::shared_ptr<Draft>& draft, std::vector<T>& objects, T object)
{
    objects.push_back(std::move(object));
    return {draft, static_cast<Id>(objects.size() - 1)};
}

Id
AddField(Program& program, Id header, const Parameter& field)
{
    program.headers[header].fields.push_back(program.fields.size());
    program.fields.push_back({field.name, field.type, header});
    return program.fields.size() - 1;
}

void
DissolveGroups(Block& block)
{
    Block flat;
    for (Statement& statement : block)
    {
        DissolveGroups(statement.body);
        DissolveGroups(statement.otherwise);
        for (Case& branch : statement.cases)
        {
            DissolveGroups(branch.body);
        }
        if (statement.kind == StatementKind::IF && statement.index == GROUP_MARK)
        {
            std::move(statement.body.begin(), statement.body.end(), std::back_inserter(flat));
        }
        else
        {
            flat.push_back(std::move(statement));
        }
    }
    block = std::move(flat);
}

void
LinkState(Program& program, ParserState& state, const Draft::Exits& exits)
{
    const auto find = [&](const std::string& name) {
        if (name == "reject")
        {
            return REJECT;
        }
        return name.empty() || name == "accept" ? ACCEPT : WithContext(ToString(state.source), [&] {
            return RequireName(program.parser, name, "parser state");
        });
    };
    for (size_t i = 0; i < exits.next.size(); ++i)
    {
        state.transitions[i].next = find(exits.next[i]);
    }
    state.transitions.push_back({{}, {}, find(exits.otherwise)});
}

Checksum
MakeChecksum(const Expr& condition,
             const Expr& field,
             std::vector<Expr> inputs,
             HashAlgorithm algorithm,
             bool withPayload)
{
    if (field.op != Op::FIELD)
    {
        throw InputError("a checksum must be kept in a whole field");
    }
    return {condition, field.id, std::move(inputs), algorithm, withPayload};
}

} // namespace

SourceLocation
Here(const char* file, uint32_t line)
{
    const std::string_view path = file;
    return {std::string(path.substr(path.rfind('/') + 1)), line};
}

ProgramBuilder::ProgramBuilder(const std::string& name, Architecture architecture)
    : m_draft(std::make_shared<Draft>())
{
    m_draft->program = NewProgram(name, architecture);
}

HeaderRef
ProgramBuilder::AddHeader(const std::string& name, const std::vector<Parameter>& fields)
{
    Program& program = m_draft->program;
    HeaderRef header{Declare(m_draft, program.headers, {name, name + "_t", {}, false})};
    for (const Parameter& field : fields)
    {
        AddField(program, header.id, field);
    }
    if (!m_draft->hasDeparser)
    {
        program.deparser.push_back(header.id);
    }
    return header;
}

HeaderRef
ProgramBuilder::AddVarbitHeader(const std::string& name, const std::vector<Parameter>& fields)
{
    if (fields.empty())
    {
        throw InputError("header " + Quote(name) + " has no field to be a varbit");
    }
    HeaderRef header = AddHeader(name, fields);
    m_draft->program.fields.back().isVarbit = true;
    return header;
}

StackRef
ProgramBuilder::AddStack(const std::string& name,
                         const std::vector<Parameter>& fields,
                         uint32_t size)
{
    HeaderStack stack{name, {}, false};
    for (uint32_t i = 0; i < size; ++i)
    {
        stack.elements.push_back(AddHeader(Concat(name, "[", i, "]"), fields).id);
        m_draft->program.headers.back().typeName = name + "_t";
    }
    return {Declare(m_draft, m_draft->program.stacks, std::move(stack))};
}

void
ProgramBuilder::AddUnion(const std::string& name, const std::vector<HeaderRef>& members)
{
    HeaderUnion group{name, {}};
    for (const HeaderRef& member : members)
    {
        group.members.push_back(member.id);
    }
    m_draft->program.unions.push_back(std::move(group));
}

Expr
ProgramBuilder::AddMetadata(const std::string& name, Type type)
{
    Program& program = m_draft->program;
    if (m_draft->metadata == NONE)
    {
        m_draft->metadata = Declare(m_draft, program.headers, {"meta", "metadata_t", {}, true}).id;
    }
    return FieldExpr(program, AddField(program, m_draft->metadata, {name, type}));
}

Expr
ProgramBuilder::Error(const std::string& name)
{
    auto& errors = m_draft->program.errors;
    const size_t code = std::find(errors.begin(), errors.end(), name) - errors.begin();
    if (code == errors.size())
    {
        errors.push_back(name);
    }
    return Constant(code, 32);
}

StateRef
ProgramBuilder::AddState(const std::string& name, SourceLocation at)
{
    return {Declare(m_draft, m_draft->program.parser, {name, {}, {}, {}, std::move(at)})};
}

ActionRef
ProgramBuilder::AddAction(const std::string& name,
                          std::vector<Parameter> parameters,
                          SourceLocation at)
{
    return {Declare(m_draft,
                    m_draft->program.actions,
                    {name, std::move(parameters), {}, std::move(at)})};
}

TableRef
ProgramBuilder::AddTable(const std::string& name,
                         std::vector<Key> keys,
                         const std::vector<ActionRef>& actions,
                         uint32_t size,
                         SourceLocation at)
{
    Table table;
    table.name = name;
    table.keys = std::move(keys);
    table.size = size;
    table.source = std::move(at);
    for (Key& key : table.keys)
    {
        key.name = key.name.empty() ? ToString(m_draft->program, key.value) : key.name;
    }
    for (const ActionRef& action : actions)
    {
        table.actions.push_back(action.id);
    }
    return {Declare(m_draft, m_draft->program.tables, std::move(table))};
}

RegisterRef
ProgramBuilder::AddRegister(const std::string& name, Type type, uint32_t size, SourceLocation at)
{
    return {Declare(m_draft, m_draft->program.registers, {name, type, size, false, std::move(at)})};
}

RegisterRef
ProgramBuilder::AddPairedRegister(const std::string& name,
                                  Type type,
                                  uint32_t size,
                                  SourceLocation at)
{
    return {Declare(m_draft, m_draft->program.registers, {name, type, size, true, std::move(at)})};
}

CounterRef
ProgramBuilder::AddCounter(const std::string& name, uint32_t size)
{
    return {Declare(m_draft, m_draft->program.counters, {name, size})};
}

MeterRef
ProgramBuilder::AddMeter(const std::string& name, uint32_t size, bool countsBytes)
{
    return {Declare(m_draft, m_draft->program.meters, {name, size, countsBytes})};
}

ExternRef
ProgramBuilder::AddExtern(const std::string& name,
                          std::vector<Parameter> inputs,
                          std::vector<Parameter> outputs)
{
    return {
        Declare(m_draft, m_draft->program.externs, {name, std::move(inputs), std::move(outputs)})};
}

ExternRef
ProgramBuilder::AddDigest(const std::string& name, std::vector<Parameter> fields)
{
    return {Declare(m_draft, m_draft->program.externs, {name, std::move(fields), {}, true})};
}

void
ProgramBuilder::Ingress(const Block& statements)
{
    m_draft->program.ingress.push_back(Group(statements));
}

void
ProgramBuilder::Egress(const Block& statements)
{
    m_draft->program.egress.push_back(Group(statements));
}

void
ProgramBuilder::VerifyChecksum(const Expr& condition,
                               const Expr& field,
                               std::vector<Expr> inputs,
                               HashAlgorithm algorithm,
                               bool withPayload)
{
    m_draft->program.verifiedChecksums.push_back(
        MakeChecksum(condition, field, std::move(inputs), algorithm, withPayload));
}

void
ProgramBuilder::UpdateChecksum(const Expr& condition,
                               const Expr& field,
                               std::vector<Expr> inputs,
                               HashAlgorithm algorithm,
                               bool withPayload)
{
    m_draft->program.updatedChecksums.push_back(
        MakeChecksum(condition, field, std::move(inputs), algorithm, withPayload));
}

void
ProgramBuilder::Deparser(const std::vector<HeaderRef>& headers)
{
    m_draft->hasDeparser = true;
    m_draft->program.deparser.clear();
    for (const HeaderRef& header : headers)
    {
        m_draft->program.deparser.push_back(header.id);
    }
}

Program
ProgramBuilder::Build() const
{
    Program program = m_draft->program;
    for (Id id = 0; id < program.parser.size(); ++id)
    {
        LinkState(program, program.parser[id], m_draft->exits[id]);
        DissolveGroups(program.parser[id].body);
    }
    for (Action& action : program.actions)
    {
        DissolveGroups(action.body);
    }
    for (RegisterAction& action : program.registerActions)
    {
        DissolveGroups(action.body);
    }
    DissolveGroups(program.ingress);
    DissolveGroups(program.egress);
    DissolveGroups(program.ingressDeparser);
    DissolveGroups(program.egressDeparser);
    Validate(program);
    return program;
}

} // namespace ns3::innet::pisa
