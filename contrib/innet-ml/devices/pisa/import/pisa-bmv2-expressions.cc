// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-bmv2-importer.h"
#include "pisa-exact-arithmetic.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

namespace ns3::innet::pisa
{
namespace
{

/// An index is repeated for each element of its stack, so its size must be bounded.
constexpr size_t MAX_INDEX_NODES = 256;

const std::map<std::string, Op, std::less<>> BINARY_OPS = {{"+", Op::ADD},
                                                           {"-", Op::SUBTRACT},
                                                           {"*", Op::MULTIPLY},
                                                           {"/", Op::DIVIDE},
                                                           {"%", Op::MODULO},
                                                           {"&", Op::BIT_AND},
                                                           {"|", Op::BIT_OR},
                                                           {"^", Op::BIT_XOR},
                                                           {"<<", Op::SHIFT_LEFT},
                                                           {">>", Op::SHIFT_RIGHT},
                                                           {"==", Op::EQUAL},
                                                           {"!=", Op::NOT_EQUAL},
                                                           {"<", Op::LESS},
                                                           {"<=", Op::LESS_EQUAL},
                                                           {">", Op::GREATER},
                                                           {">=", Op::GREATER_EQUAL},
                                                           {"and", Op::LOGICAL_AND},
                                                           {"or", Op::LOGICAL_OR}};

/// @return what lies inside any number of {"type": "expression", "value": ...}
const Document&
Unwrap(const Document& operand)
{
    const Document* type = operand.Find("type");
    return type && type->AsText() == "expression" ? Unwrap(operand.At("value")) : operand;
}

/// @return the "op" of an operation, or the "type" of any other operand
const std::string&
KindOf(const Document& operand)
{
    return operand.At(operand.Has("op") ? "op" : "type").AsText();
}

Expr
IsValid(Id header)
{
    return {Op::IS_VALID, 1, header, 0, {}, {}};
}

/// @return @p valueOf the candidate that is meant, or zero if none is
template <typename Candidates, typename Function>
Expr
Pick(const Candidates& candidates, Function valueOf)
{
    Expr result = Constant(0, 1);
    for (auto each = candidates.rbegin(); each != candidates.rend(); ++each)
    {
        result = each->condition ? ExactSelect(*each->condition, valueOf(each->id), result)
                                 : valueOf(each->id);
    }
    return result;
}

/// @return item @p position of @p ids
Id
Item(const std::vector<Id>& ids, const Document& position)
{
    return ids[position.AsInteger(0, static_cast<int64_t>(ids.size()) - 1)];
}

} // namespace

Expr
Bmv2Importer::ReadOperand(const Document& wrapped)
{
    const Document& operand = Unwrap(wrapped);
    if (operand.Has("op"))
    {
        return ReadOperation(operand);
    }
    const std::string& type = operand.At("type").AsText();
    const Document& value = operand.At("value");
    if (type == "field")
    {
        return ReadField(value);
    }
    if (type == "hexstr")
    {
        return ReadNumber(value);
    }
    if (type == "bool")
    {
        return Constant(value.AsBool() ? 1 : 0, 1);
    }
    if ((type == "runtime_data" || type == "local") && m_action)
    {
        const Id id = value.AsInteger(0, static_cast<int64_t>(m_action->parameters.size()) - 1);
        return {Op::PARAMETER, m_action->parameters[id].type, id, 0, {}, {}};
    }
    if (type == "lookahead")
    {
        return Lookahead(value.At(1).AsInteger(1, MAX_WIDTH), value.At(0).AsUnsigned(UINT32_MAX));
    }
    if (type == "stack_field" && value.At(1).AsText() != "$valid$")
    {
        const Id stack = Lookup(m_stacks, value.At(0), "stack");
        const Id header = Index(value.At(0), Constant(0, 1), false).at(0).id;
        const Id position = PositionIn(header, value.At(1));
        const Type& fieldType = m_program.fields[m_program.headers[header].fields[position]].type;
        return {Op::LAST_FIELD, fieldType, stack, position, {}, {}};
    }
    if (type == "stack_field")
    {
        return Pick(Index(value.At(0), LastIndex(value.At(0)), false), IsValid);
    }
    return Pick(FieldsOf(operand), [this](Id field) { return FieldExpr(m_program, field); });
}

Expr
Bmv2Importer::ReadOperation(const Document& operation)
{
    const std::string& op = operation.At("op").AsText();
    const auto left = [&] { return ReadOperand(operation.At("left")); };
    const auto right = [&] { return ReadOperand(operation.At("right")); };
    if (const auto binary = BINARY_OPS.find(op); binary != BINARY_OPS.end())
    {
        const Expr a = op == "-" && !operation.Has("left") ? Constant(0, 1) : left();
        return ExactBinary(binary->second, a, right());
    }
    if (op == "d2b" || op == "b2d" || op == "not")
    {
        return op == "not" ? !NonZero(right()) : NonZero(right());
    }
    if (op == "~")
    {
        return ExactComplement(right());
    }
    if (op == "?")
    {
        return ExactSelect(NonZero(ReadOperand(operation.At("cond"))), left(), right());
    }
    if (op == "two_comp_mod" || op == "sat_cast" || op == "usat_cast")
    {
        const Expr width = right();
        if (width.op != Op::CONSTANT || width.value == 0 || Value(MAX_WIDTH) < width.value)
        {
            Refuse(operation, Quote(op) + " to that width");
        }
        const Type type(width.value.Word(), op != "usat_cast");
        return op == "two_comp_mod" ? Narrow(left(), type) : Clamp(left(), type);
    }
    if (op == "valid")
    {
        return Pick(HeadersOf(operation.At("right")), IsValid);
    }
    if (op == "valid_union")
    {
        return Pick(UnionsOf(operation.At("right")), [this](Id id) {
            const std::vector<Id>& members = m_program.unions[id].members;
            Expr any = IsValid(members[0]);
            for (size_t i = 1; i < members.size(); ++i)
            {
                any = any || IsValid(members[i]);
            }
            return any;
        });
    }
    if (op == "last_stack_index" || op == "size_stack")
    {
        const Expr last = LastIndex(operation.At("right").At("value"));
        return op == "size_stack" ? last.args[0] : last;
    }
    if (op != "access_field")
    {
        Refuse(operation, "the operator " + Quote(op));
    }
    // BMv2 keeps a header's validity as one more field.
    const Document& position = operation.At("right");
    return Pick(HeadersOf(operation.At("left")), [&](Id header) {
        const std::vector<Id>& fields = m_program.headers[header].fields;
        return position.AsUnsigned() == fields.size()
                   ? IsValid(header)
                   : FieldExpr(m_program, Item(fields, position));
    });
}

Expr
Bmv2Importer::ReadField(const Document& pair) const
{
    if (pair.At(1).AsText() == "$valid$")
    {
        return IsValid(Lookup(m_headers, pair.At(0), "header"));
    }
    const Id field = FieldOf(pair);
    return field == NONE ? Constant(0, 1) : FieldExpr(m_program, field);
}

Bmv2Importer::Candidates
Bmv2Importer::FieldsOf(const Document& wrapped)
{
    const Document& operand = Unwrap(wrapped);
    const std::string& kind = KindOf(operand);
    if (kind == "field")
    {
        const Id field = FieldOf(operand.At("value"));
        return field == NONE ? Candidates{} : Candidates{{field, {}}};
    }
    if (kind == "access_field")
    {
        Candidates candidates = HeadersOf(operand.At("left"));
        for (Candidate& each : candidates)
        {
            each.id = Item(m_program.headers[each.id].fields, operand.At("right"));
        }
        return candidates;
    }
    const bool ofUnions = kind == "union_stack_field";
    if (kind != "stack_field" && !ofUnions)
    {
        Refuse(operand, "an operand of the kind " + Quote(kind) + " here");
    }
    const Document& path = operand.At("value");
    Candidates candidates = Index(path.At(0), LastIndex(path.At(0)), ofUnions);
    for (Candidate& each : candidates)
    {
        const Id header =
            ofUnions ? Item(m_program.unions[each.id].members, MemberOf(path.At(0), path.At(1)))
                     : each.id;
        each.id = m_program.headers[header].fields[PositionIn(header, path.At(ofUnions ? 2 : 1))];
    }
    return candidates;
}

Bmv2Importer::Candidates
Bmv2Importer::HeadersOf(const Document& wrapped)
{
    const Document& operand = Unwrap(wrapped);
    const std::string& kind = KindOf(operand);
    if (kind == "dereference_header_stack")
    {
        return Index(operand.At("left").At("value"), ReadOperand(operand.At("right")), false);
    }
    if (kind == "access_union_header")
    {
        Candidates candidates = UnionsOf(operand.At("left"));
        for (Candidate& each : candidates)
        {
            each.id = Item(m_program.unions[each.id].members, operand.At("right"));
        }
        return candidates;
    }
    return {{Lookup(m_headers, operand.At("value"), "header"), {}}};
}

Bmv2Importer::Candidates
Bmv2Importer::UnionsOf(const Document& wrapped)
{
    const Document& operand = Unwrap(wrapped);
    if (KindOf(operand) == "dereference_union_stack")
    {
        return Index(operand.At("left").At("value"), ReadOperand(operand.At("right")), true);
    }
    return {{Lookup(m_unions, operand.At("value"), "union"), {}}};
}

Bmv2Importer::Candidates
Bmv2Importer::Index(const Document& stackName, const Expr& index, bool ofUnions) const
{
    const HeaderStack& stack = m_program.stacks[Lookup(m_stacks, stackName, "stack")];
    if (stack.ofUnions != ofUnions || CountNodes(index) > MAX_INDEX_NODES)
    {
        Refuse(stackName, "such an index into " + Quote(stack.name));
    }
    Candidates candidates;
    for (uint32_t i = 0; i < stack.elements.size(); ++i)
    {
        const Expr position = Constant(i, std::max(1U, Value(i).BitLength()));
        if (index.op != Op::CONSTANT)
        {
            candidates.push_back({stack.elements[i], ExactBinary(Op::EQUAL, index, position)});
        }
        else if (index.value == position.value)
        {
            candidates.push_back({stack.elements[i], {}});
        }
    }
    return candidates;
}

Expr
Bmv2Importer::LastIndex(const Document& stackName) const
{
    return Expr{Op::NEXT_INDEX, 32, Lookup(m_stacks, stackName, "stack"), 0, {}, {}} - 1;
}

/// @return the position of @p member in the unions of a stack
Id
Bmv2Importer::MemberOf(const Document& stackName, const Document& member) const
{
    const Document& stack = FindIn("header_union_stacks", "name", stackName);
    const auto& members =
        FindIn("header_union_types", "name", stack.At("union_type")).GetItems("headers");
    for (Id position = 0; position < members.size(); ++position)
    {
        if (members[position].At(0) == member)
        {
            return position;
        }
    }
    member.Fail("there is no union member " + Quote(member.ToText()));
}

std::vector<Expr>
Bmv2Importer::ReadHashInputs(const Document& inputs, bool* withPayload)
{
    std::vector<Expr> values;
    for (const Document& input : inputs.GetItems())
    {
        const std::string& type = input.At("type").AsText();
        if (type == "payload" && withPayload)
        {
            *withPayload = true;
        }
        else if (type == "header")
        {
            for (const Id field : m_program.headers[HeadersOf(input)[0].id].fields)
            {
                values.push_back(FieldExpr(m_program, field));
            }
        }
        else if (type == "hexstr")
        {
            values.push_back(
                Narrow(ReadOperand(input), input.At("bitwidth").AsInteger(1, MAX_WIDTH)));
        }
        else if (type != "field")
        {
            Refuse(input, "a hash of " + Quote(type));
        }
        else if (input.At("value").At(1).AsText() == "$valid$" ||
                 FieldOf(input.At("value")) != NONE)
        {
            values.push_back(ReadOperand(input));
        }
    }
    return values;
}

Expr
Bmv2Importer::ReadNumber(const Document& text)
{
    const auto number = ExactConstant(text.AsText());
    if (!number)
    {
        text.Fail("expected a number, not " + Quote(text.AsText()));
    }
    return *number;
}

HashAlgorithm
Bmv2Importer::ReadAlgorithm(const Document& name) const
{
    // The custom CRCs are these until set_crc16_parameters, which entries files refuse.
    static const std::map<std::string, HashAlgorithm> ALGORITHMS = {
        {"identity", HashAlgorithm::IDENTITY},
        {"crc16", HashAlgorithm::CRC16},
        {"crc16_custom", HashAlgorithm::CRC16},
        {"crc32", HashAlgorithm::CRC32},
        {"crc32_custom", HashAlgorithm::CRC32},
        {"csum16", HashAlgorithm::CSUM16},
        {"cksum16", HashAlgorithm::CSUM16},
        {"xor16", HashAlgorithm::XOR16},
        {"crcCCITT", HashAlgorithm::CRC_CCITT}};
    const auto found = ALGORITHMS.find(name.AsText());
    if (found == ALGORITHMS.end())
    {
        Refuse(name, "the hash algorithm " + Quote(name.AsText()));
    }
    return found->second;
}

} // namespace ns3::innet::pisa
