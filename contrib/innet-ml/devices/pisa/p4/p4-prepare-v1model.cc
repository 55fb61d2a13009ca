// SPDX-License-Identifier: GPL-2.0-only

#include "p4-layout.h"

#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"
#include "ns3/pisa-lowering.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

constexpr uint32_t NO_MATCH_ERROR = 2; ///< its place among core.p4's errors

/// Moves out of expressions what v1model has only as a statement, or not at all.
class Hoister
{
  public:
    explicit Hoister(Program& program)
        : m_program(program)
    {
    }

    void Run()
    {
        std::vector<Block> preludes(m_program.tables.size());
        for (Id id = 0; id < m_program.tables.size(); ++id)
        {
            for (Key& key : m_program.tables[id].keys)
            {
                Hoist(key.value, preludes[id]);
            }
        }
        const Expansion expand = [&](Statement& statement, Block& out) {
            if (AppliesTable(statement))
            {
                out.insert(out.end(), preludes[statement.id].begin(), preludes[statement.id].end());
            }
            const bool direct =
                statement.kind == StatementKind::ASSIGN && IsExternValue(statement.args[0]);
            for (Expr& arg : direct ? statement.args[0].args : statement.args)
            {
                Hoist(arg, out);
            }
            out.push_back(std::move(statement));
        };
        ExpandControls(m_program, expand);
        for (RegisterAction& action : m_program.registerActions)
        {
            ExpandStatements(action.body, expand);
        }
        for (ParserState& state : m_program.parser)
        {
            ExpandStatements(state.body, expand);
            for (Expr& key : state.keys)
            {
                Hoist(key, state.body);
            }
        }
    }

  private:
    static bool IsExternValue(const Expr& expr)
    {
        return expr.op == Op::HASH || expr.op == Op::RANDOM;
    }

    void Hoist(Expr& root, Block& out)
    {
        RewriteExpr(root, [&](Expr& expr) {
            if (IsExternValue(expr))
            {
                expr = Hold(expr, expr.op == Op::HASH ? "hashed" : "drawn", out);
            }
            else if (expr.op == Op::DIVIDE || expr.op == Op::MODULO)
            {
                expr = Divide(expr, out);
            }
        });
    }

    Expr Hold(const Expr& value, const char* stem, Block& out)
    {
        Expr held = AddTemporary(m_program, stem, value.type);
        out.push_back(MakeAssign(held, value, {}));
        return held;
    }

    /// p4c divides only by a power of two, so this is long division, a step a bit.
    Expr Divide(const Expr& division, Block& out)
    {
        const Type type = division.type;
        const Expr rest = Hold(division.args[0], "remainder", out);
        const Expr divisor = Hold(division.args[1], "divisor", out);
        const Expr quotient = Hold(MakeConstant(0, type), "quotient", out);
        Block steps;
        for (uint32_t bit = type.width; bit-- > 0;)
        {
            const Expr weight = MakeConstant(uint64_t{1} << bit, type);
            steps.push_back(MakeIf((rest >> bit) >= divisor,
                                   {MakeAssign(rest, rest - (divisor << bit), {}),
                                    MakeAssign(quotient, quotient | weight, {})},
                                   {},
                                   {}));
        }
        out.push_back(MakeIf(divisor == 0, {MakeAssign(rest, divisor, {})}, steps, {}));
        return division.op == Op::DIVIDE ? quotient : rest;
    }

    Program& m_program; ///< being rewritten
};

/// p4c gives a called action's name to a copy without parameters, which hides it from the CLI.
void
SeparateCalledActions(Program& program)
{
    std::vector<Id> copies(program.actions.size(), NONE);
    std::set<Id> inTables;
    for (const Table& table : program.tables)
    {
        inTables.insert(table.actions.begin(), table.actions.end());
    }
    const Expansion redirect = [&](Statement& statement, Block& out) {
        if (statement.kind == StatementKind::CALL && !statement.args.empty() &&
            inTables.count(statement.id) > 0)
        {
            if (copies[statement.id] == NONE)
            {
                copies[statement.id] = static_cast<Id>(program.actions.size());
                program.actions.push_back(Action(program.actions[statement.id]));
                program.actions.back().name += "_called";
            }
            statement.id = copies[statement.id];
        }
        out.push_back(std::move(statement));
    };
    ExpandStatements(program.ingress, redirect);
    ExpandStatements(program.egress, redirect);
}

/// P4 ties a direct meter to its table by a call in the table's actions.
void
CopyActionsOfDirectTables(Program& program)
{
    for (const Meter& meter : program.meters)
    {
        if (meter.table != NONE)
        {
            CopyActions(program, meter.table);
        }
    }
}

/// BMv2 has one pipe, so each register holds the cells of all pipes side by side.
void
EmulatePipes(Program& program, uint32_t pipes)
{
    const Expr pipe = AddTemporary(program, "pipe", 32);
    ExpandControls(program, [&](Statement& statement, Block& out) {
        if (RegisterOf(program, statement) != NONE)
        {
            statement.args[0] = Cast(statement.args[0], 32) * pipes + pipe;
        }
        out.push_back(std::move(statement));
    });
    for (const StandardField port : {INGRESS_PORT, EGRESS_PORT})
    {
        const Expr number = Cast(Slice(Standard(port), 8, 7), 32);
        const Expr value = pipes == 3 ? Select(number == 3, 0, number) : number & (pipes - 1);
        Block& control = port == INGRESS_PORT ? program.ingress : program.egress;
        if (!control.empty())
        {
            control.insert(control.begin(), MakeAssign(pipe, pipes > 3 ? number : value, {}));
        }
    }
}

/// BMv2 has no loopback ports, so egress recirculates, and the parser restores the port.
void
EmulateLoopback(Program& program, const std::vector<uint32_t>& ports)
{
    const Expr looped = AddTemporary(program, "looped", 1);
    const Expr port = AddTemporary(program, "loopback_port", 9);
    Expr isLoopback = Standard(EGRESS_PORT) == ports[0];
    for (size_t i = 1; i < ports.size(); ++i)
    {
        isLoopback = isLoopback || Standard(EGRESS_PORT) == ports[i];
    }
    Statement recirculate;
    recirculate.kind = StatementKind::RECIRCULATE;
    recirculate.args = {looped, port};
    program.egress.insert(program.egress.begin(),
                          MakeIf(isLoopback,
                                 {MakeAssign(looped, MakeConstant(1, 1), {}),
                                  MakeAssign(port, Standard(EGRESS_PORT), {}),
                                  recirculate},
                                 {},
                                 {}));

    constexpr Id ADDED = 2;
    for (ParserState& state : program.parser)
    {
        for (Transition& transition : state.transitions)
        {
            transition.next += transition.next < program.parser.size() ? ADDED : 0;
        }
    }
    const Block restore = {MakeAssign(Standard(INGRESS_PORT), port, {}),
                           MakeAssign(Standard(INSTANCE_TYPE), MakeConstant(0, 32), {})};
    program.parser.insert(program.parser.begin(),
                          {{"start", {}, {looped}, {{{1}, {1}, 1}, {{}, {}, ADDED}}, {}},
                           {"from_loopback", restore, {}, {{{}, {}, ADDED}}, {}}});
}

/// BMv2 knows the time only once the parser has ended, and in microseconds.
void
EmulateClock(P4Layout& layout, Id clock)
{
    Program& program = layout.program;
    for (ParserState& state : program.parser)
    {
        Touches touches = TouchesOf(program, state.body);
        for (const Expr& key : state.keys)
        {
            AddTouches(program, key, Touch::MATCH, touches);
        }
        if (Reads(touches, clock))
        {
            RefuseFeature(layout, "the time in the parser", state.source);
        }
    }
    program.ingress.insert(
        program.ingress.begin(),
        MakeAssign(FieldExpr(program, clock), Standard(INGRESS_GLOBAL_TIMESTAMP) * 1000, {}));
    layout.notices.emplace_back("BMv2's clock ticks in microseconds, so times in nanoseconds are "
                                "multiples of 1,000");
}

/// Where no case of a select matches, BMv2 ends the parser with no error.
void
SpellOutNoMatch(Program& program)
{
    const Id failure = program.parser.size();
    bool needed = false;
    for (ParserState& state : program.parser)
    {
        if (std::all_of(state.transitions.begin(), state.transitions.end(), [](const auto& way) {
                return !way.values.empty() || way.valueSet != NONE;
            }))
        {
            state.transitions.push_back({{}, {}, failure});
            needed = true;
        }
    }
    if (needed)
    {
        Statement fail;
        fail.kind = StatementKind::VERIFY;
        fail.args = {MakeConstant(0, 1), MakeConstant(NO_MATCH_ERROR, 32)};
        program.parser.push_back({"no_match", {fail}, {}, {{{}, {}, ACCEPT}}, {}});
    }
}

/// The front end spells these copies out in statements that p4c or BMv2 does not take.
void
RefuseSpelledOutCopies(P4Layout& layout)
{
    Program& program = layout.program;
    const auto isVarbit = [&](const Expr& expr) {
        return expr.op == Op::FIELD && program.fields[expr.id].isVarbit &&
               !program.headers[program.fields[expr.id].header].isMetadata;
    };
    const auto check = [&](bool inParser) {
        return [&, inParser](Statement& s, Block& out) {
            if (inParser &&
                (s.kind == StatementKind::PUSH_FRONT || s.kind == StatementKind::POP_FRONT))
            {
                RefuseFeature(layout, "a copy of a whole stack in the parser", s.source);
            }
            if (s.kind == StatementKind::ASSIGN && isVarbit(s.targets[0]) != isVarbit(s.args[0]))
            {
                RefuseFeature(layout, "a varbit outside a header", s.source);
            }
            out.push_back(std::move(s));
        };
    };
    ExpandControls(program, check(false));
    for (ParserState& state : program.parser)
    {
        ExpandStatements(state.body, check(true));
    }
}

} // namespace

void
PrepareForV1Model(P4Layout& layout, const P4Chip& chip)
{
    Program& program = layout.program;
    RefuseSpelledOutCopies(layout);
    SimplifyExpressions(program);
    for (const Register& reg : program.registers)
    {
        if (reg.initial != Value(0) || reg.initialHigh != Value(0))
        {
            RefuseFeature(layout,
                          "the initial value of register " + reg.name + "; give it as entries",
                          reg.source);
        }
    }
    if (const Id clock = FindField(program, INGRESS_NANOSECONDS); clock != NONE)
    {
        EmulateClock(layout, clock);
    }
    if (chip.pipes > 1 && !program.registers.empty())
    {
        layout.pipes = chip.pipes;
        EmulatePipes(program, chip.pipes);
    }
    if (!chip.loopbackPorts.empty())
    {
        for (const Block* control : {&program.ingress, &program.egress})
        {
            ForEachReachable(program, *control, [&](const Statement& statement) {
                if (statement.kind == StatementKind::TRUNCATE)
                {
                    RefuseFeature(
                        layout,
                        "truncation beside loopback ports: BMv2 does not cut what it recirculates",
                        statement.source);
                }
            });
        }
        EmulateLoopback(program, chip.loopbackPorts);
    }
    SpellOutNoMatch(program);
    Hoister(program).Run();
    GuardHashes(layout);
    CopyActionsOfDirectTables(program);
    SeparateCalledActions(program);
    for (const Extern& function : program.externs)
    {
        if (!function.isDigest)
        {
            layout.notices.push_back("extern " + function.name +
                                     " is only declared: the target must provide it");
        }
    }
}

} // namespace ns3::innet
