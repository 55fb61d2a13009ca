// SPDX-License-Identifier: GPL-2.0-only

// Small programs, each at or just past one limit, with what p4c 34b86e9's Tofino compiler and
// assembler said of the same program in P4: the verdict, the stages and the ingress cycles.

#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-fit.h"

#include <gtest/gtest.h>

namespace ns3::innet::pisa
{
namespace
{

/// One header of an index and some values, and an ingress that ends by choosing a port.
struct Probe
{
    explicit Probe(uint32_t values = 4, uint32_t width = 32)
    {
        std::vector<Parameter> fields = {{"idx", 32}};
        for (uint32_t i = 0; i < values; ++i)
        {
            fields.push_back({Concat("v", i), width});
        }
        data = p.AddHeader("d", fields);
        p.AddState("start").Extract(data);
    }

    Expr V(uint32_t i) const
    {
        return data[Concat("v", i)];
    }

    /// @return an action of a new register that adds value @p i and returns the sum
    RegisterActionRef Accumulator(uint32_t i, uint32_t size = 1024)
    {
        reg = p.AddRegister(Concat("r", i), 32, size);
        return reg.AddAction(Concat("a", i),
                             {Assign(reg.Cell(), reg.Cell() + V(i)), Output(reg.Cell())});
    }

    RegisterActionRef Reader() const
    {
        return reg.AddAction("read", {Output(reg.Cell())});
    }

    Program Finish(const Block& ingress)
    {
        p.Ingress(ingress);
        p.Ingress({Assign(Standard(EGRESS_SPEC), 1)});
        return p.Build();
    }

    Program FinishWithAction(const Block& body)
    {
        return Finish({Call(p.AddAction("a").Body(body))});
    }

    ProgramBuilder p{"probe"};
    HeaderRef data;
    RegisterRef reg;
};

Program
Registers(uint32_t count, uint32_t size = 1024)
{
    Probe x(std::max(count, 4U));
    Block ingress;
    for (uint32_t i = 0; i < count; ++i)
    {
        ingress.push_back(Execute(x.Accumulator(i, size), x.data["idx"], {x.V(i)}));
    }
    return x.Finish(ingress);
}

Program
TwoUses(const std::string& how)
{
    Probe x;
    const RegisterActionRef add = x.Accumulator(0);
    const Statement first = Execute(add, x.data["idx"], {x.V(0)});
    if (how == "chained")
    {
        return x.Finish({first, Execute(add, x.V(0), {x.V(1)})});
    }
    if (how == "independent")
    {
        return x.Finish({first, Execute(x.Reader(), x.V(2), {x.V(1)})});
    }
    if (how == "action")
    {
        return x.FinishWithAction({first, Execute(add, x.data["idx"], {x.V(1)})});
    }
    if (how == "branches")
    {
        return x.Finish({If(x.V(1) == 0, {first}, {Execute(x.Reader(), x.data["idx"], {x.V(0)})})});
    }
    Block ingress;
    for (const uint32_t i : {1, 2})
    {
        const ActionRef action = x.p.AddAction(Concat("use", i), {{"i", 32}});
        action.Body({Execute(add, action["i"], {x.V(i)})});
        const Expr key = i == 1 ? x.data["idx"] : x.V(1);
        ingress.push_back(Apply(x.p.AddTable(Concat("t", i), {Exact(key)}, {action}, 16)));
    }
    return x.Finish(ingress);
}

Program
Chain(uint32_t tables)
{
    Probe x;
    Block ingress;
    for (uint32_t i = 0; i < tables; ++i)
    {
        const ActionRef set = x.p.AddAction(Concat("s", i), {{"x", 32}});
        set.Body({Assign(x.V(0), set["x"])});
        ingress.push_back(Apply(x.p.AddTable(Concat("t", i), {Exact(x.V(0))}, {set}, 16)));
    }
    return x.Finish(ingress);
}

Program
Computes(const std::function<Expr(const Probe&)>& value)
{
    Probe x;
    return x.FinishWithAction({Assign(x.V(0), value(x))});
}

Program
SaturateMaxAndShift()
{
    Probe x;
    return x.FinishWithAction({Assign(x.V(0), SaturatingAdd(x.V(0), x.V(1))),
                               Assign(x.V(2), Cast(Maximum(Cast(x.V(2), Signed(32)), 0), 32)),
                               Assign(x.V(3), Cast(Cast(x.V(3), Signed(32)) >> 3, 32))});
}

Program
OrderedBranch()
{
    Probe x;
    return x.Finish({If(x.V(0) < x.V(1), {Assign(x.V(2), 1)})});
}

/// Adds to each value 1, or if @p linked the last value.
Program
Additions(uint32_t fields, bool linked)
{
    Probe x(fields);
    Block body;
    for (uint32_t i = 0; i < fields - (linked ? 1 : 0); ++i)
    {
        body.push_back(Assign(x.V(i), x.V(i) + (linked ? x.V(fields - 1) : Constant(1, 32))));
    }
    return x.FinishWithAction(body);
}

Program
Pair(uint32_t outputs, bool thirdInput = false)
{
    Probe x;
    const RegisterRef r = x.p.AddPairedRegister("r0", 32, 1024);
    Block body = {Assign(r.Low(), r.Low() + x.V(0)), Assign(r.High(), r.High() + x.V(1))};
    body = thirdInput ? Block{If(x.V(2) == 0, body)} : body;
    std::vector<Expr> targets;
    for (uint32_t i = 0; i < outputs; ++i)
    {
        body.push_back(Output(i == 0 ? r.Low() : r.High(), i));
        targets.push_back(x.V(i));
    }
    return x.Finish({Execute(r.AddAction("a0", body), x.data["idx"], targets)});
}

Program
WideAdd()
{
    Probe x(4, 64);
    const RegisterRef r = x.p.AddRegister("r0", 64, 1024);
    const RegisterActionRef add =
        r.AddAction("a0", {Assign(r.Cell(), r.Cell() + x.V(0)), Output(Slice(r.Cell(), 31, 0))});
    return x.Finish({Execute(add, x.data["idx"], {Slice(x.V(1), 31, 0)})});
}

Program
ThreeComparisons()
{
    Probe x;
    const RegisterRef r = x.p.AddRegister("r0", 32, 1024);
    const Expr cell = r.Cell();
    const RegisterActionRef count = r.AddAction(
        "a0",
        {If(cell > x.V(0) && cell < x.V(1) && cell != 7, {Assign(cell, cell + 1)}), Output(cell)});
    return x.Finish({Execute(count, x.data["idx"], {x.V(0)})});
}

/// The assembler's count leaves out the cycles that Tofino 1 takes to reach stage 6.
void
ExpectAccepted(const Program& program, const char* target, size_t stages, uint32_t cycles)
{
    const Fit fit = FitProgram(program, LoadTarget(target));
    EXPECT_NO_THROW(RequireFit(fit)) << ToString(fit.violations.at(0));
    EXPECT_EQ(fit.stages.size(), stages) << FormatFit(fit);
    EXPECT_EQ(fit.ingressCycles - fit.target.timing.cornerCycles, cycles) << FormatFit(fit);
}

/// Expects @p limit to be the first that is broken, with @p culprit in its message.
size_t
ExpectRefused(const Program& program, const char* target, const char* limit, const char* culprit)
{
    const Fit fit = FitProgram(program, LoadTarget(target));
    const Violation first = fit.violations.empty() ? Violation() : fit.violations[0];
    EXPECT_EQ(first.limit, limit) << first.message;
    EXPECT_NE(first.message.find(culprit), std::string::npos) << first.message;
    EXPECT_TRUE(FitProgram(program, LoadTarget("bmv2")).violations.empty());
    return fit.stages.size();
}

TEST(Probe, OneRegister)
{
    ExpectAccepted(Registers(1), "tofino", 1, 54);
    ExpectAccepted(Registers(1), "tofino2", 1, 65);
}

TEST(Probe, FourRegistersAStage)
{
    ExpectAccepted(Registers(32), "tofino", 8, 58);
    ExpectAccepted(Registers(33), "tofino", 9, 58);
    ExpectAccepted(Registers(48), "tofino", 12, 58);
    EXPECT_EQ(ExpectRefused(Registers(49), "tofino", "chip.stages", "stateful_alus"), 13);
    ExpectRefused(Registers(49), "tofino", "chip.stages", "register r");
}

// For Tofino 1 the compiler accepts the first three, and gives the register two memories.
TEST(Probe, RegisterUsedTwiceIsAlwaysRefused)
{
    for (const char* how : {"chained", "independent", "tables", "action"})
    {
        ExpectRefused(TwoUses(how), "tofino", "rules.one_access", "register r0");
        ExpectRefused(TwoUses(how), "tofino2", "rules.one_access", "register r0");
    }
    ExpectAccepted(TwoUses("branches"), "tofino", 1, 56);
}

TEST(Probe, RegisterSize)
{
    ExpectAccepted(Registers(1, 143360), "tofino", 1, 54);
    ExpectRefused(Registers(1, 143361), "tofino", "stateful_alu.blocks", "r0");
    ExpectRefused(Registers(1, 143360), "tofino2", "stateful_alu.blocks", "r0");
    ExpectRefused(Registers(1, 143361), "tofino2", "stateful_alu.blocks", "r0");
    ExpectAccepted(Registers(1, 94208), "tofino2", 1, 65);
    ExpectRefused(Registers(1, 94209), "tofino2", "stateful_alu.blocks", "holds 94208");
}

TEST(Probe, ChainsOfTables)
{
    ExpectAccepted(Chain(12), "tofino", 12, 242);
    EXPECT_EQ(ExpectRefused(Chain(13), "tofino", "chip.stages", "depends on table t11"), 13);
    // The export also sets bypass_egress. On Tofino 2 that takes a table in the second stage.
    const uint32_t bypass = 2;
    ExpectAccepted(Chain(13), "tofino2", 13, 315 + bypass);
    ExpectAccepted(Chain(20), "tofino2", 20, 462 + bypass);
    EXPECT_EQ(ExpectRefused(Chain(21), "tofino2", "chip.stages", "table t20"), 21);
}

TEST(Probe, Operations)
{
    const Program product = Computes([](const Probe& x) { return x.V(1) * x.V(2); });
    ExpectRefused(product, "tofino", "rules.multiply", "d.v1");
    ExpectRefused(product, "tofino2", "rules.multiply", "d.v1");
    ExpectRefused(Computes([](const Probe& x) { return x.V(1) * 3; }),
                  "tofino",
                  "rules.multiply",
                  "3");
    ExpectAccepted(Computes([](const Probe& x) { return x.V(1) * 8; }), "tofino", 1, 52);
    ExpectRefused(Computes([](const Probe& x) { return x.V(1) << Slice(x.V(2), 4, 0); }),
                  "tofino",
                  "rules.shift_bits",
                  "d.v2");
    ExpectRefused(Computes([](const Probe& x) { return x.V(1) + x.V(2) + x.V(3); }),
                  "tofino",
                  "rules.one_operation",
                  "action a");
    ExpectAccepted(SaturateMaxAndShift(), "tofino", 1, 52);
    ExpectRefused(OrderedBranch(), "tofino", "gateway.range_bits", "d.v0 < d.v1");
}

TEST(Probe, HeaderVector)
{
    ExpectAccepted(Additions(48, false), "tofino", 1, 52);
    ExpectRefused(Additions(49, false), "tofino", "phv.words_one_side", "49");
    ExpectRefused(Additions(64, false), "tofino", "phv.words_one_side", "64");
    ExpectRefused(Additions(136, false), "tofino", "phv.bits", "4096");
    ExpectAccepted(Additions(16, true), "tofino", 1, 52);
    ExpectRefused(Additions(17, true), "tofino", "phv.group_size", "17 fields");
}

TEST(Probe, StatefulAlu)
{
    ExpectAccepted(Pair(1), "tofino", 1, 54);
    ExpectRefused(Pair(2), "tofino", "stateful_alu.outputs", "r0");
    ExpectAccepted(Pair(2), "tofino2", 1, 65);
    ExpectRefused(WideAdd(), "tofino", "stateful_alu.input_bits", "r0");
    // The compiler accepts this one, but the chip adds only the low 32 bits.
    ExpectRefused(WideAdd(), "tofino2", "stateful_alu.arithmetic_bits", "r0");
    ExpectRefused(ThreeComparisons(), "tofino", "stateful_alu.comparators", "r0");
    ExpectAccepted(ThreeComparisons(), "tofino2", 1, 65);
    ExpectRefused(Pair(1, true), "tofino", "stateful_alu.inputs", "d.v2");
}

} // namespace
} // namespace ns3::innet::pisa
