// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-lowering.h"
#include "pisa-rewrite.h"
#include "pisa-touches.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Replaces each object by a copy a lane. @return The id of each one's first copy.
template <typename T, typename Count>
std::vector<Id>
CopyPerLane(std::vector<T>& objects, const Count& countLanes)
{
    std::vector<T> copies;
    std::vector<Id> first;
    for (const T& object : objects)
    {
        first.push_back(static_cast<Id>(copies.size()));
        const uint32_t lanes = countLanes(object);
        for (uint32_t lane = 0; lane < lanes; ++lane)
        {
            copies.push_back(object);
            copies.back().name =
                lanes == 1 ? object.name : object.name + "_" + std::to_string(lane);
        }
    }
    objects = std::move(copies);
    return first;
}

/// Narrows @p expr, whose field ids are those of first lanes, to one lane.
void
PickLane(Expr& expr, uint32_t lane)
{
    RewriteExpr(expr, [lane](Expr& inner) {
        if (inner.op == Op::FIELD && inner.type.lanes > 1)
        {
            inner.id += lane;
        }
        inner.type.lanes = 1;
    });
}

/// @return for each field as it was, the id of its first lane
std::vector<Id>
SplitFields(Program& program)
{
    std::vector<Id> first =
        CopyPerLane(program.fields, [](const Field& field) { return field.type.lanes; });
    for (Header& header : program.headers)
    {
        std::vector<Id> fields;
        for (const Id field : header.fields)
        {
            for (uint32_t lane = 0; lane < program.fields[first[field]].type.lanes; ++lane)
            {
                fields.push_back(first[field] + lane);
            }
        }
        header.fields = std::move(fields);
    }
    for (Field& field : program.fields)
    {
        field.type.lanes = 1;
    }
    return first;
}

void
RenumberFields(Program& program, const std::vector<Id>& first)
{
    ForEachRoot(program, [&](Expr& root) {
        RewriteExpr(root, [&](Expr& expr) {
            if (expr.op == Op::FIELD)
            {
                expr.id = first[expr.id] + expr.index;
                expr.index = 0;
            }
        });
    });
    for (auto* checksums : {&program.verifiedChecksums, &program.updatedChecksums})
    {
        for (Checksum& checksum : *checksums)
        {
            checksum.field = first[checksum.field];
        }
    }
    for (Meter& meter : program.meters)
    {
        meter.result = meter.table == NONE || meter.result == NONE ? NONE : first[meter.result];
    }
}

/// Splits the registers, their actions, and the statements.
class LaneSplitter
{
  public:
    explicit LaneSplitter(Program& program)
        : m_program(program),
          m_registers(program.registers)
    {
        for (const RegisterAction& action : program.registerActions)
        {
            m_actionLanes.push_back(m_registers[action.reg].type.lanes);
        }
        m_firstRegister =
            CopyPerLane(program.registers, [](const Register& reg) { return reg.type.lanes; });
        m_firstAction = CopyPerLane(program.registerActions, [this](const RegisterAction& action) {
            return m_registers[action.reg].type.lanes;
        });
    }

    std::vector<Id> Run()
    {
        for (Register& reg : m_program.registers)
        {
            reg.type.lanes = 1;
        }
        for (size_t action = 0; action < m_firstAction.size(); ++action)
        {
            for (uint32_t lane = 0; lane < m_actionLanes[action]; ++lane)
            {
                NarrowAction(m_program.registerActions[m_firstAction[action] + lane], lane);
            }
        }
        const Expansion split = [this](Statement& statement, Block& out) { Split(statement, out); };
        ExpandControls(m_program, split);
        for (ParserState& state : m_program.parser)
        {
            ExpandStatements(state.body, split);
        }
        return m_firstRegister;
    }

  private:
    void NarrowAction(RegisterAction& action, uint32_t lane) const
    {
        action.reg = m_firstRegister[action.reg] + lane;
        ForEachRoot(action.body, [lane](Expr& root) { PickLane(root, lane); });
        for (Type& output : action.outputs)
        {
            output.lanes = 1;
        }
    }

    /// Gives @p statement the ids of first lanes. @return How many lanes it has.
    uint32_t Renumber(Statement& statement) const
    {
        const Id old = statement.id;
        switch (statement.kind)
        {
        case StatementKind::EXECUTE:
            statement.id = m_firstAction[old];
            return m_actionLanes[old];
        case StatementKind::REGISTER_READ:
        case StatementKind::REGISTER_WRITE:
            statement.id = m_firstRegister[old];
            return m_registers[old].type.lanes;
        case StatementKind::ASSIGN:
            return statement.targets[0].type.lanes;
        default:
            return 1;
        }
    }

    void Split(Statement& statement, Block& out)
    {
        const uint32_t lanes = Renumber(statement);
        if (lanes == 1)
        {
            out.push_back(std::move(statement));
            return;
        }
        if (statement.kind == StatementKind::ASSIGN)
        {
            DrawOnce(statement, out);
        }
        Block split;
        Touches earlier;
        bool overlaps = false;
        for (uint32_t lane = 0; lane < lanes; ++lane)
        {
            Block one = {statement};
            one[0].id += statement.kind == StatementKind::ASSIGN ? 0 : lane;
            ForEachRoot(one, [lane](Expr& root) { PickLane(root, lane); });
            const Touches touches = TouchesOf(m_program, one[0]);
            overlaps = overlaps || DependsOn(touches, earlier);
            earlier.insert(earlier.end(), touches.begin(), touches.end());
            split.push_back(std::move(one[0]));
        }
        if (overlaps)
        {
            DelayWrites(split);
        }
        out.insert(out.end(), split.begin(), split.end());
    }

    /// All lanes must see the same random number.
    void DrawOnce(Statement& statement, Block& out)
    {
        RewriteExpr(statement.args[0], [&](Expr& expr) {
            if (expr.op == Op::RANDOM)
            {
                const Expr drawn = AddTemporary(m_program, "random", expr.type);
                out.push_back(MakeAssign(drawn, expr, statement.source));
                expr = drawn;
            }
        });
    }

    /// All lanes read before any writes, so a lane that reads another's target needs this.
    void DelayWrites(Block& lanes)
    {
        Block copies;
        for (Statement& lane : lanes)
        {
            for (Expr& target : lane.targets)
            {
                const Expr held = AddTemporary(m_program, "lane", target.type);
                copies.push_back(MakeAssign(target, held, lane.source));
                target = held;
            }
        }
        lanes.insert(lanes.end(), copies.begin(), copies.end());
    }

    Program& m_program;                  ///< being split
    std::vector<Register> m_registers;   ///< as they were
    std::vector<uint32_t> m_actionLanes; ///< of each register action as it was
    std::vector<Id> m_firstRegister;     ///< by old id
    std::vector<Id> m_firstAction;       ///< by old id
};

} // namespace

std::vector<Id>
SplitLanes(Program& program)
{
    const std::vector<Header> headers = program.headers;
    const std::vector<Id> first = SplitFields(program);
    ForEachRoot(program, [&](Expr& root) {
        RewriteExpr(root, [&](Expr& expr) {
            if (expr.op != Op::LAST_FIELD)
            {
                return;
            }
            const Id header = program.stacks[expr.id].elements[0];
            const std::vector<Id>& fields = program.headers[header].fields;
            const Id field = first[headers[header].fields.at(expr.index)];
            expr.index = static_cast<uint32_t>(std::find(fields.begin(), fields.end(), field) -
                                               fields.begin());
        });
    });
    RenumberFields(program, first);
    return LaneSplitter(program).Run();
}

} // namespace ns3::innet::pisa
