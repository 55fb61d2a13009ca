// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{

Item
Lowerer::EvaluateCall(const Phrase& phrase)
{
    const Phrase& first = phrase.parts[0];
    const Phrase& callee = first.form == Phrase::SPECIALIZED ? first.parts[0] : first;
    if (callee.form == Phrase::MEMBER)
    {
        return CallMethod(phrase, callee);
    }
    const std::vector<Item> found =
        callee.form == Phrase::NAME ? LookUp(callee) : std::vector<Item>(1);
    if (found[0].role == Item::TYPE)
    {
        return Construct(phrase, Resolve(first), nullptr);
    }
    if (found[0].role != Item::ROUTINE)
    {
        Fail(callee.at, Quote(Describe(callee)) + " cannot be called");
    }
    std::vector<Call> overloads;
    overloads.reserve(found.size());
    for (const Item& routine : found)
    {
        overloads.push_back({routine.node, routine.scope, nullptr, ResolveArguments(first)});
    }
    const Call call = Prepare(phrase, overloads);
    if (call.node->kind == Node::FUNCTION)
    {
        return call.node->hasBody ? Inline(call) : CallExtern(call);
    }
    CallAction(call);
    return MakeScalar(call.result, {});
}

Item
Lowerer::CallMethod(const Phrase& phrase, const Phrase& callee)
{
    Item whole = Evaluate(callee.parts[0]);
    if (whole.role == Item::TYPE && whole.type->kind == P4Type::BLOCK && callee.text == "apply")
    {
        const Phrase construction{Phrase::CALL, 0, callee.parts[0].at, "", {callee.parts[0]}};
        whole = Construct(construction, whole.type, nullptr);
    }
    if (whole.role != Item::OBJECT)
    {
        return CallBuiltIn(whole, phrase, callee);
    }
    Object& object = *whole.object;
    const TypeRef type = object.type;
    if (type->kind == P4Type::TABLE && callee.text == "apply" && phrase.parts.size() == 1)
    {
        return ApplyTable(object, callee.at);
    }
    if (type->kind == P4Type::BLOCK && callee.text == "apply" && type->node->hasBody)
    {
        ApplyBlock(Prepare(phrase, {{type->node, &m_scopes.front(), &object, type->arguments}}));
        return MakeScalar(Basic(P4Type::VOID), {});
    }
    std::vector<Call> overloads;
    std::vector<std::string> names;
    for (size_t i = 0; type->kind == P4Type::EXTERN && i < type->node->members.size(); ++i)
    {
        const Node& method = type->node->members[i];
        Spend(1);
        names.push_back(method.name);
        if (method.name == callee.text && method.type.form != Phrase::NOTHING)
        {
            overloads.push_back({&method, type->scope, &object, ResolveArguments(phrase.parts[0])});
        }
    }
    if (overloads.empty())
    {
        Fail(callee.at,
             Concat(Spell(type),
                    " has no such method as ",
                    Quote(callee.text),
                    Suggest(callee.text, names)));
    }
    return CallExtern(Prepare(phrase, overloads));
}

/// The methods of headers, stacks and types.
Item
Lowerer::CallBuiltIn(const Item& whole, const Phrase& phrase, const Phrase& callee)
{
    const std::string& name = callee.text;
    const size_t count = phrase.parts.size() - 1;
    const P4Type::Kind kind = whole.role == Item::VALUE ? whole.type->kind : P4Type::VOID;
    if (whole.type != nullptr && count == 0 &&
        (name == "minSizeInBits" || name == "minSizeInBytes" || name == "maxSizeInBits" ||
         name == "maxSizeInBytes"))
    {
        const uint64_t bits = SizeOf(whole.type, callee.at, StartsWith(name, "max"));
        return MakeInteger(EndsWith(name, "Bits") ? bits : (bits + 7) / 8);
    }
    if (name == "isValid" && count == 0 && (kind == P4Type::HEADER || kind == P4Type::UNION))
    {
        return Read(MapChoice(whole, [&](const Item& each) {
            std::vector<Expr> terms = {kind == P4Type::HEADER ? each.expr : Constant(0, 1)};
            for (size_t i = 0; kind == P4Type::UNION && i < each.Count(); ++i)
            {
                terms.push_back(each.Part(i).expr);
            }
            return MakeScalar(Basic(P4Type::BOOL), CombineAll(Op::LOGICAL_OR, terms));
        }));
    }
    const bool sets =
        (name == "setValid" || name == "setInvalid") && count == 0 && kind == P4Type::HEADER;
    if (!sets &&
        ((name != "push_front" && name != "pop_front") || count != 1 || kind != P4Type::STACK))
    {
        Fail(callee.at,
             Concat(Quote(Describe(callee.parts[0])),
                    " has no method ",
                    Quote(name),
                    " with ",
                    count,
                    " argument(s)"));
    }
    RequireWritable(whole, callee.parts[0]);
    const uint32_t distance = sets ? 0 : EvaluateCount(phrase.parts[1]);
    const StatementKind what = name == "setValid"     ? StatementKind::SET_VALID
                               : sets                 ? StatementKind::SET_INVALID
                               : name == "push_front" ? StatementKind::PUSH_FRONT
                                                      : StatementKind::POP_FRONT;
    ForEachChoice(whole, [&](const Item& each) {
        if (each.id == NONE)
        {
            Refuse(callee.at, "shifting an array that holds no headers");
        }
        Emit(what, each.id).index = distance;
    });
    return MakeScalar(Basic(P4Type::VOID), {});
}

Item
Lowerer::CallExtern(const Call& call)
{
    if (auto result = CallCore(call))
    {
        return *result;
    }
    if (m_context.place == OUTSIDE)
    {
        Fail(call.at, Quote(call.node->name) + " cannot be called here");
    }
    if (m_model == nullptr)
    {
        if (call.result->kind != P4Type::VOID &&
            (call.result->kind > P4Type::TUPLE || call.result->kind == P4Type::INTEGER))
        {
            Refuse(call.at, "an extern whose result has the type " + Spell(call.result));
        }
        return call.result->kind == P4Type::VOID ? MakeScalar(call.result, {})
                                                 : Snapshot(AllocateLocal(call.result));
    }
    // An architecture's externs see plain places, even where the program's are chosen at run time.
    Call plain = call;
    std::vector<bool> copies;
    for (size_t i = 0; i < call.args.size(); ++i)
    {
        copies.push_back(call.args[i].isChoice);
        if (copies[i])
        {
            plain.args[i] = AllocateLocal(call.args[i].type);
            Store(plain.args[i], call.args[i]);
        }
        Spend(call.args[i].type != nullptr ? call.args[i].type->weight : 0);
    }
    Item result = m_model->Invoke(plain);
    Append(CopyOut(call, copies, plain.args));
    return result.role == Item::ABSENT ? MakeScalar(Basic(P4Type::VOID), {}) : result;
}

Item
Lowerer::Inline(const Call& call)
{
    std::vector<bool> copies = FindAliases(call);
    Item result = MakeScalar(call.result, {});
    std::vector<bool> all;
    all.reserve(copies.size());
    for (size_t i = 0; i < copies.size(); ++i)
    {
        all.push_back(copies[i] || !FootprintOf(call.args[i]).IsEmpty());
    }
    if (call.node->kind == Node::ACTION && call.scope != &m_scopes.front() && all != copies)
    {
        // Such an action sees its control's variables, so a first try shows which ones it touches.
        Block unused;
        const Nested nested(*this, call.at, &unused);
        const Block body = LowerBody(call, CopyIn(call, all), result);
        for (size_t i = 0; i < copies.size(); ++i)
        {
            const Footprint footprint = FootprintOf(call.args[i]);
            copies[i] = copies[i] || (call.Writes(i) ? footprint.IsUsedBy(m_program, body)
                                                     : footprint.IsChangedBy(body));
        }
    }
    const std::vector<Item> bound = CopyIn(call, copies);
    Block body = LowerBody(call, bound, result);
    LeaveBody(std::move(body), CopyOut(call, copies, bound));
    return result;
}

/// Appends @p body and then @p copyOut, which also runs on `exit`.
void
Lowerer::LeaveBody(Block body, Block copyOut)
{
    size_t size = 0;
    ForEachStatement(copyOut, [&](const Statement&) { size += 8; });
    ForEachStatement(body, [&](const Statement& each) {
        Spend(each.kind == StatementKind::EXIT ? size : 0);
    });
    InsertBeforeJumps(body, JUMP_EXIT, copyOut);
    Append(std::move(body));
    Append(std::move(copyOut));
}

Block
Lowerer::LowerBody(const Call& call, const std::vector<Item>& bound, Item& result)
{
    Block body;
    const Nested nested(*this, call.at, &body);
    m_visited.insert(call.node);
    if (call.result->kind != P4Type::VOID)
    {
        if (m_context.place == OUTSIDE || call.result->kind == P4Type::INTEGER)
        {
            Refuse(call.at, "a function that is evaluated by the compiler");
        }
        result = AllocateLocal(call.result, call.node->name);
    }
    BindParameters(call, bound);
    m_context.routine = call.node;
    m_context.result = &result;
    LowerStatements(call.node->body);
    if (call.result->kind != P4Type::VOID && !AlwaysJumps(body, JUMP_RETURN))
    {
        Fail(call.node->at, Quote(call.node->name) + " does not return a value on every path");
    }
    EndJumps(body, JUMP_RETURN);
    result.isWritable = false;
    return body;
}

/// In a control, an action stays one, since a chip runs it in one stage. Its arguments go into it.
void
Lowerer::CallAction(const Call& call)
{
    const Node* caller = m_context.routine;
    if (caller != nullptr ? caller->kind != Node::ACTION : m_context.place != IN_CONTROL)
    {
        Fail(call.at, "only a control or another action can call an action");
    }
    if (caller != nullptr)
    {
        Inline(call);
        return;
    }
    const Id id = MakeAction(call, {}, call.args.empty());
    Emit(StatementKind::CALL, id);
}

/// @param action has the parameters, and any statements that compute arguments
Id
Lowerer::MakeAction(const Call& call, Action action, bool isShared)
{
    const auto known = m_actions.find({call.node, call.scope});
    if (isShared && known != m_actions.end())
    {
        return known->second;
    }
    const Nested nested(*this, call.at, &action.body);
    m_context.place = IN_ACTION;
    m_context.isRepeated = true;
    m_context.isBranch = false;
    action.name = NameOf(*call.node, call.scope);
    action.source = Locate(call.node->at);
    Inline(call);
    m_context.scope = call.scope;
    action.annotations = ReadAnnotations(*call.node);
    if (isShared)
    {
        m_actions[{call.node, call.scope}] = m_program.actions.size();
    }
    m_program.actions.push_back(std::move(action));
    return m_program.actions.size() - 1;
}

/// @return a call of @p node whose arguments are new variables
Call
Lowerer::MakeTrialCall(const Node& node, Scope* scope)
{
    const Nested nested(*this, node.at);
    m_context.scope = scope;
    Call call{&node, scope};
    call.at = node.at;
    call.result = node.kind == Node::FUNCTION ? Resolve(node.type) : Basic(P4Type::VOID);
    for (const Node& parameter : node.parameters)
    {
        const TypeRef type = call.types.emplace_back(Resolve(parameter.type));
        const bool isKnown = node.kind != Node::ACTION || type->kind == P4Type::INTEGER ||
                             type->kind > P4Type::TUPLE;
        if (parameter.direction == Direction::NO && isKnown &&
            (type->kind != P4Type::EXTERN || type->IsGeneric()))
        {
            Refuse(parameter.at, "this parameter, which has no direction,");
        }
        m_context.at = parameter.at;
        call.args.push_back(parameter.direction == Direction::NO && isKnown
                                ? MakeObject(type, parameter.name, parameter.at, nullptr)
                                : AllocateLocal(type, parameter.name));
        call.args.back().isWritable = parameter.direction >= Direction::OUT;
    }
    return call;
}

Block
Lowerer::LowerMethod(Object& object, const std::string& name, std::vector<Item>& args)
{
    const std::vector<Node>& members = object.declaration->members;
    const Node& method = members[FindByName(members, name)];
    if (members.size() > 1)
    {
        Refuse(object.at, "an instance with more than one method or variable of its own");
    }
    const Nested nested(*this, method.at);
    m_context.scope = NewScope(object.around);
    m_context.place = IN_METHOD;
    m_context.owner = &object;
    Item self;
    self.role = Item::OBJECT;
    self.type = object.type;
    self.object = &object;
    Bind("this", self, method.at);
    const Call call = MakeTrialCall(method, m_context.scope);
    args = call.args;
    Item result = MakeScalar(call.result, {});
    return LowerBody(call, args, result);
}

} // namespace ns3::innet::pisa::source
