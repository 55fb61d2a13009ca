// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-validator.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t MAX_DEPTH = 1000; ///< of statements and expressions together

/// @return whether a value of type @p from can stand where @p to is wanted
bool
Conforms(const Type& from, const Type& to)
{
    return from.width == to.width && from.isSigned == to.isSigned &&
           (from.lanes == 1 || from.lanes == to.lanes);
}

size_t
Arity(const Expr& expr)
{
    switch (expr.op)
    {
    case Op::BIT_NOT:
    case Op::LOGICAL_NOT:
    case Op::CAST:
    case Op::SLICE:
    case Op::MATH:
        return 1;
    case Op::SELECT:
        return 3;
    case Op::HASH:
        return expr.args.size();
    default:
        return expr.op < Op::ADD ? 0 : 2;
    }
}

} // namespace

void
Validator::CheckBlock(const Block& block)
{
    Require(++m_depth <= MAX_DEPTH, "it is nested more than 1000 deep");
    for (const Statement& statement : block)
    {
        const SourceLocation outer = m_source;
        m_source = statement.source.file.empty() ? outer : statement.source;
        for (const Expr& target : statement.targets)
        {
            CheckTarget(target);
        }
        for (const Expr& arg : statement.args)
        {
            CheckExpr(arg);
        }
        CheckStatement(statement);
        m_source = outer;
    }
    --m_depth;
}

void
Validator::CheckStatement(const Statement& s)
{
    using Kind = StatementKind;
    if (m_isTofino &&
        (s.kind == Kind::DROP || s.kind == Kind::RECIRCULATE || s.kind == Kind::TRUNCATE))
    {
        Fail(Concat("TNA has no '", ToString(s.kind), "'"));
    }
    if (m_isTofino && (s.kind == Kind::CLONE || s.kind == Kind::RESUBMIT))
    {
        return CheckTofinoCopy(s);
    }
    switch (s.kind)
    {
    case Kind::ASSIGN:
        CheckShape(s, PARSER | CONTROL | ACTION | REGISTER_ACTION | DEPARSER, 1, 1);
        CheckAssignable(s.targets[0], s.args[0].type);
        Require(m_conditionLanes == 1 || m_conditionLanes == s.targets[0].type.lanes,
                "under a lane-wide condition, a target needs the same lanes");
        return;
    case Kind::IF:
    case Kind::APPLY:
    case Kind::SWITCH:
        return CheckBranches(s);
    case Kind::CALL:
    case Kind::EXTERN:
        return CheckCall(s);
    case Kind::EXIT:
    case Kind::DROP:
        return CheckShape(s, CONTROL | ACTION | (s.kind == Kind::DROP ? PARSER : 0), 0, 0);
    case Kind::EXECUTE:
    case Kind::REGISTER_READ:
    case Kind::REGISTER_WRITE:
    case Kind::COUNT:
    case Kind::METER:
        return CheckStateful(s);
    case Kind::CLONE:
    case Kind::RESUBMIT:
    case Kind::RECIRCULATE:
        CheckShape(s, CONTROL | ACTION, 0, s.args.size());
        if (s.kind == Kind::CLONE)
        {
            CheckScalar(Get(s.args, 0, "session"), 64);
        }
        for (size_t i = s.kind == Kind::CLONE ? 1 : 0; i < s.args.size(); ++i)
        {
            Require(s.args[i].op == Op::FIELD, "only whole fields can be kept");
        }
        return;
    case Kind::TRUNCATE:
    case Kind::ADVANCE:
        CheckShape(s, s.kind == Kind::ADVANCE ? PARSER : CONTROL | ACTION, 0, 1);
        return CheckScalar(s.args[0], 64);
    case Kind::VERIFY:
        CheckShape(s, PARSER, 0, 2);
        CheckScalar(s.args[0], 1);
        return CheckScalar(s.args[1], 32);
    default:
        return CheckHeaderStatement(s);
    }
}

void
Validator::CheckBranches(const Statement& s)
{
    const uint32_t outerLanes = m_conditionLanes;
    if (s.kind == StatementKind::IF)
    {
        CheckShape(s, PARSER | CONTROL | ACTION | REGISTER_ACTION | DEPARSER, 0, 1);
        const Type& type = s.args[0].type;
        Require(type.width == 1, "a condition must have 1 bit; compare the value with something");
        Require(type.lanes == 1 || m_place == REGISTER_ACTION,
                "only a register action can branch on lanes; use Select");
        Require(type.lanes == 1 || outerLanes == 1 || type.lanes == outerLanes,
                "nested conditions have different lanes");
        m_conditionLanes = std::max(outerLanes, type.lanes);
    }
    else
    {
        CheckShape(s, CONTROL, 0, 0);
        const auto& actions = Get(m_program.tables, s.id, "table").actions;
        for (const Case& branch : s.cases)
        {
            for (const Id action : branch.actions)
            {
                Require(std::count(actions.begin(), actions.end(), action) == 1,
                        "a case names an action that its table does not have");
            }
            CheckBlock(branch.body);
        }
    }
    CheckBlock(s.body);
    CheckBlock(s.otherwise);
    m_conditionLanes = outerLanes;
}

void
Validator::CheckStateful(const Statement& s)
{
    const uint8_t places = PARSER | CONTROL | ACTION;
    // TNA's counters and meters have optional arguments.
    const auto upTo = [&](size_t most) {
        return std::clamp<size_t>(s.args.size(), 1, m_isTofino ? most : 1);
    };
    Id table = NONE;
    if (s.kind == StatementKind::EXECUTE)
    {
        const auto& outputs = Get(m_program.registerActions, s.id, "register action").outputs;
        table = m_program.registers[m_program.registerActions[s.id].reg].table;
        Require(s.targets.size() <= outputs.size(), "the register action has too few outputs");
        CheckShape(s, places, s.targets.size(), 1);
        for (size_t i = 0; i < s.targets.size(); ++i)
        {
            CheckAssignable(s.targets[i], outputs[i]);
        }
    }
    else if (s.kind == StatementKind::COUNT)
    {
        CheckShape(s, places, 0, upTo(2));
        table = Get(m_program.counters, s.id, "counter").table;
        Require(table == NONE || m_isTofino, "the counter is direct");
        CheckScalar(s.args.back(), 64);
    }
    else if (s.kind == StatementKind::METER)
    {
        CheckShape(s, places, 1, upTo(3));
        table = Get(m_program.meters, s.id, "meter").table;
        Require(table == NONE || m_isTofino, "the meter is direct");
        for (const Expr& arg : s.args)
        {
            CheckScalar(arg, 64);
        }
        CheckScalar(s.targets[0], 64);
    }
    else
    {
        const bool read = s.kind == StatementKind::REGISTER_READ;
        CheckShape(s, places, read ? 1 : 0, read ? 1 : 2);
        const Register& reg = Get(m_program.registers, s.id, "register");
        table = reg.table;
        Require(!reg.paired, "a paired register needs a register action");
        Require(read || Conforms(s.args[1].type, reg.type), "the value is not of the cell's type");
        if (read)
        {
            CheckAssignable(s.targets[0], reg.type);
        }
    }
    CheckIndex(s.args[0], table);
}

void
Validator::CheckHeaderStatement(const Statement& s)
{
    using Kind = StatementKind;
    Id header = s.id;
    if (s.kind == Kind::PUSH_FRONT || s.kind == Kind::POP_FRONT || s.kind == Kind::EXTRACT_NEXT)
    {
        const HeaderStack& stack = Get(m_program.stacks, s.id, "stack");
        if (s.kind != Kind::EXTRACT_NEXT)
        {
            return CheckShape(s, PARSER | CONTROL | ACTION, 0, 0);
        }
        header = stack.elements[0];
        header = stack.ofUnions ? Get(m_program.unions[header].members, s.index, "member") : header;
    }
    const Header& declared = Get(m_program.headers, header, "header");
    Require(!declared.isMetadata, "metadata is not a header");
    if (s.kind == Kind::EXTRACT || s.kind == Kind::EXTRACT_NEXT)
    {
        const bool varbit = std::any_of(declared.fields.begin(), declared.fields.end(), [&](Id id) {
            return m_program.fields[id].isVarbit;
        });
        CheckShape(s, PARSER, 0, varbit ? 1 : 0);
        if (varbit)
        {
            CheckScalar(s.args[0], 64);
        }
        return;
    }
    CheckShape(s, PARSER | CONTROL | ACTION | DEPARSER, 0, 0);
    if (s.kind == Kind::COPY_HEADER)
    {
        CheckSameFields(s.id, s.index);
    }
}

void
Validator::CheckCall(const Statement& s)
{
    const bool isAction = s.kind == StatementKind::CALL;
    const auto& inputs = isAction ? Get(m_program.actions, s.id, "action").parameters
                                  : Get(m_program.externs, s.id, "extern").inputs;
    const bool inDeparser = !isAction && m_isTofino && m_program.externs[s.id].isDigest;
    CheckShape(s,
               isAction     ? CONTROL
               : inDeparser ? DEPARSER
                            : PARSER | CONTROL | ACTION,
               isAction ? 0 : m_program.externs[s.id].outputs.size(),
               inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
    {
        Require(SameType(s.args[i].type, inputs[i].type), "an argument has the wrong type");
    }
    for (size_t i = 0; i < s.targets.size(); ++i)
    {
        CheckAssignable(s.targets[i], m_program.externs[s.id].outputs[i].type);
    }
}

void
Validator::CheckShape(const Statement& s, uint8_t places, size_t targets, size_t args)
{
    if ((places & m_place) == 0)
    {
        Fail(Concat("'", ToString(s.kind), "' cannot be used here"));
    }
    if (s.targets.size() != targets || s.args.size() != args)
    {
        Fail(Concat("'",
                    ToString(s.kind),
                    "' needs ",
                    args,
                    " argument(s) and ",
                    targets,
                    " target(s), not ",
                    s.args.size(),
                    " and ",
                    s.targets.size()));
    }
    const bool isSwitch = s.kind == StatementKind::SWITCH;
    const bool twoWay = s.kind == StatementKind::IF || s.kind == StatementKind::APPLY;
    Require((twoWay || s.body.empty()) && (isSwitch || s.cases.empty()) &&
                (twoWay || isSwitch || s.otherwise.empty()),
            "a statement has branches that its kind cannot have");
}

void
Validator::CheckTarget(const Expr& target)
{
    if (m_place == REGISTER_ACTION && target.op == Op::OUTPUT)
    {
        return Require(SameType(target.type, Get(m_registerAction->outputs, target.id, "output")),
                       "an output is given values of different types");
    }
    CheckExpr(target);
    if (m_place == REGISTER_ACTION)
    {
        return Require(target.op == Op::CELL,
                       "a register action can write only its cell and its outputs");
    }
    const bool slice = target.op == Op::SLICE && target.type.lanes == 1;
    if ((slice ? target.args[0].op : target.op) != Op::FIELD)
    {
        Fail("cannot assign to " + ToString(m_program, target));
    }
}

void
Validator::CheckAssignable(const Expr& target, const Type& type)
{
    if (!Conforms(type, target.type))
    {
        Fail(Concat(ToString(m_program, target),
                    " is ",
                    ToString(target.type),
                    " and cannot take a ",
                    ToString(type)));
    }
}

void
Validator::CheckScalar(const Expr& expr, uint32_t maxWidth)
{
    CheckExpr(expr);
    if (expr.type.lanes != 1 || expr.type.width > maxWidth)
    {
        Fail(Concat(ToString(m_program, expr),
                    " must be a scalar of at most ",
                    maxWidth,
                    " bit(s), not ",
                    ToString(expr.type)));
    }
}

void
Validator::CheckExpr(const Expr& expr)
{
    Require(++m_depth <= MAX_DEPTH, "it is nested more than 1000 deep");
    CheckType(expr.type);
    Require(expr.args.size() == Arity(expr), "an operation has the wrong number of operands");
    uint32_t lanes = 1;
    for (const Expr& arg : expr.args)
    {
        CheckExpr(arg);
        Require(arg.type.lanes == 1 || arg.type.lanes == expr.type.lanes, "lanes do not agree");
        Require(expr.type.lanes == 1 || arg.type.width <= 32, "lanes take at most 32 bits");
        lanes = std::max(lanes, arg.type.lanes);
    }
    if (expr.op < Op::ADD)
    {
        Require(SameType(expr.type, LeafType(expr)), "an operand is not of its declared type");
    }
    else
    {
        Require(lanes == expr.type.lanes, "lanes do not agree");
        CheckOperation(expr);
    }
    --m_depth;
}

Type
Validator::LeafType(const Expr& expr)
{
    Require(expr.op < Op::LAST_FIELD || m_place == PARSER,
            "only the parser can look ahead, or at the end of a stack");
    switch (expr.op)
    {
    case Op::CONSTANT:
        Require(expr.value.BitLength() <= expr.type.width, "a constant is too wide for its type");
        return {expr.type.width, expr.type.isSigned};
    case Op::FIELD: {
        const Type& type = Get(m_program.fields, expr.id, "field").type;
        Require(uint64_t{expr.index} + expr.type.lanes <= type.lanes, "there is no such lane");
        return {type.width, type.isSigned, expr.type.lanes};
    }
    case Op::PARAMETER:
        Require(m_action != nullptr, "a parameter is used outside its action");
        return Get(m_action->parameters, expr.id, "parameter").type;
    case Op::CELL: {
        Require(m_registerAction != nullptr, "a cell is used outside a register action");
        const Register& reg = m_program.registers[m_registerAction->reg];
        Require(expr.id <= (reg.paired ? 1U : 0U), "the register is not paired");
        return reg.type;
    }
    case Op::IS_VALID:
        Require(!Get(m_program.headers, expr.id, "header").isMetadata, "metadata is always valid");
        return 1;
    case Op::LAST_FIELD: {
        const HeaderStack& stack = Get(m_program.stacks, expr.id, "stack");
        Require(!stack.ofUnions, "a union has no fields");
        const Id field = Get(m_program.headers[stack.elements[0]].fields, expr.index, "field");
        return {m_program.fields[field].type.width, m_program.fields[field].type.isSigned};
    }
    case Op::NEXT_INDEX:
        Get(m_program.stacks, expr.id, "stack");
        return 32;
    case Op::LOOKAHEAD:
        Require(expr.index < (1U << 20), "it looks too far ahead");
        return expr.type.width;
    case Op::REGISTER_PARAM:
        Require(m_registerAction != nullptr, "only a register action can read its parameter");
        return Get(m_program.registerParams, expr.id, "register parameter").type;
    case Op::ENTRY:
        Require(m_isTofino, "only TNA can name the entry that was hit");
        Get(m_program.tables, expr.id, "table");
        return 32;
    default:
        Require(m_isTofino && m_registerAction != nullptr, "an output can be written, not read");
        return Get(m_registerAction->outputs, expr.id, "output");
    }
}

void
Validator::CheckOperation(const Expr& expr)
{
    const Type& type = expr.type;
    const auto arg = [&](size_t i) -> const Type& { return expr.args[i].type; };
    bool good = true;
    switch (expr.op)
    {
    case Op::SHIFT_LEFT:
    case Op::SHIFT_RIGHT:
        good = Conforms(arg(0), type) && !arg(1).isSigned && arg(1).width <= 64;
        break;
    case Op::LOGICAL_NOT:
    case Op::BIT_NOT:
        good = Conforms(arg(0), type) && (expr.op == Op::BIT_NOT || type.width == 1);
        break;
    case Op::SELECT:
        good = arg(0).width == 1 && Conforms(arg(1), type) && Conforms(arg(2), type);
        break;
    case Op::CAST:
        break;
    case Op::SLICE:
        good = !type.isSigned && uint64_t{expr.index} + type.width <= arg(0).width;
        break;
    case Op::CONCAT:
        good = !type.isSigned && type.width == arg(0).width + arg(1).width;
        break;
    case Op::HASH:
        good = type.lanes == 1 &&
               (expr.id == static_cast<Id>(HashAlgorithm::UNIT)
                    ? expr.index < m_program.hashes.size()
                    : type.width <= 64 && expr.id < static_cast<Id>(HashAlgorithm::UNIT));
        break;
    case Op::MATH:
        Require(m_registerAction != nullptr, "only a register action can use a math unit");
        Get(m_program.mathUnits, expr.id, "math unit");
        good = type.lanes == 1 && type.width <= 64 && arg(0).width <= 64;
        break;
    default:
        if (IsComparison(expr.op))
        {
            good = type.width == 1 && !type.isSigned && arg(0).width == arg(1).width &&
                   arg(0).isSigned == arg(1).isSigned;
            break;
        }
        good = Conforms(arg(0), type) && Conforms(arg(1), type) &&
               (!IsCondition(expr.op) || type.width == 1) &&
               (expr.op != Op::RANDOM || (type.lanes == 1 && type.width <= 32)) &&
               ((expr.op != Op::DIVIDE && expr.op != Op::MODULO) ||
                (!type.isSigned && type.width <= 64));
    }
    if (!good)
    {
        Fail(Concat("the operands of '", ToString(expr.op), "' cannot give a ", ToString(type)));
    }
}

} // namespace ns3::innet::pisa
