// SPDX-License-Identifier: GPL-2.0-only

// BMv2's unbounded arithmetic, narrowed to fixed widths, against Boost's unbounded integers.

#include "ns3/pisa-builder.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-exact-arithmetic.h"

#include <boost/multiprecision/cpp_int.hpp>
#include <gtest/gtest.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

using namespace boost::multiprecision;
using Int = number<cpp_int_backend<>, et_off>;

/// Draws expression trees over four fields, and works out their values as it goes.
class Drawer
{
  public:
    struct Tree
    {
        Expr expr;
        Int value;
    };

    Drawer(const HeaderRef& header, const std::vector<uint8_t>& bytes, std::mt19937& random)
        : m_random(random)
    {
        Int rest;
        import_bits(rest, bytes.begin(), bytes.end());
        uint32_t below = 8 * bytes.size();
        for (const Expr& field : header.Fields())
        {
            below -= field.type.width;
            m_fields.push_back({field, Wrap(rest >> below, field.type)});
        }
    }

    static Int Wrap(const Int& value, const Type& type)
    {
        const Int modulus = Int(1) << type.width;
        const Int low = (value % modulus + modulus) % modulus;
        return type.isSigned && 2 * low >= modulus ? low - modulus : low;
    }

    Tree Draw(int depth)
    {
        const Type type(2 + m_random() % (m_random() % 2 == 0 ? 12 : 80), m_random() % 2 == 0);
        const Int least = type.isSigned ? -(Int(1) << (type.width - 1)) : 0;
        const Int most = least + (Int(1) << type.width) - 1;
        if (depth == 0)
        {
            const uint32_t choice = m_random() % 8;
            return choice < 4 ? m_fields[choice]
                              : Number(choice < 6 ? most : Wrap(m_random(), type));
        }
        const Tree a = Draw(depth - 1);
        const Tree b = Draw(static_cast<int>(m_random() % depth));
        const Tree count = m_random() % 2 == 0 ? m_fields[0] : Number(m_random() % 70);
        const Int scale = Int(1) << count.value.convert_to<uint32_t>();
        const auto binary = [&](Op op, const Int& value) {
            return Tree{ExactBinary(op, a.expr, b.expr), value};
        };
        switch (m_random() % 14)
        {
        case 0:
            return binary(Op::ADD, a.value + b.value);
        case 1:
            return binary(Op::SUBTRACT, a.value - b.value);
        case 2:
            return binary(Op::MULTIPLY, a.value * b.value);
        case 3:
            return binary(Op::BIT_AND, a.value & b.value);
        case 4:
            return binary(Op::BIT_OR, a.value | b.value);
        case 5:
            return binary(Op::BIT_XOR, a.value ^ b.value);
        case 6:
            return binary(Op::LESS, a.value < b.value ? 1 : 0);
        case 7:
            return binary(Op::EQUAL, a.value == b.value ? 1 : 0);
        case 8:
            return {ExactBinary(Op::SHIFT_LEFT, a.expr, count.expr), a.value * scale};
        case 9:
            return {ExactBinary(Op::SHIFT_RIGHT, a.expr, count.expr),
                    a.value < 0 ? -1 - (-1 - a.value) / scale : a.value / scale};
        case 10:
            return {ExactComplement(a.expr), -1 - a.value};
        case 11:
            return {ExactSelect(NonZero(count.expr), a.expr, b.expr),
                    count.value != 0 ? a.value : b.value};
        case 12:
            return {Narrow(a.expr, type), Wrap(a.value, type)};
        default:
            return {Clamp(a.expr, type), std::clamp(a.value, least, most)};
        }
    }

  private:
    static Tree Number(const Int& value)
    {
        return {ExactConstant(value.str()).value_or(Expr()), value};
    }

    std::mt19937& m_random;
    std::vector<Tree> m_fields;
};

TEST(ExactArithmetic, RandomTreesKeepTheirValues)
{
    std::mt19937 random(1);
    for (int round = 0; round < 1500; ++round)
    {
        ProgramBuilder p("exact");
        const auto in =
            p.AddHeader("in", {{"n", 4}, {"s", Signed(7)}, {"u", 7}, {"w", Signed(70)}});
        const uint32_t width = 8 * (1 + random() % 12);
        const auto out = p.AddHeader("out", {{"value", width}});
        std::vector<uint8_t> bytes(11);
        std::generate(bytes.begin(), bytes.end(), std::ref(random));
        const Drawer::Tree tree = Drawer(in, bytes, random).Draw(1 + round % 4);
        p.AddState("start").Extract(in);
        Statement assignment = Assign(out["value"], Narrow(tree.expr, width));
        RestoreWiring(assignment.targets[0], assignment.args[0]);
        p.Ingress({SetValid(out), assignment});
        p.Deparser({out});

        const Program program = p.Build();
        const std::vector<uint8_t> sent = Engine(program).Process(bytes, 0).at(0).bytes;
        Int result;
        import_bits(result, sent.begin(), sent.end());
        ASSERT_EQ(result, Drawer::Wrap(tree.value, width))
            << round << ": " << ToString(program, tree.expr);
    }
}

/// p4c's spelling of `a[high:low] = x` and of `x ++ y`, for every slice of 12 bits.
TEST(ExactArithmetic, SlicesAndConcatenationsAreRestored)
{
    const auto mask = [](const Expr& a, uint32_t bits) {
        return ExactBinary(Op::BIT_AND, a, ExactConstant(std::to_string(bits)).value_or(Expr()));
    };
    const auto raise = [&](const Expr& a, uint32_t by) {
        return mask(ExactBinary(Op::SHIFT_LEFT, mask(a, 0xffff), Constant(by, 8)), 0xffff);
    };
    for (uint32_t i = 0; i < 12 * 12; ++i)
    {
        const uint32_t low = i % 12;
        const uint32_t width = std::min(1 + i / 12, 16 - low);
        const uint32_t ones = (1U << width) - 1;
        ProgramBuilder p("wiring");
        const auto h = p.AddHeader("h", {{"a", 16}, {"b", 16}, {"x", 16}});
        const Expr x = mask(h["x"], ones);
        const Expr kept = mask(h["a"], 0xffff & ~(ones << low));
        const Expr put = mask(raise(x, low), ones << low);
        Statement slice = Assign(h["a"], Narrow(ExactBinary(Op::BIT_OR, kept, put), 16));
        Statement join =
            Assign(h["b"], Narrow(ExactBinary(Op::BIT_OR, raise(h["x"], width), x), 16));
        RestoreWiring(slice.targets[0], slice.args[0]);
        RestoreWiring(join.targets[0], join.args[0]);
        EXPECT_TRUE(SameExpr(slice.targets[0], Slice(h["a"], low + width - 1, low))) << i;
        EXPECT_EQ(join.args[0].op, Op::CONCAT) << i;

        p.AddState("start").Extract(h);
        p.Ingress({slice, join});
        const auto sent = Engine(p.Build()).Process({0xa5, 0x3c, 0, 0, 0x6e, 0xd9}, 0).at(0).bytes;
        EXPECT_EQ(sent[0] * 256U + sent[1], (0xa53c & ~(ones << low)) | (0x6ed9 & ones) << low);
        EXPECT_EQ(sent[2] * 256U + sent[3], (0x6ed9 << width & 0xffff) | (0x6ed9 & ones));
    }
}

} // namespace

} // namespace ns3::innet::pisa
