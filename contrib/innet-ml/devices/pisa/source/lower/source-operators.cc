// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

namespace ns3::innet::pisa::source
{

Item
Lowerer::EvaluateUnary(const Phrase& phrase)
{
    if (phrase.text == "!")
    {
        return MakeScalar(Basic(P4Type::BOOL),
                          Invert(Op::LOGICAL_NOT, EvaluateCondition(phrase.parts[0])));
    }
    Item item = Underlying(EvaluateValue(phrase.parts[0]));
    if (item.type->kind != P4Type::BITS &&
        (item.type->kind != P4Type::INTEGER || phrase.text == "~"))
    {
        Fail(phrase.at, Concat(Quote(phrase.text), " cannot be applied to ", Spell(item.type)));
    }
    return phrase.text == "~" ? MakeScalar(item.type, Invert(Op::BIT_NOT, std::move(item.expr)))
                              : Operate(phrase.text, MakeInteger(0), std::move(item), phrase.at);
}

Item
Lowerer::EvaluateBinary(const Phrase& phrase)
{
    if (phrase.text == "&&" || phrase.text == "||")
    {
        return EvaluateLogical(phrase);
    }
    const std::vector<Item> items = EvaluateAll({&phrase.parts[0], &phrase.parts[1]});
    Spend(phrase.depth / 4);
    return Operate(phrase.text,
                   RequireValue(items[0], phrase.parts[0].at),
                   RequireValue(items[1], phrase.parts[1].at),
                   phrase.at);
}

Item
Lowerer::EvaluateLogical(const Phrase& phrase)
{
    const bool isAnd = phrase.text == "&&";
    const Nested operands(*this, phrase.at);
    --m_context.depth;
    m_context.isOperand = true;
    Expr left = EvaluateCondition(phrase.parts[0]);
    Block effects;
    Expr right;
    {
        const Nested nested(*this, phrase.at, &effects);
        m_context.isBranch = true;
        right = EvaluateCondition(phrase.parts[1]);
    }
    if (effects.empty() || left.op == Op::CONSTANT)
    {
        Append((left.value != 0) == isAnd ? std::move(effects) : Block());
        return MakeScalar(
            Basic(P4Type::BOOL),
            Combine(isAnd ? Op::LOGICAL_AND : Op::LOGICAL_OR, std::move(left), std::move(right)));
    }
    const Expr result = AllocateLocal(Basic(P4Type::BOOL)).expr;
    Statement& test = Emit(StatementKind::IF, 0, {left});
    const Nested nested(*this, phrase.at, isAnd ? &test.body : &test.otherwise);
    Append(std::move(effects));
    EmitAssign(result, right);
    m_context.out = isAnd ? &test.otherwise : &test.body;
    EmitAssign(result, Constant(isAnd ? 0 : 1, 1));
    return MakeScalar(Basic(P4Type::BOOL), result);
}

Item
Lowerer::EvaluateConditional(const Phrase& phrase)
{
    const Expr condition = EvaluateCondition(phrase.parts[0]);
    std::vector<Block> effects(2);
    std::vector<Item> values;
    for (size_t i = 0; i < 2; ++i)
    {
        const Nested nested(*this, phrase.at, &effects[i]);
        m_context.isBranch = true;
        values.push_back(EvaluateValue(phrase.parts[i + 1]));
    }
    Balance(values[0], values[1], phrase.at);
    TypeRef type = values[0].type;
    if (condition.op == Op::CONSTANT)
    {
        const size_t taken = condition.value == 0 ? 1 : 0;
        Append(std::move(effects[taken]));
        values[taken].isWritable = false;
        return values[taken];
    }
    if (!type->IsScalar() && !type->IsComposite())
    {
        Fail(phrase.at, Concat("a ", Spell(type), " cannot be chosen at run time"));
    }
    if (type->kind == P4Type::INTEGER)
    {
        type = Bits(Signed(std::max(values[0].expr.type.width, values[1].expr.type.width)));
        values[0].expr = Resize(values[0].expr, type->bits);
        values[1].expr = Resize(values[1].expr, type->bits);
    }
    if (effects[0].empty() && effects[1].empty() && type->kind != P4Type::VARBIT &&
        !(type->IsComposite() && values[0].isStored && values[1].isStored))
    {
        return Mix(condition, values[0], values[1]);
    }
    Item result = AllocateLocal(type);
    Statement& test = Emit(StatementKind::IF, 0, {condition});
    for (size_t i = 0; i < 2; ++i)
    {
        const Nested nested(*this, phrase.at, i == 0 ? &test.body : &test.otherwise);
        Append(std::move(effects[i]));
        Copy(result, values[i]);
    }
    result.type = values[0].type;
    result.isWritable = false;
    result.isStored = type->IsComposite();
    return result;
}

Item
Lowerer::Operate(const std::string& symbol, Item a, Item b, Position at)
{
    static const std::map<std::string, Op> operations = {{"+", Op::ADD},
                                                         {"-", Op::SUBTRACT},
                                                         {"*", Op::MULTIPLY},
                                                         {"/", Op::DIVIDE},
                                                         {"%", Op::MODULO},
                                                         {"|+|", Op::SATURATING_ADD},
                                                         {"|-|", Op::SATURATING_SUBTRACT},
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
                                                         {"++", Op::CONCAT}};
    const auto found = operations.find(symbol);
    if (found == operations.end())
    {
        Fail(at, Quote(symbol) + " has a meaning only in a case or an entry");
    }
    const Op op = found->second;
    const uint64_t words = WordsOf(std::max(a.expr.type.width, b.expr.type.width));
    Spend(words * words / 16);
    if (op == Op::CONCAT && a.type->kind == P4Type::STRING && b.type->kind == P4Type::STRING)
    {
        a.text += b.text;
        return a;
    }
    if (op == Op::EQUAL || op == Op::NOT_EQUAL)
    {
        Balance(a, b, at);
        Expr same = Equals(a, b, at);
        const bool isPlain = op == Op::NOT_EQUAL && same.op == Op::EQUAL;
        same.op = isPlain ? op : same.op;
        return MakeScalar(Basic(P4Type::BOOL),
                          op == Op::EQUAL || isPlain ? std::move(same)
                                                     : Invert(Op::LOGICAL_NOT, std::move(same)));
    }
    a = Underlying(std::move(a));
    b = Underlying(std::move(b));
    for (const Item* item : {&a, &b})
    {
        if (item->type->kind != P4Type::BITS &&
            (item->type->kind != P4Type::INTEGER || op == Op::CONCAT))
        {
            Fail(at, Concat(Quote(symbol), " cannot be applied to ", Spell(item->type)));
        }
    }
    if (op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT)
    {
        return Shift(op, a, b, at);
    }
    if (op == Op::CONCAT)
    {
        const Type type(a.type->bits.width + b.type->bits.width, a.type->bits.isSigned);
        if (type.width > MAX_WIDTH)
        {
            Fail(at, Concat("the result has more than ", MAX_WIDTH, " bits"));
        }
        return MakeScalar(Bits(type),
                          Resize(Combine(op, std::move(a.expr), std::move(b.expr)), type));
    }
    const bool divides = op == Op::DIVIDE || op == Op::MODULO;
    const bool hasNegative = IsNegative(a.expr) || IsNegative(b.expr);
    Balance(a, b, at);
    if (divides && (hasNegative || a.type->bits.isSigned || ToCount(b.expr) == uint64_t{0}))
    {
        Fail(at, "P4 divides neither by zero, nor signed or negative numbers");
    }
    if (a.type->kind == P4Type::INTEGER)
    {
        return OperateOnIntegers(op, a, b, at);
    }
    Expr result = Combine(op, std::move(a.expr), std::move(b.expr));
    if (divides && result.op == op && result.type.width > 64)
    {
        Refuse(at, "division of more than 64 bits");
    }
    return MakeScalar(IsComparison(op) ? Basic(P4Type::BOOL) : a.type, std::move(result));
}

Item
Lowerer::OperateOnIntegers(Op op, const Item& a, const Item& b, Position at)
{
    if (!a.IsConstant() || !b.IsConstant() || op == Op::SATURATING_ADD ||
        op == Op::SATURATING_SUBTRACT)
    {
        Fail(at, "this needs an operand with a width, such as 8w1");
    }
    const auto result = FoldIntegers(op, a.expr, b.expr);
    if (!result)
    {
        Fail(at, Concat("the result has more than ", MAX_WIDTH, " bits"));
    }
    return MakeScalar(Basic(IsComparison(op) ? P4Type::BOOL : P4Type::INTEGER), *result);
}

Item
Lowerer::Shift(Op op, const Item& a, const Item& b, Position at)
{
    if (IsNegative(b.expr) ||
        (b.type->kind != P4Type::INTEGER &&
         (b.type->kind != P4Type::BITS || (b.type->bits.isSigned && !b.IsConstant()))))
    {
        Fail(at, "a shift's amount must be unsigned, or a constant that is not negative");
    }
    if (a.type->kind == P4Type::INTEGER)
    {
        return OperateOnIntegers(op, a, b, at);
    }
    Expr amount = Resize(b.expr, b.expr.type.width);
    const uint32_t width = a.type->bits.width;
    if (amount.op == Op::CONSTANT)
    {
        amount = Constant(std::min<uint64_t>(ToCount(amount).value_or(width), width),
                          width < 256 ? 8 : 16);
    }
    else if (amount.type.width > 64)
    {
        amount = Resize(Combine(Op::MINIMUM, amount, Constant(width, amount.type)), 16);
    }
    return MakeScalar(a.type, Combine(op, a.expr, std::move(amount)));
}

/// @return whether two values of one type are equal
Expr
Lowerer::Equals(const Item& a, const Item& b, Position at)
{
    Spend(4);
    const P4Type::Kind kind = a.type->kind;
    if (kind == P4Type::INTEGER)
    {
        return OperateOnIntegers(Op::EQUAL, a, b, at).expr;
    }
    if (kind == P4Type::STRING || kind == P4Type::MATCH_KIND)
    {
        return Constant(a.text == b.text ? 1 : 0, 1);
    }
    if (a.type->IsScalar())
    {
        return Combine(Op::EQUAL, a.expr, b.expr);
    }
    if (!a.type->IsComposite())
    {
        Fail(at, Concat("a ", Spell(a.type), " cannot be compared"));
    }
    std::vector<Expr> terms = {Constant(1, 1)};
    for (size_t i = 0; i < a.Count(); ++i)
    {
        terms.push_back(Equals((*a.parts)[i], (*b.parts)[i], at));
    }
    Expr same = CombineAll(Op::LOGICAL_AND, std::move(terms));
    if (kind != P4Type::HEADER)
    {
        return same;
    }
    return Combine(Op::LOGICAL_AND,
                   Combine(Op::EQUAL, a.expr, b.expr),
                   Combine(Op::LOGICAL_OR, Invert(Op::LOGICAL_NOT, a.expr), std::move(same)));
}

} // namespace ns3::innet::pisa::source
