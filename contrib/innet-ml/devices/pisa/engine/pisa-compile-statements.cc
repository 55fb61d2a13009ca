// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-store.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{

void
Compiler::LowerBlock(const Block& block)
{
    for (const Statement& statement : block)
    {
        LowerStatement(statement);
    }
}

void
Compiler::LowerStatement(const Statement& s)
{
    using Kind = StatementKind;
    if (m_isTofino && (s.kind == Kind::CLONE || s.kind == Kind::RESUBMIT ||
                       (s.kind == Kind::EXTERN && m_program.externs[s.id].isDigest)))
    {
        return LowerDeparserCall(s);
    }
    switch (s.kind)
    {
    case Kind::ASSIGN:
        return LowerAssign(s.targets[0], s.args[0]);
    case Kind::IF:
        return s.args[0].type.lanes > 1 ? LowerLaneIf(s) : LowerIf(s);
    case Kind::APPLY:
    case Kind::SWITCH:
        return LowerApply(s);
    case Kind::CALL:
        return LowerCall(s);
    case Kind::EXIT:
        Trace("    exit");
        return Jump(m_exit);
    case Kind::DROP:
        Trace("    mark to drop");
        SetSlot(SlotOf(EGRESS_SPEC), DROP_PORT);
        return SetSlot(SlotOf(MCAST_GRP), 0);
    case Kind::SET_VALID:
        return LowerSetValid(s.id);
    case Kind::SET_INVALID:
        Trace("    invalidate " + m_program.headers[s.id].name);
        return SetSlot(m_layout.headers[s.id].valid, 0);
    case Kind::COPY_HEADER:
        return LowerCopyHeader(s.id, s.index);
    case Kind::PUSH_FRONT:
    case Kind::POP_FRONT:
        return LowerShift(s);
    case Kind::EXECUTE:
    case Kind::REGISTER_READ:
    case Kind::REGISTER_WRITE:
        return LowerRegisterAccess(s);
    case Kind::COUNT:
        return m_isTofino ? LowerTofinoCount(s)
                          : LowerCount(s.id, Evaluate(s.args[0]).at, m_program.counters[s.id].size);
    case Kind::METER:
        return m_isTofino ? LowerTofinoMeter(s)
                          : LowerMeter(s.id,
                                       Evaluate(s.args[0]).at,
                                       m_program.meters[s.id].size,
                                       s.targets[0]);
    case Kind::CLONE:
        Move(SlotOf(CLONE_SESSION), Evaluate(s.args[0]));
        return LowerKeep(s, CLONE_KEEPS, 1);
    case Kind::RESUBMIT:
        return LowerKeep(s, RESUBMIT_KEEPS, 0);
    case Kind::RECIRCULATE:
        return LowerKeep(s, RECIRCULATE_KEEPS, 0);
    case Kind::TRUNCATE: {
        // The shortest length stands; less one, the slot's 0 for no limit is the longest.
        const Operand one = Literal(1, 64);
        const Operand before = Compute(Op::SUBTRACT, 64, {SlotOf(TRUNCATION), 64}, one);
        const Operand least = Compute(Op::MINIMUM, 64, before, Evaluate(s.args[0]));
        Compute(Op::ADD, 64, least, one, SlotOf(TRUNCATION));
        return;
    }
    case Kind::EXTERN:
        return LowerExtern(s);
    case Kind::EXTRACT:
        return LowerExtract(s.id, s.args);
    case Kind::EXTRACT_NEXT:
        return LowerExtractNext(s);
    case Kind::ADVANCE:
        return LowerAdvance(s.args[0]);
    case Kind::VERIFY:
        return LowerVerify(s);
    }
}

void
Compiler::LowerIf(const Statement& statement)
{
    const Label otherwise = NewLabel();
    const Label done = NewLabel();
    JumpIf(statement.args[0], false, otherwise);
    LowerBlock(statement.body);
    if (!statement.otherwise.empty())
    {
        Jump(done);
    }
    Place(otherwise);
    LowerBlock(statement.otherwise);
    Place(done);
}

/// Both branches run, and each assignment takes effect only in its branch's lanes.
void
Compiler::LowerLaneIf(const Statement& statement)
{
    const Type& type = statement.args[0].type;
    const std::optional<Operand> outer = m_activeLanes;
    const Operand all = outer ? *outer : Literal(1, 1);
    const Operand taken = Compute(Op::BIT_AND, type, Evaluate(statement.args[0]), all);
    m_activeLanes = taken;
    LowerBlock(statement.body);
    m_activeLanes = Compute(Op::BIT_XOR, type, taken, all);
    LowerBlock(statement.otherwise);
    m_activeLanes = outer;
}

void
Compiler::LowerAction(const Action& action, std::vector<Operand> arguments)
{
    Trace("  action " + action.name, arguments);
    m_arguments = std::move(arguments);
    LowerBlock(action.body);
}

void
Compiler::LowerCall(const Statement& statement)
{
    std::vector<Operand> arguments;
    for (const Expr& arg : statement.args)
    {
        // A copy, since the action may write the field that it came from.
        arguments.push_back(Temporary(arg.type));
        Move(arguments.back().at, Evaluate(arg, arguments.back().at));
    }
    LowerAction(m_program.actions[statement.id], std::move(arguments));
}

void
Compiler::LowerKeep(const Statement& statement, ControlSlot slot, size_t first)
{
    std::vector<Id>& fields = m_code.keepLists.emplace_back();
    for (size_t i = first; i < statement.args.size(); ++i)
    {
        // Headers are parsed anew, so only metadata can be kept.
        if (m_layout.fields[statement.args[i].id].valid == 0)
        {
            fields.push_back(statement.args[i].id);
        }
    }
    SetSlot(SlotOf(slot), m_code.keepLists.size());
    Trace(Concat("    ", ToString(statement.kind)));
}

void
Compiler::LowerExtern(const Statement& statement)
{
    const Extern* declared = &m_program.externs[statement.id];
    const Offset results = Allocate(8 * statement.targets.size());
    const Offset args = Allocate(0);
    std::vector<Operand> shown;
    shown.reserve(statement.args.size());
    for (const Expr& arg : statement.args)
    {
        shown.push_back(Temporary(arg.type)); // one after the other
    }
    for (size_t i = 0; i < shown.size(); ++i)
    {
        Move(shown[i].at, Evaluate(statement.args[i], shown[i].at));
    }
    Trace("    extern " + declared->name, shown);
    Emit([=,
          prefix = m_prefixBytes,
          function = &BindStore().externs[statement.id]](uint8_t* memory, Machine& machine) {
        std::memset(memory + results, 0, 8 * declared->outputs.size());
        if (*function)
        {
            auto* words = reinterpret_cast<uint64_t*>(memory);
            (*function)({words + args / 8,
                         words + results / 8,
                         machine.packet + prefix,
                         machine.size - prefix,
                         machine.now,
                         machine.pipe});
        }
        else if (!declared->isDigest)
        {
            throw InputError("this device has no extern " + Quote(declared->name));
        }
        return false;
    });
    for (size_t i = 0; i < statement.targets.size(); ++i)
    {
        const Operand result{static_cast<Offset>(results + 8 * i), 64};
        StoreTo(statement.targets[i], Convert(result, declared->outputs[i].type));
    }
}

} // namespace ns3::innet::pisa
