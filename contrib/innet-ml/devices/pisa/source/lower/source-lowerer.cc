// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{

Lowerer::Nested::Nested(Lowerer& lowerer, Position at, Block* out)
    : m_lowerer(lowerer),
      m_saved(lowerer.m_context)
{
    if (m_saved.depth > MAX_NESTING + 100)
    {
        lowerer.Fail(at,
                     Concat("with calls inlined, this is nested more than ", MAX_NESTING, " deep"));
    }
    lowerer.Spend(1);
    ++lowerer.m_context.depth;
    lowerer.m_context.out = out != nullptr ? out : m_saved.out;
}

Lowerer::Nested::~Nested()
{
    m_lowerer.m_context = m_saved;
}

Lowerer::Lowerer(const SourceText& source,
                 Program& program,
                 const CopiedParameters& copied,
                 uint64_t& steps)
    : m_source(source),
      m_program(program),
      m_copied(copied),
      m_steps(steps)
{
    for (const Header& header : program.headers)
    {
        MakeUnique("header", header.name);
    }
}

void
Lowerer::Run(const std::vector<Node>& declarations, Model* model)
{
    Block none;
    m_model = model;
    m_context.out = &none;
    m_context.scope = NewScope(nullptr);
    for (const Node& node : declarations)
    {
        if (node.kind == Node::VARIABLE || node.kind == Node::TABLE || node.kind == Node::VALUE_SET)
        {
            Fail(node.at, Quote(node.name) + " must be declared in a control or a parser");
        }
        Declare(node);
    }
    const auto main = m_context.scope->names.find("main");
    const Object* package =
        main == m_context.scope->names.end() ? nullptr : main->second.item.object;
    const bool isPackage = package != nullptr && package->type->node->kind == Node::PACKAGE;
    if (isPackage && model != nullptr)
    {
        model->Build(*package);
    }
    RunChecks();
    if (!isPackage)
    {
        Fail(declarations.empty() ? 0 : declarations.back().end,
             "the program ends with no instance of a package called 'main'");
    }
    if (model == nullptr)
    {
        Refuse(package->at,
               Concat("the package ",
                      Quote(package->type->name),
                      ", which is of neither v1model, TNA nor T2NA,"));
    }
}

const CopiedParameters&
Lowerer::GetParametersToCopy() const
{
    return m_mustCopy;
}

Program&
Lowerer::GetProgram()
{
    return m_program;
}

Lowerer::Context&
Lowerer::GetContext()
{
    return m_context;
}

const std::set<Id>&
Lowerer::GetLocalHeaders() const
{
    return m_localHeaders;
}

void
Lowerer::Fail(Position at, const std::string& message) const
{
    m_source.Fail(at, message);
}

void
Lowerer::Refuse(Position at, const std::string& feature) const
{
    m_source.Refuse(at, feature);
}

SourceLocation
Lowerer::Locate(Position at) const
{
    return m_source.Locate(at);
}

void
Lowerer::Spend(uint64_t steps)
{
    m_steps += steps;
    if (m_steps > MAX_STEPS)
    {
        Fail(m_context.at, "with calls inlined and loops unrolled, the program is too large");
    }
}

Statement&
Lowerer::Emit(StatementKind kind, Id id, std::vector<Expr> args)
{
    Spend(8);
    return m_context.out->emplace_back(
        Statement{kind, id, 0, {}, std::move(args), {}, {}, {}, Locate(m_context.at)});
}

void
Lowerer::EmitAssign(Expr target, Expr value)
{
    if (target.type.width > 0)
    {
        Statement& statement = Emit(StatementKind::ASSIGN);
        statement.targets.push_back(std::move(target));
        statement.args.push_back(std::move(value));
    }
}

void
Lowerer::Append(Block block)
{
    std::move(block.begin(), block.end(), std::back_inserter(*m_context.out));
}

void
Lowerer::EndJumps(Block& block, Jump jump)
{
    if (!RemoveJumps(block, jump, [this] { return AllocateLocal(Bits(1), "done").expr; }))
    {
        Fail(m_context.at,
             Concat("with its jumps made branches, this is nested more than ",
                    MAX_NESTING,
                    " deep"));
    }
}

std::string
Lowerer::MakeUnique(const std::string& kind, const std::string& name)
{
    Spend(name.size() / 32);
    uint32_t& uses = m_taken[Concat(kind, " ", name)];
    return uses++ == 0 ? name : MakeUnique(kind, Concat(name, "_", uses - 2));
}

Annotations
Lowerer::ReadAnnotations(const Node& node)
{
    Annotations annotations;
    for (const Note& note : node.notes)
    {
        Spend(1 + note.words.size());
        if (note.name == "name")
        {
            continue;
        }
        Annotation& annotation = annotations.emplace_back(Annotation{note.name, note.words});
        for (const Phrase& value : note.values)
        {
            annotation.args.push_back(std::to_string(EvaluateCount(value)));
        }
    }
    return annotations;
}

std::string
Lowerer::NameOf(const Node& node, Scope* scope)
{
    std::string name = node.name;
    if (const Note* note = node.FindNote("name"))
    {
        const Nested nested(*this, note->at);
        m_context.scope = scope;
        name = note->values.size() == 1  ? Evaluate(note->values[0]).text
               : note->words.size() == 1 ? note->words[0]
                                         : "";
        if (name.empty() || name == ".")
        {
            Fail(note->at, "@name takes one string");
        }
    }
    Spend((scope->path.size() + name.size()) / 32);
    return name[0] == '.'        ? name.substr(1)
           : scope->path.empty() ? name
                                 : Concat(scope->path, ".", name);
}

Scope*
Lowerer::NewScope(Scope* outer)
{
    Spend(outer != nullptr ? 1 + outer->path.size() / 32 : 1);
    return &m_scopes.emplace_back(Scope{outer, outer != nullptr ? outer->path : ""});
}

void
Lowerer::Bind(const std::string& name, Item item, Position at, Position from)
{
    Spend(4);
    auto& names = m_context.scope->names;
    const auto isFunction = [](const Item& each) {
        return each.role == Item::ROUTINE && each.node->kind == Node::FUNCTION;
    };
    if (const auto old = names.find(name);
        old != names.end() && !(isFunction(old->second.item) && isFunction(item)))
    {
        Fail(at, Quote(name) + " is declared twice");
    }
    names.emplace(name, Scope::Binding{from, std::move(item)});
}

/// @return the meaning of @p name; several if it is overloaded
std::vector<Item>
Lowerer::LookUp(const Phrase& name)
{
    const bool outermost = name.text[0] == '.';
    const std::string text = name.text.substr(outermost ? 1 : 0);
    const Scope* first = outermost ? &m_scopes.front() : m_context.scope;
    std::vector<Item> found;
    for (const Scope* scope = first; scope != nullptr && found.empty(); scope = scope->outer)
    {
        for (auto [each, end] = scope->names.equal_range(text); each != end; ++each)
        {
            Spend(1);
            found.insert(found.end(), each->second.from <= name.at ? 1 : 0, each->second.item);
        }
    }
    if (!found.empty())
    {
        return found;
    }
    std::vector<std::string> known;
    for (const Scope* scope = first; scope != nullptr; scope = scope->outer)
    {
        for (const auto& each : scope->names)
        {
            known.push_back(each.first);
        }
    }
    const bool isLater = std::count(known.begin(), known.end(), text) != 0;
    Fail(name.at,
         Quote(text) + (isLater ? " is used before its declaration ends"
                                : " is not declared" + Suggest(text, known)));
}

void
Lowerer::Declare(const Node& node)
{
    m_context.at = node.at;
    switch (node.kind)
    {
    case Node::CONSTANT:
    case Node::VARIABLE:
        return DeclareVariable(node);
    case Node::INSTANCE:
        return DeclareInstance(node);
    case Node::FUNCTION:
    case Node::ACTION:
        return DeclareRoutine(node);
    case Node::TABLE:
        return DeclareTable(node);
    case Node::VALUE_SET:
        return DeclareValueSet(node);
    default:
        if (m_context.scope != &m_scopes.front())
        {
            Fail(node.at, "a type must be declared outside parsers and controls");
        }
        return DeclareType(node);
    }
}

void
Lowerer::DeclareVariable(const Node& node)
{
    const TypeRef type = Resolve(node.type);
    Item value;
    if (node.value.form != Phrase::NOTHING)
    {
        value = Convert(EvaluateValue(node.value), type, node.value.at);
    }
    if (node.kind == Node::CONSTANT)
    {
        if (!value.IsConstant() || type->kind == P4Type::ANY)
        {
            Fail(node.value.at, Concat("the value of ", Quote(node.name), " is not a constant"));
        }
        return Bind(node.name, value, node.at, node.end);
    }
    const Item place = AllocateLocal(type, node.name);
    if (value.role == Item::VALUE)
    {
        Store(place, value);
    }
    else if (m_context.isRepeated)
    {
        Invalidate(place);
    }
    Bind(node.name, place, node.at, node.end);
}

void
Lowerer::DeclareRoutine(const Node& node)
{
    const bool isOutermost = m_context.scope == &m_scopes.front();
    if (!isOutermost && (node.kind == Node::FUNCTION || m_context.place != IN_CONTROL))
    {
        Fail(node.at, Quote(node.name) + " cannot be declared here");
    }
    CheckLater(nullptr, [this, &node] { CheckSignature(node, m_context.scope); });
    Item routine;
    routine.role = Item::ROUTINE;
    routine.node = &node;
    routine.scope = m_context.scope;
    Bind(node.name, routine, node.at, node.end);
    if (node.hasBody && node.typeParameters.empty())
    {
        CheckLater(&node, [this, &node] {
            m_context.place = IN_ACTION;
            Inline(MakeTrialCall(node, m_context.scope));
        });
    }
}

/// Has @p check run in the present context, once the program is whole, unless that body was walked.
void
Lowerer::CheckLater(const Node* unlessVisited, std::function<void()> check)
{
    Spend(4);
    m_checks.emplace_back([this, unlessVisited, check = std::move(check), context = m_context] {
        if (unlessVisited == nullptr || m_visited.insert(unlessVisited).second)
        {
            Block unused;
            m_context = context;
            m_context.out = context.place == IN_PARSER ? &m_stateBody : &unused;
            m_context.result = nullptr;
            m_state = NewState("checked", context.at);
            check();
        }
    });
}

void
Lowerer::RunChecks()
{
    Program whole = m_program;
    const std::set<Id> locals = m_localHeaders;
    m_model = nullptr;
    for (; !m_checks.empty(); m_checks.pop_front())
    {
        try
        {
            m_checks.front()();
        }
        catch (const Unsupported&) // NOLINT(bugprone-empty-catch): it never runs.
        {
        }
    }
    m_program = std::move(whole);
    m_localHeaders = locals;
}

void
Lowerer::RequireUniqueNames(const std::vector<Node>& nodes) const
{
    std::set<std::string_view> names;
    for (const Node& node : nodes)
    {
        if (!names.insert(node.name).second)
        {
            Fail(node.at, Quote(node.name) + " is declared twice");
        }
    }
}

} // namespace ns3::innet::pisa::source
