// SPDX-License-Identifier: GPL-2.0-only

#include "source-tofino.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

namespace ns3::innet::pisa::source
{

void
TofinoModel::AddRegister(Object& object)
{
    const bool isDirect = object.type->name == "DirectRegister";
    Register reg{object.name,
                 {},
                 isDirect ? 1 : SizeOf(object),
                 false,
                 m_lowerer.Locate(object.at)};
    const TypeRef cell = object.type->arguments.empty() ? nullptr : object.type->arguments[0];
    if (cell == nullptr || !cell->IsComposite())
    {
        reg.type = BitsOf(object);
    }
    else
    {
        std::vector<Type> types;
        ForEachScalar(m_lowerer.Assemble(cell, [](const Type& bits) { return Constant(0, bits); }),
                      [&](const std::string& name, const Expr& half) {
                          reg.halves.push_back(name);
                          types.push_back(half.type);
                      });
        if (types.empty() || types.size() > 2 || types[0].width != types.back().width)
        {
            m_lowerer.Fail(object.at,
                           "a Register holds a number, or a struct of two that have one width");
        }
        reg.type = types[0];
        reg.paired = types.size() == 2;
        reg.halves.resize(reg.paired ? 2 : 0);
    }
    if (object.arguments.count("initial_value") != 0)
    {
        const std::vector<Expr> initial = Flatten(ArgumentOf(object, "initial_value"));
        reg.initial = initial.empty() ? 0 : initial[0].value;
        reg.initialHigh = initial.size() > 1 ? initial[1].value : 0;
    }
    reg.annotations = AnnotationsOf(object);
    object.id = m_program.registers.size();
    m_program.registers.push_back(std::move(reg));
}

void
TofinoModel::AddMathUnit(Object& object)
{
    std::optional<MathUnit> unit;
    if (object.arguments.count("op") != 0)
    {
        const auto number = [&](const char* name) {
            return m_lowerer.CountOf(ArgumentOf(object, name), object.at, UINT64_MAX);
        };
        const bool isRatio = object.arguments.count("A") != 0;
        unit = StandardMathUnit(ChoiceOf(object, "op"),
                                number(isRatio ? "A" : "factor"),
                                isRatio ? number("B") : 1,
                                object.name);
    }
    else
    {
        const auto number = [&](const char* name) {
            return static_cast<int32_t>(
                Resize(ArgumentOf(object, name).expr, Signed(32)).value.Word());
        };
        unit = {object.name, number("invert") != 0, number("shift"), number("scale")};
        for (const Expr& entry : Flatten(ArgumentOf(object, "data"))) // The last entry comes first.
        {
            unit->table.insert(unit->table.begin(), entry.value.Word());
        }
    }
    if (!unit)
    {
        m_lowerer.Fail(object.at, "a MathUnit's factor must be above zero");
    }
    object.id = m_program.mathUnits.size();
    m_program.mathUnits.push_back(*unit);
}

/// @return the cell of @p array that @p call works on. A direct one is its table's entry's.
Expr
TofinoModel::IndexInto(const Call& call, Object& array)
{
    const std::string& type = array.type->name;
    if (!StartsWith(type, "Direct"))
    {
        return m_lowerer.IndexOf(ArgumentOf(call, "index"), call.at);
    }
    const Id table = m_lowerer.GetContext().table;
    if (table == NONE)
    {
        m_lowerer.Fail(call.at, Concat("a ", type, " can be used only by an action of its table"));
    }
    type == "DirectRegister" ? Attach(m_program.registers[array.id], table, call.at)
    : type == "DirectMeter"  ? Attach(m_program.meters[array.id], table, call.at)
                             : Attach(m_program.counters[array.id], table, call.at);
    return {Op::ENTRY, 32, table, 0, {}, {}};
}

/// Runs a counter or a meter.
Item
TofinoModel::Count(const Call& call)
{
    const bool isMeter = EndsWith(call.object->type->name, "Meter");
    const Item* adjustment = call.Find("adjust_byte_count");
    const Item* colour = call.Find("color");
    std::vector<Expr> args = {IndexInto(call, *call.object)};
    if (isMeter && (colour != nullptr || adjustment != nullptr))
    {
        args.push_back(colour != nullptr ? colour->expr : Constant(0, 8));
    }
    if (adjustment != nullptr)
    {
        args.push_back(adjustment->expr);
    }
    if (!isMeter)
    {
        m_lowerer.Emit(StatementKind::COUNT, call.object->id, std::move(args));
        return {};
    }
    const Expr result = m_lowerer.AllocateLocal(m_lowerer.Bits(8), "colour").expr;
    m_lowerer.Emit(StatementKind::METER, call.object->id, std::move(args)).targets = {result};
    return MakeScalar(m_lowerer.Bits(8), result);
}

Item
TofinoModel::Execute(const Call& call)
{
    Object& action = *call.object;
    Object& reg =
        InstanceOf(action,
                   "reg",
                   StartsWith(action.type->name, "Direct") ? "DirectRegister" : "Register");
    if (m_lowerer.GetContext().place == Lowerer::IN_METHOD)
    {
        m_lowerer.Fail(call.at, "one register action cannot execute another");
    }
    if (action.id == NONE)
    {
        const Id firstLocal = m_program.fields.size();
        std::vector<Item> args;
        Block body = m_lowerer.LowerMethod(action, "apply", args);
        std::vector<Expr> outputs;
        for (size_t i = 1; i < args.size(); ++i)
        {
            if (args[i].expr.op != Op::FIELD)
            {
                m_lowerer.Refuse(action.at,
                                 "a register action that returns a " + Spell(args[i].type));
            }
            outputs.push_back(args[i].expr);
        }
        const Lowerer::Nested nested(m_lowerer, action.at);
        m_lowerer.GetContext().at = action.at;
        RegisterAction made =
            MakeRegisterAction(m_lowerer,
                               std::move(body),
                               m_program.registers[reg.id],
                               firstLocal,
                               args.empty() ? std::vector<Expr>() : Flatten(args[0]),
                               outputs);
        made.name = action.name;
        made.reg = reg.id;
        action.id = m_program.registerActions.size();
        action.state = MakeComposite(nullptr, args);
        m_program.registerActions.push_back(std::move(made));
    }
    // The first output is the result, and the others go to the arguments. Any that is missing is 0.
    std::vector<Expr> targets;
    for (size_t i = 1; i < action.state.Count(); ++i)
    {
        targets.push_back(
            m_lowerer.AllocateLocal(action.state.Part(i).type, action.declaration->name).expr);
    }
    m_lowerer.Emit(StatementKind::EXECUTE, action.id, {IndexInto(call, reg)}).targets = targets;
    const auto output = [&](size_t i, const Type& type) {
        return i < targets.size() ? Resize(targets[i], type) : Constant(0, type);
    };
    for (size_t i = 1; i < 4; ++i)
    {
        if (const std::string name = Concat("rv", i + 1); call.Find(name) != nullptr)
        {
            m_lowerer.EmitAssign(ScalarOf(call, name), output(i, ScalarOf(call, name).type));
        }
    }
    const TypeRef type = call.result->kind == P4Type::ANY && !targets.empty()
                             ? action.state.Part(1).type
                             : call.result;
    return type->IsScalar() ? MakeScalar(type, output(0, type->bits)) : Item();
}

/// A register's `read` and `write`. Those of a pair are actions, which see the value as metadata.
Item
TofinoModel::Access(const Call& call)
{
    Object& object = *call.object;
    const Register reg = m_program.registers[object.id];
    const Expr index = IndexInto(call, object);
    const bool reads = call.node->name == "read";
    Item result = m_lowerer.AllocateLocal(call.result, call.node->name);
    const std::vector<Expr> halves = Flatten(result);
    if (halves.size() != (reg.paired ? 2U : 1U))
    {
        m_lowerer.Refuse(call.at, "this form of " + Quote(call.node->name));
    }
    reads ? void() : m_lowerer.Store(result, ArgumentOf(call, "value"));
    result.isWritable = false;
    if (!reg.paired)
    {
        Statement& access =
            m_lowerer.Emit(reads ? StatementKind::REGISTER_READ : StatementKind::REGISTER_WRITE,
                           object.id,
                           {index});
        (reads ? access.targets : access.args).push_back(halves[0]);
        return result;
    }
    RegisterAction action{m_lowerer.MakeUnique("object", Concat(reg.name, "_", call.node->name)),
                          object.id,
                          {},
                          {},
                          m_lowerer.Locate(call.at)};
    for (Id half = 0; half < 2; ++half)
    {
        const Lowerer::Nested nested(m_lowerer, call.at, &action.body);
        const Expr cell{Op::CELL, reg.type, half, 0, {}, {}};
        const Type type = halves[half].type;
        reads ? m_lowerer.EmitAssign({Op::OUTPUT, type, half, 0, {}, {}}, Resize(cell, type))
              : m_lowerer.EmitAssign(cell, Resize(halves[half], reg.type));
        action.outputs.insert(action.outputs.end(), reads ? 1 : 0, type);
    }
    m_lowerer.Emit(StatementKind::EXECUTE, m_program.registerActions.size(), {index}).targets =
        reads ? halves : std::vector<Expr>();
    m_program.registerActions.push_back(std::move(action));
    return result;
}

/// What only a register action can call.
Item
TofinoModel::InvokeInAction(const Call& call)
{
    const std::string& type = call.object->type->name;
    if (m_lowerer.GetContext().place != Lowerer::IN_METHOD || call.result->bits.width == 0)
    {
        m_lowerer.Fail(call.at,
                       Concat("a ",
                              type,
                              "'s ",
                              Quote(call.node->name),
                              " gives a number, and only in a register action"));
    }
    const Type& bits = call.result->bits;
    if (type == "RegisterParam")
    {
        return MakeScalar(call.result, {Op::REGISTER_PARAM, bits, call.object->id, 0, {}, {}});
    }
    if (type == "MathUnit")
    {
        return MakeScalar(call.result,
                          {Op::MATH, bits, call.object->id, 0, {}, {ScalarOf(call, "x")}});
    }
    // The predicate has one bit set, whose position the comparisons spell, the first one lowest.
    const std::function<Expr(size_t, uint32_t)> predicate = [&](size_t i, uint32_t position) {
        if (i == call.args.size() || i == 4 || call.args[i].role != Item::VALUE)
        {
            return Resize(Constant(uint64_t{1} << position, 32), bits);
        }
        m_lowerer.Spend(CountNodes(call.args[i].expr));
        return Choose(call.args[i].expr,
                      predicate(i + 1, position | 1U << i),
                      predicate(i + 1, position));
    };
    if (call.args.empty() || call.args[0].role != Item::VALUE)
    {
        m_lowerer.Refuse(call.at, "'predicate' with its comparisons left to the compiler");
    }
    return MakeScalar(call.result, predicate(0, 0));
}

} // namespace ns3::innet::pisa::source
