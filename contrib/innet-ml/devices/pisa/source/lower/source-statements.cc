// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-blocks.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

bool
Applies(const Phrase& phrase)
{
    return (phrase.form == Phrase::MEMBER && phrase.text == "apply") ||
           std::any_of(phrase.parts.begin(), phrase.parts.end(), Applies);
}

bool
HasApply(const Node& node)
{
    return Applies(node.value) || std::any_of(node.body.begin(), node.body.end(), HasApply);
}

} // namespace

/// Lowers the statements of a block, which has names of its own.
void
Lowerer::LowerStatements(const std::vector<Node>& nodes)
{
    const Nested nested(*this, m_context.at);
    --m_context.depth;
    m_context.scope = NewScope(m_context.scope);
    for (const Node& node : nodes)
    {
        LowerStatement(node);
    }
}

void
Lowerer::LowerStatement(const Node& node)
{
    const Nested nested(*this, node.at);
    m_context.at = node.at;
    m_context.isOperand = false;
    switch (node.kind)
    {
    case Node::BLOCK:
        return LowerBlock(node);
    case Node::ASSIGN:
        return LowerAssignment(node);
    case Node::CALL:
        if (Evaluate(node.value).role == Item::OBJECT)
        {
            Fail(node.at, "a constructor is not a statement");
        }
        return;
    case Node::IF:
        return LowerIf(node, node.value);
    case Node::SWITCH:
        return LowerSwitch(node);
    case Node::FOR:
        return LowerLoop(node);
    case Node::FOR_IN:
        return LowerLoopOver(node);
    default:
        return node.kind >= Node::RETURN ? LowerJump(node) : Declare(node);
    }
}

/// Tells the allocator of a block's `@stage` and `@in_hash`, as pisa-blocks.h describes.
void
Lowerer::LowerBlock(const Node& node)
{
    Block& out = *m_context.out;
    const size_t first = out.size();
    LowerStatements(node.body);
    if (node.FindNote("in_hash") == nullptr && node.FindNote("stage") == nullptr)
    {
        return;
    }
    const Annotations notes = ReadAnnotations(node);
    const Id stage = FindByName(notes, "stage");
    const uint32_t block =
        AddBlockNote(m_program,
                     stage == NONE || notes[stage].args.empty() ? "" : notes[stage].args[0],
                     FindByName(notes, "in_hash") != NONE);
    for (size_t i = first; i < out.size(); ++i)
    {
        Spend(PutInBlock(m_program, out[i], block));
    }
}

Block
Lowerer::LowerBranch(const Node& node)
{
    Block block;
    const Nested nested(*this, node.at, &block);
    --m_context.depth;
    m_context.isBranch = true;
    node.kind == Node::ROW ? LowerStatements(node.body) : LowerStatement(node);
    return block;
}

void
Lowerer::RequireWritable(const Item& item, const Phrase& phrase)
{
    if (m_context.inLoop && phrase.form == Phrase::NAME && item.role == Item::VALUE &&
        !item.isWritable && !item.isStored)
    {
        Refuse(phrase.at,
               Concat("changing ", Quote(phrase.text), " inside a loop that is unrolled"));
    }
    if (item.role != Item::VALUE || !item.isWritable)
    {
        Fail(phrase.at,
             Concat(Quote(Describe(phrase)),
                    " cannot be written",
                    item.isStored ? ": it is read-only here" : ""));
    }
}

void
Lowerer::LowerAssignment(const Node& node)
{
    const Item target = Evaluate(node.target);
    RequireWritable(target, node.target);
    if (node.name.empty())
    {
        m_assigned = &node.value;
        Store(target, Convert(EvaluateValue(node.value), target.type, node.value.at));
        if (const auto bits = std::exchange(m_advance, std::nullopt))
        {
            Emit(StatementKind::ADVANCE, 0, {Constant(*bits, 32)});
        }
        return;
    }
    Block effects;
    Item operand;
    {
        const Nested nested(*this, node.at, &effects);
        operand = EvaluateValue(node.value);
    }
    const Item old = FootprintOf(target).IsChangedBy(effects) ? Snapshot(target) : Read(target);
    Append(std::move(effects));
    Store(target, Convert(Operate(node.name, old, operand, node.at), target.type, node.at));
}

void
Lowerer::LowerIf(const Node& node, const Phrase& phrase)
{
    if (phrase.form == Phrase::BINARY && phrase.text == "&&" && node.body.size() == 1 &&
        Applies(phrase.parts[1]))
    {
        // Nested, the two tests need no variable between them.
        m_context.isOperand = true;
        Statement& outer = Emit(StatementKind::IF, 0, {EvaluateCondition(phrase.parts[0])});
        const Nested nested(*this, node.at, &outer.body);
        return LowerIf(node, phrase.parts[1]);
    }
    const Expr condition = EvaluateCondition(phrase);
    if (condition.op == Op::CONSTANT)
    {
        for (size_t i = 0; i < node.body.size(); ++i)
        {
            const Node& branch = node.body[i];
            if ((condition.value != 0) == (i == 0))
            {
                LowerStatement(branch);
            }
            else if (!m_context.isSpecialized)
            {
                CheckLater(&branch, [this, &branch] { LowerStatement(branch); });
            }
        }
        return;
    }
    if (m_context.place == IN_PARSER && HasApply(node))
    {
        return BranchByStates(node, condition);
    }
    Block& out = *m_context.out;
    const Expr& tested = condition.op == Op::LOGICAL_NOT ? condition.args[0] : condition;
    const bool isHit = tested.op == Op::FIELD && tested.id == m_hitFlag && !out.empty() &&
                       out.back().kind == StatementKind::APPLY && out.back().body.size() == 1 &&
                       out.back().body[0].targets.size() == 1 &&
                       SameExpr(out.back().body[0].targets[0], tested);
    Block body = LowerBranch(node.body[0]);
    Block otherwise = node.body.size() > 1 ? LowerBranch(node.body[1]) : Block();
    if (isHit && (out.back().body[0].args[0].value == 0) == (&tested == &condition))
    {
        std::swap(body, otherwise);
    }
    Statement& statement = isHit ? out.back() : Emit(StatementKind::IF, 0, {condition});
    statement.body = std::move(body);
    statement.otherwise = std::move(otherwise);
}

void
Lowerer::LowerSwitch(const Node& node)
{
    for (const Node& row : node.members)
    {
        if (row.target.form == Phrase::DONT_CARE && &row != &node.members.back())
        {
            Fail(row.at, "'default' must be the last label");
        }
    }
    Item value = EvaluateValue(node.value);
    if (value.type->kind == P4Type::ACTION_RUN)
    {
        return SwitchOnAction(node, *value.object);
    }
    if (!value.type->IsScalar() || value.type->kind == P4Type::BOOL ||
        value.type->kind == P4Type::VARBIT || m_context.place == IN_PARSER)
    {
        Fail(node.value.at, Concat("there can be no switch on this ", Spell(value.type)));
    }
    value = IsPlain(value.expr) ? value : Snapshot(value);
    const Nested nested(*this, node.at);
    std::set<Value> seen;
    std::vector<Expr> tests;
    for (const Node& row : node.members)
    {
        if (row.target.form == Phrase::DONT_CARE)
        {
            return Append(LowerBranch(row));
        }
        const KeySet label = EvaluateKeySet(row.target, value.type);
        if (!seen.insert(label.first.value).second)
        {
            Fail(row.at, "the switch has this label already");
        }
        tests.push_back(Operate("==", value, MakeScalar(value.type, label.first), row.at).expr);
        if (row.hasBody)
        {
            Block body = LowerBranch(row);
            Statement& test =
                Emit(StatementKind::IF, 0, {CombineAll(Op::LOGICAL_OR, std::exchange(tests, {}))});
            test.body = std::move(body);
            m_context.out = &test.otherwise;
            ++m_context.depth;
        }
    }
}

void
Lowerer::SwitchOnAction(const Node& node, const Object& table)
{
    if (m_context.out->empty() || m_context.out->back().kind != StatementKind::APPLY)
    {
        Refuse(node.value.at, "this use of action_run");
    }
    Statement& statement = m_context.out->back();
    statement.kind = StatementKind::SWITCH;
    std::set<Id> seen;
    std::vector<Id> labels;
    for (const Node& row : node.members)
    {
        if (row.target.form == Phrase::DONT_CARE)
        {
            statement.otherwise = LowerBranch(row);
            return;
        }
        labels.push_back(m_program.tables[table.id].actions[FindAction(table, row.target)]);
        if (!seen.insert(labels.back()).second)
        {
            Fail(row.at, "the switch has this label already");
        }
        if (row.hasBody)
        {
            statement.cases.push_back({std::exchange(labels, {}), LowerBranch(row)});
        }
    }
}

void
Lowerer::LowerJump(const Node& node)
{
    const Node* routine = m_context.routine;
    const bool inFunction = routine != nullptr && routine->kind == Node::FUNCTION;
    const bool inState = routine == nullptr && m_context.place == IN_PARSER;
    if (node.kind > Node::EXIT ? !m_context.inLoop
                               : inState || (node.kind == Node::EXIT && inFunction))
    {
        Fail(node.at, "this statement has no meaning here");
    }
    const Item* result = inFunction ? m_context.result : nullptr;
    const bool hasValue = node.value.form != Phrase::NOTHING;
    if (node.kind == Node::RETURN &&
        (result != nullptr ? hasValue == (result->type->kind == P4Type::VOID)
                           : hasValue && !inFunction))
    {
        Fail(node.at, hasValue ? "no value can be returned here" : "a value must be returned here");
    }
    if (hasValue && result != nullptr)
    {
        Store(*result, Convert(EvaluateValue(node.value), result->type, node.value.at));
    }
    Emit(StatementKind::EXIT,
         node.kind == Node::RETURN     ? JUMP_RETURN
         : node.kind == Node::BREAK    ? JUMP_BREAK
         : node.kind == Node::CONTINUE ? JUMP_CONTINUE
                                       : JUMP_EXIT);
}

} // namespace ns3::innet::pisa::source
