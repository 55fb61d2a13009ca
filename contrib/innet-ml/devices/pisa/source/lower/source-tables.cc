// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

const Node*
FindProperty(const Node& table, const std::string& name)
{
    const Id index = FindByName(table.members, name);
    return index == NONE ? nullptr : &table.members[index];
}

bool
IsSamePhrase(const Phrase* a, const Phrase* b)
{
    const auto same = [](const Phrase& x, const Phrase& y) { return IsSamePhrase(&x, &y); };
    return a == nullptr || b == nullptr ? a == b
                                        : a->form == b->form && a->text == b->text &&
                                              std::equal(a->parts.begin(),
                                                         a->parts.end(),
                                                         b->parts.begin(),
                                                         b->parts.end(),
                                                         same);
}

} // namespace

/// As in p4c, a table that is never applied is not part of the program.
void
Lowerer::DeclareTable(const Node& node)
{
    if (m_context.place != IN_CONTROL || m_context.routine != nullptr ||
        m_context.scope != m_context.owner->locals)
    {
        Fail(node.at, "a table must be declared in a control, before its 'apply'");
    }
    const Item item = MakeObject(Basic(P4Type::TABLE), "", node.at, &node);
    Bind(node.name, item, node.at, node.end);
    CheckLater(&node, [this, table = item.object] { LowerTable(*table); });
}

Item
Lowerer::ApplyTable(Object& table, Position at)
{
    if (m_context.place != IN_CONTROL || m_context.routine != nullptr)
    {
        Fail(at, "only a control can apply a table");
    }
    if (!table.isLowered)
    {
        LowerTable(table);
    }
    // A chip's compiler refuses this, and the program cannot tell it from nested tests.
    Annotations& annotations = m_program.tables[table.id].annotations;
    if (m_context.isOperand && FindByName(annotations, "applied_in_operand") == NONE)
    {
        annotations.push_back({"applied_in_operand"});
    }
    ForEachStatement(table.beforeApply, [this](const Statement&) { Spend(8); });
    Append(table.beforeApply);
    Emit(StatementKind::APPLY, table.id);
    Item result = MakeScalar(Basic(P4Type::APPLIED), {});
    result.object = &table;
    return result;
}

/// The table's APPLY is the last statement so far. An `if` takes over its branches from here.
Item
Lowerer::TestHit(const Item& applied, const Phrase& phrase)
{
    Item result = applied;
    if (phrase.text == "action_run")
    {
        result.type = Basic(P4Type::ACTION_RUN);
        return result;
    }
    Block& out = *m_context.out;
    if ((phrase.text != "hit" && phrase.text != "miss") || out.empty() ||
        out.back().kind != StatementKind::APPLY || !out.back().body.empty())
    {
        Fail(phrase.at, "applying a table gives 'hit', 'miss' and 'action_run'");
    }
    result = MakeScalar(Basic(P4Type::BOOL), AllocateLocal(Basic(P4Type::BOOL), phrase.text).expr);
    for (const bool hits : {true, false})
    {
        const Nested nested(*this, phrase.at, hits ? &out.back().body : &out.back().otherwise);
        EmitAssign(result.expr, Constant(hits == (phrase.text == "hit") ? 1 : 0, 1));
    }
    m_hitFlag = result.expr.id;
    return result;
}

void
Lowerer::LowerTable(Object& object)
{
    const Node& node = *object.declaration;
    const Nested nested(*this, node.at, &object.beforeApply);
    m_visited.insert(&node);
    m_context.scope = object.around;
    m_context.at = node.at;
    m_context.table = object.id = m_program.tables.size();
    const std::string name = NameOf(node, object.around);
    object.name = MakeUnique("table", name);
    if (object.name != name && m_model != nullptr)
    {
        Fail(node.at, "the control plane knows another table as " + Quote(name));
    }
    Table& table = m_program.tables.emplace_back();
    table.name = object.name;
    table.source = Locate(node.at);
    table.annotations = ReadAnnotations(node);
    RequireUniqueNames(node.members);
    const Node* actions = FindProperty(node, "actions");
    if (actions == nullptr)
    {
        Fail(node.at, Concat("the table ", Quote(node.name), " has no 'actions'"));
    }
    ReadSize(object);
    for (const Node& property : node.members)
    {
        LowerProperty(object, property);
    }
    const Node* key = FindProperty(node, "key");
    const std::vector<TypeRef> types =
        key != nullptr ? LowerKeys(object, *key) : std::vector<TypeRef>();
    for (const Node& row : actions->members)
    {
        AddAction(object, row.value, &row);
    }
    LowerDefault(object, FindProperty(node, "default_action"));
    if (const Node* entries = FindProperty(node, "entries"))
    {
        LowerEntries(object, *entries, types);
    }
    object.isLowered = true;
}

/// Where a table gives no size, it has that which p4c's back end for its architecture chooses.
void
Lowerer::ReadSize(Object& object)
{
    const Node* size = FindProperty(*object.declaration, "size");
    const Node* entries = FindProperty(*object.declaration, "entries");
    const Node* key = FindProperty(*object.declaration, "key");
    const uint32_t count = entries != nullptr ? entries->members.size() : 0;
    const bool isFixed =
        key == nullptr || key->members.empty() || (entries != nullptr && entries->isConst);
    const uint32_t wanted = size != nullptr        ? EvaluateCount(size->value)
                            : !IsTofino(m_program) ? 1024
                            : isFixed              ? 1
                                                   : 512;
    m_program.tables[object.id].size = std::max(wanted, count);
}

void
Lowerer::LowerProperty(Object& object, const Node& property)
{
    static const std::set<std::string> standard = {"key",
                                                   "actions",
                                                   "entries",
                                                   "default_action",
                                                   "size",
                                                   "largest_priority_wins",
                                                   "priority_delta"};
    if (standard.count(property.name) != 0 || m_model == nullptr)
    {
        return;
    }
    const Phrase& value = property.value;
    const bool constructs =
        value.form == Phrase::CALL && Evaluate(value.parts[0]).role == Item::TYPE;
    std::vector<Item> items;
    for (size_t i = 0; value.form == Phrase::LIST && i < value.parts.size(); ++i)
    {
        items.push_back(Evaluate(value.parts[i]));
    }
    if (value.form != Phrase::LIST)
    {
        items.push_back(constructs ? Construct(value, Resolve(value.parts[0]), &property)
                                   : Evaluate(value));
    }
    for (const Item& item : items)
    {
        m_model->SetProperty(object.id, property, item);
    }
}

/// @return the types of the keys that entries match
std::vector<TypeRef>
Lowerer::LowerKeys(Object& object, const Node& property)
{
    static const std::map<std::string, MatchKind> kinds = {
        {"exact", MatchKind::EXACT},
        {"lpm", MatchKind::LPM},
        {"ternary", MatchKind::TERNARY},
        {"range", MatchKind::RANGE},
        {"optional", MatchKind::OPTIONAL},
        {"atcam_partition_index", MatchKind::EXACT},
        {"selector", MatchKind::EXACT}};
    std::vector<const Phrase*> phrases;
    phrases.reserve(property.members.size());
    for (const Node& row : property.members)
    {
        phrases.push_back(&row.value);
    }
    const std::vector<Item> values = EvaluateAll(phrases);
    std::vector<TypeRef> types;
    std::vector<Expr> selected;
    for (size_t i = 0; i < values.size(); ++i)
    {
        const Node& row = property.members[i];
        const Item value = RequireValue(values[i], row.value.at);
        if (m_scopes.front().names.count("match_kind " + row.name) == 0)
        {
            Fail(row.at, Quote(row.name) + " is not a match kind of this architecture");
        }
        if (kinds.count(row.name) == 0 || !value.type->IsScalar() ||
            value.type->kind == P4Type::VARBIT || value.type->bits.width == 0)
        {
            Refuse(
                row.at,
                Concat("a key of type ", Spell(value.type), " and match kind ", Quote(row.name)));
        }
        if (row.name == "selector")
        {
            selected.push_back(value.expr);
            continue;
        }
        const std::string name =
            row.FindNote("name") != nullptr ? NameOf(row, &m_scopes.front()) : Describe(row.value);
        Table& table = m_program.tables[object.id];
        table.keys.push_back({name, value.expr, kinds.at(row.name)});
        table.annotations.insert(table.annotations.end(),
                                 row.name == "atcam_partition_index" ? 1 : 0,
                                 {row.name, {name}});
        types.push_back(value.type);
    }
    const Id profile = m_program.tables[object.id].profile;
    if (m_model != nullptr && !selected.empty())
    {
        if (profile == NONE)
        {
            Fail(property.at,
                 "a table with selector keys needs a selector as its 'implementation'");
        }
        std::vector<Expr>& inputs = m_program.profiles[profile].inputs;
        if (!inputs.empty() &&
            !std::equal(inputs.begin(), inputs.end(), selected.begin(), selected.end(), SameExpr))
        {
            Fail(property.at, "tables that share a selector must have the same selector keys");
        }
        inputs = selected;
    }
    return types;
}

/// @return the action that @p phrase names or calls, with no arguments yet
Call
Lowerer::FindActionCall(const Phrase& phrase)
{
    const Phrase& name = phrase.form == Phrase::CALL ? phrase.parts[0] : phrase;
    const Item item = name.form == Phrase::NAME ? LookUp(name)[0] : Item();
    if (item.role != Item::ROUTINE || item.node->kind != Node::ACTION)
    {
        Fail(name.at, Quote(Describe(name)) + " is not an action");
    }
    return {item.node, item.scope};
}

/// @param row has its annotations; with none, it is there only to be the default
void
Lowerer::AddAction(Object& object, const Phrase& phrase, const Node* row)
{
    Call call = FindActionCall(phrase);
    if (const std::string problem = MatchArguments(phrase, call, true); !problem.empty())
    {
        Fail(phrase.at, problem);
    }
    Spend(object.actions.size() / 16);
    if (std::count(object.actions.begin(), object.actions.end(), call.node) != 0)
    {
        Fail(phrase.at, Concat("the table has the action ", Quote(call.node->name), " already"));
    }
    Action action;
    const Nested nested(*this, phrase.at, &action.body);
    m_context.place = IN_ACTION;
    EvaluateArguments(call);
    ConvertArguments(call);
    bool isShared = true;
    for (size_t i = 0; i < call.args.size(); ++i)
    {
        const Node& parameter = call.node->parameters[i];
        isShared = isShared && parameter.direction == Direction::NO;
        if (parameter.direction != Direction::NO)
        {
            continue;
        }
        if (call.phrases[i] != nullptr || call.types[i]->kind == P4Type::INTEGER ||
            call.types[i]->kind == P4Type::VARBIT)
        {
            Fail(phrase.at,
                 Concat(Quote(parameter.name), " must be a value for the control plane to give"));
        }
        Id next = action.parameters.size();
        const std::string name = NameOf(parameter, &m_scopes.front());
        ForEachScalar(
            MakeDefault(call.types[i], parameter.at),
            [&](const std::string& own, const Expr& zero) {
                action.parameters.push_back({own, zero.type});
            },
            name);
        call.args[i] = Assemble(call.types[i], [&](const Type& type) {
            return Expr{Op::PARAMETER, type, next++, 0, {}, {}};
        });
    }
    const Id id = MakeAction(call, std::move(action), isShared);
    object.actions.push_back(call.node);
    Table& table = m_program.tables[object.id];
    table.actions.push_back(id);
    table.defaultOnly.insert(table.defaultOnly.end(),
                             row == nullptr || row->FindNote("defaultonly") != nullptr ? 1 : 0,
                             id);
    table.tableOnly.insert(table.tableOnly.end(),
                           row != nullptr && row->FindNote("tableonly") != nullptr ? 1 : 0,
                           id);
}

/// @return the position among the table's actions of the one that @p name stands for
size_t
Lowerer::FindAction(const Object& table, const Phrase& name)
{
    const Node* action = FindActionCall(name).node;
    const auto found = std::find(table.actions.begin(), table.actions.end(), action);
    if (found == table.actions.end())
    {
        Fail(name.at,
             Concat(Quote(action->name),
                    " is not among the actions of ",
                    Quote(table.declaration->name)));
    }
    return found - table.actions.begin();
}

/// @return the action of a default or an entry; @p args takes its data
Id
Lowerer::ReadActionCall(Object& object, const Phrase& phrase, std::vector<Value>& args)
{
    const size_t position = FindAction(object, phrase);
    Block unused;
    const Nested nested(*this, phrase.at, &unused);
    m_context.place = IN_ACTION;
    const Call call = Prepare(phrase, {FindActionCall(phrase)});
    for (size_t i = 0; i < call.args.size(); ++i)
    {
        if (call.node->parameters[i].direction != Direction::NO)
        {
            const std::vector<Node>& rows = FindProperty(*object.declaration, "actions")->members;
            Call listed = call;
            MatchArguments(position < rows.size() ? rows[position].value : phrase, listed, true);
            if (!IsSamePhrase(listed.phrases[i], call.phrases[i]))
            {
                Fail(phrase.at,
                     Concat(Quote(call.node->parameters[i].name),
                            " must have the argument that it has in 'actions'"));
            }
            continue;
        }
        if (call.args[i].role != Item::VALUE || !call.args[i].IsConstant())
        {
            Fail(phrase.at, Concat(Quote(call.node->parameters[i].name), " needs a constant"));
        }
        for (const Expr& scalar : Flatten(call.args[i]))
        {
            args.push_back(scalar.value);
        }
    }
    return m_program.tables[object.id].actions[position];
}

void
Lowerer::LowerDefault(Object& object, const Node* property)
{
    const Phrase nothing{Phrase::NAME, 0, object.at, ".NoAction", {}};
    if (property == nullptr && m_scopes.front().names.count("NoAction") == 0)
    {
        return;
    }
    const Phrase& phrase = property != nullptr ? property->value : nothing;
    const Node* action = FindActionCall(phrase).node;
    if (action->name == "NoAction" &&
        std::count(object.actions.begin(), object.actions.end(), action) == 0)
    {
        AddAction(object, phrase, nullptr);
    }
    std::vector<Value> args;
    const Id id = ReadActionCall(object, phrase, args);
    Table& table = m_program.tables[object.id];
    if (property != nullptr && std::count(table.tableOnly.begin(), table.tableOnly.end(), id) != 0)
    {
        Fail(phrase.at, "an action that is @tableonly cannot be the default");
    }
    table.defaultAction = id;
    table.defaultArgs = std::move(args);
    table.defaultIsConst = property != nullptr && property->isConst;
}

} // namespace ns3::innet::pisa::source
