// SPDX-License-Identifier: GPL-2.0-only

// Every operation at every width, on scalars and lanes at any bit offset, against the same
// operation on Boost's unbounded integers; and tables against a linear search.

#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-hash.h"
#include "ns3/test-support.h"

#include <boost/multiprecision/cpp_int.hpp>
#include <gtest/gtest.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

using Int = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;

Int
Power(uint32_t bits)
{
    return Int(1) << bits;
}

/// @return the number that @p number's low bits mean in @p type
Int
Wrap(const Int& number, const Type& type)
{
    const Int low = (number % Power(type.width) + Power(type.width)) % Power(type.width);
    return type.isSigned && low >= Power(type.width - 1) ? low - Power(type.width) : low;
}

Int
Reference(const Expr& expr, const Int& a, const Int& b)
{
    const Type& type = expr.type;
    const Int least = type.isSigned ? -Power(type.width - 1) : 0;
    const Int most = least + Power(type.width) - 1;
    const Type bits(expr.args[0].type.width);
    const auto count = [&] { return Power(std::min<Int>(b, 1000).convert_to<uint32_t>()); };
    switch (expr.op)
    {
    case Op::ADD:
        return a + b;
    case Op::SUBTRACT:
        return a - b;
    case Op::MULTIPLY:
        return a * b;
    case Op::DIVIDE:
        return b == 0 ? 0 : a / b;
    case Op::MODULO:
        return b == 0 ? 0 : a % b;
    case Op::SATURATING_ADD:
        return std::clamp(a + b, least, most);
    case Op::SATURATING_SUBTRACT:
        return std::clamp(a - b, least, most);
    case Op::MINIMUM:
        return std::min(a, b);
    case Op::MAXIMUM:
        return std::max(a, b);
    case Op::BIT_AND:
        return Wrap(a, bits) & Wrap(b, bits);
    case Op::BIT_OR:
        return Wrap(a, bits) | Wrap(b, bits);
    case Op::BIT_XOR:
        return Wrap(a, bits) ^ Wrap(b, bits);
    case Op::BIT_NOT:
        return -1 - a;
    case Op::SHIFT_LEFT:
        return a * count();
    case Op::SHIFT_RIGHT:
        return a < 0 ? -1 - (-1 - a) / count() : a / count();
    case Op::EQUAL:
        return a == b ? 1 : 0;
    case Op::NOT_EQUAL:
        return a != b ? 1 : 0;
    case Op::LESS:
        return a < b ? 1 : 0;
    case Op::LESS_EQUAL:
        return a <= b ? 1 : 0;
    case Op::GREATER:
        return a > b ? 1 : 0;
    case Op::GREATER_EQUAL:
        return a >= b ? 1 : 0;
    case Op::SELECT:
        return a < b ? b : a;
    case Op::SLICE:
        return Wrap(a, bits) >> expr.index;
    case Op::CONCAT:
        return a * Power(bits.width) + Wrap(b, bits);
    default:
        return a;
    }
}

/// Packs numbers into bytes, a bit at a time.
struct BitString
{
    void Append(const Int& number, uint32_t width)
    {
        const Int low = Wrap(number, width);
        for (uint32_t i = width; i-- > 0; ++size)
        {
            bytes.resize(size / 8 + 1);
            bytes.back() |= (bit_test(low, i) ? 0x80 : 0) >> (size % 8);
        }
    }

    std::vector<uint8_t> bytes;
    size_t size = 0;
};

class ArithmeticTest : public testing::Test
{
  protected:
    uint32_t Below(uint32_t limit)
    {
        return m_random() % limit;
    }

    Int Draw(const Type& type)
    {
        Int number = 0;
        for (uint32_t bits = 0; bits < type.width; bits += 32)
        {
            number = number << 32 | m_random();
        }
        const Int edge =
            Power(Below(2) == 0 ? type.width - 1 : Below(type.width + 1)) + Below(3) - 1;
        return Wrap(Below(2) == 0 ? number : edge, type);
    }

    Expr Make(Op op, const Expr& a, const Expr& b, uint32_t widest)
    {
        const uint32_t low = Below(a.type.width);
        switch (op)
        {
        case Op::BIT_NOT:
            return ~a;
        case Op::SELECT:
            return Select(a < b, b, a);
        case Op::CAST:
            return Cast(a, {1 + Below(widest), !a.type.isSigned});
        case Op::SLICE:
            return Slice(a, low + Below(a.type.width - low), low);
        case Op::CONCAT:
            return Concatenate(a, b);
        default:
            return Binary(op, a, b);
        }
    }

    void Check(Op op, Type type, uint32_t widest)
    {
        const bool isShift = op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT;
        const Type second(isShift ? 1 + Below(9) : type.width,
                          type.isSigned && !isShift,
                          Below(2) == 0 ? 1 : type.lanes);
        const uint32_t lead = Below(2) == 0 ? 8 : 1 + Below(7);
        const auto tail = [](uint32_t bits) { return 8 - bits % 8; };
        const uint32_t inputBits = lead + type.width * type.lanes + second.width * second.lanes;

        ProgramBuilder p("arithmetic");
        const auto in =
            p.AddHeader("in",
                        {{"lead", lead}, {"a", type}, {"b", second}, {"tail", tail(inputBits)}});
        const Expr expr = Make(op, in["a"], in["b"], widest);
        const uint32_t outputTail = tail(lead + expr.type.width * type.lanes);
        const auto out =
            p.AddHeader("out", {{"lead", lead}, {"result", expr.type}, {"tail", outputTail}});
        const Expr between = Below(2) == 0 ? out["result"] : p.AddMetadata("between", expr.type);
        p.AddState("start").Extract(in);
        p.Ingress({SetValid(out),
                   Assign(out["lead"], ~out["lead"]),
                   Assign(out["tail"], ~out["tail"]),
                   Assign(between, expr),
                   Assign(out["result"], between)});
        p.Deparser({out});
        Engine engine(p.Build());

        for (int packet = 0; packet < 12; ++packet)
        {
            std::vector<Int> a(type.lanes);
            std::vector<Int> b(second.lanes);
            BitString sent;
            BitString expected;
            sent.Append(-1, lead);
            expected.Append(-1, lead);
            for (Int& value : a)
            {
                sent.Append(value = Draw(type), type.width);
            }
            for (Int& value : b)
            {
                sent.Append(value = packet == 0 ? Wrap(a[0], second) : Draw(second), second.width);
            }
            for (uint32_t lane = 0; lane < type.lanes; ++lane)
            {
                expected.Append(Reference(expr, a[lane], b[lane % b.size()]), expr.type.width);
            }
            sent.Append(-1, tail(inputBits));
            expected.Append(-1, outputTail);
            ASSERT_EQ(engine.Process(sent.bytes, 0).at(0).bytes, expected.bytes)
                << ToString(op) << " of " << ToString(type) << " " << a[0] << " and " << b[0];
        }
    }

    std::mt19937 m_random{1};
};

TEST_F(ArithmeticTest, EveryOperationAgreesWithUnboundedIntegers)
{
    for (int i = static_cast<int>(Op::ADD); i <= static_cast<int>(Op::CONCAT); ++i)
    {
        const auto op = static_cast<Op>(i);
        const bool divides = op == Op::DIVIDE || op == Op::MODULO;
        if (op >= Op::LOGICAL_AND && op <= Op::LOGICAL_NOT)
        {
            continue;
        }
        for (const uint32_t width :
             {1, 2, 7, 8, 13, 16, 31, 32, 33, 48, 59, 63, 64, 65, 100, 128, 191})
        {
            for (const bool isSigned : {false, !divides})
            {
                if (width <= 64 || !divides)
                {
                    Check(op, {width, isSigned}, 200);
                }
                if (width <= (op == Op::CONCAT ? 16 : 32))
                {
                    Check(op, {width, isSigned, 2 + Below(9)}, 32);
                }
            }
        }
    }
}

TEST_F(ArithmeticTest, SlicesAreWrittenInPlace)
{
    ProgramBuilder p("slices");
    const auto h = p.AddHeader("h", {{"a", 16}, {"b", 16}});
    const Expr copy = p.AddMetadata("copy", 16);
    p.AddState("start").Extract(h);
    p.Ingress({Assign(copy, h["a"]),
               Assign(Slice(copy, 11, 4), Slice(copy, 7, 0)),
               Assign(h["a"], copy),
               Assign(Slice(h["b"], 9, 3), 0)});
    EXPECT_EQ(Engine(p.Build()).Process({0x12, 0x34, 0xff, 0xff}, 0).at(0).bytes,
              (std::vector<uint8_t>{0x13, 0x44, 0xfc, 0x07}));
}

TEST_F(ArithmeticTest, HashesGiveTheirPublishedCheckValues)
{
    const auto* digits = reinterpret_cast<const uint8_t*>("123456789");
    EXPECT_EQ(HashBytes(HashAlgorithm::CRC16, digits, 9), 0xbb3dU);
    EXPECT_EQ(HashBytes(HashAlgorithm::CRC32, digits, 9), 0xcbf43926U);
    EXPECT_EQ(HashBytes(HashAlgorithm::CRC_CCITT, digits, 9), 0x29b1U);
    const std::vector<uint8_t> rfc1071 = {0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7};
    EXPECT_EQ(HashBytes(HashAlgorithm::CSUM16, rfc1071.data(), 8), 0xffffU - 0xddf2);
}

/// Keys whose top four bits alone vary, so that entries overlap and packets hit them.
class TableTest : public ArithmeticTest
{
  protected:
    struct Rule
    {
        TableEntry entry;
        std::vector<std::function<bool(uint32_t)>> tests;
        int64_t rank = 0;
    };

    static Value Top(uint8_t nibble, uint32_t width)
    {
        std::vector<uint8_t> bytes(width / 8);
        bytes[0] = nibble << 4;
        return Value::FromBytes(bytes.data(), bytes.size());
    }

    Rule DrawRule(const Table& table, uint32_t tag)
    {
        Rule rule{{"t", {}, "tag", {tag}, Below(4)}, {}, 0};
        for (const Key& key : table.keys)
        {
            const uint32_t width = key.value.type.width;
            const uint32_t x = Below(16);
            const uint32_t y = Below(16);
            uint32_t mask = key.kind == MatchKind::TERNARY ? y : 15;
            Match match = Top(x, width);
            if (key.kind == MatchKind::LPM)
            {
                match = Match::Prefix(match.value, y % 5);
                mask = 0xf0 >> (y % 5) & 15;
                rule.rank = y % 5;
            }
            else if (key.kind == MatchKind::TERNARY)
            {
                match = Match::Masked(match.value, Top(y, width));
            }
            else if (key.kind == MatchKind::RANGE)
            {
                match = Match::Between(match.value, Top(std::max(x, y), width));
            }
            rule.entry.keys.push_back(match);
            rule.tests.emplace_back([=, range = key.kind == MatchKind::RANGE](uint32_t v) {
                return range ? x <= v && v <= std::max(x, y) : ((v ^ x) & mask) == 0;
            });
        }
        rule.rank = NeedsPriority(table) ? rule.entry.priority : rule.rank;
        return rule;
    }

    void Check(const std::vector<MatchKind>& kinds, uint32_t width)
    {
        ProgramBuilder p("tables");
        const auto h = p.AddHeader("h", {{"tag", 8}, {"k0", width}, {"k1", width}});
        p.AddState("start").Extract(h);
        const auto tag = p.AddAction("tag", {{"value", 8}});
        tag.Body({Assign(h["tag"], tag["value"])});
        std::vector<Key> keys;
        keys.reserve(kinds.size());
        for (const MatchKind kind : kinds)
        {
            keys.push_back({"", h[Concat("k", keys.size())], kind});
        }
        p.Ingress({Apply(p.AddTable("t", keys, {tag}), {}, {Assign(h["tag"], 255)})});
        Engine engine(p.Build());

        std::vector<Rule> rules;
        for (uint32_t step = 0; step < 150; ++step)
        {
            const Rule rule = DrawRule(engine.GetProgram()->tables[0], step);
            if (!rules.empty() && Below(3) == 0)
            {
                const auto victim = rules.begin() + Below(rules.size());
                ASSERT_TRUE(engine.DeleteEntry(victim->entry));
                ASSERT_FALSE(engine.DeleteEntry(victim->entry));
                rules.erase(victim);
            }
            else if (GetInputError([&] { engine.AddEntry(rule.entry); }) == "no error")
            {
                rules.push_back(rule);
            }
            ASSERT_EQ(engine.CountEntries("t"), rules.size());
            for (int packet = 0; packet < 8; ++packet)
            {
                const std::array<uint32_t, 2> key = {Below(16), Below(16)};
                const Rule* best = nullptr;
                for (const Rule& each : rules)
                {
                    const bool hit =
                        each.tests[0](key[0]) && (kinds.size() == 1 || each.tests[1](key[1]));
                    best = hit && (!best || each.rank > best->rank) ? &each : best;
                }
                std::vector<uint8_t> bytes(1 + width / 4);
                bytes[1] = key[0] << 4;
                bytes[1 + width / 8] = key[1] << 4;
                ASSERT_EQ(engine.Process(bytes, 0).at(0).bytes[0],
                          best ? best->entry.args[0].Word() : 255);
            }
        }
    }
};

TEST_F(TableTest, EveryMatchKindAgreesWithALinearSearch)
{
    for (const uint32_t width : {8, 32, 48, 128})
    {
        for (const MatchKind kind :
             {MatchKind::EXACT, MatchKind::LPM, MatchKind::TERNARY, MatchKind::RANGE})
        {
            SCOPED_TRACE(Concat(ToString(kind), " of ", width));
            Check({kind}, width);
            Check({MatchKind::EXACT, kind}, width);
            Check({kind, MatchKind::RANGE}, width);
        }
    }
}

} // namespace

} // namespace ns3::innet::pisa
