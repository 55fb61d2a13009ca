// SPDX-License-Identifier: GPL-2.0-only

// The passes that the allocator and the printers share must not change what a program does.

#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-lowering.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

/// Draws programs thick with reads and writes of registers, among branches, calls and tables.
class ProgramDrawer
{
  public:
    explicit ProgramDrawer(uint32_t seed)
        : m_random(seed)
    {
        m_p.AddState("start").Extract(m_header);
        m_fields = {m_header["a"],
                    m_header["b"],
                    m_p.AddMetadata("t", 8),
                    m_p.AddMetadata("u", 8),
                    m_p.AddMetadata("w", 8)};
        m_registers = {m_p.AddRegister("r0", 8, 256), m_p.AddRegister("r1", 8, 256)};
    }

    Program Draw()
    {
        m_p.Ingress(DrawBlock(2, true));
        m_p.Ingress(DrawBlock(2, true));
        if (Pick(2) == 0)
        {
            m_p.Egress({Assign(m_header["b"], m_header["b"] + Field())});
        }
        return m_p.Build();
    }

  private:
    uint32_t Pick(size_t count)
    {
        return static_cast<uint32_t>(m_random() % count);
    }

    Expr Field()
    {
        return m_fields[Pick(m_fields.size())];
    }

    Expr Number()
    {
        const Expr first = Field();
        const Expr second = Pick(2) == 0 ? Field() : Constant(Pick(5), 8);
        const std::array<Op, 6> ops =
            {Op::ADD, Op::ADD, Op::BIT_OR, Op::MULTIPLY, Op::MODULO, Op::MINIMUM};
        const uint32_t form = Pick(5);
        return form == 0 ? second
                         : (form == 1 ? Select(first < second, second, Field())
                                      : Binary(ops[Pick(ops.size())], first, second));
    }

    Expr Index()
    {
        return Pick(5) == 0 ? Field() : Slice(m_header["a"], 0, 0);
    }

    /// @return an action that can write its cell twice, which a chip's cannot
    RegisterActionRef DrawRewriting(const RegisterRef& reg)
    {
        const Expr cell = reg.Cell();
        Block body = {Assign(cell, cell + Field()), If(cell > Pick(200), {Assign(cell, Field())})};
        body.insert(body.begin() + Pick(3), Output(cell));
        return reg.AddAction(Concat("rewrite", m_names++), body);
    }

    Block DrawBlock(int depth, bool control)
    {
        Block block;
        for (uint32_t count = 1 + Pick(3); count > 0; --count)
        {
            const Block more = DrawStatements(depth, control);
            block.insert(block.end(), more.begin(), more.end());
        }
        return block;
    }

    Block DrawStatements(int depth, bool control)
    {
        const RegisterRef& reg = m_registers[Pick(2)];
        const Expr field = Field();
        switch (Pick(depth == 0 ? 4 : 10))
        {
        case 0:
        case 1:
            return {Assign(field, Number())};
        case 2:
            return {Pick(2) == 0 ? WriteRegister(reg, Index(), field)
                                 : Execute(DrawRewriting(reg), Index(), {field})};
        case 3:
            return {Assign(LaneRange(m_header["v"], 1, 2), LaneRange(m_header["v"], 0, 2) + field)};
        case 4:
            return {If(field > Pick(4),
                       DrawBlock(depth - 1, control),
                       Pick(8) == 0 ? Block{Exit()} : DrawBlock(0, control))};
        case 5:
            if (control)
            {
                const ActionRef action = m_p.AddAction(Concat("action", m_names++), {{"x", 8}});
                action.Body(DrawBlock(depth - 1, false)).Body({Assign(field, field + action["x"])});
                return {Pick(2) == 0 ? Call(action, {Number()})
                                     : Apply(m_p.AddTable(Concat("table", m_names++),
                                                          {Exact(Index(), "key")},
                                                          {action})
                                                 .ConstEntry({1}, action, {3}))};
            }
            [[fallthrough]];
        default:
            return {ReadRegister(field, reg, Index()),
                    Group(DrawBlock(depth - 1, control)),
                    WriteRegister(reg, Index(), field + Field())};
        }
    }

    std::mt19937 m_random;
    ProgramBuilder m_p{"drawn"};
    HeaderRef m_header = m_p.AddHeader("h", {{"a", 8}, {"b", 8}, {"v", Lanes(3, 8)}});
    std::vector<Expr> m_fields;
    std::vector<RegisterRef> m_registers;
    uint32_t m_names = 0;
};

/// @return what leaves, and then the first cells of the registers
std::vector<uint8_t>
Observe(const Program& program)
{
    Engine engine(program);
    std::mt19937 random(1);
    std::vector<uint8_t> seen;
    for (int packet = 0; packet < 40; ++packet)
    {
        std::vector<uint8_t> bytes(5);
        for (uint8_t& byte : bytes)
        {
            byte = random() % 6;
        }
        const std::vector<uint8_t> out = engine.Process(bytes, 0).at(0).bytes;
        seen.insert(seen.end(), out.begin(), out.end());
    }
    for (uint32_t index = 0; index < 16; ++index)
    {
        seen.push_back(engine.ReadRegister(Concat("r", index % 2), index / 2).Word());
    }
    return seen;
}

TEST(Lowering, KeepsTheMeaningOfRandomPrograms)
{
    const Target tofino = LoadTarget("tofino");
    const Target bmv2 = LoadTarget("bmv2");
    size_t joined = 0;
    for (uint32_t seed = 0; seed < 400; ++seed)
    {
        const Program program = ProgramDrawer(seed).Draw();
        Program lowered = program;
        SplitLanes(lowered);
        LowerForChip(lowered);
        ASSERT_EQ(Observe(program), Observe(lowered)) << "seed " << seed;
        for (const RegisterAction& action : lowered.registerActions)
        {
            joined += action.body.size() > 1 ? 1 : 0;
        }
        ASSERT_TRUE(FitProgram(program, bmv2).violations.empty()) << "seed " << seed;
        const Fit fit = FitProgram(program, tofino);
        for (size_t stage = 0; fit.violations.empty() && stage < fit.stages.size(); ++stage)
        {
            ASSERT_LE(fit.stages[stage].used[TABLES], tofino.perStage[TABLES]) << "seed " << seed;
        }
    }
    EXPECT_GT(joined, 80) << "too few reads were joined with writes for this to test that";
}

} // namespace
} // namespace ns3::innet::pisa
