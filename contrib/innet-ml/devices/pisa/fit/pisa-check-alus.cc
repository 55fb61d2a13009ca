// SPDX-License-Identifier: GPL-2.0-only

// An ALU works on a whole container, and a header's containers hold its bytes as they are sent.
// p4c, backends/tofino/bf-p4c/phv: cluster_phv_operations.cpp and action_phv_constraints.cpp.

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t CONTAINER_BITS = 32; ///< of the largest

bool
IsArithmetic(Op op)
{
    return op >= Op::ADD && op <= Op::MAXIMUM;
}

bool
IsBitwise(Op op)
{
    return op >= Op::BIT_AND && op <= Op::BIT_NOT;
}

bool
IsShift(Op op)
{
    return op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT;
}

/// @return whether p4c widens an operand of @p value in a hash unit, which can move its bits too
bool
IsHashed(const Expr& value)
{
    const auto isOdd = [](const Expr& arg) {
        return arg.op == Op::CAST && arg.args[0].type.width < arg.type.width &&
               arg.args[0].type.width % 8 != 0;
    };
    return IsArithmetic(value.op) && std::any_of(value.args.begin(), value.args.end(), isOdd);
}

/// What one action does to one byte of a header.
struct ByteWrites
{
    uint8_t mask = 0;                             ///< the bits that it writes, and padding
    std::set<Op> operations;                      ///< FIELD stands for a copy
    std::set<std::pair<uint64_t, uint32_t>> from; ///< of copies: containers, each with a rotation
    bool masks = true; ///< whether each operation has a constant, which can spare other bits
    const Statement* last = nullptr; ///< for messages
};

class ContainerAluChecker
{
  public:
    ContainerAluChecker(const Program& program, const Side& side, Fit& fit)
        : m_program(program),
          m_side(side),
          m_fit(fit)
    {
    }

    void CheckAction(const Action& action)
    {
        std::map<uint64_t, ByteWrites> bytes;
        ForEachStatement(action.body, [&](const Statement& statement) {
            if (statement.kind == StatementKind::ASSIGN)
            {
                CheckOperation(statement);
                NoteWrite(statement, bytes);
            }
        });
        for (const auto& [id, writes] : bytes)
        {
            CheckByte(writes);
        }
    }

    /// An ALU reads only containers of its own size, so a sum's size spreads along copies and
    /// operations, in either direction. Call it after the last action.
    void CheckLinkedSizes()
    {
        using Piece = std::tuple<Id, uint32_t, uint32_t>;
        const auto pieceOf = [this](const Touch& touch) {
            return m_sums.count(touch.field) > 0 ? Piece(touch.field, 0, 0)
                                                 : Piece(touch.field, touch.low, touch.high);
        };
        std::map<Piece, std::pair<uint32_t, Id>> widest;
        for (const auto& [field, width] : m_sums)
        {
            widest[{field, 0, 0}] = {width, field};
        }
        for (bool changed = true; changed;)
        {
            changed = false;
            for (const auto& [from, to] : m_links)
            {
                auto& one = widest[pieceOf(from)];
                auto& other = widest[pieceOf(to)];
                changed = changed || one != other;
                one = other = std::max(one, other);
            }
        }
        for (const auto& [statement, target] : m_sentSums)
        {
            if (const auto [width, field] = widest[pieceOf(target)];
                width > m_program.fields[target.field].type.width + PaddingAbove(target))
            {
                Fail(*statement,
                     "is linked to a part of " + FieldName(m_program, field) +
                         ", which a sum keeps in a wider container; compute in metadata of that "
                         "width, and copy a slice of the result");
            }
        }
    }

  private:
    void Fail(const Statement& statement, const std::string& problem)
    {
        Refuse(m_fit,
               "phv",
               statement.source,
               Concat(ToString(m_program, statement.targets[0]), " = ") +
                   Concat(ToString(m_program, statement.args[0]), " ", problem));
    }

    Touches Bits(const Expr& expr) const
    {
        Touches touches;
        AddTouches(m_program, expr, Touch::OPERAND, touches);
        const auto hashed = [](const Touch& touch) {
            return touch.field == NONE || touch.use == Touch::MATCH;
        };
        touches.erase(std::remove_if(touches.begin(), touches.end(), hashed), touches.end());
        return touches;
    }

    bool IsSent(const Touch& touch) const
    {
        return IsOnWire(m_program, touch.field) &&
               std::count(m_side.emitted.begin(), m_side.emitted.end(), touch.header) > 0;
    }

    /// @return the place of the lowest bit of @p touch in its byte
    uint32_t PlaceInByte(const Touch& touch) const
    {
        return __builtin_ctz(BytesOf(m_program, touch).front().mask);
    }

    /// @return the bits of padding that lie just above @p touch
    uint32_t PaddingAbove(const Touch& touch) const
    {
        const std::vector<Id>& fields = m_program.headers[touch.header].fields;
        uint32_t bits = 0;
        for (auto other = std::find(fields.rbegin(), fields.rend(), touch.field) + 1;
             other != fields.rend() && touch.high == m_program.fields[touch.field].type.width &&
             FindAnnotation(m_program.fields[*other].annotations, "padding");
             ++other)
        {
            bits += m_program.fields[*other].type.width;
        }
        return bits;
    }

    /// @return whether @p touch and the padding above it fill a container, or whole bytes
    bool StandsAlone(const Touch& touch, bool oneContainer) const
    {
        const uint32_t width = touch.high - touch.low;
        const uint64_t room = oneContainer ? 1U << CeilLog2(width) : width;
        return PlaceInByte(touch) == 0 && width + PaddingAbove(touch) >= DivideUp(room, 8) * 8;
    }

    void CheckOperation(const Statement& statement)
    {
        const Expr& value = Unwrap(statement.args[0]);
        const Touch target = Bits(statement.targets[0]).front();
        Touches all = Bits(value);
        all.push_back(target);
        if (IsArithmetic(value.op))
        {
            CheckCarry(statement, target, all);
            CheckSizes(statement, target, all);
        }
        if ((value.op == Op::FIELD || IsArithmetic(value.op) || IsBitwise(value.op)) &&
            !IsHashed(value))
        {
            for (const Touch& touch : all)
            {
                m_links.emplace_back(touch, target);
            }
        }
        if (value.op == Op::FIELD && all.front().high - all.front().low > CONTAINER_BITS &&
            target.high - target.low > CONTAINER_BITS && IsClock(all.front()))
        {
            m_clocks.insert(target.field);
        }
        if (value.op == Op::SHIFT_RIGHT && value.args[0].type.isSigned &&
            IsWiderSum(all.front(), target))
        {
            Fail(statement, "shifts a signed sum into a narrower field; take a slice of it");
        }
        if (IsArithmetic(value.op) || IsShift(value.op))
        {
            CheckWidening(statement, value);
        }
        if (const Expr& cast = statement.args[0];
            cast.op == Op::CAST && cast.args[0].op == Op::CAST && cast.args[0].type.isSigned &&
            cast.type.width > cast.args[0].type.width && value.op == Op::FIELD)
        {
            Fail(statement, "extends the sign of an unsigned field; declare the field as signed");
        }
        if ((IsArithmetic(value.op) || IsBitwise(value.op)) && !IsHashed(value))
        {
            Align(statement, all);
        }
        for (const Touch& touch : IsShift(value.op) ? all : Touches())
        {
            if (IsSent(touch) && !StandsAlone(touch, false))
            {
                Fail(statement,
                     "would shift the neighbours of " + FieldName(m_program, touch.field) +
                         " in its header too; copy it to or from metadata");
            }
        }
    }

    /// Operands lie in containers of the result's size, which a narrower field of a header cannot
    /// fill.
    void CheckWidening(const Statement& statement, const Expr& value)
    {
        const auto isUsual = [](uint32_t width) {
            return width == 8 || width == 16 || width == 32;
        };
        for (size_t i = 0; i < (IsShift(value.op) ? 1 : 2); ++i)
        {
            const Expr& operand = value.args[i];
            const Touches bits = Bits(operand);
            if (Unwrap(operand).op == Op::CONCAT && !bits.empty())
            {
                Fail(statement, "joins fields and computes on them; join them in an earlier stage");
            }
            if (operand.op != Op::CAST || bits.size() != 1 || !IsSent(bits[0]))
            {
                continue;
            }
            // p4c takes an operand of another width through a hash unit.
            const uint32_t width = bits[0].high - bits[0].low;
            const uint32_t wanted = statement.targets[0].type.width;
            if (width + PaddingAbove(bits[0]) < wanted && isUsual(width) && isUsual(wanted))
            {
                Fail(statement,
                     "widens " + FieldName(m_program, bits[0].field) +
                         ", a field of a header, as it computes; widen it in an earlier stage");
            }
        }
    }

    void CheckCarry(const Statement& statement, const Touch& target, const Touches& all)
    {
        const Expr& value = Unwrap(statement.args[0]);
        const uint32_t width = target.high - target.low;
        const bool sum = value.op == Op::ADD || value.op == Op::SUBTRACT;
        if (const uint32_t most = (sum ? 2 : 1) * CONTAINER_BITS; width > most)
        {
            return Fail(statement, Concat("has ", width, " bits; this operation has ", most));
        }
        for (const Touch& touch : width > CONTAINER_BITS ? all : Touches())
        {
            if (IsSent(touch) && touch.high - touch.low > CONTAINER_BITS &&
                !StandsAlone(touch, true))
            {
                return Fail(statement,
                            "needs two containers of 32 bits for " +
                                FieldName(m_program, touch.field) +
                                "; copy it to or from metadata");
            }
        }
        // What a constant carries out of the top of a container is lost, as it should be.
        const bool atTop = (BytesOf(m_program, target).back().mask & 0x80) != 0;
        if (IsSent(target) && !StandsAlone(target, true) &&
            !(sum && atTop && SameExpr(value.args[0], statement.targets[0]) &&
              value.args[1].op == Op::CONSTANT))
        {
            Fail(statement,
                 "would carry into the neighbours in its header; compute in metadata, and copy the "
                 "result");
        }
    }

    /// @return whether @p touch is of the parser's timestamp, or of a whole copy of it
    bool IsClock(const Touch& touch) const
    {
        const std::string& header = m_program.headers[touch.header].name;
        return m_clocks.count(touch.field) > 0 ||
               (m_program.fields[touch.field].name == "global_tstamp" &&
                (header == "ig_prsr_md" || header == "eg_prsr_md"));
    }

    /// @return whether a sum keeps @p touch in a wider container than @p target, of a header, fills
    bool IsWiderSum(const Touch& touch, const Touch& target) const
    {
        const auto sum = m_sums.find(touch.field);
        return sum != m_sums.end() && sum->second > m_program.fields[target.field].type.width &&
               IsSent(target) && StandsAlone(target, true);
    }

    /// The fields of a sum lie in containers of one size, and a carry keeps a field in one piece.
    void CheckSizes(const Statement& statement, const Touch& target, const Touches& all)
    {
        const uint32_t width = target.high - target.low;
        for (const Touch& touch : all)
        {
            const std::string name = FieldName(m_program, touch.field);
            if (touch.high - touch.low > CONTAINER_BITS && IsClock(touch))
            {
                return Fail(statement,
                            "computes on over 32 bits of " + name +
                                ", which holds the parser's timestamp; take a slice of 32");
            }
        }
        if (IsSent(target) && StandsAlone(target, true))
        {
            m_sentSums.emplace_back(&statement, target);
        }
        if (width == m_program.fields[target.field].type.width &&
            (width == 16 || width == CONTAINER_BITS))
        {
            m_sums[target.field] = width;
        }
    }

    /// Only a copy can rotate, so the fields of any other operation start at the same bit of a
    /// byte.
    void Align(const Statement& statement, const Touches& all)
    {
        std::set<uint32_t> places;
        for (const Touch& touch : all)
        {
            if (const auto known = m_places.find({touch.field, touch.low}); known != m_places.end())
            {
                places.insert(known->second);
            }
            else if (IsOnWire(m_program, touch.field) &&
                     (IsSent(touch) || m_side.filled[touch.field]))
            {
                places.insert(PlaceInByte(touch));
            }
        }
        if (places.size() > 1)
        {
            return Fail(statement,
                        "joins fields that headers hold at different bits of their bytes; copy one "
                        "to metadata in an earlier stage");
        }
        for (const Touch& touch : places.empty() ? Touches() : all)
        {
            m_places[{touch.field, touch.low}] = *places.begin();
        }
    }

    void NoteWrite(const Statement& statement, std::map<uint64_t, ByteWrites>& bytes) const
    {
        const Touch target = Bits(statement.targets[0]).front();
        const Op op = Unwrap(statement.args[0]).op;
        const Touches sources = Bits(statement.args[0]);
        for (const VectorByte& byte :
             IsSent(target) ? BytesOf(m_program, target) : std::vector<VectorByte>())
        {
            ByteWrites& writes = bytes[byte.id];
            writes.last = &statement;
            writes.mask |= byte.mask | (PaddingAbove(target) > 0 ? ~(byte.mask - 1) : 0);
            const std::vector<Expr>& operands = Unwrap(statement.args[0]).args;
            writes.masks = writes.masks && !operands.empty() && operands.back().op == Op::CONSTANT;
            writes.operations.insert(IsArithmetic(op) || IsBitwise(op) ? op : Op::FIELD);
            if (sources.empty() || !IsSent(sources[0]))
            {
                // The compiler can pack metadata as it is needed, and constants with arguments.
                writes.from.emplace(NONE, sources.empty() ? 0 : 1);
                continue;
            }
            writes.from.emplace(sources[0].header,
                                (PlaceInByte(sources[0]) - PlaceInByte(target)) % 8);
        }
    }

    void CheckByte(const ByteWrites& writes)
    {
        const bool whole = writes.mask == 0xff;
        const Op op = *writes.operations.rbegin();
        if (writes.operations.size() > 1 || (IsBitwise(op) && !whole && !writes.masks))
        {
            Fail(*writes.last,
                 "shares a byte of its header with bits that the action treats otherwise, and a "
                 "byte has one ALU; compute in metadata, and copy the result");
        }
        else if (op == Op::FIELD && writes.from.size() + (whole ? 0 : 1) > 2)
        {
            Fail(*writes.last,
                 "makes a byte of its header from more than two sources; split the action");
        }
    }

    const Program& m_program; ///< being checked
    const Side& m_side;       ///< the one in hand
    Fit& m_fit;               ///< takes the violations
    /// By field and bit: its place in a byte, as earlier operations have fixed it.
    std::map<std::pair<Id, uint32_t>, uint32_t> m_places;
    std::map<Id, uint32_t> m_sums; ///< the fields that a sum has written whole, with their widths
    std::set<Id> m_clocks;         ///< the fields that hold a copy of the parser's timestamp
    std::vector<std::pair<Touch, Touch>> m_links; ///< each operand, with what it is computed into
    /// The sums whose result must fill its container, since it is sent.
    std::vector<std::pair<const Statement*, Touch>> m_sentSums;
};

} // namespace

void
CheckContainerAlus(const Program& program, const Side& side, Fit& fit)
{
    ContainerAluChecker checker(program, side, fit);
    ForEachStatement(ControlOf(program, side), [&](const Statement& statement) {
        for (const Id action : ActionsOf(program, statement))
        {
            checker.CheckAction(program.actions[action]);
        }
    });
    checker.CheckLinkedSizes();
}

} // namespace ns3::innet::pisa
