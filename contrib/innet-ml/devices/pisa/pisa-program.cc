// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-program.h"

#include "pisa-architecture.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <array>

namespace ns3::innet::pisa
{
namespace
{

/// The name of an enumerator, or "?" past the end, which is how readers find the last one.
template <typename Enum>
const char*
NameOf(Enum value, std::initializer_list<const char*> names)
{
    const auto index = static_cast<size_t>(value);
    return index < names.size() ? names.begin()[index] : "?";
}

std::string
FieldText(const Program& program, const Expr& expr)
{
    std::string name = FieldName(program, expr.id);
    if (expr.type.lanes == program.fields[expr.id].type.lanes)
    {
        return name;
    }
    const uint32_t last = expr.index + expr.type.lanes - 1;
    return Concat(name, "[", expr.index, last > expr.index ? Concat("..", last) : "", "]");
}

} // namespace

Program
NewProgram(const std::string& name, Architecture architecture)
{
    Program program;
    program.name = name;
    program.architecture = architecture;
    program.errors = {"NoError",
                      "PacketTooShort",
                      "NoMatch",
                      "StackOutOfBounds",
                      "HeaderTooShort",
                      "ParserTimeout",
                      "ParserInvalidArgument"};
    program.headers.push_back({"standard_metadata", "standard_metadata_t", {}, true});
    static constexpr std::array<std::pair<const char*, uint32_t>, STANDARD_FIELD_COUNT> FIELDS = {
        {{"ingress_port", 9},
         {"egress_spec", 9},
         {"egress_port", 9},
         {"instance_type", 32},
         {"packet_length", 32},
         {"enq_timestamp", 32},
         {"enq_qdepth", 19},
         {"deq_timedelta", 32},
         {"deq_qdepth", 19},
         {"ingress_global_timestamp", 48},
         {"egress_global_timestamp", 48},
         {"mcast_grp", 16},
         {"egress_rid", 16},
         {"checksum_error", 1},
         {"parser_error", 32},
         {"priority", 3}}};
    for (const auto& [field, width] : FIELDS)
    {
        program.headers[0].fields.push_back(program.fields.size());
        program.fields.push_back({field, width, 0});
    }
    if (IsTofino(program))
    {
        AddIntrinsicHeaders(program);
    }
    return program;
}

Id
FindField(const Program& program, const std::string& fullName)
{
    for (Id id = 0; id < program.fields.size(); ++id)
    {
        if (EndsWith(fullName, program.fields[id].name) && FieldName(program, id) == fullName)
        {
            return id;
        }
    }
    return NONE;
}

std::string
FieldName(const Program& program, Id field)
{
    return program.headers[program.fields[field].header].name + "." + program.fields[field].name;
}

uint32_t
HeaderWidth(const Program& program, Id header)
{
    uint32_t width = 0;
    for (const Id field : program.headers[header].fields)
    {
        width += program.fields[field].type.width * program.fields[field].type.lanes;
    }
    return width;
}

uint32_t
CellBits(const Register& reg)
{
    return reg.type.width * (reg.paired ? 2 : 1);
}

Expr
FieldExpr(const Program& program, Id field)
{
    return {Op::FIELD, program.fields[field].type, field, 0, {}, {}};
}

bool
IsComparison(Op op)
{
    return op >= Op::EQUAL && op <= Op::GREATER_EQUAL;
}

const char*
SymbolOf(Op op)
{
    static constexpr std::array<const char*, 23> SYMBOLS = {
        "+",     "-",  "*",  "/",  "%",  "|+|", "|-|", nullptr, nullptr, "&",  "|", "^",
        nullptr, "<<", ">>", "==", "!=", "<",   "<=",  ">",     ">=",    "&&", "||"};
    const bool infix = op >= Op::ADD && op <= Op::LOGICAL_OR;
    return infix ? SYMBOLS[static_cast<size_t>(op) - static_cast<size_t>(Op::ADD)] : nullptr;
}

bool
IsCondition(Op op)
{
    return op == Op::IS_VALID || (op >= Op::EQUAL && op <= Op::LOGICAL_NOT);
}

bool
NeedsPriority(const Table& table)
{
    return std::any_of(table.keys.begin(), table.keys.end(), [](const Key& key) {
        return key.kind != MatchKind::EXACT && key.kind != MatchKind::LPM;
    });
}

bool
SameExpr(const Expr& a, const Expr& b)
{
    return a.op == b.op && SameType(a.type, b.type) && a.id == b.id && a.index == b.index &&
           a.value == b.value &&
           std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), SameExpr);
}

bool
SameType(const Type& a, const Type& b)
{
    return a.width == b.width && a.isSigned == b.isSigned && a.lanes == b.lanes;
}

void
ForEachExpr(const Expr& expr, const std::function<void(const Expr&)>& visit)
{
    visit(expr);
    for (const Expr& arg : expr.args)
    {
        ForEachExpr(arg, visit);
    }
}

size_t
CountNodes(const Expr& expr)
{
    size_t nodes = 0;
    ForEachExpr(expr, [&nodes](const Expr& /* node */) { ++nodes; });
    return nodes;
}

void
ForEachStatement(const Block& block, const std::function<void(const Statement&)>& visit)
{
    for (const Statement& statement : block)
    {
        visit(statement);
        ForEachStatement(statement.body, visit);
        for (const Case& branch : statement.cases)
        {
            ForEachStatement(branch.body, visit);
        }
        ForEachStatement(statement.otherwise, visit);
    }
}

std::string
ToString(const SourceLocation& source)
{
    return source.file.empty() ? "" : Concat(source.file, ":", source.line);
}

std::string
ToString(const Type& type)
{
    return Concat(type.isSigned ? "int<" : "bit<",
                  type.width,
                  ">",
                  type.lanes == 1 ? "" : Concat("[", type.lanes, "]"));
}

std::string
ToString(const Program& program, const Expr& expr)
{
    std::vector<std::string> args;
    for (const Expr& arg : expr.args)
    {
        const std::string text = ToString(program, arg);
        args.push_back(SymbolOf(arg.op) ? "(" + text + ")" : text);
    }
    if (SymbolOf(expr.op))
    {
        return Join(args, Concat(" ", SymbolOf(expr.op), " "));
    }
    switch (expr.op)
    {
    case Op::CONSTANT:
        return expr.value.ToString();
    case Op::FIELD:
        return FieldText(program, expr);
    case Op::PARAMETER:
    case Op::CELL:
    case Op::OUTPUT:
        return Concat(ToString(expr.op), "#", expr.id);
    case Op::REGISTER_PARAM:
        return program.registerParams[expr.id].name + ".read()";
    case Op::ENTRY:
        return "the entry of " + program.tables[expr.id].name;
    case Op::MATH:
        return Concat(program.mathUnits[expr.id].name, ".execute(", args[0], ")");
    case Op::IS_VALID:
        return program.headers[expr.id].name + ".isValid()";
    case Op::BIT_NOT:
        return "~" + args[0];
    case Op::LOGICAL_NOT:
        return "!" + args[0];
    case Op::CAST:
        return Concat("(", ToString(expr.type), ")", args[0]);
    case Op::SLICE:
        return Concat(args[0], "[", expr.index + expr.type.width - 1, ":", expr.index, "]");
    case Op::HASH:
        return Concat(expr.id == static_cast<Id>(HashAlgorithm::UNIT)
                          ? program.hashes[expr.index].name + ".get"
                          : ToString(static_cast<HashAlgorithm>(expr.id)),
                      "(",
                      Join(args, ", "),
                      ")");
    default:
        return Concat(ToString(expr.op), "(", Join(args, ", "), ")");
    }
}

const char*
ToString(Op op)
{
    return NameOf(op, {"constant",       "field",          "parameter",
                       "cell",           "output",         "is_valid",
                       "register_param", "entry",          "last_field",
                       "next_index",     "lookahead",      "add",
                       "subtract",       "multiply",       "divide",
                       "modulo",         "saturating_add", "saturating_subtract",
                       "minimum",        "maximum",        "bit_and",
                       "bit_or",         "bit_xor",        "bit_not",
                       "shift_left",     "shift_right",    "equal",
                       "not_equal",      "less",           "less_equal",
                       "greater",        "greater_equal",  "logical_and",
                       "logical_or",     "logical_not",    "select",
                       "cast",           "slice",          "concat",
                       "hash",           "random",         "math"});
}

const char*
ToString(StatementKind kind)
{
    return NameOf(kind, {"assign",     "if",        "apply",     "switch",        "call",
                         "exit",       "drop",      "set_valid", "set_invalid",   "copy_header",
                         "push_front", "pop_front", "execute",   "register_read", "register_write",
                         "count",      "meter",     "clone",     "resubmit",      "recirculate",
                         "truncate",   "extern",    "extract",   "extract_next",  "advance",
                         "verify"});
}

const char*
ToString(MatchKind kind)
{
    return NameOf(kind, {"exact", "lpm", "ternary", "range", "optional"});
}

const char*
ToString(HashAlgorithm algorithm)
{
    return NameOf(algorithm,
                  {"identity", "crc16", "crc32", "csum16", "xor16", "crc_ccitt", "unit"});
}

const char*
ToString(HashKind kind)
{
    return NameOf(kind, {"crc", "identity", "xor", "random"});
}

const char*
ToString(Architecture architecture)
{
    return NameOf(architecture, {"v1model", "tna", "t2na"});
}

} // namespace ns3::innet::pisa
