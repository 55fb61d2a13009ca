// SPDX-License-Identifier: GPL-2.0-only

// A gateway is a tiny TCAM: each row tests that some bits equal constants or other bits, and that
// nibbles are in sets. p4c, backends/tofino/bf-p4c/mau/gateway.cpp and split_gateways.cpp.

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint64_t GATEWAY_ROWS = 4;
constexpr size_t MOST_CASES = 64; ///< p4c gives up at about as many
constexpr int MOST_NEGATIONS = 2; ///< of the rest of a condition, to be rid of inequalities

/// One test of a row.
struct Literal
{
    /// What the bits are tested for.
    enum Test : uint8_t
    {
        CONSTANT, ///< being a constant
        PAIR,     ///< being other bits
        RANGE     ///< being less than a constant, or not
    };

    Touches bits;         ///< of one side
    Test test = CONSTANT; ///< what for
    bool differs = false; ///< whether it asks for inequality, which no row can
};

using Row = std::vector<Literal>; ///< All must hold.
using Cases = std::vector<Row>;   ///< One must hold.

class GatewayPlanner
{
  public:
    GatewayPlanner(const Program& program, const GatewayLimits& limits)
        : m_program(program),
          m_limits(limits)
    {
    }

    GatewayPlan Run(const Expr& condition)
    {
        Cases rows;
        Cases rest = Expand(condition, false);
        for (int negations = 0; !rest.empty() && m_plan.limit == nullptr; ++negations)
        {
            const auto hard = std::stable_partition(rest.begin(), rest.end(), IsRow);
            rows.insert(rows.end(), rest.begin(), hard);
            if (hard != rest.end() && negations == MOST_NEGATIONS)
            {
                FailAsTooComplex();
            }
            rest = hard == rest.end() ? Cases() : Negate(Cases(hard, rest.end()));
        }
        if (m_plan.limit == nullptr)
        {
            Pack(rows);
        }
        return m_plan;
    }

  private:
    void Fail(const char* limit, const std::string& problem)
    {
        m_plan = m_plan.limit == nullptr ? GatewayPlan{1, limit, problem} : m_plan;
    }

    void FailAsTooComplex()
    {
        Fail("gateway", "has too many cases for gateways: nest conditions, or use a table");
    }

    static bool IsRow(const Row& term)
    {
        return std::none_of(term.begin(), term.end(), std::mem_fn(&Literal::differs));
    }

    Cases Multiply(const Cases& left, const Cases& right)
    {
        Cases product;
        if (left.size() * right.size() > MOST_CASES)
        {
            FailAsTooComplex();
            return product;
        }
        for (const Row& a : left)
        {
            for (const Row& b : right)
            {
                Row& both = product.emplace_back(a);
                both.insert(both.end(), b.begin(), b.end());
            }
        }
        return product;
    }

    static uint64_t CountBits(const Touches& touches)
    {
        uint64_t bits = 0;
        for (const Touch& touch : touches)
        {
            bits += touch.field == NONE ? 1 : touch.high - touch.low;
        }
        return bits;
    }

    static Literal Opposite(Literal literal)
    {
        literal.differs =
            !literal.differs && literal.test != Literal::RANGE && CountBits(literal.bits) > 1;
        return literal;
    }

    Cases Negate(const Cases& terms)
    {
        Cases product = {{}};
        for (const Row& term : terms)
        {
            Cases sum;
            for (const Literal& literal : term)
            {
                sum.push_back({Opposite(literal)});
            }
            product = Multiply(product, sum);
        }
        return product;
    }

    Cases Expand(const Expr& condition, bool negated)
    {
        if (condition.op == Op::LOGICAL_NOT)
        {
            return Expand(condition.args[0], !negated);
        }
        if (condition.op == Op::LOGICAL_AND || condition.op == Op::LOGICAL_OR)
        {
            Cases left = Expand(condition.args[0], negated);
            const Cases right = Expand(condition.args[1], negated);
            if ((condition.op == Op::LOGICAL_AND) != negated)
            {
                return Multiply(left, right);
            }
            left.insert(left.end(), right.begin(), right.end());
            return left;
        }
        if (IsComparison(condition.op) && condition.args[1].op == Op::CONSTANT &&
            IsCondition(Unwrap(condition.args[0]).op))
        {
            const bool holds = (condition.args[1].value == Value(1)) == (condition.op == Op::EQUAL);
            return Expand(Unwrap(condition.args[0]), holds == negated);
        }
        const Literal literal =
            IsComparison(condition.op) ? Compare(condition) : Literal{BitsOf(condition)};
        return {{negated ? Opposite(literal) : literal}};
    }

    /// Keeps those of @p bits, which are one run, from @p low to below @p high.
    static void Narrow(Touches& bits, uint32_t low, uint32_t high)
    {
        if (bits.size() == 1 && bits[0].field != NONE)
        {
            bits[0].high = std::min(bits[0].high, bits[0].low + high);
            bits[0].low = std::min(bits[0].high, bits[0].low + low);
        }
    }

    static uint32_t TrailingZeros(const Value& value)
    {
        uint32_t zeros = 0;
        while (zeros < value.BitLength() && value.Slice(zeros, 1) == Value(0))
        {
            ++zeros;
        }
        return zeros;
    }

    Touches BitsOf(const Expr& operand)
    {
        Touches bits;
        if (operand.op == Op::CAST || (operand.op == Op::SLICE && operand.args[0].op != Op::FIELD))
        {
            bits = BitsOf(operand.args[0]);
            Narrow(bits, operand.index, operand.index + operand.type.width);
        }
        else if (operand.op == Op::BIT_AND &&
                 (operand.args[0].op == Op::CONSTANT || operand.args[1].op == Op::CONSTANT))
        {
            const size_t mask = operand.args[0].op == Op::CONSTANT ? 0 : 1;
            bits = BitsOf(operand.args[1 - mask]);
            const Value& value = operand.args[mask].value;
            Narrow(bits, TrailingZeros(value), value.BitLength());
        }
        else if (IsWiring(operand))
        {
            AddTouches(m_program, operand, Touch::MATCH, bits);
        }
        else
        {
            Fail("gateway",
                 "computes a value; a gateway only compares, so assign it first, in an action");
        }
        return bits;
    }

    /// Two fields are compared byte by byte.
    void CheckPair(const Touches& left, const Touches& right)
    {
        const auto isFixed = [this](const Touches& bits) {
            return bits.size() == 1 && bits[0].field != NONE && bits[0].low < bits[0].high &&
                   IsOnWire(m_program, bits[0].field);
        };
        if (isFixed(left) && isFixed(right) &&
            BytesOf(m_program, left[0]).front().mask != BytesOf(m_program, right[0]).front().mask &&
            CountBits(left) == CountBits(right))
        {
            Fail("gateway",
                 "compares fields that headers hold at different bits of their bytes: copy one to "
                 "metadata, in an action");
        }
    }

    Literal Compare(const Expr& comparison)
    {
        const bool mirrored = comparison.args[0].op == Op::CONSTANT;
        const Expr& other = comparison.args[mirrored ? 0 : 1];
        Literal literal{BitsOf(comparison.args[mirrored ? 1 : 0])};
        if (other.op != Op::CONSTANT)
        {
            CheckPair(literal.bits, BitsOf(other));
            literal.test = Literal::PAIR;
        }
        if (comparison.op <= Op::NOT_EQUAL)
        {
            return comparison.op == Op::EQUAL ? literal : Opposite(literal);
        }
        if (other.op != Op::CONSTANT)
        {
            Fail("gateway.range_bits",
                 "orders two fields; a gateway orders a field and a constant: subtract first, and "
                 "test the result");
        }
        // As "field < bound" or its opposite, which the bound's trailing zeros do not affect.
        const bool strict = comparison.op == Op::LESS || comparison.op == Op::GREATER_EQUAL;
        const bool below = (comparison.op <= Op::LESS_EQUAL) != mirrored;
        const uint32_t width = other.type.width;
        const uint64_t bound = (other.value.Word() + (strict == mirrored ? 1 : 0)) & LowMask(width);
        if (bound == 0 || !other.type.isSigned)
        {
            Narrow(literal.bits, bound == 0 ? width - 1 : TrailingZeros(bound), width);
            if ((bound & (bound - 1)) == 0)
            {
                return below ? literal : Opposite(literal);
            }
        }
        literal.test = Literal::RANGE;
        return literal;
    }

    /// @return the bits that @p literals order, and all that they feed through the hash
    std::pair<uint64_t, uint64_t> CountHashed(const Row& literals) const
    {
        std::array<Touches, 3> tested;
        for (const Literal& literal : literals)
        {
            tested[literal.test].insert(tested[literal.test].end(),
                                        literal.bits.begin(),
                                        literal.bits.end());
        }
        uint64_t ranged = 0;
        for (const VectorByte& byte : BytesOf(m_program, tested[Literal::RANGE], Touch::MATCH))
        {
            ranged += __builtin_popcount(byte.mask);
        }
        // Pairs need whole bytes; the fullest of the other bytes take those that are left.
        std::vector<uint64_t> sizes(BytesOf(m_program, tested[Literal::PAIR], Touch::MATCH).size(),
                                    uint64_t{m_limits.rangeBits} + 8);
        for (const VectorByte& byte : BytesOf(m_program, tested[Literal::CONSTANT], Touch::MATCH))
        {
            sizes.push_back(__builtin_popcount(byte.mask));
        }
        std::sort(sizes.rbegin(), sizes.rend());
        uint64_t hashed = ranged;
        for (size_t i = m_limits.equalityBits / 8; i < sizes.size(); ++i)
        {
            hashed += sizes[i];
        }
        return {ranged, hashed};
    }

    void CheckRow(const Row& row)
    {
        const auto [ranged, hashed] = CountHashed(row);
        if (ranged > m_limits.rangeBits)
        {
            Fail("gateway.range_bits",
                 Concat("orders ",
                        ranged,
                        " bits of fields; a gateway orders ",
                        m_limits.rangeBits) +
                     ": subtract first, and test the result");
        }
        else if (hashed > m_limits.rangeBits)
        {
            Fail("gateway.equality_bits",
                 Concat("tests more at once than a gateway's ", m_limits.equalityBits / 8) +
                     Concat(" bytes and ", m_limits.rangeBits, " bits: nest two conditions, ") +
                     "or use a table");
        }
    }

    /// Rows that one gateway has no room for go to another, which it passes the packet to.
    void Pack(const Cases& rows)
    {
        Row inputs;
        uint64_t used = 0;
        for (const Row& row : rows)
        {
            CheckRow(row);
            uint64_t count = 1;
            for (const Literal& literal : row)
            {
                count *= literal.test == Literal::RANGE ? DivideUp(CountBits(literal.bits), 4) : 1;
                count = std::clamp<uint64_t>(count, 1, MOST_CASES);
            }
            inputs.insert(inputs.end(), row.begin(), row.end());
            if (used > 0 && CountHashed(inputs).second > m_limits.rangeBits)
            {
                used = GATEWAY_ROWS;
            }
            for (used += count; used > GATEWAY_ROWS && m_plan.limit == nullptr;
                 used -= GATEWAY_ROWS)
            {
                ++m_plan.gateways;
                inputs = row;
            }
        }
    }

    const Program& m_program;      ///< has the fields
    const GatewayLimits& m_limits; ///< of one gateway
    GatewayPlan m_plan;            ///< so far
};

} // namespace

GatewayPlan
PlanGateway(const Program& program, const Expr& condition, const GatewayLimits& limits)
{
    return GatewayPlanner(program, limits).Run(condition);
}

} // namespace ns3::innet::pisa
