// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-architecture.h"
#include "pisa-entry-rules.h"
#include "pisa-validator.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <set>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t MAX_LANES = 4096;
constexpr uint64_t MAX_HEADER_BITS = uint64_t{8} << 16;

template <typename T>
void
RequireUniqueNames(const std::vector<T>& objects, const std::string& noun)
{
    std::set<std::string_view> names;
    for (const T& object : objects)
    {
        if (object.name.empty())
        {
            throw InputError("a " + noun + " has no name");
        }
        if (!names.insert(object.name).second)
        {
            throw InputError(Concat("more than one ", noun, " is called ", Quote(object.name)));
        }
    }
}

} // namespace

void
Validate(const Program& program)
{
    Validator(program).Run();
}

Validator::Validator(const Program& program)
    : m_program(program),
      m_isTofino(IsTofino(program))
{
}

void
Validator::Run()
{
    RequireUniqueNames(m_program.headers, "header");
    RequireUniqueNames(m_program.parser, "parser state");
    RequireUniqueNames(m_program.tables, "table");
    RequireUniqueNames(m_program.profiles, "action profile");
    RequireUniqueNames(m_program.registers, "register");
    RequireUniqueNames(m_program.registerActions, "register action");
    RequireUniqueNames(m_program.counters, "counter");
    RequireUniqueNames(m_program.meters, "meter");
    RequireUniqueNames(m_program.externs, "extern");
    RequireUniqueNames(m_program.registerParams, "register parameter");
    CheckHeaders();
    CheckStacks();
    CheckArchitecture();
    CheckState();
    CheckParser();
    CheckActions();
    m_place = CONTROL;
    for (const ActionProfile& profile : m_program.profiles)
    {
        Enter("action profile " + Quote(profile.name));
        Require(profile.algorithm != HashAlgorithm::UNIT || profile.hash < m_program.hashes.size(),
                "there is no such hash");
        for (const Expr& input : profile.inputs)
        {
            CheckScalar(input, MAX_WIDTH);
        }
    }
    for (const Table& table : m_program.tables)
    {
        CheckTable(table);
    }
    CheckChecksums(m_program.verifiedChecksums);
    CheckChecksums(m_program.updatedChecksums);
    CheckPipeline(m_program.ingress, StatementKind::RECIRCULATE, "ingress");
    CheckPipeline(m_program.egress, StatementKind::RESUBMIT, "egress");
    CheckPortMetadata();
    CheckDeparser(m_program.ingressDeparser, m_program.ingressEmits, true);
    CheckDeparser(m_program.egressDeparser, m_program.deparser, false);
}

void
Validator::CheckHeaders()
{
    Enter("the standard metadata");
    const Program blank = NewProgram("");
    Require(Get(m_program.headers, 0, "header").fields == blank.headers[0].fields &&
                m_program.headers[0].isMetadata,
            "it must be header 0");
    for (Id id = 0; id < STANDARD_FIELD_COUNT; ++id)
    {
        Require(SameType(Get(m_program.fields, id, "field").type, blank.fields[id].type),
                "a field has the wrong type");
    }
    size_t fields = 0;
    for (Id id = 0; id < m_program.headers.size(); ++id)
    {
        const Header& header = m_program.headers[id];
        Enter("header " + Quote(header.name));
        std::set<std::string_view> names;
        uint64_t bits = 0;
        uint32_t varbits = 0;
        for (const Id fieldId : header.fields)
        {
            const Field& field = Get(m_program.fields, fieldId, "field");
            Require(field.header == id, "it lists a field of another header");
            if (!names.insert(field.name).second)
            {
                Fail("more than one field is called " + Quote(field.name));
            }
            CheckType(field.type);
            varbits += field.isVarbit ? 1 : 0;
            Require(!field.isVarbit || (field.type.lanes == 1 && field.type.width % 8 == 0 &&
                                        (header.isMetadata || (bits % 8 == 0 && varbits == 1))),
                    "a header may have one varbit field, of whole bytes at a byte boundary");
            bits += uint64_t{field.type.width} * field.type.lanes;
        }
        Require(bits <= MAX_HEADER_BITS, "it is longer than 65536 bytes");
        if (!header.isMetadata && bits % 8 != 0)
        {
            Fail(Concat("its ", bits, " bits are not a whole number of bytes"));
        }
        fields += header.fields.size();
    }
    Require(fields == m_program.fields.size(), "a field belongs to no header");
}

void
Validator::CheckStacks()
{
    for (const HeaderUnion& group : m_program.unions)
    {
        Enter("union " + Quote(group.name));
        for (const Id member : group.members)
        {
            Require(!Get(m_program.headers, member, "header").isMetadata, "it holds metadata");
        }
    }
    for (const HeaderStack& stack : m_program.stacks)
    {
        Enter("stack " + Quote(stack.name));
        Require(!stack.elements.empty(), "it has no elements");
        for (const Id element : stack.elements)
        {
            if (!stack.ofUnions)
            {
                CheckSameFields(stack.elements[0], element);
                continue;
            }
            const auto& first = Get(m_program.unions, stack.elements[0], "union").members;
            const auto& members = Get(m_program.unions, element, "union").members;
            Require(members.size() == first.size(), "its unions differ");
            for (size_t i = 0; i < members.size(); ++i)
            {
                CheckSameFields(first[i], members[i]);
            }
        }
    }
}

void
Validator::CheckState()
{
    for (const Register& reg : m_program.registers)
    {
        Enter("register " + Quote(reg.name), reg.source);
        CheckType(reg.type);
        Require(reg.size > 0, "it has no cells");
        Require(std::max(reg.initial, reg.initialHigh).BitLength() <= reg.type.width,
                "its initial value is too wide");
        Require(reg.table == NONE || reg.table < m_program.tables.size(), "no such table");
        Require(reg.halves.empty() || (reg.paired && reg.halves.size() == 2),
                "only the two halves of a pair have names");
    }
    for (const Counter& counter : m_program.counters)
    {
        Enter("counter " + Quote(counter.name));
        Require(counter.table == NONE || counter.table < m_program.tables.size(), "no such table");
    }
    for (const Meter& meter : m_program.meters)
    {
        Enter("meter " + Quote(meter.name));
        Require(meter.colours.empty() || (m_isTofino && meter.colours.size() == 3),
                "only TNA's meters have colours of their own, and then three");
        Require(meter.table == NONE || meter.table < m_program.tables.size(), "no such table");
        if (meter.table != NONE && !m_isTofino)
        {
            Get(m_program.fields, meter.result, "field");
            CheckScalar(FieldExpr(m_program, meter.result), 64);
        }
    }
    for (const Extern& function : m_program.externs)
    {
        Enter("extern " + Quote(function.name));
        Require(!function.isDigest || function.outputs.empty(), "a digest has no outputs");
        for (const auto* list : {&function.inputs, &function.outputs})
        {
            for (const Parameter& parameter : *list)
            {
                CheckType(parameter.type);
                Require((parameter.type.width <= 64 || function.isDigest) &&
                            parameter.type.lanes == 1,
                        "its inputs and outputs must be scalars of at most 64 bits");
            }
        }
    }
}

void
Validator::CheckParser()
{
    m_place = PARSER;
    Enter("the parser");
    Require(!m_program.parser.empty(), "it has no state");
    for (const ParserState& state : m_program.parser)
    {
        Enter("parser state " + Quote(state.name), state.source);
        CheckBlock(state.body);
        uint64_t keyWidth = 0;
        for (const Expr& key : state.keys)
        {
            CheckScalar(key, MAX_WIDTH);
            keyWidth += key.type.width;
        }
        for (const Transition& transition : state.transitions)
        {
            Require(transition.next == ACCEPT || (transition.next == REJECT && m_isTofino) ||
                        transition.next < m_program.parser.size(),
                    "there is no such next state");
            Require(
                transition.masks.size() == transition.values.size() &&
                    (transition.values.empty() || transition.values.size() == state.keys.size()),
                "a transition needs one value for each key");
            for (size_t i = 0; i < transition.values.size(); ++i)
            {
                Require(std::max(transition.values[i], transition.masks[i]).BitLength() <=
                            state.keys[i].type.width,
                        "a transition's value is wider than its key");
            }
            if (transition.valueSet != NONE)
            {
                const Type& type = Get(m_program.valueSets, transition.valueSet, "value set").type;
                Require(type.width == keyWidth && keyWidth > 0 && keyWidth <= 64,
                        "a value set must be as wide as the keys, and at most 64 bits");
            }
        }
    }
}

void
Validator::CheckActions()
{
    m_place = REGISTER_ACTION;
    for (const RegisterAction& action : m_program.registerActions)
    {
        Enter("register action " + Quote(action.name), action.source);
        Get(m_program.registers, action.reg, "register");
        for (const Type& output : action.outputs)
        {
            Require(output.width > 0, "its outputs must be numbered from 0 with no gap");
            CheckType(output);
        }
        m_registerAction = &action;
        CheckBlock(action.body);
    }
    m_registerAction = nullptr;
    m_place = ACTION;
    for (const Action& action : m_program.actions)
    {
        Enter("action " + Quote(action.name), action.source);
        RequireUniqueNames(action.parameters, "parameter of " + m_what);
        for (const Parameter& parameter : action.parameters)
        {
            CheckType(parameter.type);
            Require(parameter.type.lanes == 1, "a parameter cannot have lanes");
        }
        m_action = &action;
        CheckBlock(action.body);
    }
    m_action = nullptr;
}

void
Validator::CheckTable(const Table& table)
{
    Enter("table " + Quote(table.name), table.source);
    uint32_t prefixes = 0;
    for (const Key& key : table.keys)
    {
        CheckScalar(key.value, MAX_WIDTH);
        prefixes += key.kind == MatchKind::LPM ? 1 : 0;
    }
    Require(prefixes <= 1 || NeedsPriority(table), "it has more than one lpm key");
    std::set<std::string_view> names;
    for (const Id id : table.actions)
    {
        const Action& action = Get(m_program.actions, id, "action");
        if (!names.insert(action.name).second)
        {
            Fail("more than one of its actions is called " + Quote(action.name));
        }
    }
    for (const auto* list : {&table.defaultOnly, &table.tableOnly})
    {
        for (const Id id : *list)
        {
            Require(std::count(table.actions.begin(), table.actions.end(), id) == 1,
                    "it restricts an action that it does not have");
        }
    }
    if (table.defaultAction != NONE)
    {
        Require(std::count(table.actions.begin(), table.actions.end(), table.defaultAction) == 1,
                "its default action is not among its actions");
        const auto& parameters = m_program.actions[table.defaultAction].parameters;
        Require(table.defaultArgs.size() == parameters.size(),
                "its default action has the wrong number of arguments");
        for (size_t i = 0; i < parameters.size(); ++i)
        {
            Require(table.defaultArgs[i].BitLength() <= parameters[i].type.width,
                    "an argument of its default action is too wide");
        }
    }
    Require(table.profile == NONE || table.profile < m_program.profiles.size(),
            "there is no such action profile");
    for (const TableEntry& entry : table.constEntries)
    {
        try
        {
            CheckEntry(m_program, table, entry);
        }
        catch (const InputError& error)
        {
            Fail(error.what());
        }
    }
}

void
Validator::CheckChecksums(const std::vector<Checksum>& checksums)
{
    for (const Checksum& checksum : checksums)
    {
        Enter("a checksum");
        Require(checksum.algorithm != HashAlgorithm::UNIT, "it cannot use a hash unit");
        Get(m_program.fields, checksum.field, "field");
        CheckScalar(FieldExpr(m_program, checksum.field), 64);
        CheckScalar(checksum.condition, 1);
        for (const Expr& input : checksum.inputs)
        {
            CheckScalar(input, MAX_WIDTH);
        }
    }
}

void
Validator::CheckPipeline(const Block& block, StatementKind forbidden, const char* name)
{
    Enter(name);
    CheckBlock(block);
    const auto refuse = [&](const Statement& statement) {
        if (statement.kind == forbidden)
        {
            m_source = statement.source;
            Fail(Concat(ToString(forbidden), " belongs in the other control"));
        }
    };
    ForEachStatement(block, refuse);
}

void
Validator::CheckType(const Type& type)
{
    if (type.width == 0 || type.width > MAX_WIDTH)
    {
        Fail(Concat("a width must be 1 to ", MAX_WIDTH, " bits, not ", type.width));
    }
    if (type.lanes == 0 || type.lanes > MAX_LANES || (type.lanes > 1 && type.width > 32))
    {
        Fail(Concat(ToString(type), ": there may be 1 to ", MAX_LANES, " lanes of up to 32 bits"));
    }
}

void
Validator::CheckSameFields(Id a, Id b)
{
    const Header& first = Get(m_program.headers, a, "header");
    const Header& second = Get(m_program.headers, b, "header");
    const auto same = [this](Id x, Id y) {
        return SameType(m_program.fields[x].type, m_program.fields[y].type) &&
               m_program.fields[x].isVarbit == m_program.fields[y].isVarbit;
    };
    if (first.isMetadata || second.isMetadata ||
        !std::equal(first.fields.begin(),
                    first.fields.end(),
                    second.fields.begin(),
                    second.fields.end(),
                    same))
    {
        Fail(
            Concat(Quote(first.name), " and ", Quote(second.name), " are not headers of one type"));
    }
}

void
Validator::Enter(const std::string& what, const SourceLocation& source)
{
    m_what = what;
    m_source = source;
}

void
Validator::Fail(const std::string& message) const
{
    const std::string place = m_source.file.empty() ? m_program.name : ToString(m_source);
    throw InputError(Concat(place, ": in ", m_what, ": ", message));
}

void
Validator::Require(bool condition, const char* message) const
{
    if (!condition)
    {
        Fail(message);
    }
}

} // namespace ns3::innet::pisa
