// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-lowering.h"
#include "pisa-tna-passes.h"

#include "ns3/pisa-architecture.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

bool
NamesHeader(const Statement& statement)
{
    return statement.kind == StatementKind::EXTRACT || statement.kind == StatementKind::SET_VALID ||
           statement.kind == StatementKind::SET_INVALID ||
           statement.kind == StatementKind::COPY_HEADER;
}

/// Adds @p fields to the id of each field past the standard ones, and @p headers to each header's.
void
ShiftIds(Program& program, Id fields, Id headers)
{
    const auto field = [fields](Id& id) {
        id += id == NONE || id < STANDARD_FIELD_COUNT ? 0 : fields;
    };
    const auto header = [headers](Id& id) { id += id == 0 ? 0 : headers; };
    const auto each = [](std::vector<Id>& ids, const auto& shift) {
        std::for_each(ids.begin(), ids.end(), shift);
    };
    ForEachRoot(program, [&](Expr& root) {
        RewriteExpr(root, [&](Expr& expr) {
            if (expr.op == Op::FIELD)
            {
                field(expr.id);
            }
            else if (expr.op == Op::IS_VALID)
            {
                header(expr.id);
            }
        });
    });
    const Expansion shift = [&](Statement& statement, Block& out) {
        if (NamesHeader(statement))
        {
            header(statement.id);
            statement.index += statement.kind == StatementKind::COPY_HEADER ? headers : 0;
        }
        out.push_back(std::move(statement));
    };
    ExpandControls(program, shift);
    for (ParserState& state : program.parser)
    {
        ExpandStatements(state.body, shift);
    }
    for (Field& one : program.fields)
    {
        header(one.header);
    }
    for (Header& one : program.headers)
    {
        each(one.fields, field);
    }
    for (HeaderUnion& one : program.unions)
    {
        each(one.members, header);
    }
    for (HeaderStack& stack : program.stacks)
    {
        each(stack.elements, [&](Id& id) { id += stack.ofUnions ? 0 : headers; });
    }
    for (auto* checksums : {&program.verifiedChecksums, &program.updatedChecksums})
    {
        for (Checksum& checksum : *checksums)
        {
            field(checksum.field);
        }
    }
    for (Meter& meter : program.meters)
    {
        field(meter.result);
    }
    each(program.deparser, header);
}

void
InsertIntrinsics(Program& program, Architecture architecture)
{
    const Program blank = NewProgram("", architecture);
    ShiftIds(program, blank.fields.size() - STANDARD_FIELD_COUNT, blank.headers.size() - 1);
    program.fields.insert(program.fields.begin() + STANDARD_FIELD_COUNT,
                          blank.fields.begin() + STANDARD_FIELD_COUNT,
                          blank.fields.end());
    program.headers.insert(program.headers.begin() + 1,
                           blank.headers.begin() + 1,
                           blank.headers.end());
    program.architecture = architecture;
}

/// The engine clears a header that it makes valid, and the chip does not.
void
ClearUnwrittenFields(Program& program)
{
    const Touches touches = TouchesOfWhole(program);
    std::set<Id> filled; // by the parser, or from another header
    for (const HeaderStack& stack : program.stacks)
    {
        for (const Id element : stack.elements)
        {
            const std::vector<Id> headers =
                stack.ofUnions ? program.unions[element].members : std::vector{element};
            filled.insert(headers.begin(), headers.end());
        }
    }
    for (const ParserState& state : program.parser)
    {
        ForEachStatement(state.body, [&](const Statement& statement) {
            filled.insert(statement.kind == StatementKind::EXTRACT ? statement.id : NONE);
        });
    }
    ExpandControls(program, [&](Statement& statement, Block& out) {
        out.push_back(statement);
        if (statement.kind != StatementKind::SET_VALID || filled.count(statement.id) != 0)
        {
            return;
        }
        for (const Id field : program.headers[statement.id].fields)
        {
            if (!IsWritten(touches, field) && !program.fields[field].isVarbit)
            {
                out.push_back(MakeAssign(FieldExpr(program, field),
                                         MakeConstant(0, program.fields[field].type),
                                         statement.source));
            }
        }
    });
}

std::set<Id>
ActionsUnder(const Program& program, const Block& control)
{
    std::set<Id> actions;
    ForEachStatement(control, [&](const Statement& statement) {
        const std::vector<Id> own = ActionsOf(program, statement);
        actions.insert(own.begin(), own.end());
    });
    return actions;
}

} // namespace

TnaMapping::TnaMapping(Program& mapped)
    : program(mapped)
{
}

void
TnaMapping::Lack(const std::string& feature, const SourceLocation& source)
{
    notes.gaps.push_back({feature, source});
}

Expr
TnaMapping::Intrinsic(const std::string& name) const
{
    return FieldExpr(program, FindField(program, name));
}

bool
TnaMapping::IsIntrinsic(Id field) const
{
    return program.fields[field].header < CountIntrinsicHeaders(program.architecture);
}

bool
TnaMapping::IsMetadata(Id field) const
{
    return (!IsIntrinsic(field) && program.headers[program.fields[field].header].isMetadata) ||
           std::count(bridged.begin(), bridged.end(), field) != 0;
}

Id
TnaMapping::AddHeader(const std::string& stem, bool isMetadata)
{
    const std::string name = UnusedName(program.headers, stem);
    program.headers.push_back({name, name, {}, isMetadata});
    return program.headers.size() - 1;
}

Expr
TnaMapping::AddField(Id header, const std::string& stem, Type type)
{
    std::vector<Field> siblings;
    for (const Id field : program.headers[header].fields)
    {
        siblings.push_back(program.fields[field]);
    }
    program.headers[header].fields.push_back(program.fields.size());
    program.fields.push_back({UnusedName(siblings, stem), type, header});
    return FieldExpr(program, program.fields.size() - 1);
}

void
TnaMapping::Pad(Id header, uint32_t bits)
{
    if (bits % 8 != 0)
    {
        AddField(header, "_pad", 8 - bits % 8);
        program.fields.back().annotations = {{"padding"}};
    }
}

Expr
TnaMapping::AddMetadata(const std::string& stem, Type type)
{
    m_metadata = m_metadata == NONE ? AddHeader("chip", true) : m_metadata;
    return AddField(m_metadata, stem, type);
}

void
TnaMapping::Expand(bool egress, const Expansion& expand)
{
    Block& control = egress ? program.egress : program.ingress;
    for (const Id action : ActionsUnder(program, control))
    {
        ExpandStatements(program.actions[action].body, expand);
    }
    ExpandStatements(control, expand);
}

void
TnaMapping::ForEachRootOn(bool egress, const std::function<void(Expr&)>& change)
{
    Block& control = egress ? program.egress : program.ingress;
    std::set<Id> tables;
    std::set<Id> profiles;
    std::set<Id> executed;
    ForEachReachable(program, control, [&](const Statement& statement) {
        if (AppliesTable(statement))
        {
            tables.insert(statement.id);
            profiles.insert(program.tables[statement.id].profile);
        }
        else if (statement.kind == StatementKind::EXECUTE)
        {
            executed.insert(statement.id);
        }
    });
    profiles.erase(NONE);
    for (const Id action : ActionsUnder(program, control))
    {
        ForEachRoot(program.actions[action].body, change);
    }
    for (const Id table : tables)
    {
        for (Key& key : program.tables[table].keys)
        {
            change(key.value);
        }
    }
    for (const Id profile : profiles)
    {
        for (Expr& input : program.profiles[profile].inputs)
        {
            change(input);
        }
    }
    for (const Id action : executed)
    {
        ForEachRoot(program.registerActions[action].body, change);
    }
    ForEachRoot(control, change);
}

void
TnaMapping::EndIngress(const Block& epilogue, const std::string& purpose)
{
    if (!epilogue.empty() && !AppendToIngress(program, epilogue))
    {
        Lack("exit in a table's action, with " + purpose);
    }
}

Statement
MakeOperation(StatementKind kind, Id object, std::vector<Expr> args)
{
    Statement statement;
    statement.kind = kind;
    statement.id = object;
    statement.args = std::move(args);
    return statement;
}

Touches
TouchesOfWhole(const Program& program)
{
    Touches all = TouchesOfUpdates(program);
    const auto add = [&](const Block& block) {
        const Touches more = TouchesOf(program, block);
        all.insert(all.end(), more.begin(), more.end());
    };
    add(program.ingress);
    add(program.egress);
    for (const ParserState& state : program.parser)
    {
        add(state.body);
    }
    return all;
}

bool
IsWritten(const Touches& touches, Id field)
{
    return std::any_of(touches.begin(), touches.end(), [field](const Touch& touch) {
        return touch.field == field && touch.use == Touch::WRITE;
    });
}

TnaNotes
MapOntoTna(Program& program, Architecture architecture)
{
    TnaMapping mapping(program);
    // From here on, no action belongs to both controls.
    ExpandIngress(program,
                  [](Statement& statement, Block& out) { out.push_back(std::move(statement)); });
    ClearUnwrittenFields(program);
    const ChipDestinations destinations = SeparateDestinations(program);
    if (!destinations.complete)
    {
        mapping.Lack("exit in a table's action, where a packet can have a port and a group");
    }
    InsertIntrinsics(program, architecture);
    SpellOutParserErrors(mapping);
    TakeCopies(mapping);
    MapStandardMetadata(mapping, destinations.dropCanBeUndone);
    mapping.packetParser = program.parser;
    MapExterns(mapping);
    BuildBridge(mapping);
    StartIngressParser(mapping);
    program.egressStart = AppendStates(program.parser, std::move(mapping.egressParser));
    TabulateBranches(program);
    ShieldResults(program);
    return std::move(mapping.notes);
}

} // namespace ns3::innet::pisa
