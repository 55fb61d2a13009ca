// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

/// @return whether @p control has code that is lowered once, however often it is applied
bool
HasSharedCode(const Node& control)
{
    return std::any_of(control.members.begin(), control.members.end(), [](const Node& member) {
        return member.kind == Node::TABLE ||
               (member.kind == Node::INSTANCE && !member.members.empty());
    });
}

/// @return whether an action that @p block runs may exit
bool
ExitsInAction(const Program& program, const Block& block)
{
    bool exits = false;
    ForEachStatement(block, [&](const Statement& s) {
        const bool applies = s.kind == StatementKind::APPLY || s.kind == StatementKind::SWITCH;
        for (const Id id : applies ? program.tables[s.id].actions
                                   : std::vector<Id>(s.kind == StatementKind::CALL ? 1 : 0, s.id))
        {
            exits = exits || HasJump(program.actions[id].body, JUMP_EXIT);
        }
    });
    return exits;
}

} // namespace

Item
Lowerer::MakeObject(TypeRef type, const std::string& name, Position at, const Node* declaration)
{
    Spend(32);
    Object& object = m_objects.emplace_back();
    object.type = type;
    object.name = name;
    object.at = at;
    object.declaration = declaration;
    object.around = m_context.scope;
    Item item;
    item.role = Item::OBJECT;
    item.type = type;
    item.object = &object;
    return item;
}

/// @param declaration of the instance, or of the property that it is the value of, or null
Item
Lowerer::Construct(const Phrase& phrase, TypeRef type, const Node* declaration)
{
    const Node* node = type->node;
    if (type->kind != P4Type::EXTERN &&
        (type->kind != P4Type::BLOCK || (!node->hasBody && node->kind != Node::PACKAGE)))
    {
        Fail(phrase.at, Concat("there can be no instance of ", Spell(type)));
    }
    std::vector<Call> overloads(type->kind == P4Type::BLOCK ? 1 : 0,
                                {node, &m_scopes.front(), nullptr, type->arguments, type});
    for (size_t i = 0; type->kind == P4Type::EXTERN && i < node->members.size(); ++i)
    {
        Spend(1);
        if (node->members[i].type.form == Phrase::NOTHING)
        {
            overloads.push_back(
                {&node->members[i], &m_scopes.front(), nullptr, type->arguments, type});
        }
    }
    const Call call = Prepare(phrase, overloads);
    type = call.typeArguments.empty()
               ? type
               : MakeDeclaredType(*node, &m_scopes.front(), call.typeArguments);
    const bool isNamed = declaration != nullptr && (declaration->kind == Node::INSTANCE ||
                                                    declaration->FindNote("name") != nullptr);
    const std::string name = NameOf(isNamed ? *declaration : *node, m_context.scope);
    Item item = MakeObject(type,
                           MakeUnique("object", name),
                           declaration != nullptr ? declaration->at : phrase.at,
                           declaration);
    for (size_t i = 0; i < call.args.size(); ++i)
    {
        if (call.args[i].role != Item::ABSENT)
        {
            item.object->arguments[call.GetParameters()[i].name] = call.args[i];
        }
    }
    if (type->kind == P4Type::EXTERN)
    {
        CheckMethods(*item.object);
        m_model != nullptr ? m_model->Instantiate(*item.object) : void();
    }
    return item;
}

void
Lowerer::DeclareInstance(const Node& node)
{
    if (m_context.routine != nullptr)
    {
        Fail(node.at, "an action or a function cannot declare an instance");
    }
    Item own;
    Item& item = m_context.owner != nullptr ? m_context.owner->children[&node] : own;
    if (item.role == Item::ABSENT)
    {
        item = Construct(node.value, Resolve(node.type), &node);
    }
    if (item.type->kind != P4Type::EXTERN && !node.members.empty())
    {
        Fail(node.at, "only an extern has methods to define");
    }
    Bind(node.name, item, node.at, node.end);
}

/// Checks that an instance defines its extern's abstract methods, with their parameters.
void
Lowerer::CheckMethods(Object& object)
{
    static const std::vector<Node> none;
    const std::vector<Node>& defined =
        object.declaration != nullptr ? object.declaration->members : none;
    for (const Node& wanted : object.type->node->members)
    {
        const Id index = wanted.isAbstract ? FindByName(defined, wanted.name) : NONE;
        if (wanted.isAbstract &&
            (index == NONE ? wanted.FindNote("optional") == nullptr
                           : defined[index].kind != Node::FUNCTION || !defined[index].hasBody))
        {
            Fail(object.at,
                 Concat(Quote(object.name), " must define the method ", Quote(wanted.name)));
        }
        if (index == NONE || !wanted.typeParameters.empty())
        {
            continue;
        }
        const Node& method = defined[index];
        for (size_t i = 0; i < std::max(method.parameters.size(), wanted.parameters.size()); ++i)
        {
            bool good = i < wanted.parameters.size() &&
                        (i < method.parameters.size() ||
                         wanted.parameters[i].FindNote("optional") != nullptr);
            if (good && i < method.parameters.size())
            {
                const TypeRef own = Resolve(method.parameters[i].type);
                const Nested nested(*this, method.at);
                m_context.scope = object.type->scope;
                good = AreSame(own, Resolve(wanted.parameters[i].type)) &&
                       method.parameters[i].direction == wanted.parameters[i].direction;
            }
            if (!good)
            {
                Fail(method.at,
                     Concat("parameter ",
                            i + 1,
                            " of ",
                            Quote(method.name),
                            " is not as ",
                            Spell(object.type),
                            " declares it"));
            }
        }
        CheckLater(&method, [this, &object, &method] {
            std::vector<Item> args;
            LowerMethod(object, method.name, args);
        });
    }
}

void
Lowerer::ApplyBlock(const Call& call)
{
    const bool isParser = call.node->kind == Node::PARSER;
    if (m_context.routine != nullptr || m_context.place != (isParser ? IN_PARSER : IN_CONTROL))
    {
        Fail(call.at,
             isParser ? "only a parser can apply a parser" : "only a control can apply a control");
    }
    isParser ? ApplyParser(call) : ApplyControl(call);
}

void
Lowerer::ApplyControl(const Call& call)
{
    Object& control = *call.object;
    std::vector<bool> copies = FindAliases(call);
    for (size_t i = 0; i < copies.size(); ++i)
    {
        copies[i] = copies[i] || m_copied.count({control.name, i}) != 0;
    }
    const std::vector<Item> bound = CopyIn(call, copies);
    Block body;
    {
        const Nested nested(*this, call.at, &body);
        control.locals != nullptr&& HasSharedCode(*call.node) ? ReenterControl(call, bound)
                                                              : EnterBlock(call, bound);
        LowerStatements(call.node->body);
        EndJumps(body, JUMP_RETURN);
    }
    Block copyOut = CopyOut(call, copies, bound);
    if (!copyOut.empty() && ExitsInAction(m_program, body))
    {
        Refuse(call.at,
               "'exit' in an action of a control whose arguments overlap, or differ from one call "
               "to the next,");
    }
    LeaveBody(std::move(body), std::move(copyOut));
}

/// Binds the parameters of a parser or control, and declares what it holds.
void
Lowerer::EnterBlock(const Call& call, const std::vector<Item>& bound)
{
    Object& object = *call.object;
    m_visited.insert(call.node);
    BindParameters(call, bound);
    m_context.owner = &object;
    m_context.scope->path = object.name;
    for (const auto& [name, item] : object.arguments)
    {
        Bind(name, item, call.node->at);
    }
    object.locals = m_context.scope = NewScope(m_context.scope);
    object.bound = bound;
    for (const Node& member : call.node->members)
    {
        Declare(member);
    }
}

void
Lowerer::ReenterControl(const Call& call, const std::vector<Item>& bound)
{
    Object& control = *call.object;
    for (size_t i = 0; i < bound.size(); ++i)
    {
        const Item& old = control.bound[i];
        if (m_model == nullptr || (old.parts == bound[i].parts && old.object == bound[i].object &&
                                   SameExpr(old.expr, bound[i].expr)))
        {
            continue;
        }
        if (old.role != Item::VALUE || bound[i].role != Item::VALUE ||
            old.type->kind == P4Type::INTEGER)
        {
            Refuse(call.at,
                   "a control with tables that is applied to different instances or integers");
        }
        m_mustCopy.emplace(control.name, i);
    }
    m_context.scope = control.locals;
    m_context.owner = &control;
    m_context.inLoop = false;
    for (const Node& member : call.node->members)
    {
        if (member.kind == Node::VARIABLE)
        {
            const Item place = control.locals->names.find(member.name)->second.item;
            m_context.at = member.at;
            member.value.form == Phrase::NOTHING
                ? Invalidate(place)
                : Store(place, Convert(EvaluateValue(member.value), place.type, member.at));
        }
    }
}

/// The package's own blocks go by the names of their types. An ABSENT argument is a packet.
void
Lowerer::ApplyMain(Object& object, const std::vector<Item>& args)
{
    const TypeRef type = object.type;
    object.name = MakeUnique("main", NameOf(*type->node, &m_scopes.front()));
    Call call{type->node, type->scope, &object};
    m_context.at = call.at = type->node->at;
    for (size_t i = 0; i < type->members.size(); ++i)
    {
        const bool isGiven = args.at(i).role != Item::ABSENT;
        call.args.push_back(
            isGiven ? args[i] : MakeObject(type->members[i].type, "packet", call.at, nullptr));
        call.args[i].isWritable = call.Writes(i);
    }
    m_context.place = type->node->kind == Node::PARSER ? IN_PARSER : IN_CONTROL;
    m_context.isRepeated = m_context.place == IN_PARSER;
    ApplyBlock(call);
}

Block
Lowerer::LowerControl(Object& control, const std::vector<Item>& args)
{
    Block body;
    const Nested nested(*this, control.at, &body);
    ApplyMain(control, args);
    return body;
}

Id
Lowerer::LowerParser(Object& parser, const std::vector<Item>& args)
{
    const Nested nested(*this, parser.at, &m_stateBody);
    const Id first = m_state = NewState("", parser.type->node->at);
    ApplyMain(parser, args);
    GoTo(ACCEPT);
    return first;
}

void
Lowerer::CheckBlockType(TypeRef type)
{
    Object& object = *MakeObject(type, type->name, type->node->at, nullptr).object;
    const std::vector<Item> args = MakeTrialCall(*type->node, type->scope).args;
    if (type->node->kind == Node::PARSER)
    {
        LowerParser(object, args);
        return;
    }
    LowerControl(object, args);
}

} // namespace ns3::innet::pisa::source
